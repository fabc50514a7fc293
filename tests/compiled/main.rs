//! Tests that compile a program against the library, and watch it from outside.

mod control_flow;
mod errors;
mod exits;
mod first_example;
mod fused;
mod fused_control_flow;
#[cfg(target_os = "linux")]
mod hazards;
#[cfg(target_os = "linux")]
mod linking;
mod off;
mod origins;
mod settings;
mod thread_ends;
mod toolchain;
mod unchanged;
