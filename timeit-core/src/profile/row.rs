//! Reading one row of a profile.

use std::fmt;
use std::time::Duration;

use super::{Kind, Metric, Node, NodeId, Place, Profile, fraction};

/// A function, statement, branch or section of a [`Profile`], on one call path.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(crate) profile: &'a Profile,
    pub(crate) id: NodeId,
}

impl<'a> Row<'a> {
    pub(crate) fn node(self) -> &'a Node {
        &self.profile.nodes[self.id as usize]
    }

    pub(crate) fn place(self) -> &'a Place {
        &self.node().place
    }

    /// The row's position in [`Profile::rows`].
    pub fn index(self) -> usize {
        self.id as usize
    }

    /// What the row times.
    pub fn kind(self) -> Kind {
        self.place().kind
    }

    /// The enclosing function with its module and type. Empty for a section outside annotated code.
    pub fn function(self) -> &'a str {
        &self.place().function
    }

    /// The source file, as `file!()` spells it.
    pub fn file(self) -> &'a str {
        &self.place().file
    }

    /// The line where the row starts, from 1.
    pub fn line(self) -> u32 {
        self.place().line
    }

    /// The column where the row starts, from 1.
    pub fn column(self) -> u32 {
        self.place().column
    }

    /// The source text, or a section's label.
    pub fn text(self) -> &'a str {
        &self.place().text
    }

    /// Whether the text or a function row's name contains `pattern`, whatever the case, or the
    /// row is at the `file:line` that `pattern` gives.
    pub fn matches(self, pattern: &str) -> bool {
        let lower = pattern.to_lowercase();
        self.text().to_lowercase().contains(&lower)
            || self.kind() == Kind::Function && self.function().to_lowercase().contains(&lower)
            || self.place().is_at(pattern)
    }

    /// The row that contains or called this one.
    pub fn parent(self) -> Option<Self> {
        self.node().parent.map(|id| self.profile.row(id))
    }

    /// The rows directly below this one, in the order in which they first ran.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.profile.siblings(self.id + 1, self.node().end)
    }

    /// How many rows are above this one.
    pub fn depth(self) -> usize {
        self.node().depth as usize
    }

    /// How often the row began.
    pub fn calls(self) -> u64 {
        self.node().own.calls
    }

    /// When the row first ran, from the profile's start.
    pub fn first(self) -> Option<Duration> {
        self.node().own.first_ns.map(Duration::from_nanos)
    }

    /// A metric of this row with everything below it, or `None` if it was not measured.
    pub fn total(self, metric: Metric) -> Option<u64> {
        self.profile.header.measured.read(&self.node().total, metric)
    }

    /// A metric of this row without its children, or `None` if it was not measured.
    pub fn own(self, metric: Metric) -> Option<u64> {
        self.profile.header.measured.read(&self.node().own.costs, metric)
    }

    /// The time in this row and below it.
    pub fn time(self) -> Duration {
        Duration::from_nanos(self.node().total[Metric::Time])
    }

    /// The time in this row alone.
    pub fn self_time(self) -> Duration {
        Duration::from_nanos(self.node().own.costs[Metric::Time])
    }

    /// [`time`](Self::time) as a share of the profile's, from 0 to 1.
    pub fn share(self) -> f64 {
        fraction(self.node().total[Metric::Time], self.profile.total[Metric::Time])
    }

    /// How long the row was open while suspended at an `.await`.
    pub fn wait(self) -> Duration {
        Duration::from_nanos(self.node().own.wait_ns)
    }

    /// Allocations in this row and below it; `None` without a counting allocator.
    pub fn allocs(self) -> Option<u64> {
        self.total(Metric::Allocs)
    }

    /// Bytes allocated in this row and below it; `None` without a counting allocator.
    pub fn alloc_bytes(self) -> Option<u64> {
        self.total(Metric::AllocBytes)
    }

    /// Bytes allocated less bytes freed, in this row and below it.
    pub fn net_bytes(self) -> Option<i128> {
        Some(i128::from(self.alloc_bytes()?) - i128::from(self.total(Metric::FreedBytes)?))
    }

    /// A labelled section's shortest call.
    pub fn min(self) -> Option<Duration> {
        self.node().own.spread.as_ref().map(|spread| Duration::from_nanos(spread.min))
    }

    /// A labelled section's longest call.
    pub fn max(self) -> Option<Duration> {
        self.node().own.spread.as_ref().map(|spread| Duration::from_nanos(spread.max))
    }

    /// The standard deviation of a labelled section's calls.
    pub fn std_dev(self) -> Option<Duration> {
        self.node().own.spread.as_ref().map(|spread| Duration::from_nanos(spread.std_dev()))
    }

    /// Whether the row, or most of what is below it, was so short and frequent that its time was
    /// sampled. Its counts are exact.
    pub fn is_sampled(self) -> bool {
        self.node().flags.sampled
    }

    /// Whether recursive calls were folded into this row.
    pub fn is_recursive(self) -> bool {
        self.node().flags.recursive
    }

    /// Whether the row is shared by call paths that came after the limit on rows was reached.
    pub fn is_overflow(self) -> bool {
        self.node().flags.overflow
    }

    /// A profile with this row as its only root.
    pub fn subtree(self) -> Profile {
        self.profile.focus(|row| row.id == self.id)
    }
}

impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Row")
            .field("at", &self.place().location())
            .field("text", &self.text())
            .field("calls", &self.calls())
            .field("time", &self.time())
            .finish_non_exhaustive()
    }
}
