//! Where sampling is possible, and what is said where it is not.

use anyhow::{Result, anyhow, ensure};

/// Refuses a target whose programs this machine would not run itself.
pub fn check_target(triple: &str) -> Result<()> {
    let is_native = triple.starts_with(std::env::consts::ARCH) && triple.contains("-linux-");
    ensure!(
        is_native,
        impossible(format_args!("a program for {triple} needs an emulator or another machine"))
    );
    Ok(())
}

pub fn impossible(cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("cannot sample: {cause}. Without --sample, the default mode times the program with probes")
}
