//! Says in a few sentences why lines are slow, where the figures leave little doubt and it matters.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::waits;
use crate::base::units;
use crate::data::{Column, Event, Kind, LineKey, Metric, Place, Profile, Ranked, fraction};

const MOST_FINDINGS: usize = 5;
const MILLISECOND: u64 = 1_000_000;
/// A busy machine can keep a healthy thread from the processor for half of its time, or for some milliseconds.
const MOSTLY_BLOCKED: f64 = 0.75;
const LONG_POLL: u64 = 20 * MILLISECOND;
const MANY_ALLOCATIONS: u64 = 1000;
const MUCH_MEMORY: u64 = 256 << 10;

pub(super) struct Finding {
    pub place: Place,
    /// A sentence, to follow the place's location.
    pub text: String,
    /// Those that show its figures.
    pub columns: &'static [Column],
}

/// What the rules read.
struct Run<'a> {
    profile: &'a Profile,
    /// The time in which threads were not idle.
    active_ns: u64,
    /// Each line's long runs inside polls.
    polls: HashMap<LineKey<'a>, Vec<&'a Event>>,
}

/// How much it matters among those of its rule, what follows the place, and the columns.
type Verdict = Option<(u64, String, &'static [Column])>;
type Rule = fn(&Run<'_>, &Ranked<'_>) -> Verdict;

/// Of a profile whose native rows are folded, and its `by_line`. Each rule's worst is kept before any second.
pub(super) fn of(profile: &Profile, lines: &[Ranked<'_>]) -> Vec<Finding> {
    let run = Run::new(profile, lines);
    let rules: [(Rule, usize); 6] =
        [(held_worker, 4), (blocked, 3), (slow_tail, 1), (holds_memory, 1), (reallocates, 2), (temporary, 2)];
    let mut found = Vec::new();
    for (order, (rule, most)) in rules.into_iter().enumerate() {
        let own_lines = lines.iter().filter(|line| line.place.kind != Kind::Native);
        let mut verdicts: Vec<_> =
            own_lines.filter_map(|line| Some((line.place, rule(&run, line)?))).collect();
        verdicts.sort_by_key(|(_, verdict)| Reverse(verdict.0));
        for (rank, (place, (_, text, columns))) in verdicts.into_iter().take(most).enumerate() {
            let text = format!("`{}` {text}.", units::excerpt(place.title().trim_end_matches(';'), 40));
            found.push((rank, order, Finding { place: place.clone(), text, columns }));
        }
    }
    found.sort_by_key(|&(rank, ..)| rank);
    found.truncate(MOST_FINDINGS);
    found.sort_by_key(|&(_, order, _)| order);
    found.into_iter().map(|(.., finding)| finding).collect()
}

impl<'a> Run<'a> {
    fn new(profile: &'a Profile, lines: &[Ranked<'_>]) -> Self {
        let is_idle =
            |line: &&Ranked<'_>| waits::is_idle(line) || waits::is_crowded(line, profile.header.wall_ns);
        let idle = lines.iter().filter(is_idle).map(|line| line.own.costs[Metric::Blocked]);
        let mut polls = HashMap::<_, Vec<_>>::new();
        for stall in profile.header.stalls.iter().filter(|stall| stall.held_worker) {
            if let Some(place) = stall.line() {
                polls.entry(place.line_key()).or_default().push(stall);
            }
        }
        Self { profile, active_ns: idle.fold(profile.total[Metric::Time], u64::saturating_sub), polls }
    }

    /// The blocked share of a line's time, if it is held up for most of it, and for much of the run.
    fn blocked_share(&self, line: &Ranked<'_>) -> Option<f64> {
        let blocked = line.own.costs[Metric::Blocked];
        let share = fraction(blocked, line.own.costs[Metric::Time]).min(1.0);
        let matters = blocked >= (10 * MILLISECOND).max(self.active_ns / 20);
        (share >= MOSTLY_BLOCKED && matters && !waits::is_idle(line)).then_some(share)
    }

    /// Whether `count` of the line's allocations are likely to take a fiftieth of the processor's time.
    fn allocations_matter(&self, line: &Ranked<'_>, count: u64) -> bool {
        const NANOS_EACH: u64 = 50;
        const BYTES_PER_NANO: u64 = 16;
        let copying = (line.own.costs[Metric::AllocBytes] / BYTES_PER_NANO).min(line.own.costs[Metric::Time]);
        let computing = self.profile.total[Metric::Time].saturating_sub(self.profile.total[Metric::Blocked]);
        count >= MANY_ALLOCATIONS
            && count.saturating_mul(NANOS_EACH).saturating_add(copying) >= computing / 50
    }
}

fn time(nanos: u64) -> String {
    units::time(nanos as f64)
}

fn held_worker(run: &Run<'_>, line: &Ranked<'_>) -> Verdict {
    let polls = run.polls.get(&line.place.line_key())?;
    let longest = polls.iter().map(|stall| stall.time_ns).max()?;
    let long = || polls.iter().filter(|stall| stall.time_ns >= LONG_POLL);
    let sum = |figure: fn(&Event) -> u64| long().map(|stall| figure(stall)).fold(0, u64::saturating_add);
    let (held, waited) = (sum(|stall| stall.time_ns), sum(|stall| stall.blocked_ns.unwrap_or(0)));
    // Preemption makes a few runs long, and blocks the line's other runs far more in all.
    let is_preempted = waited > held / 2 && waited < line.own.costs[Metric::Blocked] / 3;
    let blocked = run.blocked_share(line);
    if blocked.is_none() && (held <= run.active_ns / 100 || is_preempted) {
        return None;
    }
    let blocked = blocked.map(|share| format!(", and is blocked for {} of its time", units::percent(share)));
    let remedy = match waits::takes_lock(line.place) {
        true => "hold the lock for less time, or use an async one",
        false => "use an async call, or move it to `spawn_blocking`",
    };
    let text = format!("held an async worker for {}{}: {remedy}", time(longest), blocked.unwrap_or_default());
    Some((longest, text, &[Column::Longest]))
}

fn blocked(run: &Run<'_>, line: &Ranked<'_>) -> Verdict {
    let share = run.blocked_share(line).filter(|_| held_worker(run, line).is_none())?;
    let remedy = match () {
        () if waits::takes_lock(line.place) => "hold the lock for less time, or split it",
        () if line.place.text.contains("sleep") => "wait for the event itself, or sleep less",
        () => "batch its I/O, or do other work meanwhile",
    };
    let blocked = line.own.costs[Metric::Blocked];
    let text = format!("is blocked for {} of its time ({}): {remedy}", units::percent(share), time(blocked));
    Some((blocked, text, &[Column::Blocked]))
}

fn slow_tail(run: &Run<'_>, line: &Ranked<'_>) -> Verdict {
    const TIMES_THE_MEDIAN: u64 = 10;
    let calls = line.own.latency.as_deref().filter(|calls| calls.timed() >= 50)?;
    let (p50, p99) = (calls.percentile(50)?.max(1), calls.percentile(99)?);
    let slow = calls.bars().filter(|bar| bar.0 / p50 >= TIMES_THE_MEDIAN);
    let (count, nanos) = slow.fold((0u64, 0u64), |(count, nanos), bar| {
        (count.saturating_add(bar.1), nanos.saturating_add(bar.0.saturating_mul(bar.1)))
    });
    // One slow call is as likely a cold start.
    let matters = count > 1 && p99 >= MILLISECOND && nanos >= run.active_ns / 20;
    (p99 / p50 >= TIMES_THE_MEDIAN && matters).then(|| {
        let (ratio, p50, p99) = (p99 / p50, time(p50), time(p99));
        let text = format!(
            "has a p99 of {p99}, {ratio} times its median of {p50}: the `stalls` view shows the slow runs"
        );
        (ratio, text, &[Column::P50, Column::P99, Column::Max][..])
    })
}

fn holds_memory(run: &Run<'_>, line: &Ranked<'_>) -> Verdict {
    let all = |metric| run.profile.total[metric].saturating_add(run.profile.header.untimed[metric]);
    let live = line.own.costs[Metric::LiveBytes];
    (live > all(Metric::LiveBytes) / 2 && live >= MUCH_MEMORY.max(all(Metric::PeakBytes) / 10)).then(|| {
        let (bytes, share) =
            (units::bytes(live as f64), units::percent(fraction(live, all(Metric::LiveBytes))));
        let text =
            format!("holds {share} of the live memory ({bytes}): if it keeps growing, free or bound it");
        (live, text, &[Column::Live][..])
    })
}

fn reallocates(run: &Run<'_>, line: &Ranked<'_>) -> Verdict {
    let (reallocs, calls) = (line.own.costs[Metric::Reallocs], line.own.calls);
    (reallocs > calls / 2 && run.allocations_matter(line, reallocs)).then(|| {
        let calls = if line.flags.uncounted {
            String::new()
        } else {
            format!(" in {}", units::counted(calls, "call"))
        };
        let count = units::count(reallocs);
        let text =
            format!("reallocates {count} times{calls}: reserve the room once, as `with_capacity` does");
        (reallocs, text, &[Column::Reallocs][..])
    })
}

fn temporary(run: &Run<'_>, line: &Ranked<'_>) -> Verdict {
    let (temporaries, allocs) = (line.own.costs[Metric::Temporaries], line.own.costs[Metric::Allocs]);
    (temporaries > allocs / 2 && run.allocations_matter(line, temporaries)).then(|| {
        let (count, share) = (units::count(temporaries), units::percent(fraction(temporaries, allocs)));
        let text =
            format!("makes {count} temporary allocations, {share} of its own: borrow, or reuse a buffer");
        (temporaries, text, &[Column::Temporaries][..])
    })
}
