//! Tests of the binary, used as a person would use it.

mod diff;
mod exports;
mod programs;
mod projects;
mod saved;
mod selection;
mod support;
