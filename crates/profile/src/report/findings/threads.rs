//! Findings on threads that keep each other from working. Only samples have the evidence.

use std::collections::HashMap;

use super::run::{MILLISECOND, Run, Verdict, sum};
use crate::base::units;
use crate::data::{Column, Costs, LineKey, Metric, Node, Ranked, fraction};
use crate::report::causes::Work;
use crate::report::waits::held_up_ns;

/// For each line and thread, the sum of `amount` over its rows and the thread's own costs there, where there is some.
fn by_line_and_thread<'a>(
    run: &Run<'a>,
    amount: impl Fn(&Node, &Costs) -> u64,
) -> HashMap<(LineKey<'a>, u32), u64> {
    let mut sums = HashMap::<_, u64>::new();
    for node in &run.profile.nodes {
        for (thread, nanos) in node.by_thread.iter().map(|(thread, own)| (*thread, amount(node, &own.costs)))
        {
            if nanos > 0 {
                let sum = sums.entry((node.place.line_key(), thread)).or_default();
                *sum = sum.saturating_add(nanos);
            }
        }
    }
    sums
}

fn working_ns(own: &Costs) -> u64 {
    if own[Metric::Cpu] > held_up_ns(own) { own[Metric::Elapsed] } else { 0 }
}

/// The least time for which a thread with these costs on the row must have run alone, for lack of other work.
fn alone_ns(row: &Node, own: &Costs) -> u64 {
    // In company, a thread gets at most half of each instant. What it has beyond that, it had alone.
    let alone =
        working_ns(own).saturating_mul(2).saturating_sub(own[Metric::Time].saturating_sub(own[Metric::Idle]));
    // One that did no more than the others on the row was last only because it was preempted more.
    let (cpu, others) = (own[Metric::Cpu], row.by_thread.len().saturating_sub(1).max(1) as u64);
    let usual = row.own.costs[Metric::Cpu].saturating_sub(cpu) / others;
    alone.min((working_ns(own) as f64 * fraction(cpu.saturating_sub(usual), cpu)) as u64)
}

pub(super) fn contended_lock<'a>(run: &Run<'a>) -> Vec<Verdict<'a>> {
    // Threads wait side by side, so the run can get no shorter than by the waits of one.
    let mut longest = HashMap::<_, u64>::new();
    for ((line, _), nanos) in by_line_and_thread(run, |_, own| own[Metric::Lock]) {
        longest.entry(line).and_modify(|most| *most = nanos.max(*most)).or_insert(nanos);
    }
    let verdict = |line: &'a Ranked<'a>| {
        let asleep = longest.get(&line.place.line_key()).copied().unwrap_or(0);
        let spinning = run.spent_on(line, Work::Contending);
        run.is_notable(run.without_preemption(asleep).saturating_add(spinning)).then(|| {
            let nanos = asleep.saturating_add(spinning).min(run.whole_ns());
            let share = run.share(nanos);
            let text = format!(
                "waits for a contended lock for {share} of the run: hold it for less time, or split it"
            );
            Verdict::new(line, text, nanos, &[Column::Lock])
        })
    };
    run.own_lines().filter(|_| run.profile.header.measured.has(Metric::Lock)).filter_map(verdict).collect()
}

pub(super) fn one_thread<'a>(run: &Run<'a>) -> Vec<Verdict<'a>> {
    let (profile, elapsed) = (run.profile, run.profile.total[Metric::Elapsed]);
    if !profile.header.is_weighed_by_elapsed {
        return Vec::new();
    }
    let alone = by_line_and_thread(run, alone_ns);
    let (mut of_threads, mut of_lines) = (HashMap::<_, u64>::new(), HashMap::<_, u64>::new());
    for (&(line, thread), &nanos) in &alone {
        for sum in [of_threads.entry(thread).or_default(), of_lines.entry(line).or_default()] {
            *sum = sum.saturating_add(nanos);
        }
    }
    let (alone_ns, working) = (sum(alone.into_values()), by_line_and_thread(run, |_, own| working_ns(own)));
    let together_ns = sum(working.values().copied()).saturating_sub(alone_ns);
    // The workers of a server with little to do also run alone, but in turns and with gaps.
    let is_phase =
        of_threads.into_values().max() > Some(alone_ns / 3 * 2) && elapsed > profile.header.wall_ns / 2;
    if !is_phase || alone_ns < (elapsed / 4).max(20 * MILLISECOND) || together_ns < elapsed / 10 {
        return Vec::new();
    }
    let mut threads: Vec<_> = working.into_keys().map(|(_, thread)| thread).collect();
    threads.sort_unstable();
    threads.dedup();
    let worst = run.own_lines().filter_map(|line| Some((of_lines.get(&line.place.line_key())?, line)));
    let verdict = worst.max_by_key(|&(nanos, _)| nanos).map(|(_, line)| {
        let share = units::percent(fraction(alone_ns, profile.header.wall_ns).min(1.0));
        let text = format!(
            "is the worst line of the {share} of the wall time in which one thread ran alone: \
             divide that work among the threads, or overlap it with theirs"
        );
        Verdict::new(line, text, alone_ns - alone_ns / threads.len().max(2) as u64, &[Column::Elapsed])
    });
    Vec::from_iter(verdict)
}
