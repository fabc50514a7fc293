//! Keeps each line's figures on it while the file is edited.
//!
//! A text that is the one that was compiled has every line where the profile says. From there lines are followed
//! through edits, and keep their figures while their code stays the same. What is lost, or was never seen, is looked
//! for among the lines that are new.

use std::ops::Range;
use std::sync::Arc;

use super::code::Code;
use super::file::Margin;
use super::label::{self, Label};
use super::names::Names;
use super::note::{self, Note};
use super::search::{Search, Wanted};
use crate::source_text;

/// Where the figures of a [`Margin`] belong in one text. Tell it of each edit with [`splice`](Self::splice), and
/// [`update`](Self::update) it before reading. Lines count from 0, and come without their line feeds.
pub struct Placement {
    margin: Arc<Margin>,
    /// One for each line of the text.
    roles: Vec<Role>,
    /// One for each entry, once it has had a line.
    sightings: Vec<Option<Sighting>>,
    /// The first line of each of the margin's functions.
    function_lines: Vec<Option<usize>>,
    /// The length of the code that was compiled, once it has been seen. It saves hashing most other texts.
    compiled_length: Option<usize>,
    is_current: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It has the figures of this entry.
    Shown(usize),
    /// It was there from the start without figures, so it cannot be a line that has been lost since.
    Bare,
    /// It was typed, pasted or changed.
    New,
}

#[derive(Clone, Copy)]
struct Sighting {
    fingerprint: Option<u64>,
    /// Not so for a function that a macro makes, or that has another name than the source gives it.
    was_in_its_function: bool,
}

impl Placement {
    /// Places the figures on a text of which no earlier version is known.
    pub fn new(margin: Arc<Margin>, lines: &[impl AsRef<str>]) -> Self {
        let mut placement = Self {
            roles: vec![Role::New; lines.len()],
            sightings: vec![None; margin.entries.len()],
            function_lines: Vec::new(),
            compiled_length: None,
            is_current: false,
            margin,
        };
        placement.update(lines);
        placement.roles.iter_mut().filter(|role| **role == Role::New).for_each(|role| *role = Role::Bare);
        placement
    }

    /// The lines of `range` were replaced. `origins` has, for each line that took their place, the number that it had
    /// before if it is one of them.
    pub fn splice(&mut self, range: Range<usize>, origins: &[Option<usize>]) {
        let mut take = |line: usize| std::mem::replace(&mut self.roles[line], Role::New);
        let mut roles: Vec<_> = origins.iter().map(|origin| origin.map_or(Role::New, &mut take)).collect();
        // A line that is edited in its place may have the same code as before, which the update will tell.
        if range.len() == origins.len() {
            for (line, role) in range.clone().zip(&mut roles).filter(|(_, role)| **role == Role::New) {
                if let shown @ Role::Shown(_) = take(line) {
                    *role = shown;
                }
            }
        }
        self.roles.splice(range, roles);
        self.is_current = false;
    }

    /// Takes account of the edits so far, which have led to these lines.
    pub fn update(&mut self, lines: &[impl AsRef<str>]) {
        if std::mem::replace(&mut self.is_current, true) {
            return;
        }
        let code = Code::read(lines);
        let names = Names::new(&self.margin.names, &code);
        let found = if self.is_as_compiled(lines, &code) {
            self.compiled_length = Some(code.bytes.len());
            self.roles.fill(Role::Bare);
            self.sightings.fill(None);
            let recorded = self.margin.entries.iter().map(|entry| entry.recorded_line());
            recorded.map(|line| (line < lines.len()).then_some(line)).collect()
        } else {
            self.follow(&code, &names)
        };
        for (entry, line) in found.iter().enumerate().filter_map(|(entry, line)| Some((entry, (*line)?))) {
            self.roles[line] = Role::Shown(entry);
            self.sightings[entry].get_or_insert_with(|| {
                let function = names.function_named(self.margin.entries[entry].name);
                let was_in_its_function = function.is_some() && function == names.function_at(&code, line);
                Sighting { fingerprint: code.fingerprint(line), was_in_its_function }
            });
        }
        self.function_lines = self.function_lines(&found, &code, &names);
    }

