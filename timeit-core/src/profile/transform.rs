//! Makes one profile from another: merge, filter, rename, flatten and invert.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Builder, DropEvent, Figures, Header, Kind, Metric, NodeId, Place, Profile, Row, keep_largest};
use crate::Error;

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
    /// Adds `other`'s rows to those with the same call path, as for another run or process.
    ///
    /// Wall times add up, and threads of one name merge. A metric that only one of the two
    /// measured becomes unmeasured, since its totals would be false.
    pub fn merge(&self, other: &Profile) -> Profile {
        [self, other].into_iter().sum()
    }

    /// Like [`merge`](Self::merge), but `other`'s top level goes under the row at `path`
    /// (see [`get`](Self::get)), and the wall time stays as it is.
    ///
    /// # Errors
    /// If no row is at `path`.
    pub fn merge_at(&self, path: &[&str], other: &Profile) -> Result<Profile, Error> {
        let row = self.get(path).ok_or_else(|| Error::new(format!("no row at the path {path:?}")))?;
        let mut builder = Builder::new(self.header.clone());
        let copies = copy(&mut builder, self, None, |thread| thread, |_| Fate::Keep);
        add_profile(&mut builder, other, copies[row.index()]);
        Ok(builder.finish())
    }

    /// Only the rows that `keep` accepts. A rejected row takes its costs and children with it.
    pub fn retain(&self, mut keep: impl FnMut(Row<'_>) -> bool) -> Profile {
        self.transformed(|row| if keep(row) { Fate::Keep } else { Fate::Remove })
    }

    /// Without the rows that `hide` accepts. Each hands its own costs and its children to its
    /// parent, so totals stay as they are, except that the top level has no parent to take them.
    pub fn hide(&self, mut hide: impl FnMut(Row<'_>) -> bool) -> Profile {
        self.transformed(|row| if hide(row) { Fate::Absorb } else { Fate::Keep })
    }

    /// The outermost rows that `select` accepts, as the top level, with all that is below them.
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
    pub fn rename(&self, mut name: impl FnMut(Row<'_>) -> Option<String>) -> Profile {
        self.transformed(|row| match name(row) {
            Some(name) => {
                let (kind, text) = (Kind::Section, name.into());
                Fate::Become(Arc::new(Place { kind, text, ..row.place().clone() }))
            }
            None => Fate::Keep,
        })
    }

    /// One top-level row for each place in the source, with its calls and its own costs summed
    /// over all call paths.
    pub fn flatten(&self) -> Profile {
        let mut builder = Builder::new(self.header.clone());
        for node in &self.nodes {
            let id = builder.child(None, &node.place, super::Flags { overflow: false, ..node.flags });
            builder.add_part(id, node, Figures::clone, |thread| thread);
        }
        builder.finish()
    }

    /// The tree upside down. The top level is as in [`flatten`](Self::flatten), and below each row
    /// are the lines that called its function, each with the calls and costs that it led to.
    ///
    /// The full tree can be quadratic in size, so a large profile is followed fewer callers up.
    pub fn invert(&self) -> Profile {
        let mut callers: Vec<Option<NodeId>> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let inherited = || callers[node.parent? as usize];
            callers.push(if node.place.kind.is_called() { node.parent } else { inherited() });
        }
        let mut builder = Builder::new(self.header.clone());
        let mut steps_left = self.nodes.len() * 2 + 200_000;
        // For each row still climbing: itself, the caller it has reached, and its last new row.
        let mut climbing: Vec<_> = self.rows().map(|row| (row.node(), row.id, None)).collect();
        while !climbing.is_empty() {
            steps_left = steps_left.saturating_sub(climbing.len());
            climbing.retain_mut(|(node, reached, last)| {
                let flags = super::Flags { sampled: node.flags.sampled, ..Default::default() };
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

    pub(crate) fn of_thread(&self, thread: u32) -> Profile {
        let name = &self.header.threads[thread as usize];
        let mut builder = Builder::new(Header {
            wall_ns: self.header.wall_ns,
            // Origins are not kept by thread.
            measured: self.header.measured.without(&Metric::ORIGINS),
            files: self.header.files.clone(),
            threads: vec![name.clone()],
            drops: self.header.drops.iter().filter(|event| event.thread == *name).cloned().collect(),
            drop_limit: self.header.drop_limit,
            ..Header::default()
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

    fn transformed(&self, fate: impl FnMut(Row<'_>) -> Fate) -> Profile {
        let mut builder = Builder::new(self.header.clone());
        copy(&mut builder, self, None, |thread| thread, fate);
        builder.finish()
    }
}

/// Merges any number of profiles in one pass, as [`Profile::merge`] does two.
impl<P: std::borrow::Borrow<Profile>> std::iter::Sum<P> for Profile {
    fn sum<I: Iterator<Item = P>>(profiles: I) -> Profile {
        let mut builder = Builder::default();
        for profile in profiles {
            let profile = profile.borrow();
            builder.header.wall_ns = builder.header.wall_ns.saturating_add(profile.header.wall_ns);
            add_profile(&mut builder, profile, None);
        }
        builder.finish()
    }
}

fn add_profile(builder: &mut Builder, profile: &Profile, under: Option<NodeId>) {
    let (was_empty, header, other) = (builder.len() == 0, &mut builder.header, &profile.header);
    if !profile.is_empty() {
        header.measured =
            if was_empty { other.measured } else { header.measured.shared_with(other.measured) };
    }
    header.untimed.add(&other.untimed);
    header.files.extend_from_slice(&other.files);
    header.files.sort_by(|a, b| (&a.path, a.hash.is_none()).cmp(&(&b.path, b.hash.is_none())));
    header.files.dedup_by(|later, earlier| later.path == earlier.path);
    header.drop_limit = header.drop_limit.max(other.drop_limit);
    header.drops.extend_from_slice(&other.drops);
    let sizes = |event: &DropEvent| [event.time_ns, event.freed_bytes, event.frees];
    let (kept, _) = keep_largest(&mut header.drops, header.drop_limit, sizes);
    header.drops.truncate(kept);
    let threads = merge_threads(&mut header.threads, &other.threads);
    copy(builder, profile, under, |thread| threads[thread as usize], |_| Fate::Keep);
}

/// Pairs the nth thread of a name in `other` with the nth of that name in `threads`.
fn merge_threads(threads: &mut Vec<String>, other: &[String]) -> Vec<u32> {
    let mut unpaired: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, name) in threads.iter().enumerate().rev() {
        unpaired.entry(name.clone()).or_default().push(index);
    }
    let pair = |name: &String| {
        unpaired.get_mut(name).and_then(Vec::pop).unwrap_or_else(|| {
            threads.push(name.clone());
            threads.len() - 1
        }) as u32
    };
    other.iter().map(pair).collect()
}

/// Returns, for each row, the new row that holds its costs.
fn copy(
    builder: &mut Builder,
    from: &Profile,
    under: Option<NodeId>,
    thread: impl Fn(u32) -> u32,
    mut fate: impl FnMut(Row<'_>) -> Fate,
) -> Vec<Option<NodeId>> {
    let mut copies: Vec<Option<NodeId>> = Vec::with_capacity(from.nodes.len());
    while let Some(node) = from.nodes.get(copies.len()) {
        let parent = node.parent.map_or(under, |parent| copies[parent as usize]);
        let place = match fate(from.row(copies.len() as NodeId)) {
            Fate::Keep => node.place.clone(),
            Fate::Become(place) => place,
            Fate::Absorb => {
                if let Some(parent) = parent {
                    builder.add_part(parent, node, |own| Figures::of_costs(own.costs), &thread);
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
        builder.add_part(id, node, Figures::clone, &thread);
        copies.push(Some(id));
    }
    copies
}
