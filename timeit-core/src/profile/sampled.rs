//! Makes a profile from samples that were taken outside the program, and adds a probed run's counts.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::builder::Builder;
use super::events::Stall;
use super::figures::{Figures, Flags, Measured, Metric};
use super::header::{Header, Method};
use super::merge::merge_threads;
use super::place::{Kind, Place, SourceFile};
use super::row::Row;
use super::tree::{NodeId, Profile};

const STALL_LIMIT: usize = 100;

/// A place in the source, or a native function. Clones are cheap, and quicker to add than equal ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SampledPlace(Arc<Place>);

impl SampledPlace {
    /// A native function has its name as `function` and `text`. Its `file` is empty if that is unknown.
    pub fn new(kind: Kind, function: &str, file: &str, (line, column): (u32, u32), text: &str) -> Self {
        let (function, file, text) = (function.into(), file.into(), text.into());
        Self(Arc::new(Place { function, file, line, column, ..Place::new(kind, text) }))
    }
}

/// A row of a [`SampledProfile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SampledRow(NodeId);

/// What the samples that ended in one row add up to, on one thread.
#[derive(Clone, Copy, Debug, Default)]
pub struct Samples {
    /// How many there were.
    pub count: u64,
    /// The wall time that they stand for, `blocked_ns` included.
    pub time_ns: u64,
    /// The part off the processor.
    pub blocked_ns: u64,
    /// The moment of the first.
    pub first_ns: Option<u64>,
    /// The longest time that the thread is known to have stayed there.
    pub longest_ns: Option<u64>,
}

/// A profile of the method `sampling`, while it is being made.
pub struct SampledProfile(Builder);

impl SampledProfile {
    /// One that has no rows yet.
    pub fn new(start: SystemTime) -> Self {
        let since_epoch = start.duration_since(SystemTime::UNIX_EPOCH).ok();
        Self(Builder::new(Header {
            start_unix_ns: since_epoch.map(|time| time.as_nanos() as u64),
            method: Method::Sampling,
            measured: Measured::default().with(&[Metric::Samples, Metric::Blocked]),
            ..Header::default()
        }))
    }

    /// Adds a thread, and returns its number.
    pub fn thread(&mut self, name: &str) -> u32 {
        self.0.header.threads.push(name.into());
        self.0.header.threads.len() as u32 - 1
    }

    /// Says where the rows' file `path` is, and what its hash is, as in a saved profile.
    pub fn file(&mut self, path: &str, root: Option<String>, hash: Option<String>) {
        self.0.header.files.push(SourceFile { path: path.into(), root, hash });
    }

    /// The row of `place` under `parent`, added if it is new.
    pub fn row(&mut self, parent: Option<SampledRow>, place: &SampledPlace) -> SampledRow {
        let flags = Flags { uncounted: true, ..Flags::default() };
        SampledRow(self.0.child(parent.map(|parent| parent.0), &place.0, flags))
    }

    /// The top row of a stack that could not be unwound to its root. It stays apart from true roots.
    pub fn truncated_root(&mut self, place: &SampledPlace) -> SampledRow {
        let flags = Flags { uncounted: true, truncated: true, ..Flags::default() };
        SampledRow(self.0.child(None, &place.0, flags))
    }

    /// Says that recursive calls were folded into the row.
    pub fn mark_recursive(&mut self, row: SampledRow) {
        self.0.node(row.0).flags.recursive = true;
    }

    /// Adds to the row's own figures.
    pub fn add(&mut self, row: SampledRow, thread: u32, samples: Samples) {
        let Samples { count, time_ns, blocked_ns, first_ns, longest_ns } = samples;
        let mut figures = Figures { first_ns, longest_ns, ..Figures::default() };
        let costs = &mut figures.costs;
        (costs[Metric::Samples], costs[Metric::Time], costs[Metric::Blocked]) = (count, time_ns, blocked_ns);
        self.0.add(row.0, thread, &figures);
    }

    /// Adds one long run of the row, which began at `run.first_ns`, to the stalls. The longest are kept.
    pub fn stall(&mut self, row: SampledRow, thread: u32, run: Samples, held_worker: bool) {
        let nodes = self.0.nodes();
        let upward = std::iter::successors(Some(row.0), |&id| nodes[id as usize].parent);
        let mut path: Vec<_> = upward.map(|id| nodes[id as usize].place.clone()).collect();
        path.reverse();
        let header = &mut self.0.header;
        header.stall_limit = STALL_LIMIT;
        header.stalls.push(Stall {
            at_ns: run.first_ns.unwrap_or(0),
            thread: header.threads[thread as usize].clone(),
            thread_index: Some(thread),
            path,
            time_ns: run.time_ns,
            blocked_ns: Some(run.blocked_ns),
            held_worker,
        });
        header.trim_stalls();
    }

