//! Builds a project with probes, or with debug info for the sampler.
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
mod sharing;
mod stripping;
mod wrapper;

use std::fs::File;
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

    /// Has `cargo` compile the project as it is, but with what a sampler needs to read it.
    pub fn keep_debug_info(
        &self,
        cargo: &mut Command,
        project: &Project,
        config: &Config,
        selection: &Selection,
    ) -> Result<()> {
        let plan = Plan { is_sampled: true, ..self.plan(project, config, selection) };
        plan.hand_to(cargo).with_context(|| format!("cannot write to {}", plan.folder.display()))
    }

    /// One that changes no crate.
    fn plan(&self, project: &Project, config: &Config, selection: &Selection) -> Plan {
        Plan {
            root: project.root.clone(),
            folder: self.folder.join("timeit"),
            selection: selection.clone(),
            crates: Vec::new(),
            libraries: Default::default(),
            host: config.host().into(),
            wrapper: config.wrapper(),
            is_sampled: false,
        }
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
            crates: self.crates.to_vec(),
            libraries: libraries.collect::<Result<_>>()?,
            ..build.plan(project, config, self.selection)
        };
        let mut prepare = || {
            plan.hand_to(cargo)?;
            anyhow::Ok(freshness::announce(cargo, &plan, self.sources)?)
        };
        prepare().with_context(|| format!("cannot write to {}", plan.folder.display()))?;
        // Build scripts and macros may call timed code.
        cargo.env("TIMEIT", "off");
        Ok(())
    }
}
