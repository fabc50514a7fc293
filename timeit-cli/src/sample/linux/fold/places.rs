//! Every row that a sample has met, whatever its call path.

use std::collections::HashMap;
use std::ops::Index;

use timeit_core::__private::SampledPlace;
use timeit_core::Kind;

/// The name of an iterator or future can have megabytes.
const LONGEST_NAME: usize = 500;

/// How their names begin.
const LAUNCHERS: [&str; 4] = [
    "__libc_start",
    "start_thread",
    "std::sys::backtrace::__rust_begin_short_backtrace",
    "test::__rust_begin_short_backtrace",
];
const RUNTIME: [&str; 6] = [
    "_start",
    "_dl_start",
    "[ld-linux",
    "clone3",
    "std::rt::lang_start",
    "<std::sys::thread::unix::Thread>::new::thread_start",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PlaceId(u32);

pub struct Place {
    pub saved: SampledPlace,
    pub kind: Kind,
    /// The row that holds it in the source. That of a closure or async block is the one that defines it.
    pub parent: Option<PlaceId>,
}

impl Place {
    pub fn is_body(&self) -> bool {
        matches!(self.kind, Kind::Function | Kind::Closure | Kind::Async)
    }
}

/// One function on a stack.
#[derive(Clone, Copy)]
pub enum Step {
    /// In selected code.
    Selected {
        body: PlaceId,
        row: PlaceId,
        /// Whether this is the body being called, and not a closure that a macro made of a part of it.
        is_call: bool,
    },
    Native(PlaceId),
    /// It calls the main function of a program or thread.
    Launcher(PlaceId),
    /// It prepares a launcher, and cleans up after it.
    Runtime(PlaceId),
}

#[derive(Default)]
pub struct Places {
    all: Vec<Place>,
    natives: HashMap<String, PlaceId>,
}

impl Places {
    pub fn add(&mut self, place: Place) -> PlaceId {
        self.all.push(place);
        PlaceId(self.all.len() as u32 - 1)
    }

    pub fn set_parent(&mut self, place: PlaceId, parent: Option<PlaceId>) {
        self.all[place.0 as usize].parent = parent;
    }

    /// The place, then the rows around it in the source.
    pub fn outward(&self, place: PlaceId) -> impl Iterator<Item = PlaceId> {
        std::iter::successors(Some(place), |&place| self[place].parent)
    }

    pub fn native(&mut self, mut name: String) -> Step {
        let is_in = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let step = match (is_in(&LAUNCHERS), is_in(&RUNTIME)) {
            (true, _) => Step::Launcher,
            (_, true) => Step::Runtime,
            _ => Step::Native,
        };
        if let Some((end, _)) = name.char_indices().nth(LONGEST_NAME) {
            name.replace_range(end.., "…");
        }
        let place = self.natives.get(&name).copied().unwrap_or_else(|| {
            let saved = SampledPlace::new(Kind::Native, &name, "", (0, 0), &name);
            let place = self.add(Place { saved, kind: Kind::Native, parent: None });
            self.natives.insert(name, place);
            place
        });
        step(place)
    }
}

impl Index<PlaceId> for Places {
    type Output = Place;

    fn index(&self, place: PlaceId) -> &Place {
        &self.all[place.0 as usize]
    }
}
