//! The work that every profiler times: a loop of four lines.

use std::hint::black_box;

/// A batch is short enough for every peer's buffer, and to fit between disturbances.
pub const TURNS: u64 = 2000;
pub const WEIGHTS: [u32; 4] = [1, 2, 4, 8];

pub trait Work {
    fn line(x: u64, weight: u32) -> u64;
}

/// Next to nothing, so that the time is the profiler's.
pub struct Empty;

impl Work for Empty {
    #[inline(always)]
    fn line(x: u64, _: u32) -> u64 {
        black_box(x);
        x
    }
}

/// A chain of dependent steps, whose time is in proportion to the line's weight.
pub struct Ladder;

impl Work for Ladder {
    #[inline(always)]
    fn line(x: u64, weight: u32) -> u64 {
        black_box((0..8 * weight).fold(x, |x, _| x.wrapping_mul(x | 1).rotate_left(7)))
    }
}

/// One batch, with each line handed to the macro `$section` along with its label.
macro_rules! four_lines {
    ($work:ident, $section:ident) => {{
        let mut x = std::hint::black_box(3);
        for _ in 0..$crate::work::TURNS {
            x = $section!(a, "a", $work::line(x, 1));
            x = $section!(b, "b", $work::line(x, 2));
            x = $section!(c, "c", $work::line(x, 4));
            x = $section!(d, "d", $work::line(x, 8));
        }
        x
    }};
}
pub(crate) use four_lines;
