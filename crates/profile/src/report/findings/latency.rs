//! Findings on single calls and polls that took long. Only probes have the evidence.

use std::collections::HashMap;

use super::run::{MILLISECOND, Run, Verdict, quoted, sum, time};
use crate::base::units;
use crate::data::{Column, Event, LineKey, Metric, Place, Ranked, fraction};
use crate::report::waits;

const LONG_POLL: u64 = 20 * MILLISECOND;
const TIMES_THE_MEDIAN: u64 = 10;
/// A busy machine can delay a task's wake-up by this much, which then counts as a wait at its `.await`.
const WAKING_DELAY: u64 = 20 * MILLISECOND;

pub(super) fn held_worker<'a>(run: &Run<'a>) -> Vec<Verdict<'a>> {
    let mut polls = HashMap::<_, Vec<&Event>>::new();
    for stall in run.profile.header.stalls.iter().filter(|stall| stall.held_worker) {
        polls.entry(stall.line().map(Place::line_key)).or_default().push(stall);
    }
    // Any other wait may be idle.
    let whole = run.profile.total[Metric::Cpu];
    let verdict = |line: &'a Ranked<'a>| {
        let (polls, own) = (polls.get(&Some(line.place.line_key()))?, &line.own.costs);
        let longest = polls.iter().map(|stall| stall.unpreempted_ns()).max()?;
        let long = || polls.iter().filter(|stall| stall.unpreempted_ns() >= LONG_POLL);
        let held = sum(long().map(|stall| stall.unpreempted_ns()));
        let waited = sum(long().map(|stall| stall.blocked_ns.unwrap_or(0)));
        let share = fraction(own[Metric::Blocked], own[Metric::Active]).min(1.0);
        let blocks_often = share >= 0.75
            && run.without_preemption(own[Metric::Blocked]) >= (whole / 20).max(10 * MILLISECOND);
        // In an older profile, preemption makes a few runs long, and blocks the line's other runs far more in all.
        let may_be_preempted =
            polls[0].preempted_ns.is_none() && waited > held / 2 && waited < own[Metric::Blocked] / 3;
        let (rest, saving) = match () {
            () if blocks_often => {
                (format!(", and is blocked for {} of its time", units::percent(share)), own[Metric::Blocked])
            }
            () if held <= whole / 100 || may_be_preempted => return None,
            () if waited > held / 2 => (
                format!(", and was blocked for {} of that", units::percent(fraction(waited, held).min(1.0))),
                held,
            ),
            () => (": move the computing that it does without yielding to `spawn_blocking`".into(), held),
        };
        Some(Verdict::new(
            line,
            format!("held an async worker for {}{rest}", time(longest)),
            saving,
            &[Column::Longest],
        ))
    };
    run.own_lines().filter_map(verdict).collect()
}

/// The slow calls of a function or labelled section.
struct Tail<'a> {
    body: &'a Ranked<'a>,
    p50: u64,
    p99: u64,
    /// What they took beyond the median, without preemption, and without blocking, which may be idle.
    excess_ns: u64,
}

pub(super) fn slow_tail<'a>(run: &Run<'a>) -> Vec<Verdict<'a>> {
    // A caller has its callee's tail, and less of a contrast.
    let tail = run.own_lines().filter_map(|line| Tail::of(run, line)).max_by_key(|tail| tail.p99 / tail.p50);
    let verdict = tail.and_then(|tail| {
        let (suspects, is_busy) = (tail.suspects(run), waits::crowding_ns(run.profile).is_some());
        let may_be_delay = tail.p99 < tail.p50.saturating_mul(TIMES_THE_MEDIAN).saturating_add(WAKING_DELAY);
        if is_busy && suspects.first().is_none_or(|line| line.awaited_ns > 0 && may_be_delay) {
            return None;
        }
        let named = suspects.iter().map(|line| format!("{} {}", line.place.location(), quoted(line.place)));
        let whereabouts = match named.reduce(|first, second| format!("{first} or {second}")) {
            Some(lines) => format!("the slow calls spent their time at {lines}"),
            None => "no single line has the time of the slow calls".into(),
        };
        let (ratio, p50, p99) = (tail.p99 / tail.p50, time(tail.p50), time(tail.p99));
        let text = format!("has a p99 of {p99}, {ratio} times its median of {p50}: {whereabouts}");
        Some(Verdict::new(tail.body, text, tail.excess_ns, &[Column::P50, Column::P99, Column::Max]))
    });
    Vec::from_iter(verdict)
}

