//! Adds samples up by row and thread, so that memory follows the call paths and not the run's length.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use timeit_core::__private::{SampledProfile, Samples};
use timeit_core::Profile;

use super::debug_info::DebugInfo;
use super::places::{Places, Step};
use super::source::Sources;
use super::tree::{NodeId, Tree};
use crate::code::Code;
use crate::linux::samples::Sample;
use crate::linux::stack::{Frame, Image};

/// The debug info of this many images is held at once. A workspace may have hundreds of test programs.
const OPEN_IMAGES: usize = 16;
/// This many of the longest sleeps are kept, and this many of one row.
const STALLS: usize = 100;
const STALLS_OF_A_ROW: usize = 10;

pub struct Folder {
    sources: Sources,
    places: Places,
    tree: Tree,
    /// By image, the last used last.
    debug_info: Vec<(usize, DebugInfo)>,
    /// By image and address.
    steps: HashMap<Option<(usize, u64)>, Vec<Step>>,
    names: BTreeMap<usize, Arc<str>>,
    /// By row and thread.
    sums: BTreeMap<(NodeId, usize), Samples>,
    stalls: Vec<(NodeId, usize, Samples)>,
    pub met_selected: bool,
}

impl Folder {
    pub fn new(code: Code) -> Self {
        Self {
            sources: Sources::new(code),
            places: Places::default(),
            tree: Tree::default(),
            debug_info: Vec::new(),
            steps: HashMap::new(),
            names: BTreeMap::new(),
            sums: BTreeMap::new(),
            stalls: Vec::new(),
            met_selected: false,
        }
    }

    pub fn add(&mut self, batch: Vec<Sample>) {
        let mut steps = Vec::new();
        for Sample { thread, stack, weight, is_sleep } in batch {
            steps.clear();
            let nowhere =
                (stack.frames.is_empty() && !stack.has_root).then_some(Frame { image: None, address: 0 });
            for frame in stack.frames.iter().chain(&nowhere).rev() {
                steps.extend_from_slice(self.steps_at(frame));
            }
            let is_selected = steps.iter().any(|step| matches!(step, Step::Selected { .. }));
            self.met_selected |= is_selected;
            // A pool's idle worker, a test harness or a shell waits for no line.
            if is_sleep && stack.has_root && !is_selected {
                continue;
            }
            let Some(row) = self.tree.row_of(&steps, stack.has_root, &mut self.places) else { continue };
            add(self.sums.entry((row, thread.number)).or_default(), weight);
            if let Some(time_ns) = weight.longest_ns {
                self.stalls.push((row, thread.number, Samples { time_ns, blocked_ns: time_ns, ..weight }));
            }
            self.names.insert(thread.number, thread.name);
        }
        self.keep_longest_stalls();
    }

    fn keep_longest_stalls(&mut self) {
        self.stalls.sort_by_key(|(.., run)| Reverse(run.time_ns));
        let mut counts = HashMap::new();
        self.stalls.retain(|(row, ..)| {
            *counts.entry(*row).and_modify(|count| *count += 1).or_insert(0) < STALLS_OF_A_ROW
        });
        self.stalls.truncate(STALLS);
    }

    fn steps_at(&mut self, frame: &Frame) -> &[Step] {
        let key = frame.image.as_ref().map(|image| (image.number, frame.address));
        let Self { steps, debug_info, sources, places, .. } = self;
        steps.entry(key).or_insert_with(|| {
            let Some(image) = &frame.image else { return vec![places.native("[unknown]".into())] };
            let functions = open(debug_info, image).functions_at(frame.address).into_iter();
            functions
                .map(|function| {
                    sources.step(&function, places).unwrap_or_else(|| places.native(function.name))
                })
                .collect()
        })
    }

    pub fn finish(self, start: SystemTime, wall: Duration) -> Profile {
        let mut profile = SampledProfile::new(start);
        self.sources.describe(&mut profile);
        let threads: HashMap<_, _> =
            self.names.iter().map(|(number, name)| (number, profile.thread(name))).collect();
        let rows = self.tree.write(&self.places, &mut profile);
        for ((row, thread), sum) in &self.sums {
            profile.add(rows[*row], threads[thread], *sum);
        }
        for (row, thread, run) in &self.stalls {
            profile.stall(rows[*row], threads[thread], *run, false);
        }
        profile.finish(wall)
    }
}

fn open<'a>(opened: &'a mut Vec<(usize, DebugInfo)>, image: &Arc<Image>) -> &'a mut DebugInfo {
    let known =
        opened.iter().position(|(number, _)| *number == image.number).map(|index| opened.remove(index));
    opened.drain(..opened.len().saturating_sub(OPEN_IMAGES - 1));
    let last = opened.len();
    opened.push(known.unwrap_or_else(|| (image.number, DebugInfo::of(image.clone()))));
    &mut opened[last].1
}

fn add(sum: &mut Samples, more: Samples) {
    sum.count += more.count;
    sum.time_ns += more.time_ns;
    sum.blocked_ns += more.blocked_ns;
    sum.first_ns = sum.first_ns.into_iter().chain(more.first_ns).min();
    sum.longest_ns = sum.longest_ns.max(more.longest_ns);
}
