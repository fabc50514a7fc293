//! Adds the counts of a run with probes to a sampled profile.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::builder::Builder;
use super::definitions::Metric;
use super::figures::{Figures, Flags};
use super::header::{Header, Method};
use super::merge::merge_threads;
use super::place::{Kind, Place, SourceFile};
use super::tree::{NodeId, Profile};

/// The kernel keeps this many bytes of a thread's name, and the sampler sees no more.
const KERNEL_NAME: usize = 15;

/// The rows of `profile`, each in the file and at the column that `find` gives for its place, if any.
pub fn relocated(profile: &Profile, mut find: impl FnMut(&Place) -> Option<(SourceFile, u32)>) -> Profile {
    let (mut builder, mut files) = (Builder::new(profile.header.clone()), HashMap::new());
    let mut copies: Vec<NodeId> = Vec::with_capacity(profile.nodes.len());
    for node in &profile.nodes {
        let mut place = Place::clone(&node.place);
        if let Some((file, column)) = find(&place) {
            (place.file, place.column) = (file.path.clone(), column);
            files.insert(file.path.clone(), file);
        }
        let parent = node.parent.map(|parent| copies[parent as usize]);
        let id = builder.child(parent, &Arc::new(place), node.flags);
        builder.add_whole(id, node);
        copies.push(id);
    }
    let used: HashSet<_> = builder.nodes().iter().map(|node| node.place.file.clone()).collect();
    builder.header.files.retain(|file| used.contains(&file.path) && !files.contains_key(&file.path));
    builder.header.add_files(&Vec::from_iter(files.into_values()));
    builder.finish()
}

/// `sampled`, with the calls of `probed` and any memory figures that it lacks, on the rows of the same call
/// paths. A row that met no sample is added, and one that had no probe stays without.
pub fn with_counts(sampled: &Profile, probed: &Profile) -> Profile {
    // Samples know no labels.
    let probed = probed.hide(|row| row.kind() == Kind::Section && row.depth() > 0);
    let counted: Vec<Metric> = Metric::memory()
        .filter(|&metric| probed.header.measured.has(metric) && !sampled.header.measured.has(metric))
        .collect();
    let mut header = sampled.header.clone();
    (header.method, header.measured) =
        (Method::SamplingWithCounts, header.measured.with_memory_of(probed.header.measured));
    (header.untimed, header.out_of_memory) =
        (probed.header.untimed, header.out_of_memory || probed.header.out_of_memory);
    header.add_files(&probed.header.files);
    let threads = pair_threads(&mut header, &probed.header.threads);
    let mut builder = Builder::new(header);
    for node in &sampled.nodes {
        // The rows of a profile differ, so each keeps its number.
        builder.copy(node.parent, node);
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
    builder.finish_sampled()
}

/// The index in `sampled` of each probed thread. A name that the kernel cut is made whole, unless it may stand
/// for several.
fn pair_threads(sampled: &mut Header, probed: &[String]) -> Vec<u32> {
    let as_sampled = |name: &String| {
        let cut = String::from_utf8_lossy(&name.as_bytes()[..name.len().min(KERNEL_NAME)]).into_owned();
        if sampled.threads.contains(&cut) { cut } else { name.clone() }
    };
    let cut: Vec<String> = probed.iter().map(as_sampled).collect();
    let mut whole: HashMap<&str, &str> = HashMap::new();
    for (cut, name) in cut.iter().zip(probed) {
        let known = whole.entry(cut).or_insert(name);
        if known != name {
            *known = cut;
        }
    }
    let indices = merge_threads(&mut sampled.threads, &cut);
    for name in sampled.threads.iter_mut().chain(sampled.stalls.iter_mut().map(|stall| &mut stall.thread)) {
        if let Some(whole) = whole.get(name.as_str()) {
            *name = (*whole).into();
        }
    }
    indices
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
