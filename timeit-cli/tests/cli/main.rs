//! Tests of the binary, used as a person would use it.

mod arguments;
mod cargo;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod compare;
mod configuration;
mod dependencies;
mod diff;
mod editor;
mod exports;
mod linking;
mod processes;
mod programs;
mod projects;
mod rebuilding;
mod runs;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod sampling;
mod saved;
mod scale;
mod selection;
mod support;
mod time;
mod verdicts;
