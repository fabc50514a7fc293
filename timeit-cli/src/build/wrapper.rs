//! Stands between Cargo and the compiler.

use std::ffi::OsString;
use std::process::{ExitCode, ExitStatus};

use anyhow::{Context, Result};

use super::compiler::{self, Attempt};
use super::freshness::Inputs;
use super::invocation::Invocation;
use super::library::{ALLOCATOR, Library, digest};
use super::mirror::Mirror;
use super::plan::{self, Plan};
use super::sharing;
use crate::messages;
use crate::project::cannot_run;
use crate::source::{self, CRATE, Source, Splice};

/// `None` unless Cargo has called this program as its compiler wrapper.
pub fn wrap(words: &[OsString]) -> Option<Result<ExitCode>> {
    let file =
        std::env::var_os(plan::VARIABLE).filter(|_| words.first().is_some_and(|word| word != "timeit"))?;
    let status = Plan::read(file.as_ref()).and_then(|plan| match Invocation::parse(words)? {
        Some(call) if plan.is_sampled => Attempt::of(&call.with_debug_info(), &plan)?.accept(),
        Some(call) => compile(call, &plan),
        None => {
            let mut command = compiler::command(&plan, words)?;
            command.status().with_context(|| cannot_run(&command))
        }
    });
    Some(status.and_then(|status| {
        let code = status.code().with_context(|| format!("the compiler ended with {status}"))?;
        Ok(u8::try_from(code).map_or(ExitCode::FAILURE, Into::into))
    }))
}

fn compile(mut call: Invocation, plan: &Plan) -> Result<ExitStatus> {
    let current = std::env::current_dir()?;
    // Under `--target`, build scripts and macros are for a platform that may have no library.
    let platform = call.value("--target").unwrap_or(&plan.host).to_owned();
    let library = plan.libraries.get(&platform);
    let uses_library = library.is_some_and(|library| call.substitute(library));
    let mut named = plan.crates.iter().filter(|owner| call.value("--crate-name") == Some(&owner.name));
    let found = named.find_map(|owner| Some((owner, call.position_of(&owner.root, &current)?)));

    let crates = found.map_or(&[][..], |(owner, _)| std::slice::from_ref(owner));
    let with_splice = |source| {
        let splice = Splice::new(&source, &plan.selection);
        (source, splice)
    };
    let sources: Vec<_> = source::read(crates, &plan.root)?.into_iter().map(with_splice).collect();
    // The same place each time keeps incremental compilation going.
    let copies = plan.folder.join("mirrors").join(digest((call.out_folder(), call.unit())));
    let mirror = Mirror::new(copies, found.map_or(&current, |(owner, _)| &owner.root));
    let is_changed = call.is_executable()
        || call.makes("cdylib")
        || call.is_rust_dylib()
        || sources.iter().any(|(_, splice)| !splice.is_empty());

    // Now, since dependents are started before this call ends.
    if let Some(library) = library.filter(|_| (uses_library || found.is_some()) && !call.is_executable()) {
        sharing::link_into(call.out_folder(), library)?;
    }
    let status = match library.zip(found).filter(|_| is_changed) {
        Some((library, (_, root))) => {
            let mut timed = call.clone();
            timed.redirect(root, &mirror, &current);
            timed.link(library, CRATE);
            if call.is_rust_dylib() {
                timed.add_crate(sharing::DYLIB, &sharing::dylib(&call, library, plan)?);
            }
            Timed { plan, library, sources: &sources, mirror: &mirror }.compile(&timed, &call)?
        }
        None => Attempt::of(&call, plan)?.accept()?,
    };
    if status.success() {
        let platform = (uses_library || found.is_some()).then_some(&*platform);
        let dep_info = call.out_folder().join(call.unit() + ".d");
        let inputs = Inputs { sources: &sources, mirror: &mirror, platform };
        inputs.add_to(&dep_info, plan).with_context(|| format!("cannot rewrite {}", dep_info.display()))?;
    }
    Ok(status)
}

struct Timed<'a> {
    plan: &'a Plan,
    library: &'a Library,
    sources: &'a [(Source<'a>, Splice)],
    mirror: &'a Mirror,
}

impl Timed<'_> {
    fn compile(&self, timed: &Invocation, plain: &Invocation) -> Result<ExitStatus> {
        let is_whole = timed.is_executable() || timed.values("--crate-type").eq(["cdylib"]);
        let mut attempt = self.attempt(timed, is_whole)?;
        // Only the compiler knows whether there is an allocator already: it may be behind a `cfg`,
        // or in a dependency.
        if is_whole && attempt.error().is_some_and(|error| error.contains("global allocator")) {
            attempt = self.attempt(timed, false)?;
        }
        if let Some(error) = attempt.error() {
            // Errors of the user's own are then shown in the code as it was written.
            attempt = Attempt::of(plain, self.plan)?;
            if attempt.status.success() {
                let name = plain.value("--crate-name").unwrap_or_default();
                messages::warn(format_args!(
                    "crate `{name}` is left untimed: with probes, the compiler says: {error}"
                ));
            }
        } else if !is_whole && timed.makes("cdylib") && attempt.status.success() {
            // A plug-in needs an allocator, and the Rust library made with it must not have one.
            // If this fails, the plug-in that is there stays.
            self.attempt(&timed.making_only("cdylib"), true)?;
        }
        attempt.accept()
    }

    fn attempt(&self, call: &Invocation, adds_allocator: bool) -> Result<Attempt> {
        // A crate is linked only if the code names it.
        let crates = adds_allocator
            .then_some(ALLOCATOR)
            .into_iter()
            .chain(call.is_rust_dylib().then_some(sharing::DYLIB));
        let ending: String = crates.map(|name| format!("extern crate {name} as _;")).collect();
        let files = self.sources.iter().map(|(source, splice)| (source, splice.apply(source, &ending)));
        let filled = self.mirror.fill(files, &self.plan.root);
        filled.with_context(|| format!("cannot write to {}", self.mirror.copies.display()))?;
        let mut call = call.clone();
        if adds_allocator {
            self.library.files_of(ALLOCATOR).for_each(|file| call.add_crate(ALLOCATOR, &file));
        }
        Attempt::of(&call, self.plan)
    }
}
