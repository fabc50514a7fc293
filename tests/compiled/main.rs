//! Tests that compile a program against the library, and watch it from outside.

mod control_flow;
mod errors;
mod exits;
mod first_example;
mod off;
mod settings;
mod toolchain;
mod unchanged;
