//! Stands between Cargo and the compiler, and in front of rustdoc.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};

use super::cache::digest;
use super::compiler::{self, Attempt};
use super::freshness::Inputs;
use super::invocation::Invocation;
use super::library::{ALLOCATOR, FRAME_POINTERS, Library};
use super::mirror::Mirror;
use super::plan::{self, Plan};
use super::sharing;
use crate::messages;
use crate::project::{Crate, cannot_run, folder_of, normalized};
use crate::source::{self, Source, Splice};

/// `None` unless Cargo has called this program as its compiler wrapper, or as rustdoc.
pub fn wrap(words: &[OsString]) -> Option<Result<ExitCode>> {
    let (file, first) = (std::env::var_os(plan::VARIABLE)?, words.first().filter(|word| *word != "timeit")?);
    let run = |command: &mut Command| command.status().with_context(|| cannot_run(command));
    let status = Plan::read(file.as_ref()).and_then(|plan| {
        // A wrapper is given the compiler first, and rustdoc its flags.
        if matches!(first.as_encoded_bytes(), [b'-' | b'@', ..]) {
            let flags = plan.libraries.values().flat_map(|library| sharing::search_flags(library, &plan));
            return run(Command::new(&plan.rustdoc).args(words).args(flags));
        }
        match Invocation::parse(words)? {
            Some(call) if plan.is_sampled => compile(call.with_debug_info(), &plan),
            Some(call) => compile(call, &plan),
            None => run(&mut compiler::command(&plan, words)?),
        }
    });
    Some(status.and_then(|status| {
        let code = status.code().with_context(|| format!("the compiler ended with {status}"))?;
        Ok(u8::try_from(code).map_or(ExitCode::FAILURE, Into::into))
    }))
}

fn compile(mut call: Invocation, plan: &Plan) -> Result<ExitStatus> {
    let current = std::env::current_dir()?;
    // The same place each time keeps incremental compilation going.
    let copies = plan.folder.join("mirrors").join(digest((call.out_folder(), call.unit())));
    if plan.libraries.is_empty() {
        let inputs = Inputs { sources: &[], mirror: &Mirror::new(copies, &current), platform: None };
        return with_inputs(compiler::status(&call, plan)?, &inputs, &call, plan);
    }
    // Under `--target`, build scripts and macros are for a platform that may have no library.
    let platform = call.value("--target").unwrap_or(&plan.host).to_owned();
    let library = plan.libraries.get(&platform);
    call.arguments.extend(library.into_iter().flat_map(|library| sharing::search_flags(library, plan)));
    call.arguments.extend(plan.is_sampled.then(|| FRAME_POINTERS.into()));
    let uses_library = !plan.is_sampled && library.is_some_and(|library| call.substitute(library));
    let mut named = plan.crates.iter().filter(|owner| call.value("--crate-name") == Some(&owner.name));
    let planned = named.find(|owner| call.position_of(&owner.root, &current).is_some()).cloned();
    let owner = planned.or_else(|| plan.is_sampled.then(|| dependency_with_allocator(&call, &current))?);

    let with_splice = |source| {
        let splice = if plan.is_sampled {
            Splice::of_allocators(&source)
        } else {
            Splice::new(&source, &plan.selection)
        };
        (source, splice)
    };
    let sources: Vec<_> = source::read(owner.as_slice(), &plan.root)?.into_iter().map(with_splice).collect();
    let mirror = Mirror::new(copies, owner.as_ref().map_or(&current, |owner| &owner.root));
    let shares_library = call.is_rust_dylib() && !plan.is_sampled;
    let is_changed = call.is_executable()
        || call.makes("cdylib")
        || shares_library
        || sources.iter().any(|(_, splice)| !splice.is_empty());
    let may_link = uses_library || owner.is_some();

    // Now, since dependents are started before this call ends.
    if let Some(library) = library.filter(|_| may_link && !call.is_executable()) {
        sharing::link_into(call.out_folder(), library.files.iter().map(|name| library.folder.join(name)))?;
    }
    let root = owner.as_ref().and_then(|owner| call.position_of(&owner.root, &current));
    let status = match library.zip(root).filter(|_| is_changed) {
        Some((library, root)) => {
            let mut timed = call.clone();
            timed.redirect(root, &mirror, &current);
            timed.link(library, &library.name);
            if shares_library {
                timed.add_crate(sharing::DYLIB, &sharing::dylib(&call, library, plan)?);
            }
            Timed { plan, library, sources: &sources, mirror: &mirror, shares_library }
                .compile(&timed, &call)?
        }
        None => compiler::status(&call, plan)?,
    };
    let inputs = Inputs { sources: &sources, mirror: &mirror, platform: may_link.then_some(&*platform) };
    with_inputs(status, &inputs, &call, plan)
}

