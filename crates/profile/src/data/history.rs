//! Reading the history of drops from code.

use std::cmp::Reverse;
use std::time::Duration;

use super::definitions::Metric;
use super::events::{Event, Freed};
use super::place::{Kind, Place};
use super::tree::Profile;

impl Profile {
    /// The largest single drops, longest first. It has the largest by bytes and by blocks too.
    pub fn drops(&self) -> impl ExactSizeIterator<Item = LargeDrop<'_>> {
        let mut events: Vec<_> = self.header.drops.iter().collect();
        events.sort_by_key(|event| Reverse(event.time_ns));
        let has_counts = self.header.measured.has(Metric::Frees);
        events.into_iter().map(move |event| LargeDrop { event, has_counts })
    }
}

/// One run of a closing brace or a `drop(value)`, from [`Profile::drops`].
#[derive(Clone, Copy, Debug)]
pub struct LargeDrop<'a> {
    event: &'a Event,
    has_counts: bool,
}

impl<'a> LargeDrop<'a> {
    /// When it began, from the profile's start.
    pub fn at(self) -> Duration {
        Duration::from_nanos(self.event.at_ns)
    }

    /// How long it took.
    pub fn time(self) -> Duration {
        Duration::from_nanos(self.event.time_ns)
    }

    /// The name of its thread.
    pub fn thread(self) -> &'a str {
        &self.event.thread
    }

    /// Blocks freed; `None` without a counting allocator.
    pub fn frees(self) -> Option<u64> {
        self.has_counts.then_some(self.event.frees)
    }

    /// Bytes freed; `None` without a counting allocator.
    pub fn freed_bytes(self) -> Option<u64> {
        self.has_counts.then_some(self.event.freed_bytes)
    }

    /// Its call path from the top level down. The last step is the drop itself.
    pub fn path(self) -> impl ExactSizeIterator<Item = Location<'a>> + DoubleEndedIterator {
        self.event.path.iter().map(|place| Location(place))
    }

    /// With origins: what it freed, by allocating line, largest first.
    pub fn origins(self) -> impl ExactSizeIterator<Item = Origin<'a>> {
        self.event.origins.iter().map(Origin)
    }
}

/// The blocks of a [`LargeDrop`] that one line had allocated.
#[derive(Clone, Copy, Debug)]
pub struct Origin<'a>(&'a Freed);

impl<'a> Origin<'a> {
    /// The line, or `None` for untimed code.
    pub fn location(self) -> Option<Location<'a>> {
        self.0.place.as_deref().map(Location)
    }

    /// How many blocks.
    pub fn frees(self) -> u64 {
        self.0.frees
    }

    /// Their bytes.
    pub fn freed_bytes(self) -> u64 {
        self.0.freed_bytes
    }
}

/// Where a row is. Its methods give what those of a [`Row`](crate::Row) do.
#[derive(Clone, Copy, Debug)]
pub struct Location<'a>(&'a Place);

impl<'a> Location<'a> {
    /// What the row times.
    pub fn kind(self) -> Kind {
        self.0.kind
    }

    /// The enclosing function.
    pub fn function(self) -> &'a str {
        &self.0.function
    }

    /// The source file.
    pub fn file(self) -> &'a str {
        &self.0.file
    }

    /// The line, from 1.
    pub fn line(self) -> u32 {
        self.0.line
    }

    /// The source text, or a section's label.
    pub fn text(self) -> &'a str {
        &self.0.text
    }
}
