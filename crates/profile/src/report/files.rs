//! The file formats, and how a file is replaced.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use super::table::Table;
use super::{csv, folded, html, json, markdown};
use crate::base::choice::choice;
use crate::base::error::Error;

choice! {
    /// A file format, named by its extension.
    pub enum Format as "format" {
        /// The saved profile, which [`Profile::load`](crate::Profile::load) reads back whole.
        Json = "json",
        /// One record for each row.
        Csv = "csv",
        /// The table, with nothing cropped.
        Text = "txt",
        /// The table in Markdown.
        Markdown = "md",
        /// Folded stacks, weighted by self time in nanoseconds.
        Folded = "folded",
        /// A page that needs nothing else to open. It embeds the source files.
        Html = "html",
    }
}

impl Format {
    pub(crate) fn of(path: &Path) -> Result<Self, Error> {
        path.extension().and_then(|extension| extension.to_str()?.parse().ok()).ok_or_else(|| {
            let extensions: Vec<_> = Self::ALL.iter().map(|format| format!(".{format}")).collect();
            Error::new(format!(
                "cannot tell the format of {}; end it in one of {}",
                path.display(),
                extensions.join(" ")
            ))
        })
    }

    pub(crate) fn write(self, table: &Table<'_>, out: &mut dyn Write) -> io::Result<()> {
        let out = &mut BufWriter::with_capacity(1 << 16, out);
        match self {
            Self::Json => json::write(table.profile, out),
            Self::Csv => csv::write(table.profile, out),
            Self::Text => out.write_all(table.text().as_bytes()),
            Self::Markdown => markdown::write(table, out),
            Self::Folded => folded::write(table.profile, out),
            Self::Html => html::write(table, out),
        }?;
        out.flush()
    }
}

/// The file that a chain of links ends at. `fs::canonicalize` would call `malloc`, which a signal may have left locked.
fn link_target(path: &Path) -> Option<PathBuf> {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.into()), follow).take(MOST_LINKS).last().filter(|target| target.exists())
}

/// Writes beside the file and renames, so that the file is always whole, even if the program is killed.
///
/// # Errors
/// If the file cannot be written, or `write` fails.
pub fn replace(path: &Path, write: impl Fn(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    static ATTEMPTS: AtomicU32 = AtomicU32::new(0);
    let attempt = || {
        // A link stays a link, and a pipe or device is written to, not replaced.
        let target = link_target(path).unwrap_or_else(|| path.into());
        let former = fs::symlink_metadata(&target).ok();
        if former.as_ref().is_some_and(|former| !former.is_file()) {
            return write(&mut File::create(path)?);
        }
        if former.is_some() {
            File::options().append(true).open(&target)?;
        }
        // The address tells two copies of the library in one process apart.
        let attempt = ATTEMPTS.fetch_add(1, Ordering::Relaxed);
        let name = format!(".timeit-{}-{:p}-{attempt}.tmp", std::process::id(), &ATTEMPTS);
        let draft = target.with_file_name(name);
        let mut file = match File::create_new(&draft) {
            // The file may be writable in a folder that is not.
            Err(_) if former.is_some() => return write(&mut File::create(path)?),
            file => file?,
        };
        let written = former
            .map_or(Ok(()), |former| file.set_permissions(former.permissions()))
            .and_then(|()| write(&mut file));
        drop(file);
        written.and_then(|()| fs::rename(&draft, &target)).inspect_err(|_| _ = fs::remove_file(&draft))
    };
    attempt().map_err(|error| Error::io(error).within(format_args!("cannot write {}", path.display())))
}
