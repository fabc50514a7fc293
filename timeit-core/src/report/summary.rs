//! The lines above and below a report's tables.

use super::sheet::{Cells, Sheet};
use super::{Table, View, units};
use crate::profile::{Metric, Profile, fraction};

pub(super) fn header(table: &Table<'_>) -> Vec<String> {
    let (profile, title) = (table.profile, table.title.as_deref().unwrap_or("timeit"));
    if profile.is_empty() {
        return vec![format!("{title}: nothing was timed. Put #[timeit_all] on a function that runs.")];
    }
    let (time, wall) = (profile.total[Metric::Time], profile.header.wall_ns);
    let share = match fraction(time, wall) {
        share @ ..1.005 => units::percent(share),
        times => format!("{times:.2}×"),
    };
    let mut totals = format!(
        "{title}: {} measured in {} of wall time ({share})",
        units::time(time as f64),
        units::time(wall as f64)
    );
    match (profile.total(Metric::Allocs), profile.total(Metric::AllocBytes)) {
        (Some(0), Some(0)) => totals += ", no allocations",
        (Some(allocs), Some(bytes)) => {
            totals +=
                &format!(", {} in {}", units::bytes(bytes as f64), units::counted(allocs, "allocation"));
        }
        _ => {}
    }
    let names_hottest = table.is_brief && matches!(table.view, View::Tree | View::Source | View::Threads);
    std::iter::once(totals).chain(names_hottest.then(|| hottest_line(table)).flatten()).collect()
}

fn hottest_line(table: &Table<'_>) -> Option<String> {
    let (profile, metric) = (table.profile, table.metric());
    let lines = profile.by_line();
    let line = lines
        .iter()
        .rev()
        .max_by_key(|line| line.own.costs[metric])
        .filter(|line| line.own.costs[metric] > 0)?;
    let share = units::percent(fraction(line.own.costs[metric], profile.total[metric]));
    let what = match metric {
        Metric::AllocBytes => "bytes",
        Metric::Allocs => "allocations",
        _ => "time",
    };
    Some(format!("Hottest line: {} ({share} of the {what})  {}", line.place.location(), line.place.title()))
}

pub(super) fn notes(table: &Table<'_>, sheets: &[Sheet]) -> Vec<String> {
    let profile = table.profile;
    let with_times = || sheets.iter().filter(|sheet| sheet.columns.iter().any(|column| column.has_marks()));
    let any = |test: fn(&Cells) -> bool| {
        with_times().flat_map(|sheet| &sheet.lines).filter_map(|line| line.cells.as_deref()).any(test)
    };
    let marks = [
        (any(|cells| cells.flags.sampled), "~ sampled time (counts are exact)"),
        (any(Cells::has_few_samples), "? few samples"),
        (any(|cells| cells.is_mostly_probe() && !cells.has_few_samples()), "* mostly the cost of probes"),
    ];
    let legend: Vec<_> =
        marks.into_iter().filter_map(|(is_used, meaning)| is_used.then_some(meaning)).collect();
    let folded = sheets.iter().map(|sheet| sheet.folded as u64).sum();
    let how = if table.is_brief { " To see all, set TIMEIT_OUTPUT=profile.txt." } else { "" };
    let notes = [
        (!legend.is_empty()).then(|| legend.join("   ")),
        (folded > 0).then(|| format!("Folded: {}.{how}", units::counted(folded, "cold row"))),
        profile.nodes.iter().any(|node| node.flags.overflow).then(|| OVERFLOW.into()),
        profile.header.out_of_memory.then(|| OUT_OF_MEMORY.into()),
        untimed_memory(profile),
        (!profile.is_empty() && !profile.header.measured.has(Metric::Allocs)).then(|| NO_ALLOCATOR.into()),
    ];
    notes.into_iter().flatten().collect()
}

const OUT_OF_MEMORY: &str =
    "The profiler ran out of memory and recorded less: rows or figures may be missing.";
const OVERFLOW: &str =
    "There were too many call paths or labels: later ones share (overflow) rows. Totals per line are exact.";
pub(super) const NO_ALLOCATOR: &str = "Memory was not counted. Turn on the `allocator` feature, or wrap your allocator in `timeit_core::Counting`.";

fn untimed_memory(profile: &Profile) -> Option<String> {
    let [live, peak] = Metric::ORIGINS.map(|metric| units::bytes(profile.header.untimed[metric] as f64));
    let note = || format!("Allocated by untimed code or before the start: {live} live, {peak} at the peak.");
    profile.header.measured.has(Metric::LiveBytes).then(note)
}
