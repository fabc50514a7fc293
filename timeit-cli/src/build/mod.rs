//! Builds a project with probes, or with debug info and a counter of allocations for the sampler.
//!
//! Cargo runs on the real workspace, with this program as its compiler wrapper. The wrapper gives
//! the compiler a mirror of each timed crate with the attribute spliced in, and a library that was
//! built beforehand. Cargo sees neither.

mod cache;
mod checkout;
mod compiler;
mod freshness;
mod invocation;
mod library;
mod mirror;
mod plan;
mod sharing;
mod stripping;
mod wrapper;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::project::{self, CargoArguments, Config, Crate, Project};
use crate::source::{Selection, Source};
pub use checkout::Checkout;
use library::{Library, Origin};
use plan::Plan;
pub use wrapper::wrap;

const PLAN_FOLDER: &str = "timeit";

/// A target folder that no other run builds in while this lives.
pub struct Build {
    folder: std::path::PathBuf,
    _lock: File,
}

impl Build {
    /// Has `cargo` build in a folder of this name, under ours.
    pub fn claim(cargo: &mut Command, project: &Project, name: &str) -> Result<Self> {
        let folder = project.make_home()?.join(name);
        let lock = project::lock(&folder.with_extension("lock"))?;
        cargo.arg("--manifest-path").arg(&project.manifest);
        // A variable would lose to the user's `--config`, and a build script's own Cargo would inherit it.
        let setting = format!("build.build-dir={}", toml_edit::Value::from(&*folder.to_string_lossy()));
        cargo.arg("--target-dir").arg(&folder).arg("--config").arg(setting);
        Ok(Self { folder, _lock: lock })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Has `cargo` compile the project as it is, but with what a sampler needs to read it, and with the counter.
    pub fn prepare_for_sampling(
        &self,
        cargo: &mut Command,
        project: &Project,
        config: &Config,
        selection: &Selection,
        counter: Counter,
    ) -> Result<()> {
        let crates = project.members.iter().flat_map(|member| Crate::all_of(member, true)).collect();
        let plan =
            Plan { is_sampled: true, crates, libraries: counter.0, ..self.plan(project, config, selection) };
        hand_over(cargo, &plan, &[])
    }

    /// A file that the build leaves if it failed because the counter needs `std`.
    pub fn sign_of_clash(&self) -> std::path::PathBuf {
        self.folder.join(PLAN_FOLDER).join(plan::CLASH_WITH_STD)
    }

    /// One that changes no crate.
    fn plan(&self, project: &Project, config: &Config, selection: &Selection) -> Plan {
        Plan {
            root: project.root.clone(),
            folder: self.folder.join(PLAN_FOLDER),
            selection: selection.clone(),
            crates: Vec::new(),
            libraries: Default::default(),
            host: config.host().into(),
            wrapper: config.wrapper(),
            rustdoc: config.rustdoc(),
            is_sampled: false,
        }
    }
}

/// The library that counts a sampled program's allocations, for each platform. The default has none.
#[derive(Default)]
pub struct Counter(BTreeMap<String, Library>);

impl Counter {
    pub fn built(config: &Config) -> Result<Self> {
        built(&Origin::of_counter()?, config).map(Self)
    }
}

fn built(origin: &Origin, config: &Config) -> Result<BTreeMap<String, Library>> {
    config
        .platforms()
        .iter()
        .map(|platform| Ok((platform.clone(), origin.built(config, platform)?)))
        .collect()
}

fn hand_over(cargo: &mut Command, plan: &Plan, sources: &[Source<'_>]) -> Result<()> {
    let mut prepare = || {
        plan.hand_to(cargo)?;
        anyhow::Ok(freshness::announce(cargo, plan, sources)?)
    };
    prepare().with_context(|| format!("cannot write to {}", plan.folder.display()))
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
        let libraries = built(&Origin::of_probes(project, arguments, config)?, config)?;
        let plan =
            Plan { crates: self.crates.to_vec(), libraries, ..build.plan(project, config, self.selection) };
        hand_over(cargo, &plan, self.sources)?;
        // Build scripts and macros may call timed code.
        cargo.env("TIMEIT", "off");
        Ok(())
    }
}
