//! Finds lines by function and text, as `diff` does, where no history of edits tells where they went.
//!
//! Lines that read the same pair up in order. If some were added or removed, one is only taken where the lines
//! around it have all moved alike, since no figures are better than those of another line.

use std::collections::HashMap;

use super::code::Code;
use super::file::Margin;
use super::label::{self, Label};
use super::names::Names;
use crate::data::Kind;

/// Texts are looked up by this many bytes.
const KEY_LENGTH: usize = 64;

/// A line that is looked for.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Wanted {
    /// It was seen before, with this fingerprint.
    Seen(u64),
    /// Only the profile's texts are known.
    Labelled(Vec<Label>),
}

pub(super) struct Search<'a> {
    pub margin: &'a Margin,
    pub code: &'a Code,
    pub names: &'a Names,
    /// Each entry's line. The search fills in those that it finds.
    pub lines: &'a mut [Option<usize>],
    /// Whether each line may be taken.
    pub is_free: Vec<bool>,
}

/// The lost entries of one function that read the same, and the free lines that do.
struct Group {
    entries: usize,
    lines: Vec<usize>,
}

/// The free lines of one function, ready to be looked up.
#[derive(Default)]
struct Index<'a> {
    lines: Vec<usize>,
    /// These two are sorted, and are made when they are first needed.
    by_fingerprint: Option<Vec<(Option<u64>, usize)>>,
    by_text: Option<Vec<(&'a [u8], usize)>>,
}

impl<'a> Index<'a> {
    /// In the order of the file.
    fn find(&mut self, wanted: &Wanted, code: &'a Code) -> Vec<usize> {
        let lines = self.lines.iter().copied();
        match wanted {
            Wanted::Seen(fingerprint) => {
                let key = Some(*fingerprint);
                let all = self
                    .by_fingerprint
                    .get_or_insert_with(|| sorted(lines.map(|line| (code.fingerprint(line), line))));
                let from = &all[all.partition_point(|pair| pair.0 < key)..];
                from.iter().take_while(|pair| pair.0 == key).map(|pair| pair.1).collect()
            }
            Wanted::Labelled(labels) => {
                let longest = labels.iter().map(Label::prefix).max_by_key(|prefix| prefix.len());
                let key = key_of(longest.unwrap_or_default());
                let keys =
                    |line| label::starts(code, line).map(move |offset| (key_of(&code.bytes[offset..]), line));
                let all = self.by_text.get_or_insert_with(|| sorted(lines.flat_map(keys)));
                let from = &all[all.partition_point(|pair| pair.0 < key)..];
                let mut found =
                    sorted(from.iter().take_while(|pair| pair.0.starts_with(key)).map(|pair| pair.1));
                found.dedup();
                found.retain(|&line| label::fit(labels, code, line));
                found
            }
        }
    }
}

fn key_of(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(KEY_LENGTH)]
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items
}

