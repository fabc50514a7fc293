//! Findings on allocations. Samples show the allocator's time, which with probes has to be estimated.

use super::run::{Blame, Run, Verdict};
use crate::base::units::{self, Unit};
use crate::data::{Column, Metric, Ranked, fraction};
use crate::report::causes::Work;

const MANY_ALLOCATIONS: u64 = 1000;
const MUCH_MEMORY: u64 = 256 << 10;

const RESERVE: &str = "reserve the room once, as `with_capacity` does";
const REUSE: &str = "borrow, or reuse a buffer";

pub(super) fn allocator<'a>(run: &Run<'a>) -> Vec<Verdict<'a>> {
    // Much of the time is where blocks are freed, but only the line that allocates them can do without.
    let guilt = |line: &Ranked<'_>| match run.profile.header.measured.has(Metric::Allocs) {
        true => line.own.costs[Metric::Allocs],
        false => run.spent_on(line, Work::Allocator),
    };
    let verdict = |blame: Blame<'a>| {
        let (line, allocs) = (blame.line, blame.line.own.costs[Metric::Allocs]);
        let reallocs = run.spent(line, |spent| spent.own_reallocs);
        let (evidence, remedy, columns): (_, _, &[_]) = match () {
            () if allocs == 0 => (String::new(), REUSE, &[]),
            () if run.spent(line, |spent| spent.allocs_in_format) > allocs / 2 => (
                ", since `format!` makes a new string each time".into(),
                "unless the string is kept, `write!` into one that is there",
                &[],
            ),
            () if run.spent(line, |spent| spent.allocs_in_dependency) > allocs / 2 => (
                format!(", and allocates {} inside a dependency", units::counted(allocs, "time")),
                "call that less often, or try another global allocator",
                &[],
            ),
            () if reallocs > allocs / 2 => (
                format!(", and reallocates {}", units::counted(reallocs, "time")),
                RESERVE,
                &[Column::Reallocs],
            ),
            () => (format!(", and allocates {}", units::counted(allocs, "time")), REUSE, &[]),
        };
        let text = format!("{}{evidence}: {remedy}", run.spends(&blame, "in the allocator"));
        Verdict::new(line, text, blame.nanos, columns)
    };
    run.blame(Work::Allocator, guilt).into_iter().map(verdict).collect()
}

pub(super) fn holds_memory<'a>(run: &Run<'a>) -> Vec<Verdict<'a>> {
    let all = |metric| run.profile.total[metric].saturating_add(run.profile.header.untimed[metric]);
    let verdict = |line: &'a Ranked<'a>| {
        let live = line.own.costs[Metric::LiveBytes];
        (live > all(Metric::LiveBytes) / 2 && live >= MUCH_MEMORY.max(all(Metric::PeakBytes) / 10)).then(
            || {
                let share = units::percent(fraction(live, all(Metric::LiveBytes)));
                let text = format!("holds {share} of the live memory: if it keeps growing, free or bound it");
                Verdict { unit: Unit::Bytes, ..Verdict::new(line, text, live, &[Column::Live]) }
            },
        )
    };
    run.own_lines().filter_map(verdict).collect()
}

/// Whether, with probes, `count` of the line's allocations are likely to take a fiftieth of the processor's time.
fn allocations_matter(run: &Run<'_>, line: &Ranked<'_>, count: u64) -> bool {
    const NANOS_EACH: u64 = 50;
    const BYTES_PER_NANO: u64 = 16;
    let copying = (line.own.costs[Metric::AllocBytes] / BYTES_PER_NANO).min(line.own.costs[Metric::Cpu]);
    !run.profile.method().is_sampling()
        && count >= MANY_ALLOCATIONS
        && count.saturating_mul(NANOS_EACH).saturating_add(copying) >= run.profile.total[Metric::Cpu] / 50
}

fn is_reallocating(run: &Run<'_>, line: &Ranked<'_>) -> bool {
    let reallocs = line.own.costs[Metric::Reallocs];
    reallocs > line.own.calls / 2 && allocations_matter(run, line, reallocs)
}

/// All of the line's time bounds the saving.
fn estimated<'a>(
    run: &Run<'_>,
    line: &Ranked<'a>,
    [evidence, remedy]: [&str; 2],
    columns: &'static [Column],
) -> Verdict<'a> {
    let nanos = line.own.costs[Metric::Cpu];
    let share = units::percent(fraction(nanos, run.profile.total[Metric::Cpu]));
    Verdict::new(line, format!("{evidence}, in {share} of the processor time: {remedy}"), nanos, columns)
}

pub(super) fn reallocates<'a>(run: &Run<'a>) -> Vec<Verdict<'a>> {
    let verdict = |line: &'a Ranked<'a>| {
        let (reallocs, calls) = (line.own.costs[Metric::Reallocs], line.own.calls);
        let evidence =
            format!("reallocates {} times in {}", units::count(reallocs), units::counted(calls, "call"));
        // What grows is then no buffer that is there before the line, as in `page += &format!(…)`.
        let remedy = match line.own.costs[Metric::Allocs].saturating_sub(reallocs) > calls / 2 {
            true => "it grows a new buffer each time, so `write!` to one that is there, or `extend` that",
            false => RESERVE,
        };
        estimated(run, line, [&evidence, remedy], &[Column::Reallocs])
    };
    run.own_lines().filter(|line| is_reallocating(run, line)).map(verdict).collect()
}

pub(super) fn temporary<'a>(run: &Run<'a>) -> Vec<Verdict<'a>> {
    let verdict = |line: &'a Ranked<'a>| {
        let (temporaries, allocs) = (line.own.costs[Metric::Temporaries], line.own.costs[Metric::Allocs]);
        (temporaries > allocs / 2 && allocations_matter(run, line, temporaries)).then(|| {
            let evidence = format!("makes {} temporary allocations", units::count(temporaries));
            estimated(run, line, [&evidence, REUSE], &[Column::Temporaries])
        })
    };
    run.own_lines().filter(|line| !is_reallocating(run, line)).filter_map(verdict).collect()
}
