//! Turns what the recorder has read into a profile. Unlike the recorder, it uses the program's allocator.

#![forbid(unsafe_code)]

mod assemble;
mod events;
mod figures;
mod fused;
mod layout;
mod names;
mod room;
mod shape;
mod take;
mod timeline;

pub(crate) use take::{profile_of, to_report, unavailable};
