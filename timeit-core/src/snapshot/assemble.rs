//! Turns a reading in ticks into a profile in nanoseconds.

use std::time::SystemTime;

use timeit_profile::{Builder, Figures, Kind, Metric, NodeId, ORIGINS, Profile, QuickMap, Waiting};

use super::events::Histories;
use super::figures::{Conversion, measured};
use super::fused::FusedRows;
use super::shape::{Layouts, Shape, Wanted};
use super::timeline::{self, Account};
use crate::record::{self, Calls, Entry, Part, Reading, RowId, Site, Usage};

/// Every row, with the extremes and events of the timer of this name, or else of the default one.
pub(super) fn profile(reading: &Reading, timer: Option<&str>) -> Profile {
    let mut layouts = Layouts::default();
    let held = reading.held.as_deref().filter(|_| record::is_counting());
    let timed =
        reading.parts.iter().flat_map(|part| part.tally.iter()).map(|(id, entry)| (id, entry.calls() > 0));
    let holding = held.into_iter().flatten().map(|held| (held.0, false));
    let Shape { mut builder, nodes } = Wanted::new(reading.top, timed.chain(holding)).shape(&mut layouts);

    let mut in_drop: Vec<bool> = Vec::with_capacity(builder.len());
    for node in builder.nodes() {
        in_drop.push(
            node.place.kind == Kind::Drop || node.parent.is_some_and(|parent| in_drop[parent as usize]),
        );
    }
    let timer_index = usize::from(timer.is_some());
    let conversion = Conversion::new(reading, timer_index);
    let mut fused = FusedRows::default();
    let longest_waits = longest_waits(reading, &mut layouts);
    let mut add = |account: Account, id: RowId, entry: &Entry, calls: Option<&Calls>| {
        let (Some(&node), Some((path, slot, layout))) = (nodes.get(&id), layouts.locate(id)) else { return };
        let usage = path.site.usage();
        let mut figures = conversion.figures(entry, calls, usage, slot == 0);
        figures.costs[Metric::DropTime] =
            if in_drop[node as usize] { figures.costs[Metric::Time] } else { 0 };
        figures.waiting = (entry.suspended.count > 0).then(|| {
            Box::new(Waiting {
                count: entry.suspended.count,
                oldest_ns: reading.scale.nanos(entry.suspended.oldest),
                longest_finished_ns: longest_waits
                    .get(&(std::ptr::from_ref(path.site), slot))
                    .map(|&ticks| reading.scale.nanos(ticks)),
            })
        });
        builder.node(node).flags.sampled |= entry.is_estimated;
        if usage != Some(Usage::Future) {
            share_wait(&mut builder, node, account, figures.wait_ns);
        }
        let is_sharing = |&index: &usize| layout.rows[index].slot == slot && !(path.is_overlay && index == 0);
        let sharing = layout.upward(slot).take_while(is_sharing).count();
        let outermost = add_shared(&mut builder, node, sharing, account, figures);
        if let Account::Thread(_) = account {
            builder.node(outermost).flags.recursive |= entry.is_recursive;
            fused.note(&mut builder, node, sharing, entry);
        }
    };
    for (part, thread) in reading.parts.iter().zip(0..) {
        for (id, entry) in part.tally.iter() {
            add(Account::Thread(thread), id, entry, part.tally.whole_calls(id, timer_index));
        }
    }
    timeline::for_each_slice(reading, |account, id, entry| add(account, id, entry, None));
    fused.finish(&mut builder);
    for &(id, live, peak) in held.into_iter().flatten() {
        let costs = match nodes.get(&id) {
            Some(&node) => &mut builder.node(node).own.costs,
            None => &mut builder.header.untimed,
        };
        costs[Metric::LiveBytes] += live;
        costs[Metric::PeakBytes] += peak;
    }
    let mut builder = builder.place_closures(&layouts.homes());
    mark_mostly_sampled(&mut builder);
    let header = &mut builder.header;
    header.wall_ns = reading.scale.nanos(reading.end.saturating_sub(reading.start));
    header.start_unix_ns = unix_nanos().and_then(|now| now.checked_sub(header.wall_ns));
    header.measured = measured().with(if held.is_some() { &ORIGINS } else { &[] });
    header.counts_waiting = true;
    header.out_of_memory = record::has_run_out();
    header.threads = reading.parts.iter().map(thread_name).collect();
    Histories { reading, layouts: &mut layouts, timer }.fill(header);
    header.files = layouts.files();
    timeline::fit(reading, &mut builder);
    builder.finish()
}