    fn is_as_compiled(&self, lines: &[impl AsRef<str>], code: &Code) -> bool {
        match &self.margin.source.hash {
            Some(_) if self.compiled_length.is_some_and(|length| length != code.bytes.len()) => false,
            Some(hash) => {
                source_text::hash(&lines.iter().map(AsRef::as_ref).collect::<Vec<_>>().join("\n")) == *hash
            }
            // Without a hash, a text passes if it has every row in its place when it is first seen.
            None => {
                self.sightings.iter().all(Option::is_none)
                    && self.margin.entries.iter().all(|entry| {
                        let line = entry.recorded_line();
                        line < lines.len() && label::fit(&Label::all_of(&entry.line.places), code, line)
                    })
            }
        }
    }

    /// The line of each entry, in a text that is not the one that was compiled.
    fn follow(&mut self, code: &Code, names: &Names) -> Vec<Option<usize>> {
        let mut found = vec![None; self.margin.entries.len()];
        for line in 0..self.roles.len() {
            match self.roles[line] {
                Role::Shown(entry) if self.is_intact(entry, line, code, names) => found[entry] = Some(line),
                Role::Shown(_) => self.roles[line] = Role::New,
                Role::Bare | Role::New => {}
            }
        }
        let wanted = |entry: usize| match self.sightings[entry].and_then(|sighting| sighting.fingerprint) {
            Some(fingerprint) => Wanted::Seen(fingerprint),
            None => Wanted::Labelled(Label::all_of(&self.margin.entries[entry].line.places)),
        };
        let is_free = self.roles.iter().map(|&role| role == Role::New).collect();
        Search { margin: &self.margin, code, names, lines: &mut found, is_free }.run(wanted);
        found
    }

    /// Whether the line still has the entry's code, in the entry's function. That may have been given a new name.
    fn is_intact(&self, entry: usize, line: usize, code: &Code, names: &Names) -> bool {
        let Some(sighting) = self.sightings[entry] else { return false };
        let around = names.function_at(code, line);
        let has_strayed = match names.function_named(self.margin.entries[entry].name) {
            Some(function) => around != Some(function),
            None => around.is_some_and(|function| names.is_named(function)),
        };
        code.fingerprint(line) == sighting.fingerprint
            && !(has_strayed && sighting.was_in_its_function && code.is_whole)
    }

    /// A function stays itself when its signature changes, as in `diff`.
    fn function_lines(&self, found: &[Option<usize>], code: &Code, names: &Names) -> Vec<Option<usize>> {
        let (margin, is_unique) = (&self.margin, names.unique_functions());
        let name_of = |entry: usize| margin.entries[entry].name;
        let mut namesakes = vec![0usize; margin.names.len()];
        margin.functions.iter().for_each(|&(entry, _)| namesakes[name_of(entry)] += 1);
        let by_name = |name: usize| {
            let function =
                names.function_named(name).filter(|&function| is_unique[function] && namesakes[name] == 1)?;
            Some(code.functions[function].line)
        };
        margin.functions.iter().map(|&(entry, _)| found[entry].or_else(|| by_name(name_of(entry)))).collect()
    }

    /// Whose figures it places.
    pub fn margin(&self) -> &Margin {
        &self.margin
    }

    /// Those of these lines that have figures, in order.
    pub fn notes(&self, lines: Range<usize>) -> impl Iterator<Item = (usize, Note<'_>)> {
        let roles = self.roles.iter().enumerate().take(lines.end).skip(lines.start);
        roles.filter_map(|(line, role)| match *role {
            Role::Shown(entry) => {
                Some((line, Note { margin: &self.margin, entry: &self.margin.entries[entry] }))
            }
            Role::Bare | Role::New => None,
        })
    }

    /// The first line of each function that ran, and its totals.
    pub fn functions(&self) -> impl Iterator<Item = (usize, String)> {
        let functions = self.function_lines.iter().zip(&self.margin.functions);
        functions.filter_map(|(line, (_, sum))| Some(((*line)?, note::totals(&self.margin.run.wording, sum))))
    }
}
