//! Turns the recorder's journal into a profile's timeline.

use timeit_profile::{Builder, Figures, Interval, NodeId, QuickMap, Slice};

use crate::record::{Entry, Reading, RowId};

/// Which of a row's figures something is added to.
#[derive(Clone, Copy)]
pub(super) enum Account {
    Thread(u32),
    Slice { interval: u32, lane: u32 },
}

impl Account {
    pub fn add(self, builder: &mut Builder, node: NodeId, figures: &Figures) {
        match self {
            Self::Thread(thread) => builder.add(node, thread, figures),
            Self::Slice { interval, lane } => builder.add_slice(node, Slice::new(interval, lane, figures)),
        }
    }
}

/// Each lane's name in the journal, with the index of its thread.
fn lanes(reading: &Reading) -> impl Iterator<Item = (u32, u32)> {
    reading
        .parts
        .iter()
        .zip(0..)
        .flat_map(|(part, thread)| part.lanes.iter().map(move |&name| (name, thread)))
}

pub(super) fn for_each_slice(reading: &Reading, mut add: impl FnMut(Account, RowId, &Entry)) {
    let Some(journal) = &reading.journal else { return };
    let lanes: QuickMap<_, _> =
        lanes(reading).zip(0..).map(|((name, thread), lane)| (name, (lane, thread))).collect();
    for entry in journal.entries.iter() {
        if let Some(&(lane, thread)) = lanes.get(&entry.lane)
            && let Some(whole) = reading.parts[thread as usize].tally.get(entry.row)
        {
            add(Account::Slice { interval: entry.interval, lane }, entry.row, &whole.part(entry.amounts));
        }
    }
}

pub(super) fn fit(reading: &Reading, builder: &mut Builder) {
    let Some(journal) = &reading.journal else { return };
    let in_nanos = |it: &Interval| Interval {
        end_ns: reading.scale.nanos(it.end_ns.saturating_sub(reading.start)),
        ..*it
    };
    let heap_bytes = reading.held.as_ref().map(|held| held.iter().map(|row| row.1).sum());
    let threads = lanes(reading).map(|lane| lane.1).collect();
    builder.fit_timeline(&Vec::from_iter(journal.intervals.iter().map(in_nanos)), heap_bytes, threads);
}