/// A statement of a body, on whichever call path.
type Line = (*const Site, usize);

/// Of the lines at which futures wait, and which others have left on whichever thread. It is 0 if none of those
/// had to wait, as at a lock that was always free before a deadlock.
fn longest_waits(reading: &Reading, layouts: &mut Layouts) -> QuickMap<Line, u64> {
    #[derive(Default)]
    struct Arrivals {
        came: u64,
        stayed: u64,
        longest_wait: u64,
    }
    let entries = || reading.parts.iter().flat_map(|part| part.tally.iter());
    let waiting = entries().filter(|(_, entry)| entry.suspended.count > 0);
    let mut line = |id| layouts.locate(id).map(|(path, slot, _)| (std::ptr::from_ref(path.site), slot));
    let mut rows: QuickMap<Line, Arrivals> =
        waiting.filter_map(|(id, _)| Some((line(id)?, Arrivals::default()))).collect();
    if rows.is_empty() {
        return QuickMap::default();
    }
    for (id, entry) in entries() {
        if let Some(sum) = line(id).and_then(|line| rows.get_mut(&line)) {
            sum.came += entry.calls();
            // The thread may also be polling one there now.
            sum.stayed += entry.suspended.count + entry.cancelled + 1;
            sum.longest_wait = sum.longest_wait.max(entry.longest_wait);
        }
    }
    let passed = rows.into_iter().filter(|(_, sum)| sum.longest_wait > 0 || sum.came > sum.stayed);
    passed.map(|(line, sum)| (line, sum.longest_wait)).collect()
}

fn thread_name(part: &Part) -> String {
    if part.name.is_empty() { "(unnamed)".into() } else { String::from_utf8_lossy(&part.name).into() }
}

fn unix_nanos() -> Option<u64> {
    SystemTime::UNIX_EPOCH.elapsed().ok()?.as_nanos().try_into().ok()
}

/// Adds a slot's figures to its innermost node. The `sharing` nodes from that one upward all get its
/// calls, and the outermost, which is returned, gets the durations of whole calls.
fn add_shared(
    builder: &mut Builder,
    mut node: NodeId,
    sharing: usize,
    account: Account,
    mut figures: Figures,
) -> NodeId {
    let (latency, spread) = (figures.latency.take(), figures.spread.take());
    for _ in 1..sharing {
        let Some(parent) = builder.node(node).parent else { break };
        account.add(builder, node, &figures);
        (node, figures) =
            (parent, Figures { calls: figures.calls, first_ns: figures.first_ns, ..Figures::default() });
    }
    let has_calls = matches!(builder.node(node).place.kind, Kind::Function | Kind::Section);
    account.add(builder, node, &Figures { latency: latency.filter(|_| has_calls), spread, ..figures });
    node
}

/// Adds a row's wait to those above it in the same async body.
fn share_wait(builder: &mut Builder, mut node: NodeId, account: Account, wait_ns: u64) {
    while wait_ns > 0
        && !matches!(builder.node(node).place.kind, Kind::Function | Kind::Async | Kind::Closure)
        && let Some(parent) = builder.node(node).parent
    {
        account.add(builder, parent, &Figures { wait_ns, ..Figures::default() });
        node = parent;
    }
}

/// A total that is mostly sampled time is marked too, though its own row was timed exactly.
fn mark_mostly_sampled(builder: &mut Builder) {
    // Sampled time less exact time, below each node.
    let mut leads = vec![0i128; builder.len()];
    for id in (0..builder.len()).rev() {
        let node = builder.node(id as NodeId);
        let own = i128::from(node.own.costs[Metric::Time]);
        let lead = leads[id] + if node.flags.sampled { own } else { -own };
        node.flags.sampled |= lead > 0;
        if let Some(parent) = node.parent {
            leads[parent as usize] += lead;
        }
    }
}
