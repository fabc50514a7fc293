//! Builds a project with probes.
//!
//! Cargo runs on the real workspace, with this program as its compiler wrapper. The wrapper gives
//! the compiler a mirror of each timed crate with the attribute spliced in, and a library that was
//! built beforehand. Cargo sees neither.

mod compiler;
mod freshness;
mod invocation;
mod library;
mod mirror;
mod plan;
mod wrapper;

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::project::{CargoArguments, Config, Crate, Project};
use crate::source::{Selection, Source};
use library::Origin;
use plan::Plan;
pub use wrapper::wrap;

/// A target folder that no other run builds in while this lives.
pub struct Build {
    folder: std::path::PathBuf,
    _lock: File,
}

impl Build {
    /// Has `cargo` build in a folder of this name, under ours.
    pub fn claim(cargo: &mut Command, project: &Project, name: &str) -> Result<Self> {
        let folder = project.make_home()?.join(name);
        let lock = library::lock(&folder.with_extension("lock"))?;
        cargo.arg("--manifest-path").arg(&project.manifest);
        cargo.arg("--target-dir").arg(&folder).env("CARGO_BUILD_BUILD_DIR", &folder);
        Ok(Self { folder, _lock: lock })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

/// What to put probes in.
pub struct Probes<'a> {
    pub selection: &'a Selection,
    pub crates: &'a [Crate],
    pub sources: &'a [Source<'a>],
}

impl Probes<'_> {
    /// Has `cargo` compile through the wrapper.
    pub fn install(
        &self,
        cargo: &mut Command,
        build: &Build,
        project: &Project,
        arguments: &CargoArguments,
        config: &Config,
    ) -> Result<()> {
        let origin = Origin::of(project, arguments, config)?;
        let libraries =
            config.platforms().iter().map(|platform| Ok((platform.clone(), origin.built(config, platform)?)));
        let plan = Plan {
            root: project.root.clone(),
            folder: build.folder.join("timeit"),
            selection: self.selection.clone(),
            crates: self.crates.to_vec(),
            libraries: libraries.collect::<Result<_>>()?,
            host: config.host().into(),
            wrapper: config.wrapper(),
        };
        let mut prepare = || {
            fs::create_dir_all(&plan.folder)?;
            freshness::announce(cargo, &plan, self.sources)?;
            plan.hand_to(cargo)
        };
        prepare().with_context(|| format!("cannot write to {}", plan.folder.display()))?;
        cargo.env("RUSTC_WRAPPER", std::env::current_exe().context("cannot find this program's own file")?);
        // Build scripts and macros may call timed code.
        cargo.env("TIMEIT", "off");
        Ok(())
    }
}
