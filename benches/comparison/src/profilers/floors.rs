//! No profiler at all, and one reading of a clock for each line.

use std::hint::black_box;

use super::{Lines, Profiler};
use crate::work::{Work, four_lines};

macro_rules! floor {
    ($name:ident, $reading:expr) => {
        pub struct $name;

        impl Profiler for $name {
            fn start() -> Self {
                Self
            }

            fn batch<W: Work>(&mut self) -> u64 {
                macro_rules! section {
                    ($id:ident, $label:literal, $line:expr) => {
                        ($reading, $line).1
                    };
                }
                four_lines!(W, section)
            }

            fn finish(self, _: u64) -> Option<Lines> {
                None
            }
        }
    };
}

floor!(Plain, ());
floor!(Clock, black_box(std::time::Instant::now()));
// SAFETY: every x86-64 processor has the instruction.
#[cfg(target_arch = "x86_64")]
floor!(Rdtsc, black_box(unsafe { std::arch::x86_64::_rdtsc() }));
