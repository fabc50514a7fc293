//! Turns tallies in ticks into a profile in nanoseconds.

use std::collections::HashMap;

use super::book::Part;
use super::overhead::probe_costs;
use super::shape::{Layouts, Shape, Wanted};
use super::tally::{Count, Entry};
use crate::profile::{
    Builder, DropEvent, Figures, Freed, Kind, Measured, Metric, NodeId, Profile, Spread, keep_largest,
};
use crate::record::allocator;
use crate::record::clock::{self, Scale};
use crate::record::drops::{self, Event};
use crate::record::paths::RowId;
use crate::record::site::Usage;

/// A drop that frees nothing is kept in the history if it takes this long.
const NOTABLE_DROP_NANOS: u64 = 10_000;

pub(super) struct Recording {
    pub threads: Vec<Part>,
    /// With origins: each row's live bytes, now and at the peak.
    pub held: Option<Vec<(RowId, u64, u64)>>,
    /// The row that the top level is under.
    pub top: RowId,
    pub start: u64,
    /// Which of each entry's lenses to read.
    pub lens: usize,
}

impl Recording {
    pub fn assemble(self) -> Profile {
        let (scale, now) = (Scale::measure(), clock::now());
        let mut layouts = Layouts::default();
        let timed = self
            .threads
            .iter()
            .flat_map(|part| &part.tally.0)
            .map(|(&id, entry)| (id, entry[Count::Calls] > 0));
        let holding = self.held.iter().flatten().map(|held| (held.0, false));
        let Shape { mut builder, nodes, .. } =
            Wanted::new(self.top, timed.chain(holding)).shape(&mut layouts);

        let mut in_drop: Vec<bool> = Vec::with_capacity(builder.len());
        for node in builder.nodes() {
            in_drop.push(
                node.place.kind == Kind::Drop || node.parent.is_some_and(|parent| in_drop[parent as usize]),
            );
        }
        for (part, thread) in self.threads.iter().zip(0..) {
            for (&id, entry) in &part.tally.0 {
                let (Some(&node), Some((path, slot, layout))) = (nodes.get(&id), layouts.locate(id)) else {
                    continue;
                };
                let usage = path.site.usage();
                let mut figures = self.figures(entry, scale, usage == Some(Usage::Measurement));
                figures.costs[Metric::DropTime] =
                    if in_drop[node as usize] { figures.costs[Metric::Time] } else { 0 };
                builder.add(node, thread, &figures);
                builder.node(node).flags.sampled |= entry.is_sampled;
                let is_sharing =
                    |&index: &usize| layout.rows[index].slot == slot && !(path.is_overlay && index == 0);
                let sharing = layout.upward(slot).take_while(is_sharing).count();
                let outermost = share_calls(&mut builder, node, sharing, thread, &figures);
                builder.node(outermost).flags.recursive |= entry.is_recursive;
                if usage != Some(Usage::Future) {
                    share_wait(&mut builder, node, thread, figures.wait_ns);
                }
            }
        }
        mark_mostly_sampled(&mut builder);
        for &(id, live, peak) in self.held.iter().flatten() {
            let costs = match nodes.get(&id) {
                Some(&node) => &mut builder.node(node).own.costs,
                None => &mut builder.header.untimed,
            };
            costs[Metric::LiveBytes] += live;
            costs[Metric::PeakBytes] += peak;
        }
        let header = &mut builder.header;
        header.wall_ns = scale.nanos(now.saturating_sub(self.start));
        header.measured = Measured::default()
            .with(&[Metric::DropTime, Metric::Samples, Metric::ProbeTime])
            .with(if allocator::is_installed() { &Metric::COUNTS } else { &[] })
            .with(if self.held.is_some() { &Metric::ORIGINS } else { &[] });
        header.threads = self.threads.iter().map(|part| part.name.clone()).collect();
        (header.drops, header.drop_limit) = (self.history(&mut layouts, scale), drops::limit());
        header.files = layouts.files();
        builder.finish()
    }

