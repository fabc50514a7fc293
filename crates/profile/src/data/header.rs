//! What a profile knows besides its rows.

use std::ops::Range;

use super::events::{Event, keep_largest};
use super::figures::{Costs, Measured};
use super::place::SourceFile;
use super::timeline::Timeline;
use crate::base::choice::choice;
use crate::base::units;

choice! {
    /// How a profile's times were measured.
    #[derive(Default)]
    pub enum Method as "method" {
        /// By probes in the program.
        #[default]
        Probes = "probes",
        /// By sampling the program from outside. There are no calls.
        Sampling = "sampling",
        /// By sampling, with calls from a second run that had probes.
        SamplingWithCounts = "sampling+counts",
        /// Profiles of different methods were merged.
        Mixed = "mixed",
    }
}

impl Method {
    pub(crate) fn is_sampling(self) -> bool {
        matches!(self, Self::Sampling | Self::SamplingWithCounts)
    }

    pub(super) fn without_counts(self) -> Self {
        if self == Self::SamplingWithCounts { Self::Sampling } else { self }
    }

    pub(super) fn merged_with(self, other: Self) -> Self {
        match () {
            () if self == other => self,
            () if self.is_sampling() && other.is_sampling() => Self::Sampling,
            () => Self::Mixed,
        }
    }
}

/// What a profile knows besides its rows.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// From the profile's start to its end.
    pub wall_ns: u64,
    /// When the profile began, since the Unix epoch.
    pub start_unix_ns: Option<u64>,
    /// The part of the run that it was cut to. Its moments still count from the run's start.
    pub window: Option<Range<u64>>,
    /// Its time axis, to which the slices of its rows refer.
    pub timeline: Option<Timeline>,
    /// Whether its rows tell how many futures wait at them.
    pub counts_waiting: bool,
    /// How its times were measured.
    pub method: Method,
    /// The metrics that its rows have.
    pub measured: Measured,
    /// With sampling: the time that went on counting allocations, which is in no row.
    pub counting_ns: u64,
    /// With sampling: how much of the preempted time may be due to the sampler itself.
    pub sampler_ns: u64,
    /// Only in a report's own copy of a profile: the active time of rows is their share of the wall time.
    pub is_weighed_by_elapsed: bool,
    /// The recorder could not get memory, and recorded less.
    pub out_of_memory: bool,
    /// The sources of its rows.
    pub files: Vec<SourceFile>,
    /// The name of each thread. Rows and events refer to them by index.
    pub threads: Vec<String>,
    /// Holds the `drop_limit` largest by time, by bytes and by frees.
    pub drops: Vec<Event>,
    /// See `drops`.
    pub drop_limit: usize,
    /// Holds the `stall_limit` longest, and as many of the longest that held an async worker.
    pub stalls: Vec<Event>,
    /// See `stalls`.
    pub stall_limit: usize,
    /// With origins: the live and peak bytes that no row allocated.
    pub untimed: Costs,
}

impl Header {
    /// Of a window: `from 2.00s to 5.00s`.
    pub fn bounds(&self) -> Option<String> {
        let Range { start, end } = self.window.clone()?;
        let [from, to] = [start, end].map(|bound| units::moment(bound, end.saturating_sub(start)));
        Some(format!("from {from} to {to}"))
    }

    /// Of two entries for one path, one with a hash is kept.
    pub(super) fn add_files(&mut self, files: &[SourceFile]) {
        self.files.extend_from_slice(files);
        self.files.sort_by(|a, b| (&a.path, a.hash.is_none()).cmp(&(&b.path, b.hash.is_none())));
        self.files.dedup_by(|later, earlier| later.path == earlier.path);
    }

    pub(super) fn events_mut(&mut self) -> impl Iterator<Item = &mut Event> {
        self.drops.iter_mut().chain(&mut self.stalls)
    }

    /// Keeps the drops and stalls that their limits allow.
    pub(super) fn trim_events(&mut self) {
        let sizes = |event: &Event| [event.time_ns, event.freed_bytes, event.frees];
        let (kept, _) = keep_largest(&mut self.drops, self.drop_limit, sizes);
        self.drops.truncate(kept);
        let sizes = |stall: &Event| [stall.time_ns, if stall.held_worker { stall.time_ns } else { 0 }];
        let (kept, _) = keep_largest(&mut self.stalls, self.stall_limit, sizes);
        self.stalls.truncate(kept);
        self.stalls.sort_by_key(|stall| std::cmp::Reverse(stall.time_ns));
        let mut rank = 0..;
        self.stalls.retain(|stall| rank.next() < Some(self.stall_limit) || stall.held_worker);
    }
}
