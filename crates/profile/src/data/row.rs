//! Finding and reading the rows of a profile.

use std::fmt;
use std::time::Duration;

use super::definitions::Metric;
use super::figures::{Measured, fraction};
use super::place::{Kind, Place};
use super::timeline::Slice;
use super::tree::{Node, NodeId, Profile, longest};

/// A function, statement, branch or section of a [`Profile`], on one call path.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(crate) profile: &'a Profile,
    pub(crate) id: NodeId,
}

impl Profile {
    /// Every row, each before its children. Siblings come in the order in which they first ran.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + DoubleEndedIterator {
        (0..self.nodes.len() as NodeId).map(|id| self.row(id))
    }

    /// The rows at the top level.
    pub fn roots(&self) -> impl Iterator<Item = Row<'_>> {
        self.siblings(0, self.nodes.len() as NodeId)
    }

    /// The row reached from the top level by these names, as [`find`](Self::find) reads them.
    ///
    /// Where siblings share a name, the one that ran first is taken.
    pub fn get(&self, path: &[&str]) -> Option<Row<'_>> {
        let (first, rest) = path.split_first()?;
        let root = self.roots().find(|row| row.place().is_named(first))?;
        rest.iter().try_fold(root, |row, name| row.children().find(|row| row.place().is_named(name)))
    }

    /// The rows with this label or source text, and those of the function with this name
    /// (`next`, `Parser::next` or `app::Parser::next`). There is one for each call path.
    pub fn find<'a>(&'a self, name: &str) -> impl Iterator<Item = Row<'a>> {
        self.rows().filter(move |row| row.place().is_named(name))
    }

    /// The rows that start at `file:line`. The file may lack leading folders, as in `foo.rs:12`.
    pub fn at<'a>(&'a self, location: &str) -> impl Iterator<Item = Row<'a>> {
        self.rows().filter(move |row| row.place().is_at(location))
    }

    pub(crate) fn row(&self, id: NodeId) -> Row<'_> {
        Row { profile: self, id }
    }

    pub(crate) fn siblings(&self, first: NodeId, end: NodeId) -> impl Iterator<Item = Row<'_>> {
        let within = move |id: NodeId| (id < end).then(|| self.row(id));
        std::iter::successors(within(first), move |row| within(row.node().end))
    }

    /// The rows that `select` accepts, without those inside one.
    pub(crate) fn outermost(&self, mut select: impl FnMut(Row<'_>) -> bool) -> Vec<Row<'_>> {
        let (mut found, mut id) = (Vec::new(), 0);
        while let Some(node) = self.nodes.get(id as usize) {
            if select(self.row(id)) {
                found.push(self.row(id));
                id = node.end;
            } else {
                id += 1;
            }
        }
        found
    }
}

/// For what a row does not tell programs, such as its timer.
pub fn place_of(row: Row<'_>) -> &Place {
    row.place()
}

/// When the row's own figures were measured, if the profile has a timeline.
pub fn slices_of(row: Row<'_>) -> &[Slice] {
    &row.node().slices
}

impl<'a> Row<'a> {
    pub(crate) fn node(self) -> &'a Node {
        &self.profile.nodes[self.id as usize]
    }

    pub(crate) fn place(self) -> &'a Place {
        &self.node().place
    }

    fn measured(self) -> Measured {
        self.profile.header.measured.of_row(self.node().flags, &self.node().total)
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

    /// Whether the row's calls were counted. Those of a sampled profile, and of native code, are not.
    pub fn is_counted(self) -> bool {
        !self.node().flags.uncounted
    }

    /// How often the row began, or 0 if that was not [counted](Self::is_counted).
    pub fn calls(self) -> u64 {
        self.node().own.calls
    }

    /// When the row first ran, from the profile's start.
    pub fn first(self) -> Option<Duration> {
        self.node().own.first_ns.map(Duration::from_nanos)
    }

    /// A metric of this row with everything below it, or `None` if it was not measured.
    pub fn total(self, metric: Metric) -> Option<u64> {
        let node = self.node();
        match metric {
            Metric::Longest => longest(&self.profile.nodes[self.index()..node.end as usize]),
            _ => self.measured().read(&node.total, metric).or_else(|| node.own.duration(metric)),
        }
    }

    /// A metric of this row without its children, or `None` if it was not measured.
    pub fn own(self, metric: Metric) -> Option<u64> {
        let own = &self.node().own;
        self.measured().read(&own.costs, metric).or_else(|| own.duration(metric))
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

    /// The longest call of a function or labelled section. `None` as for [`p50`](Self::p50).
    pub fn max(self) -> Option<Duration> {
        self.own(Metric::Max).map(Duration::from_nanos)
    }

    /// The median call of a function or labelled section, within 10%. `None` for other rows, and where
    /// calls were too short to be timed one by one.
    pub fn p50(self) -> Option<Duration> {
        self.own(Metric::P50).map(Duration::from_nanos)
    }

    /// The duration that 99% of the calls do not exceed. `None` as for [`p50`](Self::p50).
    pub fn p99(self) -> Option<Duration> {
        self.own(Metric::P99).map(Duration::from_nanos)
    }

    /// The longest unbroken run of the row's own time, if that was measured.
    pub fn longest(self) -> Option<Duration> {
        self.own(Metric::Longest).map(Duration::from_nanos)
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

    /// Whether the row ran without probes, as in an arithmetic loop. Its calls are exact, and its time
    /// is on the nearest row above that is not fused, except for any calls that had probes.
    pub fn is_fused(self) -> bool {
        self.node().flags.fused
    }

    /// Whether the row is the top of sampled stacks that could not be unwound to their root.
    pub fn is_truncated(self) -> bool {
        self.node().flags.truncated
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