/// A line's own figures within the calls of one body.
struct Suspect<'a> {
    place: &'a Place,
    calls: u64,
    active_ns: u64,
    awaited_ns: u64,
    longest_ns: u64,
    /// In recorded runs that would make a call slow by themselves.
    stalled_ns: u64,
}

impl<'a> Tail<'a> {
    fn of(run: &Run<'_>, body: &'a Ranked<'a>) -> Option<Self> {
        let calls = body.own.latency.as_deref().filter(|calls| calls.timed() >= 50)?;
        let (p50, p99) = (calls.percentile(50)?.max(1), calls.percentile(99)?);
        let slow = || calls.bars().filter(|bar| bar.0 / p50 >= TIMES_THE_MEDIAN);
        let beyond = sum(slow().map(|(nanos, count)| (nanos - p50).saturating_mul(count)));
        let excess_ns =
            beyond.saturating_sub(sum([Metric::Preempted, Metric::Blocked].map(|it| body.total[it])));
        // The durations are rounded, so a small part of them may be left over after preemption.
        let matters =
            excess_ns >= (run.profile.total[Metric::Cpu] / 20).max(beyond / 10) && p99 >= MILLISECOND;
        // One slow call is as likely a cold start.
        let recurs = p99 / p50 >= TIMES_THE_MEDIAN && sum(slow().map(|bar| bar.1)) > 1;
        (matters && recurs).then_some(Self { body, p50, p99, excess_ns })
    }

    /// The line on which the slow calls spent their time, or two between which the figures do not decide.
    fn suspects(&self, run: &Run<'a>) -> Vec<Suspect<'a>> {
        let mut lines = self.lines(run);
        lines.sort_by_key(|line| (std::cmp::Reverse(line.stalled_ns), line.place.line_key()));
        if lines.first().is_some_and(|line| line.stalled_ns > self.excess_ns / 3) {
            lines.truncate(1);
            return lines;
        }
        // Waits are not recorded one by one. The line must have the excess, and what it has beyond that is steady.
        let nanos = |line: &Suspect<'_>| line.active_ns.saturating_add(line.awaited_ns);
        let is_steady = |line: &Suspect<'_>| {
            line.awaited_ns == 0 && line.calls <= self.body.own.calls && line.longest_ns < self.p99 / 4
        };
        lines.retain(|line| nanos(line) > self.excess_ns / 2 && !is_steady(line));
        let distance = |line: &Suspect<'_>| fraction(nanos(line), self.excess_ns).ln().abs();
        lines.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let is_close_call =
            matches!(&lines[..], [first, second, ..] if distance(second) < distance(first) + 0.4);
        lines.truncate(if is_close_call { 2 } else { 1 });
        lines
    }

    fn lines(&self, run: &Run<'a>) -> Vec<Suspect<'a>> {
        let (profile, awaits) = (run.profile, waits::own_awaits(run.profile));
        let mut lines = HashMap::<LineKey<'a>, Suspect<'a>>::new();
        for body in profile.outermost(|row| row.place() == self.body.place) {
            for row in (body.id + 1..body.node().end).map(|id| profile.row(id)) {
                let (place, own) = (row.place(), &row.node().own);
                let line = lines.entry(place.line_key()).or_insert(Suspect {
                    place,
                    calls: 0,
                    active_ns: 0,
                    awaited_ns: 0,
                    longest_ns: 0,
                    stalled_ns: 0,
                });
                line.calls = line.calls.saturating_add(own.calls);
                line.active_ns = line.active_ns.saturating_add(own.costs[Metric::Cpu]);
                line.awaited_ns = line.awaited_ns.saturating_add(awaits[row.index()]);
                line.longest_ns = line.longest_ns.max(own.longest_ns.unwrap_or(0));
            }
        }
        let is_slow = |stall: &&Event| {
            stall.unpreempted_ns() / self.p50 >= TIMES_THE_MEDIAN / 2
                && stall.path.iter().any(|step| **step == *self.body.place)
        };
        for stall in profile.header.stalls.iter().filter(is_slow) {
            if let Some(line) = stall.line().and_then(|place| lines.get_mut(&place.line_key())) {
                line.stalled_ns = line.stalled_ns.saturating_add(stall.unpreempted_ns());
            }
        }
        lines.into_values().collect()
    }
}
