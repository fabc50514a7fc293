//! The lines above and below a report's tables.

use super::cells::{Cells, Mark, Whole};
use super::digest::Digest;
use super::sheet::Sheet;
use super::table::{Reader, Table, View};
use super::waits::{self, LEAST_NANOS};
use crate::base::units;
use crate::data::{
    Costs, Kind, Method, Metric, ORIGINS, Profile, Ranked, SortBy, UNSAMPLED, Weight, fraction,
};

pub(super) fn header(digest: &Digest<'_>) -> Vec<String> {
    let table = digest.table;
    let (profile, title) = (table.profile, table.title.as_deref().unwrap_or("timeit"));
    if profile.is_empty() {
        return vec![format!("{title}: nothing was timed. Put #[timeit_all] on a function that runs.")];
    }
    let mut lines = vec![format!("{title}: {}", totals(profile))];
    lines.extend(busy_machine(profile));
    if table.is_brief && matches!(table.view, View::Tree | View::Source | View::Threads | View::Callers) {
        lines.extend(match (digest.has_waits_apart, digest.is_parallel()) {
            (true, _) => worst_line(digest, "Hottest line", Metric::Cpu, "processor time"),
            (_, true) => worst_line(digest, "Hottest line", Metric::Active, "elapsed time"),
            _ => worst_line(digest, "Hottest line", Metric::Active, "time"),
        });
        if digest.has_waits_apart {
            lines.extend(worst_line(digest, "Most waiting", Metric::Blocked, "blocked time"));
        }
        lines.extend(match table.metric() {
            Metric::Allocs => worst_line(digest, "Most memory", Metric::Allocs, "allocations"),
            _ => worst_line(digest, "Most memory", Metric::AllocBytes, "bytes"),
        });
    }
    lines.extend(bearings(digest));
    lines.extend(division(digest));
    lines
}

/// What a reader must know to trust the shares.
pub(super) fn bearings(digest: &Digest<'_>) -> impl Iterator<Item = String> {
    let profile = digest.table.profile;
    [slowdown(profile), unsampled(profile), cores(digest)].into_iter().flatten()
}

pub(super) fn totals(profile: &Profile) -> String {
    let (time, wall) = (profile.total[Metric::Time], profile.header.wall_ns);
    let share = match fraction(time, wall) {
        share @ ..1.005 => units::percent(share),
        times => format!("{times:.2}×"),
    };
    let [time, wall] = [time, wall].map(|nanos| units::time(nanos as f64));
    let mut totals = format!("{time} measured in {wall} of wall time ({share})");
    totals.extend(profile.header.bounds().map(|bounds| format!(" {bounds}")));
    if profile.method().is_sampling() {
        totals += &format!(
            " by {}, {}",
            profile.method(),
            units::counted(profile.total[Metric::Samples], "sample")
        );
    }
    match (profile.total(Metric::Allocs), profile.total(Metric::AllocBytes)) {
        (Some(0), Some(0)) => totals + ", no allocations",
        (Some(allocs), Some(bytes)) => {
            format!("{totals}, {} in {}", units::bytes(bytes as f64), units::counted(allocs, "allocation"))
        }
        _ => totals,
    }
}

/// How much of the time is in the rows that match a search: `12% of the time`.
#[cfg(feature = "command")]
pub fn share_found(profile: &Profile, pattern: &str) -> String {
    let profile = waits::weighed(profile);
    let [least, most] = profile.search_bounds(pattern).map(units::percent);
    let time = if profile.header.is_weighed_by_elapsed { "elapsed time" } else { "time" };
    match least == most {
        true => format!("{most} of the {time}"),
        false => {
            format!("at most {most} of the {time}, counting fused lines as the loops that have their time")
        }
    }
}

pub(super) fn busy_machine(profile: &Profile) -> Option<String> {
    let share = units::percent(fraction(waits::crowding_ns(profile)?, waits::engaged_ns(profile)).min(1.0));
    Some(format!(
        "The machine was busy: threads waited for a processor for {share} of their time. Shares and findings leave that out."
    ))
}

fn cores(digest: &Digest<'_>) -> Option<String> {
    let cores = fraction(digest.profile.total[Metric::Cpu], digest.profile.header.wall_ns);
    digest.is_parallel().then(|| {
        format!(
            "Threads overlapped, with {cores:.2} cores in use on average. Shares are of the elapsed time."
        )
    })
}

fn division(digest: &Digest<'_>) -> Option<String> {
    let whole = digest.division.iter().map(|part| part.1).fold(0, u64::saturating_add);
    let parts = digest.division.iter().filter(|part| whole >= LEAST_NANOS && part.1 >= whole / 100);
    let parts: Vec<_> =
        parts.map(|&(cause, nanos)| format!("{} {cause}", units::percent(fraction(nanos, whole)))).collect();
    (!parts.is_empty()).then(|| format!("Processor time: {}.", parts.join(", ")))
}

