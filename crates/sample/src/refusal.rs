//! Where sampling is possible, and what is said where it is not.

use std::fmt;

use anyhow::{Result, ensure};

/// Refuses a target whose programs this machine would not run itself.
pub fn check_target(triple: &str) -> Result<()> {
    let is_native = triple.starts_with(std::env::consts::ARCH) && triple.contains("-linux-");
    ensure!(
        is_native,
        impossible(format_args!("a program for {triple} needs an emulator or another machine"))
    );
    Ok(())
}

/// The error for a program that cannot be sampled, with the cause.
#[derive(Debug)]
pub struct Impossible(pub String);

impl fmt::Display for Impossible {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot sample: {}. Add --probes to time the program with those", self.0)
    }
}

impl std::error::Error for Impossible {}

pub fn impossible(cause: impl fmt::Display) -> anyhow::Error {
    Impossible(cause.to_string()).into()
}
