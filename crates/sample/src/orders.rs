//! What the sampler is told at its start.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::code::Code;

/// What is to be sampled, and where the results go.
#[derive(Serialize, Deserialize)]
pub struct Orders {
    /// The code that gets rows of its own.
    pub code: Code,
    /// Whether the program runs already, so that it may have been built from other code.
    pub attaches: bool,
    /// Whether the programs are built with the counter of allocations.
    pub counts_allocations: bool,
    /// The file that is replaced by each save.
    pub profile: PathBuf,
    /// How often the profile is saved while programs run.
    pub save_period: Duration,
    /// The file that tells what the sampler met, and what failed.
    pub log: PathBuf,
}
