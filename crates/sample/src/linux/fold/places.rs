//! Every row that a sample has met, whatever its call path.

use std::collections::HashMap;
use std::ops::Index;
use std::sync::Arc;

use timeit_profile::Kind;

/// The name of an iterator or future can have megabytes.
const LONGEST_NAME: usize = 500;

const COUNTER: &str = "timeit_counter::";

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

impl PlaceId {
    pub fn number(self) -> u32 {
        self.0
    }
}

pub struct Place {
    pub saved: Arc<timeit_profile::Place>,
    /// The row that holds it in the source. That of a closure or async block is the one that defines it.
    pub parent: Option<PlaceId>,
}

impl Place {
    fn native(name: Arc<str>, file: Arc<str>, line: u32) -> Self {
        Self {
            saved: timeit_profile::Place::new(Kind::Native, name.clone(), file, (line, 0), name).into(),
            parent: None,
        }
    }
}

/// One function on a stack.
#[derive(Clone, Copy)]
pub enum Step {
    /// In selected code.
    Selected {
        body: PlaceId,
        row: PlaceId,
        /// Whether this is the body being called, and not a wrapper or a closure that a macro made for it.
        is_call: bool,
        /// The line that it is on, if the row starts on an earlier one.
        later_line: Option<u32>,
        /// The line on which the body ends, if it is there.
        closing_line: Option<u32>,
    },
    Native(PlaceId),
    /// Some function of a library that has no name for it.
    Unnamed(PlaceId),
    /// A part of the counter of allocations, and whether it does more than pass a call on.
    Counter {
        is_counting: bool,
    },
    /// It calls the main function of a program or thread.
    Launcher(PlaceId),
    /// It prepares a launcher, and cleans up after it.
    Runtime(PlaceId),
}

#[derive(Default)]
pub struct Places {
    all: Vec<Place>,
    natives: HashMap<String, PlaceId>,
    calls: HashMap<(PlaceId, PlaceId, u32), PlaceId>,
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

    /// The rows around each closure and async block, from its statement outward.
    pub fn homes(&self) -> HashMap<Arc<timeit_profile::Place>, Vec<Arc<timeit_profile::Place>>> {
        let closures =
            self.all.iter().filter(|place| matches!(place.saved.kind, Kind::Closure | Kind::Async));
        let home = |statement| self.outward(statement).map(|around| self[around].saved.clone()).collect();
        closures.filter_map(|closure| Some((closure.saved.clone(), home(closure.parent?)))).collect()
    }

    pub fn native(&mut self, mut name: String) -> Step {
        if let Some(function) = name.trim_start_matches('<').strip_prefix(COUNTER) {
            return Step::Counter {
                is_counting: !function.starts_with("counter::Counted") && function != "counter::counted",
            };
        }
        let is_in = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let step = match (is_in(&LAUNCHERS), is_in(&RUNTIME)) {
            (true, _) => Step::Launcher,
            (_, true) => Step::Runtime,
            _ if name.starts_with('[') => Step::Unnamed,
            _ => Step::Native,
        };
        if let Some((end, _)) = name.char_indices().nth(LONGEST_NAME) {
            name.replace_range(end.., "…");
        }
        step(self.named(name))
    }

    fn named(&mut self, name: String) -> PlaceId {
        self.natives.get(&name).copied().unwrap_or_else(|| {
            let place = self.add(Place::native(name.as_str().into(), "".into(), 0));
            self.natives.insert(name, place);
            place
        })
    }

    /// The code that leaves a body, which is no statement's: an early exit runs it too.
    pub fn return_of(&mut self, body: PlaceId, line: u32) -> PlaceId {
        let native = self.named("[return]".into());
        self.called_from(native, body, line)
    }

    /// A native function as it is called from a later line of a row, which tells a chain's stages apart.
    pub fn called_from(&mut self, native: PlaceId, row: PlaceId, line: u32) -> PlaceId {
        self.calls.get(&(native, row, line)).copied().unwrap_or_else(|| {
            let place =
                self.add(Place::native(self[native].saved.text.clone(), self[row].saved.file.clone(), line));
            self.calls.insert((native, row, line), place);
            place
        })
    }
}

impl Index<PlaceId> for Places {
    type Output = Place;

    fn index(&self, place: PlaceId) -> &Place {
        &self.all[place.0 as usize]
    }
}
