//! Lets all crates of a program find the library, and link one copy of it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::compiler::Attempt;
use super::invocation::Invocation;
use super::library::{Library, digest};
use super::mirror;
use super::plan::Plan;
use crate::source::CRATE;

/// The crate that [`dylib`] makes.
pub const DYLIB: &str = "timeit_shared";

/// Whatever uses a timed crate needs the library too, rustdoc included, and looks for it beside that crate.
pub fn link_into(folder: &Path, library: &Library) -> Result<()> {
    let attempt = || {
        for name in &library.files {
            let (file, link) = (library.folder.join(name), folder.join(name));
            // On Windows it is a hard link or a copy, which keeps the time.
            let stamp =
                |path: &Path| path.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok();
            if stamp(&link) != stamp(&file) {
                // Other crates are being compiled, so the link is never missing.
                tempfile::Builder::new()
                    .make_in(folder, |draft| mirror::link(&file, draft))?
                    .persist(link)?;
            }
        }
        anyhow::Ok(())
    };
    attempt().with_context(|| format!("cannot link the library into {}", folder.display()))
}

/// A Rust dylib that holds the library, beside the output of `user`. Each dylib would otherwise
/// hold a copy, and the compiler refuses a program with two.
pub fn dylib(user: &Invocation, library: &Library, plan: &Plan) -> Result<PathBuf> {
    let (folder, suffix) = (user.out_folder(), digest(library));
    let find = || {
        let mut files = folder.read_dir().ok()?.flatten().map(|entry| entry.path());
        let endings = ["so", "dylib", "dll"].map(|extension| format!("{DYLIB}-{suffix}.{extension}"));
        files.find(|file| endings.iter().any(|ending| file.to_string_lossy().ends_with(ending)))
    };
    let lock = std::fs::File::create(plan.folder.join("dylib.lock"))?;
    lock.lock()?;
    if find().is_none() {
        let source = plan.folder.join("dylib.rs");
        std::fs::write(&source, format!("pub extern crate {CRATE};"))?;
        let linker = user
            .values("-C")
            .filter(|option| option.starts_with("linker"))
            .map(|option| format!("-C{option}"));
        let own = [
            format!("--crate-name={DYLIB}"),
            format!("-Cextra-filename=-{suffix}"),
            format!("--out-dir={}", folder.display()),
            source.display().to_string(),
        ];
        let arguments =
            ["--crate-type=dylib", "-Cprefer-dynamic", "--error-format=json"].map(String::from).into_iter();
        let arguments = arguments
            .chain(own)
            .chain(linker)
            .chain(user.value("--target").map(|name| format!("--target={name}")));
        let mut call =
            Invocation { programs: user.programs.clone(), arguments: arguments.collect(), is_long: false };
        call.link(library, CRATE);
        ensure!(Attempt::of(&call, plan)?.accept()?.success(), "cannot make a dylib of the library");
    }
    find().context("the compiler made no dylib of the library")
}
