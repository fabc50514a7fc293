//! Tests of the binary, used as a person would use it.

mod arguments;
mod configuration;
mod dependencies;
mod diff;
mod exports;
mod linking;
mod programs;
mod projects;
mod rebuilding;
mod saved;
mod selection;
mod support;
