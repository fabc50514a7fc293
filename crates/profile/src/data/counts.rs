//! Adds the counts of a run with probes to a sampled profile.

use std::collections::HashMap;

use super::builder::Builder;
use super::definitions::Metric;
use super::figures::{Figures, Flags};
use super::header::Method;
use super::merge::merge_threads;
use super::place::{Kind, Place};
use super::tree::{NodeId, Profile};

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
