//! Makes one profile from another: filter, rename, flatten and invert.

use std::sync::Arc;

use super::builder::Builder;
use super::definitions::{Metric, ORIGINS};
use super::events::Event;
use super::figures::{Costs, Figures, Flags};
use super::header::Header;
use super::place::{Kind, Place, is_called};
use super::row::Row;
use super::timeline::Slice;
use super::tree::{NodeId, Profile};

/// What becomes of a row when a profile is copied.
enum Fate {
    Keep,
    Become(Arc<Place>),
    /// Its costs go to the nearest row kept above it, and its children move up.
    Absorb,
    /// It goes with all below it.
    Remove,
}

impl Profile {
    /// The threads' names, each with the part of the profile that ran on it.
    pub fn threads(&self) -> impl Iterator<Item = (&str, Profile)> {
        self.header.threads.iter().zip(0..).map(|(name, index)| (name.as_str(), self.of_thread(index)))
    }

    /// Only the rows that `keep` accepts. A rejected row takes its costs and children with it.
    #[must_use = "it returns a new profile, and leaves this one as it is"]
    pub fn retain(&self, mut keep: impl FnMut(Row<'_>) -> bool) -> Profile {
        self.transformed(|row| if keep(row) { Fate::Keep } else { Fate::Remove })
    }

    /// Without the rows that `hide` accepts. Each hands its own costs and its children to its
    /// parent, so totals stay as they are, except that the top level has no parent to take them.
    #[must_use = "it returns a new profile, and leaves this one as it is"]
    pub fn hide(&self, mut hide: impl FnMut(Row<'_>) -> bool) -> Profile {
        self.transformed(|row| if hide(row) { Fate::Absorb } else { Fate::Keep })
    }

    /// The outermost rows that `select` accepts, as the top level, with all that is below them.
    #[must_use = "it returns a new profile, and leaves this one as it is"]
    pub fn focus(&self, mut select: impl FnMut(Row<'_>) -> bool) -> Profile {
        let mut inside_until = 0;
        self.transformed(|row| {
            if row.id >= inside_until && select(row) {
                inside_until = row.node().end;
            }
            if row.id < inside_until { Fate::Keep } else { Fate::Absorb }
        })
    }

    /// Gives rows new labels; `None` leaves a row as it is. A renamed row becomes a labelled
    /// section, so siblings with the same new name merge.
    #[must_use = "it returns a new profile, and leaves this one as it is"]
    pub fn rename(&self, mut name: impl FnMut(Row<'_>) -> Option<String>) -> Profile {
        self.transformed(|row| match name(row) {
            Some(name) => {
                let (kind, text) = (Kind::Section, name.into());
                Fate::Become(Arc::new(Place { kind, other_kind: None, text, ..row.place().clone() }))
            }
            None => Fate::Keep,
        })
    }

    /// One top-level row for each place in the source, with its calls and its own costs summed
    /// over all call paths.
    #[must_use = "it returns a new profile, and leaves this one as it is"]
    pub fn flatten(&self) -> Profile {
        let mut builder = Builder::new(self.header.clone());
        for node in &self.nodes {
            let id =
                builder.child(None, &node.place, Flags { overflow: false, truncated: false, ..node.flags });
            builder.add_whole(id, node);
        }
        builder.finish()
    }

    /// The tree upside down. The top level is as in [`flatten`](Self::flatten), and below each row
    /// are the lines that called its function, each with the calls and costs that it led to.
    ///
    /// The full tree can be quadratic in size, so a large profile is followed fewer callers up.
    #[must_use = "it returns a new profile, and leaves this one as it is"]
    pub fn invert(&self) -> Profile {
        let mut callers: Vec<Option<NodeId>> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let inherited = || callers[node.parent? as usize];
            callers.push(if is_called(node.place.kind) { node.parent } else { inherited() });
        }
        let mut builder = Builder::new(Header { timeline: None, ..self.header.clone() });
        let mut steps_left = self.nodes.len() * 2 + 200_000;
        // For each row still climbing: itself, the caller it has reached, and its last new row.
        let mut climbing: Vec<_> = self.rows().map(|row| (row.node(), row.id, None)).collect();
        while !climbing.is_empty() {
            steps_left = steps_left.saturating_sub(climbing.len());
            climbing.retain_mut(|(node, reached, last)| {
                let flags = Flags { recursive: false, overflow: false, truncated: false, ..node.flags };
                let id = builder.child(*last, &self.nodes[*reached as usize].place, flags);
                let next = callers[*reached as usize].filter(|_| steps_left > 0);
                // Costs sit on the last caller, so that they add up to the top.
                let part = |own: &Figures| match next {
                    Some(_) => Figures { costs: Default::default(), ..own.clone() },
                    None => own.clone(),
                };
                builder.add_part(id, node, part, |thread| thread);
                (*reached, *last) = (next.unwrap_or(0), Some(id));
                next.is_some()
            });
        }
        builder.finish()
    }

    /// The same rows, whose active time is what `weight` makes of their own costs.
    pub(crate) fn weighed_by_elapsed(&self, weight: impl Fn(&Costs) -> u64) -> Profile {
        let mut builder = Builder::new(Header { is_weighed_by_elapsed: true, ..self.header.clone() });
        for node in &self.nodes {
            // Rows differ, so each keeps its number.
            let id = builder.copy(node.parent, node);
            builder.node(id).figures_mut().for_each(|own| own.costs[Metric::Active] = weight(&own.costs));
        }
        builder.finish()
    }

    fn of_thread(&self, thread: u32) -> Profile {
        let name = &self.header.threads[thread as usize];
        let own = |events: &[Event]| {
            let is_own =
                |event: &&Event| event.thread_index.map_or(event.thread == *name, |index| index == thread);
            events
                .iter()
                .filter(is_own)
                .map(|event| Event { thread_index: Some(0), ..event.clone() })
                .collect()
        };
        let mut builder = Builder::new(Header {
            // Origins are not kept by thread.
            measured: self.header.measured.without(&ORIGINS),
            files: self.header.files.clone(),
            threads: vec![name.clone()],
            drops: own(&self.header.drops),
            stalls: own(&self.header.stalls),
            untimed: Default::default(),
            window: self.header.window.clone(),
            timeline: None,
            ..self.header
        });
        let mut copies: Vec<Option<NodeId>> = vec![None; self.nodes.len()];
        for row in self.rows() {
            let Some((_, figures)) = row.node().by_thread.iter().find(|part| part.0 == thread) else {
                continue;
            };
            let missing = |row: &Row<'_>| copies[row.index()].is_none();
            let path: Vec<_> =
                std::iter::successors(Some(row), |row| row.parent()).take_while(missing).collect();
            for row in path.into_iter().rev() {
                let parent = row.parent().and_then(|parent| copies[parent.index()]);
                copies[row.index()] = Some(builder.child(parent, &row.node().place, row.node().flags));
            }
            if let Some(id) = copies[row.index()] {
                builder.add(id, 0, figures);
            }
        }
        builder.finish()
    }

    fn transformed(&self, mut fate: impl FnMut(Row<'_>) -> Fate) -> Profile {
        let mut builder = Builder::new(self.header.clone());
        // For each row, the new row that holds its costs.
        let mut copies: Vec<Option<NodeId>> = Vec::with_capacity(self.nodes.len());
        while let Some(node) = self.nodes.get(copies.len()) {
            let parent = node.parent.and_then(|parent| copies[parent as usize]);
            let place = match fate(self.row(copies.len() as NodeId)) {
                Fate::Keep => node.place.clone(),
                Fate::Become(place) => place,
                Fate::Absorb => {
                    if let Some(parent) = parent {
                        builder.add_part(parent, node, Figures::without_calls, |thread| thread);
                        let costs = |slice: &Slice| Slice { calls: 0, wait_ns: 0, ..slice.clone() };
                        builder.node(parent).slices.extend(node.slices.iter().map(costs));
                        builder.node(parent).flags.sampled |= node.flags.sampled;
                    }
                    copies.push(parent);
                    continue;
                }
                Fate::Remove => {
                    copies.resize(node.end as usize, None);
                    continue;
                }
            };
            let id = builder.child(parent, &place, node.flags);
            builder.add_whole(id, node);
            copies.push(Some(id));
        }
        builder.finish()
    }
}

impl Row<'_> {
    /// A profile with this row as its only root.
    #[must_use = "it returns a new profile, and leaves this one as it is"]
    pub fn subtree(self) -> Profile {
        self.profile.focus(|row| row.id == self.id)
    }
}
