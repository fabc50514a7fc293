//! timeit's attribute, and its labelled sections.

use timeit_core::{Row, snapshot, timeit, timeit_all};

use super::{Line, Lines, Profiler};
use crate::work::{TURNS, Work, four_lines};

fn lines<'a>(rows: impl Iterator<Item = Row<'a>>) -> Option<Lines> {
    let line = |row: Row<'_>| Line { calls: row.calls() as f64, time: row.time().as_secs_f64() };
    rows.map(line).collect::<Vec<_>>().try_into().ok()
}

pub struct Attribute;

impl Profiler for Attribute {
    fn start() -> Self {
        Self
    }

    #[timeit_all]
    fn batch<W: Work>(&mut self) -> u64 {
        let mut x = std::hint::black_box(3);
        for _ in 0..TURNS {
            x = W::line(x, 1);
            x = W::line(x, 2);
            x = W::line(x, 4);
            x = W::line(x, 8);
        }
        x
    }

    fn finish(self, _: u64) -> Option<Lines> {
        lines(snapshot().get(&["batch", "for _ in 0..TURNS"])?.children())
    }
}

pub struct Labels;

impl Profiler for Labels {
    fn start() -> Self {
        Self
    }

    fn batch<W: Work>(&mut self) -> u64 {
        macro_rules! section {
            ($id:ident, $label:literal, $line:expr) => {
                timeit!($label, $line)
            };
        }
        four_lines!(W, section)
    }

    fn finish(self, _: u64) -> Option<Lines> {
        lines(snapshot().roots())
    }
}