fn worst_line(digest: &Digest<'_>, title: &str, metric: Metric, what: &str) -> Option<String> {
    let (cost, whole) = (|line: &Ranked<'_>| line.own.costs[metric], digest.profile.total[metric]);
    let own_lines =
        digest.lines.iter().rev().filter(|line| line.place.kind != Kind::Native && cost(line) > 0);
    let line = own_lines.max_by_key(|line| cost(line))?;
    let (place, share) = (line.place, units::percent(fraction(cost(line), whole)));
    let inside = digest.inside(place, &line.own.costs).filter(|_| !metric.is_memory());
    let inside = inside.map(|name| format!(", in {name}")).unwrap_or_default();
    let own = Ranked { total: line.own.costs, ..line.clone() };
    let cells = Cells::new(&own, &Whole::new(digest.profile, &digest.profile.total));
    let is_rough = !metric.is_memory() && cells.has(Mark::FewSamples, Weight::Own(Metric::Time));
    let doubt = if is_rough { ", from few samples" } else { "" };
    let start = format!("{title}: {} ({share} of the {what}{inside}{doubt})  ", place.location());
    let room = digest.table.fitted_width().unwrap_or(0).saturating_sub(start.chars().count() + 1);
    Some(start + &units::excerpt(&place.title(), room.max(24)))
}

/// Warns of the times if probes took a fifth of them. The estimate of that is too rough to be given as a number.
pub(super) fn slowdown(profile: &Profile) -> Option<String> {
    const WARNING: &str = "Probes slowed this run, so short lines look too costly. \
                           Use `cargo timeit run --sample`, or time less with `--fn` or `depth`.";
    (profile.total(Metric::ProbeTime)? >= (profile.total[Metric::Active] / 5).max(LEAST_NANOS))
        .then(|| WARNING.into())
}

fn unsampled(profile: &Profile) -> Option<String> {
    let running = |costs: &Costs| costs[Metric::Cpu];
    let rows = profile.outermost(|row| row.kind() == Kind::Native && row.text() == UNSAMPLED);
    let part = rows.iter().map(|row| running(&row.node().total)).reduce(u64::saturating_add)?;
    let whole = running(&profile.total);
    let (share, whole) = (units::percent(fraction(part, whole)), units::time(whole as f64));
    Some(format!("No sample met {share} of the {whole} of processor time. That part is the row {UNSAMPLED}."))
}

pub(super) fn notes(digest: &Digest<'_>, sheets: &[Sheet]) -> Vec<String> {
    let table = digest.table;
    let notes = legend(sheets).into_iter().chain(unsorted(table)).chain(idle_threads(digest));
    notes.chain(caveats(table.profile)).chain(more(table, sheets)).collect()
}

pub(super) fn legend(sheets: &[Sheet]) -> Option<String> {
    let is_in = |mark: Mark, sheet: &Sheet| {
        let cells = || sheet.lines.iter().filter_map(|line| line.cells.as_deref());
        let mut times = sheet.columns.iter().filter_map(|column| column.marked_time());
        times.any(|time| cells().any(|cells| cells.has(mark, time)))
    };
    let used = Mark::ALL.into_iter().filter(|&mark| sheets.iter().any(|sheet| is_in(mark, sheet)));
    let legend: Vec<_> = used.map(|mark| format!("{} {}", mark.spec().0, mark.spec().1)).collect();
    (!legend.is_empty()).then(|| legend.join("   "))
}

pub(super) fn unsorted(table: &Table<'_>) -> Option<String> {
    let is_history = matches!(table.view, View::Drops | View::Stalls | View::Timeline);
    let sort = table.sort.filter(|_| !table.profile.is_empty() && !is_history)?;
    let how =
        if matches!(sort, SortBy::Live | SortBy::Peak) { " Record with TIMEIT_MEMORY=origins." } else { "" };
    (!sort.column()?.is_measured(table.profile)).then(|| format!("No row has `{sort}` to sort by.{how}"))
}

fn idle_threads(digest: &Digest<'_>) -> Option<String> {
    let time =
        digest.profile.total(Metric::Idle).filter(|&idle| idle > digest.profile.total[Metric::Time] / 20)?;
    let place = digest.lines.iter().max_by_key(|line| line.own.costs[Metric::Idle])?.place;
    let at = if place.kind == Kind::Native {
        "outside the timed code".into()
    } else {
        format!("at {}", place.location())
    };
    Some(format!(
        "Shares leave out {} in which threads sat idle, the largest part {at}.",
        units::time(time as f64)
    ))
}

/// What the profile lacks, in any view.
pub(super) fn caveats(profile: &Profile) -> impl Iterator<Item = String> {
    let header = &profile.header;
    let lacks_memory = !profile.is_empty() && !header.measured.has(Metric::Allocs);
    let fixed = [
        (profile.nodes.iter().any(|node| node.flags.overflow), OVERFLOW),
        (header.out_of_memory, OUT_OF_MEMORY),
        (header.method == Method::Mixed, MIXED),
        (lacks_memory && header.method == Method::Sampling, NO_COUNTS),
        (!lacks_memory && header.method == Method::Sampling, NO_CALLS),
        (lacks_memory && matches!(header.method, Method::Probes | Method::SamplingWithCounts), NO_ALLOCATOR),
    ];
    let fixed = fixed.into_iter().filter(|note| note.0).map(|note| note.1.into());
    counting(profile)
        .into_iter()
        .chain(sampling(profile))
        .chain(fixed)
        .chain(truncated(profile))
        .chain(untimed_memory(profile))
}

const OVERFLOW: &str =
    "There were too many call paths or labels: later ones share (overflow) rows. Totals per line are exact.";
pub(super) const OUT_OF_MEMORY: &str =
    "The profiler ran out of memory and recorded less: rows or figures may be missing.";
const MIXED: &str = "This adds up times from probes and from sampling, which are not alike.";
const NO_COUNTS: &str = "Nothing was counted. `run --counts` adds calls and allocations, from a second run.";
const NO_CALLS: &str =
    "Times are sampled, and allocations are exact. `--counts` adds calls, from a second run.";
pub(super) const NO_ALLOCATOR: &str = "Memory was not counted. Turn on the `allocator` feature, or wrap your allocator in `timeit_core::Counting`.";

fn truncated(profile: &Profile) -> Option<String> {
    let tops = profile.outermost(|row| row.is_truncated());
    let samples = tops.iter().map(|row| row.node().total[Metric::Samples]).reduce(u64::saturating_add)?;
    let share = units::percent(fraction(samples, profile.total[Metric::Samples]));
    Some(format!(
        "{share} of the stacks could not be unwound to their root. They are marked (callers unknown)."
    ))
}

/// It explains why the rows do not add up to the wall time.
fn counting(profile: &Profile) -> Option<String> {
    let nanos = Some(profile.header.counting_ns).filter(|&nanos| nanos > profile.header.wall_ns / 20)?;
    Some(format!(
        "Counting allocations took another {}, which is in no row. `--no-allocs` leaves that out.",
        units::time(nanos as f64)
    ))
}

/// Stops take up to a tenth of a thread's time, and more only where stacks are very deep.
fn sampling(profile: &Profile) -> Option<String> {
    let nanos = profile.header.sampler_ns.min(profile.total(Metric::Preempted)?);
    (nanos > (waits::engaged_ns(profile) / 4).max(LEAST_NANOS)).then(|| {
        format!(
            "The sampler itself held threads up for as much as {}, which counts as preempted time.",
            units::time(nanos as f64)
        )
    })
}

fn untimed_memory(profile: &Profile) -> Option<String> {
    let [live, peak] = ORIGINS.map(|metric| units::bytes(profile.header.untimed[metric] as f64));
    let note = || format!("Allocated by untimed code or before the start: {live} live, {peak} at the peak.");
    profile.header.measured.has(Metric::LiveBytes).then(note)
}

/// What was folded, and the way to see more that works for the table's reader.
fn more(table: &Table<'_>, sheets: &[Sheet]) -> Option<String> {
    let folded = sheets.iter().map(|sheet| sheet.folded as u64).sum();
    let is_cut = folded > 0 && (table.is_brief || table.top.is_some());
    let how = match table.reader {
        Reader::AtExit if is_cut => Some("To see all, run with TIMEIT_OUTPUT=profile.txt"),
        Reader::AtExit if table.is_brief => {
            Some("For the source and a flame graph, run with TIMEIT_OUTPUT=profile.html")
        }
        Reader::Show if is_cut => Some("To see all, add --top all"),
        Reader::Code if is_cut && table.top.is_some() => Some("To see all, leave out `top`."),
        Reader::Code if is_cut => Some("To see all, leave out `brief`."),
        _ => None,
    };
    let noun = match table.view {
        View::Drops => "smaller drop",
        View::Stalls => "shorter run",
        _ => "cold row",
    };
    let folded = (folded > 0).then(|| format!("Folded: {}.", units::counted(folded, noun)));
    folded.into_iter().chain(how.map(String::from)).reduce(|folded, how| folded + " " + &how)
}