    fn figures(&self, entry: &Entry, clock: Scale, is_measurement: bool) -> Figures {
        let (scale, lens) = (if is_measurement { Scale(1.0) } else { clock }, &entry.lenses[self.lens]);
        let mut figures = Figures {
            calls: entry[Count::Calls],
            first_ns: lens.first.map(|first| clock.nanos(first.saturating_sub(self.start))),
            wait_ns: scale.nanos(entry[Count::Wait]),
            spread: lens.spread.as_ref().map(|spread| {
                let (min, max) = (scale.nanos(spread.min), scale.nanos(spread.max));
                let (mean, squares) = (spread.mean * scale.0, spread.squares * scale.0 * scale.0);
                Box::new(Spread { count: spread.count, min, max, mean, squares })
            }),
            ..Figures::default()
        };
        let probes = probe_costs();
        let probe_ticks =
            entry[Count::Calls] as f64 * probes.call + entry[Count::Readings] as f64 * probes.reading;
        let probe_ticks = if is_measurement { 0 } else { entry[Count::Ticks].min(probe_ticks as u64) };
        figures.costs[Metric::Time] = scale.nanos(entry[Count::Ticks]);
        figures.costs[Metric::ProbeTime] = scale.nanos(probe_ticks);
        figures.costs[Metric::Samples] = entry[Count::Samples];
        for (metric, count) in Metric::COUNTS.into_iter().zip([
            Count::Allocs,
            Count::AllocBytes,
            Count::Frees,
            Count::FreedBytes,
        ]) {
            figures.costs[metric] = entry[count];
        }
        figures
    }

    fn history(&self, layouts: &mut Layouts, scale: Scale) -> Vec<DropEvent> {
        let is_notable =
            |event: &Event| event.sizes[2] > 0 || scale.nanos(event.sizes[0]) >= NOTABLE_DROP_NANOS;
        let all = self.threads.iter().flat_map(|part| part.drops.iter().map(move |event| (part, event)));
        let mut events: Vec<_> =
            all.filter(|(_, event)| event.began >= self.start && is_notable(event)).collect();
        let (kept, _) = keep_largest(&mut events, drops::limit(), |(_, event)| event.sizes);
        events.truncate(kept);
        events.sort_by_key(|(_, event)| event.began);
        let convert = |(part, event): (&Part, &Event)| DropEvent {
            at_ns: scale.nanos(event.began - self.start),
            thread: part.name.clone(),
            thread_index: None,
            path: layouts.call_path(event.row, self.top),
            time_ns: scale.nanos(event.sizes[0]),
            freed_bytes: event.sizes[1],
            frees: event.sizes[2],
            origins: freed_by_line(layouts, event),
        };
        events.into_iter().map(convert).filter(|event| !event.path.is_empty()).collect()
    }
}

/// Gives a row's calls to those above it that share its slot, and returns the outermost.
fn share_calls(
    builder: &mut Builder,
    mut node: NodeId,
    sharing: usize,
    thread: u32,
    figures: &Figures,
) -> NodeId {
    for _ in 1..sharing {
        let Some(parent) = builder.node(node).parent else { break };
        builder.add(
            parent,
            thread,
            &Figures { calls: figures.calls, first_ns: figures.first_ns, ..Figures::default() },
        );
        node = parent;
    }
    node
}

/// Adds a row's wait to those above it in the same async body.
fn share_wait(builder: &mut Builder, mut node: NodeId, thread: u32, wait_ns: u64) {
    while wait_ns > 0
        && !matches!(builder.node(node).place.kind, Kind::Function | Kind::Async | Kind::Closure)
        && let Some(parent) = builder.node(node).parent
    {
        builder.add(parent, thread, &Figures { wait_ns, ..Figures::default() });
        node = parent;
    }
}

fn freed_by_line(layouts: &mut Layouts, event: &Event) -> Vec<Freed> {
    let mut lines: HashMap<_, (u64, u64)> = HashMap::new();
    for &(origin, (frees, bytes)) in &event.origins {
        let sums = lines.entry(layouts.place(origin)).or_default();
        *sums = (sums.0 + frees, sums.1 + bytes);
    }
    let mut freed: Vec<_> =
        lines.into_iter().map(|(place, (frees, freed_bytes))| Freed { place, frees, freed_bytes }).collect();
    freed.sort_by_key(|freed| {
        (std::cmp::Reverse(freed.freed_bytes), freed.place.as_ref().map(|place| place.line))
    });
    freed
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