/// Tells Cargo what else a call that succeeded depended on.
fn with_inputs(
    status: ExitStatus,
    inputs: &Inputs<'_>,
    call: &Invocation,
    plan: &Plan,
) -> Result<ExitStatus> {
    if status.success() {
        let dep_info = call.out_folder().join(call.unit() + ".d");
        inputs.add_to(&dep_info, plan).with_context(|| format!("cannot rewrite {}", dep_info.display()))?;
    }
    Ok(status)
}

/// The library that the call builds, if it may install the program's allocator. Looking for the word is much
/// quicker than parsing every dependency.
fn dependency_with_allocator(call: &Invocation, current: &Path) -> Option<Crate> {
    let root =
        normalized(&current.join(call.root_file().filter(|_| call.makes("lib") || call.makes("rlib"))?));
    let files =
        walkdir::WalkDir::new(folder_of(&root)).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let mut texts =
        files.filter(|file| file.extension().is_some_and(|it| it == "rs")).flat_map(std::fs::read_to_string);
    texts.find(|text| text.contains("global_allocator"))?;
    let variable = |name| std::env::var(name).ok();
    Some(Crate {
        name: call.value("--crate-name")?.into(),
        root,
        package: variable("CARGO_PKG_NAME")?,
        version: variable("CARGO_PKG_VERSION")?.parse().ok()?,
        folder: variable("CARGO_MANIFEST_DIR")?.into(),
        has_script: variable("OUT_DIR").is_some(),
        is_2015: call.value("--edition").is_none_or(|edition| edition == "2015"),
    })
}

struct Timed<'a> {
    plan: &'a Plan,
    library: &'a Library,
    sources: &'a [(Source<'a>, Splice)],
    mirror: &'a Mirror,
    /// Whether it takes the library from [`sharing::dylib`].
    shares_library: bool,
}

impl Timed<'_> {
    fn compile(&self, timed: &Invocation, plain: &Invocation) -> Result<ExitStatus> {
        let is_whole = timed.is_executable() || timed.values("--crate-type").eq(["cdylib"]);
        let mut attempt = self.attempt(timed, is_whole)?;
        // Only the compiler knows whether there is an allocator already: it may be behind a `cfg`, or in a
        // dependency. That error has no code, so any failure is tried again.
        if is_whole && attempt.error().is_some() {
            attempt = self.attempt(timed, false)?;
        }
        if let Some(error) = attempt.error() {
            // Errors of the user's own are then shown in the code as it was written.
            let status = compiler::status(plain, self.plan)?;
            if status.success() {
                let name = plain.value("--crate-name").unwrap_or_default();
                let fate = if self.plan.is_sampled {
                    "counts no allocations: with the counter"
                } else {
                    "is left untimed: with probes"
                };
                messages::warn(format_args!("crate `{name}` {fate}, the compiler says: {error}"));
            } else if self.plan.is_sampled && attempt.clashes_with_std() {
                // The counter came in through a dependency's allocator, so only another build can do without.
                std::fs::write(self.plan.folder.join(plan::CLASH_WITH_STD), "")?;
            }
            return Ok(status);
        }
        if !is_whole && timed.makes("cdylib") {
            // A plug-in needs an allocator, and the Rust library made with it must not have one.
            // If this fails, the plug-in that is there stays.
            self.attempt(&timed.making_only_the_plugin(), true)?;
        }
        attempt.accept()
    }

    fn attempt(&self, call: &Invocation, adds_allocator: bool) -> Result<Attempt> {
        // A crate is linked only if the code names it, and one that is not named would get a warning.
        let crates = [
            Some(&*self.library.name),
            adds_allocator.then_some(ALLOCATOR),
            self.shares_library.then_some(sharing::DYLIB),
        ];
        let ending: String =
            crates.into_iter().flatten().map(|name| format!("extern crate {name} as _;")).collect();
        let files = self
            .sources
            .iter()
            .map(|(source, splice)| (source, splice.apply(source, &self.library.name, &ending)));
        let filled = self.mirror.fill(files, &self.plan.root);
        filled.with_context(|| format!("cannot write to {}", self.mirror.copies.display()))?;
        let mut call = call.clone();
        if adds_allocator {
            self.library.files_of(ALLOCATOR).for_each(|file| call.add_crate(ALLOCATOR, &file));
        }
        Attempt::of(&call, self.plan)
    }
}
