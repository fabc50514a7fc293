//! Decides where in a profile's tree each recorded row goes.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use timeit_profile::{Builder, Flags, Kind, NodeId, Place, QuickMap, SourceFile};

use super::layout::Layout;
use crate::record::{Path, RowId, locate};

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

    /// The statement that defines each closure and async block.
    pub fn homes(&self) -> HashMap<Arc<Place>, Vec<Arc<Place>>> {
        let home = |layout: &Rc<Layout>| {
            let statement =
                Place::new(Kind::Statement, "".into(), layout.file.path.clone(), layout.home?, "".into());
            Some((layout.rows[0].place.clone(), vec![statement.into()]))
        };
        self.0.values().filter_map(home).collect()
    }

    pub fn files(&self) -> Vec<SourceFile> {
        let mut files: Vec<SourceFile> = Vec::new();
        for file in self.0.values().map(|layout| &layout.file) {
            match files.binary_search_by(|known| known.path.cmp(&file.path)) {
                Ok(index) if files[index].hash.is_none() => files[index] = file.clone(),
                Ok(_) => {}
                Err(index) => files.insert(index, file.clone()),
            }
        }
        files
    }
}

/// The rows to place, each with whether it was ever begun. Every row's callers are among them.
pub(super) struct Wanted {
    rows: BTreeMap<RowId, bool>,
}

pub(super) struct Shape {
    pub builder: Builder,
    /// The innermost node of each row.
    pub nodes: QuickMap<RowId, NodeId>,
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
        Self { rows }
    }

    pub fn shape(&self, layouts: &mut Layouts) -> Shape {
        let mut shape = Shape { builder: Builder::default(), nodes: QuickMap::default() };
        // A caller has a lower number than its callee.
        self.rows.keys().for_each(|&id| self.place(&mut shape, layouts, id));
        shape
    }

    fn place(&self, shape: &mut Shape, layouts: &mut Layouts, id: RowId) {
        let Some((path, slot, layout)) = layouts.locate(id) else { return };
        let mut parent = shape.nodes.get(&path.parent).copied();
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
            parent = Some(shape.builder.child(parent, &place, flags));
        }
        shape.nodes.extend(parent.map(|node| (id, node)));
    }
}