impl Search<'_> {
    pub fn run(mut self, wanted: impl Fn(usize) -> Wanted) {
        let (groups, lost) = self.groups(wanted);
        for &(entry, group) in &lost {
            if let (1, &[line], None) =
                (groups[group].entries, &groups[group].lines[..], self.margin.entries[entry].head)
            {
                self.take(entry, line);
            }
        }
        let lost: Vec<_> = lost.into_iter().filter(|&(entry, _)| self.lines[entry].is_none()).collect();
        let placed: Vec<usize> = (0..self.lines.len()).filter(|&entry| self.lines[entry].is_some()).collect();
        let next_placed = |entry: usize| placed.partition_point(|&other| other < entry);
        for stretch in lost.chunk_by(|a, b| next_placed(a.0) == next_placed(b.0)) {
            let index = next_placed(stretch[0].0);
            self.place_stretch(
                stretch,
                &groups,
                index.checked_sub(1).map(|index| placed[index]),
                placed.get(index).copied(),
            );
        }
    }

    /// The groups, and each lost entry that has some line to go to, with its group.
    fn groups(&self, wanted: impl Fn(usize) -> Wanted) -> (Vec<Group>, Vec<(usize, usize)>) {
        // A labelled section outside timed code has no function, and may be anywhere.
        let mut indexes: HashMap<Option<usize>, Index<'_>> = HashMap::new();
        for line in (0..self.is_free.len()).filter(|&line| self.is_free[line]) {
            indexes.entry(None).or_default().lines.push(line);
            if let function @ Some(_) = self.names.function_at(self.code, line) {
                indexes.entry(function).or_default().lines.push(line);
            }
        }
        let (mut groups, mut numbers, mut lost) = (Vec::new(), HashMap::new(), Vec::new());
        for entry in (0..self.lines.len()).filter(|&entry| self.lines[entry].is_none()) {
            let name = self.margin.entries[entry].name;
            let function = self.names.function_named(name);
            let is_known = function.is_some() || self.margin.names[name].is_empty();
            let Some(index) = indexes.get_mut(&function).filter(|_| is_known) else { continue };
            let group = *numbers.entry((function, wanted(entry))).or_insert_with_key(|(_, wanted)| {
                groups.push(Group { entries: 0, lines: index.find(wanted, self.code) });
                groups.len() - 1
            });
            groups[group].entries += 1;
            lost.extend((!groups[group].lines.is_empty()).then_some((entry, group)));
        }
        (groups, lost)
    }

    /// Places lost entries that follow each other, between the entries `before` and `after`, which have lines.
    fn place_stretch(
        &mut self,
        stretch: &[(usize, usize)],
        groups: &[Group],
        mut before: Option<usize>,
        after: Option<usize>,
    ) {
        let mut unplaced: HashMap<usize, usize> = HashMap::new();
        stretch.iter().for_each(|&(_, group)| *unplaced.entry(group).or_default() += 1);
        for &(entry, group) in stretch {
            let line = self.choose(entry, &groups[group].lines, unplaced[&group], [before, after]);
            if line.is_some_and(|line| self.take(entry, line)) {
                unplaced.entry(group).and_modify(|count| *count -= 1);
                before = Some(entry);
            }
        }
    }

    /// One of the `lines` that read as the entry does. So do `twins` entries between its neighbours, itself included.
    fn choose(
        &self,
        entry: usize,
        lines: &[usize],
        twins: usize,
        neighbours: [Option<usize>; 2],
    ) -> Option<usize> {
        let entries = &self.margin.entries;
        let head = match entries[entry].head {
            Some(head) => Some(self.lines[head]?),
            None => None,
        };
        let is_among = |line: &usize| lines.binary_search(line).is_ok();
        if entries[entry].line.sum.place.kind == Kind::Drop {
            let ends = self.code.block_ends(head?);
            let as_far = self.as_far_from(entries[entry].head?, entry);
            return ends
                .iter()
                .copied()
                .find(|&end| is_among(&end) && (ends.len() == 1 || Some(end) == as_far));
        }
        // Other functions may have been moved, so only neighbours in the same one set bounds.
        let [low, high] = neighbours
            .map(|other| self.lines[other.filter(|&other| entries[other].name == entries[entry].name)?]);
        let first = lines.partition_point(|&line| Some(line) <= low.max(head));
        // An earlier function of the same name, under another `cfg`, has its lines already.
        let first = first + lines[first..].iter().take_while(|&&line| !self.is_free[line]).count();
        let end = high.map_or(lines.len(), |high| lines.partition_point(|&line| line < high));
        let between = lines.get(first..end)?;
        if between.len() == twins {
            return between.first().copied();
        }
        let [as_before, as_after] = neighbours.map(|other| self.as_far_from(other?, entry));
        // At a function's end, the twins that are too many are likely those that did not run.
        let is_likely = between.len() > twins && low.is_some() && high.is_none();
        as_before.filter(|line| is_among(line) && (as_before == as_after || is_likely))
    }

    /// The entry's line, if it has moved as the other has.
    fn as_far_from(&self, other: usize, entry: usize) -> Option<usize> {
        let entries = &self.margin.entries;
        (self.lines[other]? + entries[entry].recorded_line()).checked_sub(entries[other].recorded_line())
    }

    fn take(&mut self, entry: usize, line: usize) -> bool {
        let is_free = std::mem::take(&mut self.is_free[line]);
        self.lines[entry] = is_free.then_some(line);
        is_free
    }
}
