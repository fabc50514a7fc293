//! What the compiler wrapper is told.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::library::Library;
use crate::project::Crate;
use crate::source::Selection;

/// Names the plan's file. A large workspace's plan would not fit in a variable.
pub const VARIABLE: &str = "__TIMEIT_PLAN";
pub const CLASH_WITH_STD: &str = "clash-with-std";

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Plan {
    /// The workspace's.
    pub root: PathBuf,
    /// For the wrapper's own files.
    pub folder: PathBuf,
    pub selection: Selection,
    /// Those that may get probes or an allocator.
    pub crates: Vec<Crate>,
    /// By platform.
    pub libraries: BTreeMap<String, Library>,
    pub host: String,
    /// The user's own, which ours stands in front of.
    pub wrapper: Option<PathBuf>,
    /// The user's own, or the usual one. This program stands in front of that too.
    pub rustdoc: PathBuf,
    /// Whether crates get debug info, and no probes. The libraries are then the counter's, if there are any.
    pub is_sampled: bool,
}

impl Plan {
    /// Has `cargo` compile through the wrapper, which follows this plan.
    pub fn hand_to(&self, cargo: &mut Command) -> Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        let file = self.folder.join("plan.json");
        std::fs::write(&file, serde_json::to_vec(self)?)?;
        cargo.env(VARIABLE, file);
        let program = std::env::current_exe().context("cannot find this program's own file")?;
        cargo.env("RUSTC_WRAPPER", &program).env("RUSTDOC", &program);
        Ok(())
    }

    pub fn read(file: &Path) -> Result<Self> {
        let attempt = || anyhow::Ok(serde_json::from_slice(&std::fs::read(file)?)?);
        attempt().with_context(|| format!("cannot read {}", file.display()))
    }
}