    /// The profile of a run that took `wall`.
    pub fn finish(mut self, wall: Duration) -> Profile {
        self.0.header.wall_ns = wall.as_nanos() as u64;
        self.0.finish()
    }
}

/// `sampled`, with the calls and allocations of `probed` on the rows of the same call paths. A row that
/// met no sample is added, and one that had no probe stays without counts.
pub fn with_counts(sampled: &Profile, probed: &Profile) -> Profile {
    // Samples know no labels.
    let probed = probed.hide(|row| row.kind() == Kind::Section && row.depth() > 0);
    let counted: Vec<Metric> =
        Metric::memory().filter(|&metric| probed.header.measured.has(metric)).collect();
    let mut header = sampled.header.clone();
    (header.method, header.measured) = (Method::SamplingWithCounts, header.measured.with(&counted));
    (header.untimed, header.out_of_memory) = (probed.header.untimed, probed.header.out_of_memory);
    header.add_files(&probed.header.files);
    let threads = merge_threads(&mut header.threads, &probed.header.threads);
    let mut builder = Builder::new(header);
    for node in &sampled.nodes {
        // The rows of a profile differ, so each keeps its number.
        let id = builder.child(node.parent, &node.place, node.flags);
        builder.add_part(id, node, Figures::clone, |thread| thread);
    }
    let counts = |own: &Figures| {
        let mut counts = Figures { calls: own.calls, ..Figures::default() };
        counted.iter().for_each(|&metric| counts.costs[metric] = own.costs[metric]);
        counts
    };
    let mut targets: Vec<NodeId> = Vec::with_capacity(probed.nodes.len());
    for (node, partner) in probed.nodes.iter().zip(partners(sampled, &probed)) {
        let parent = node.parent.map(|parent| targets[parent as usize]);
        let flags =
            Flags { recursive: node.flags.recursive, overflow: node.flags.overflow, ..Flags::default() };
        let id = partner.unwrap_or_else(|| builder.child(parent, &node.place, flags));
        builder.node(id).flags.uncounted = false;
        builder.add_part(id, node, counts, |thread| threads[thread as usize]);
        targets.push(id);
    }
    builder.finish()
}

/// For each probed row, the sampled one whose call path is the same but for rows that had no probe.
/// Native code may reach one closure by several paths, and then the heaviest gets the counts.
fn partners(sampled: &Profile, probed: &Profile) -> Vec<Option<NodeId>> {
    // Names are left out: debug info and `type_name` spell them differently.
    fn position(place: &Place) -> (Kind, &str, u32, u32) {
        (place.kind, &place.file, place.line, place.column)
    }
    // Generic instances share a position, and the first stands for all.
    let (mut children, mut firsts) = (HashMap::new(), Vec::<NodeId>::with_capacity(probed.nodes.len()));
    for (node, id) in probed.nodes.iter().zip(0..) {
        let parent = node.parent.map(|parent| firsts[parent as usize]);
        firsts.push(*children.entry((parent, position(&node.place))).or_insert(id));
    }
    // A stack may lack callers, and a position with one call path leaves no doubt.
    let mut only_paths = HashMap::new();
    for (&(_, position), &id) in &children {
        only_paths.entry(position).and_modify(|only| *only = None).or_insert(Some(id));
    }
    let time = |id: NodeId| sampled.nodes[id as usize].total[Metric::Time];
    let mut partners: Vec<Option<NodeId>> = vec![None; probed.nodes.len()];
    // For each sampled row: the probed row of itself, or of the nearest above it that has one.
    let mut reached: Vec<Option<NodeId>> = Vec::with_capacity(sampled.nodes.len());
    for (node, id) in sampled.nodes.iter().zip(0..) {
        let above = node.parent.and_then(|parent| reached[parent as usize]);
        let own = children.get(&(above, position(&node.place))).copied();
        let own = own.or_else(|| *only_paths.get(&position(&node.place))?);
        if let Some(partner) = own.map(|own| &mut partners[own as usize])
            && partner.is_none_or(|partner| time(id) > time(partner))
        {
            *partner = Some(id);
        }
        reached.push(own.or(above));
    }
    firsts.into_iter().map(|first| partners[first as usize]).collect()
}

/// A change within this many standard deviations may be chance. With fewer, one of a profile's hundreds of
/// rows would always stand out.
pub const NOISE_SIGMAS: f64 = 3.0;

/// Of the row's own time, in square nanoseconds, as far as sampling causes it.
pub fn time_variance(row: Row<'_>) -> f64 {
    let costs = &row.node().own.costs;
    match row.is_sampled() || row.profile.method().is_sampling() {
        true => (costs[Metric::Time] as f64).powi(2) / costs[Metric::Samples].max(1) as f64,
        false => 0.0,
    }
}
