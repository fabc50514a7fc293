//! Lets all crates of a program find the library, and link one copy of it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::cache::digest;
use super::compiler;
use super::invocation::Invocation;
use super::library::Library;
use super::mirror;
use super::plan::Plan;
use crate::source::CRATE;

/// The crate that [`dylib`] makes.
pub const DYLIB: &str = "timeit_shared";

/// The flags with which whatever uses a timed crate finds the library, which it needs too. From Cargo 1.100 the
/// folder of a direct dependency is not searched.
pub fn search_flags(library: &Library, plan: &Plan) -> [String; 2] {
    [&library.folder, &dylib_folder(library, plan)].map(|folder| format!("-Ldependency={}", folder.display()))
}

fn dylib_folder(library: &Library, plan: &Plan) -> PathBuf {
    plan.folder.join("dylibs").join(digest(library))
}

/// Puts files beside a timed crate, where the loader looks for a dylib, and where a test that calls the
/// compiler itself looks for the library.
pub fn link_into(folder: &Path, files: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let attempt = || {
        for file in files {
            let link = folder.join(file.file_name().unwrap_or_default());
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
    let (folder, suffix) = (dylib_folder(library, plan), digest(library));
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
            .chain(search_flags(library, plan))
            .chain(linker)
            .chain(user.value("--target").map(|name| format!("--target={name}")));
        let mut call =
            Invocation { programs: user.programs.clone(), arguments: arguments.collect(), is_long: false };
        call.link(library, CRATE);
        ensure!(compiler::status(&call, plan)?.success(), "cannot make a dylib of the library");
    }
    let dylib = find().context("the compiler made no dylib of the library")?;
    link_into(user.out_folder(), [dylib.clone()])?;
    Ok(dylib)
}
