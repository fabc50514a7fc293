//! Decides where in a profile's tree each recorded row goes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::layout::Layout;
use crate::hash::QuickMap;
use crate::profile::{Builder, Flags, Kind, NodeId, Place, SourceFile};
use crate::record::{Path, ROOT, RowId, locate};

/// Each site's rows, read once.
#[derive(Default)]
pub(super) struct Layouts(QuickMap<usize, Rc<Layout>>);

impl Layouts {
    pub fn locate(&mut self, id: RowId) -> Option<(Path, usize, Rc<Layout>)> {
        let (path, slot) = locate(id)?;
        let layout = self.0.entry(path.site.address()).or_insert_with(|| Rc::new(Layout::of(path.site)));
        Some((path, slot, layout.clone()))
    }

    pub fn place(&mut self, id: RowId) -> Option<Arc<Place>> {
        let (_, slot, layout) = self.locate(id)?;
        Some(layout.rows[layout.innermost[slot]].place.clone())
    }

    /// The places from below `top` down to the row.
    pub fn call_path(&mut self, mut id: RowId, top: RowId) -> Vec<Arc<Place>> {
        let mut places = Vec::new();
        while let Some((path, slot, layout)) = self.locate(id).filter(|_| id != top) {
            let levels = if path.is_overlay { 1 } else { usize::MAX };
            places.extend(layout.upward(slot).take(levels).map(|index| layout.rows[index].place.clone()));
            id = path.parent;
        }
        places.reverse();
        places
    }

    pub fn files(&self) -> Vec<SourceFile> {
        let mut files: Vec<_> = self.0.values().map(|layout| &layout.file).collect();
        files.sort_by_key(|file| (&file.path, file.hash.is_none()));
        files.dedup_by_key(|file| &file.path);
        files.into_iter().cloned().collect()
    }
}

/// A statement, by its file, line and column.
type Home = (Arc<str>, u32, u32);

/// The rows to place, each with whether it was ever begun. Every row's callers are among them.
pub(super) struct Wanted {
    rows: BTreeMap<RowId, bool>,
    top: RowId,
}

pub(super) struct Shape {
    pub builder: Builder,
    /// The innermost node of each row.
    pub nodes: QuickMap<RowId, NodeId>,
    /// Up to two nodes of each statement that defines a closure at the top level.
    homes: HashMap<Home, Vec<NodeId>>,
}

impl Wanted {
    pub fn new(top: RowId, found: impl Iterator<Item = (RowId, bool)>) -> Self {
        let mut rows = BTreeMap::new();
        for (mut id, mut was_begun) in found {
            while let Some((path, _)) = locate(id).filter(|_| id != top) {
                let is_known = rows.contains_key(&id);
                *rows.entry(id).or_default() |= std::mem::take(&mut was_begun);
                if is_known {
                    break;
                }
                id = path.parent;
            }
        }
        Self { rows, top }
    }

    /// A closure that ran with no timed code open goes under its statement, if that is one row.
    /// Moving one can add rows for another's statement, so a move may have to be taken back.
    pub fn shape(&self, layouts: &mut Layouts) -> Shape {
        // The rows by their outermost frame's home. A caller has a lower number than its callee.
        let mut groups: BTreeMap<Option<Home>, Vec<RowId>> = BTreeMap::new();
        let mut homes: QuickMap<RowId, Option<Home>> = QuickMap::default();
        for &id in self.rows.keys() {
            let Some((path, _, layout)) = layouts.locate(id) else { continue };
            let home = match path.parent {
                ROOT if !path.is_overflow => {
                    layout.home.map(|(line, column)| (layout.file.path.clone(), line, column))
                }
                parent => homes.get(&parent).cloned().flatten(),
            };
            if home.is_some() {
                homes.insert(id, home.clone());
            }
            groups.entry(home).or_default().push(id);
        }
        let mut ambiguous = HashSet::new();
        loop {
            let (shape, moved) = self.attempt(layouts, &groups, &ambiguous);
            let known = ambiguous.len();
            ambiguous.extend(moved.into_iter().filter(|&home| shape.homes[home].len() > 1));
            if ambiguous.len() == known {
                return shape;
            }
        }
    }

    fn attempt<'a>(
        &self,
        layouts: &mut Layouts,
        groups: &'a BTreeMap<Option<Home>, Vec<RowId>>,
        ambiguous: &HashSet<&Home>,
    ) -> (Shape, Vec<&'a Home>) {
        let homes = groups.keys().flatten().map(|home| (home.clone(), Vec::new())).collect();
        let mut shape = Shape { builder: Builder::default(), nodes: QuickMap::default(), homes };
        let (mut waiting, mut moved): (Vec<_>, _) = (groups.iter().collect(), Vec::new());
        while !waiting.is_empty() {
            let is_ready =
                |home: &Option<Home>| home.as_ref().is_none_or(|home| !shape.homes[home].is_empty());
            let (home, rows) =
                waiting.remove(waiting.iter().position(|(home, _)| is_ready(home)).unwrap_or(0));
            let home =
                home.as_ref().filter(|&home| shape.homes[home].len() == 1 && !ambiguous.contains(home));
            let under = home.map(|home| shape.homes[home][0]);
            moved.extend(home);
            rows.iter().for_each(|&id| self.place(&mut shape, layouts, id, under));
        }
        (shape, moved)
    }

    fn place(&self, shape: &mut Shape, layouts: &mut Layouts, id: RowId, under: Option<NodeId>) {
        let Some((path, slot, layout)) = layouts.locate(id) else { return };
        let mut parent = if path.parent == self.top { under } else { shape.nodes.get(&path.parent).copied() };
        // Rows that were open before a guard stay above its section, and are not repeated below it.
        let is_shown = |&index: &usize| {
            let row = &layout.rows[index];
            let was_begun = || self.rows.get(&(path.first + row.slot as RowId)) == Some(&true);
            !path.is_overlay || index == layout.innermost[slot] || row.parent.is_some() && was_begun()
        };
        let downward: Vec<usize> = layout.upward(slot).filter(is_shown).collect();
        for index in downward.into_iter().rev() {
            let mut place = layout.rows[index].place.clone();
            if let (Kind::Section, Some(parent)) = (place.kind, parent) {
                let outer = &shape.builder.nodes()[parent as usize].place;
                if outer.file == place.file {
                    place = Arc::new(Place { function: outer.function.clone(), ..Place::clone(&place) });
                }
            }
            let flags = Flags { overflow: path.is_overflow || layout.is_overflow, ..Flags::default() };
            let count = shape.builder.len();
            let node = shape.builder.child(parent, &place, flags);
            if node as usize == count
                && !shape.homes.is_empty()
                && !place.kind.is_called()
                && let Some(nodes) = shape.homes.get_mut(&(place.file.clone(), place.line, place.column))
                && nodes.len() < 2
            {
                nodes.push(node);
            }
            parent = Some(node);
        }
        shape.nodes.extend(parent.map(|node| (id, node)));
    }
}
