//! The largest drops and stalls of a reading, with their call paths.

use std::collections::HashMap;
use std::sync::Arc;

use timeit_profile::{Freed, Header, Place, keep_largest};

use super::shape::Layouts;
use crate::record::os::Scheduler;
use crate::record::{Event, EventKind, Reading};

/// A drop that frees nothing is kept if it takes this long.
const NOTABLE_DROP_NANOS: u64 = 10_000;

pub(super) struct Histories<'a> {
    pub reading: &'a Reading,
    pub layouts: &'a mut Layouts,
    /// The named timer whose events are wanted.
    pub timer: Option<&'a str>,
}

impl<'a> Histories<'a> {
    /// The header has its threads already.
    pub fn fill(mut self, header: &mut Header) {
        let Reading { scale, start, drop_limit, .. } = *self.reading;
        (header.drop_limit, header.stall_limit) = (drop_limit, EventKind::Stall.limit(drop_limit));
        let threads = &header.threads;
        let run = |thread: u32, event: &Event, path| timeit_profile::Event {
            at_ns: scale.nanos(event.began - start),
            thread: threads[thread as usize].clone(),
            thread_index: Some(thread),
            path,
            time_ns: scale.nanos(event.sizes[0]),
            ..Default::default()
        };
        for (thread, event, path) in self.largest(EventKind::Drop) {
            let (freed_bytes, frees, origins) =
                (event.sizes[1], event.sizes[2], freed_by_line(self.layouts, event));
            header.drops.push(timeit_profile::Event {
                freed_bytes,
                frees,
                origins,
                ..run(thread, event, path)
            });
        }
        for (thread, event, path) in self.largest(EventKind::Stall) {
            let run = run(thread, event, path);
            let off_ns = event.off_processor.map(|off| off.nanos.min(run.time_ns));
            let preempted_ns =
                event.off_processor.filter(|_| Scheduler::EXISTS).map(|off| off.preempted_nanos).min(off_ns);
            let blocked_ns = off_ns.map(|off_ns| off_ns - preempted_ns.unwrap_or(0));
            let held_worker = event.sizes[1] > 0;
            header.stalls.push(timeit_profile::Event { blocked_ns, preempted_ns, held_worker, ..run });
        }
        header.stalls.sort_by_key(|stall| std::cmp::Reverse(stall.time_ns));
    }

    /// In the order in which they began, each with the index of its thread.
    fn largest(&mut self, kind: EventKind) -> Vec<(u32, &'a Event, Vec<Arc<Place>>)> {
        let Reading { parts, scale, start, top, drop_limit, .. } = self.reading;
        let is_notable =
            |event: &Event| event.sizes[2] > 0 || scale.nanos(event.sizes[0]) >= NOTABLE_DROP_NANOS;
        let timer = self.timer;
        let is_timers = |place: &Arc<Place>| timer.is_none() || place.timer.as_deref() == timer;
        let all = parts
            .iter()
            .zip(0..)
            .flat_map(|(part, thread)| part.events.iter().map(move |event| (thread, event)));
        let mut events: Vec<_> = all
            .filter(|(_, event)| event.kind == kind && event.began >= *start && is_notable(event))
            .map(|(thread, event)| (thread, event, self.layouts.call_path(event.row, *top)))
            .filter(|(.., path)| path.iter().any(is_timers))
            .collect();
        let (kept, _) = keep_largest(&mut events, kind.limit(*drop_limit), |(_, event, _)| event.sizes);
        events.truncate(kept);
        events.sort_by_key(|(_, event, _)| event.began);
        events
    }
}

fn freed_by_line(layouts: &mut Layouts, event: &Event) -> Vec<Freed> {
    let mut lines: HashMap<_, (u64, u64)> = HashMap::new();
    for &(origin, (frees, bytes)) in event.origins.iter() {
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
