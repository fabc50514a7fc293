//! Adds samples up by row and thread, so that memory follows the call paths and not the run's length.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use timeit_profile::{
    Builder, Event, Figures, KINDS_OF_WAIT, Measured, Method, Metric, NodeId, Profile, START_AND_EXIT,
    UNSAMPLED,
};

use super::calls::{self, Purpose};
use super::debug_info::{DebugInfo, Function};
use super::elapsed::{self, Holdups};
use super::journal::Journal;
use super::places::{Places, Step};
use super::source::Sources;
use super::tree;
use super::waits::{self, Kinds};
use crate::code::Code;
use crate::counter::records::{NATIVE, SELECTED};
use crate::linux::samples::{Allocated, Sample, Samples, ThreadEntry};
use crate::linux::stack::{Frame, Image};

/// The debug info of this many images is held at once. A workspace may have hundreds of test programs.
const OPEN_IMAGES: usize = 16;
/// This many of the longest sleeps are kept, and this many of one row.
const STALLS: usize = 100;
const STALLS_OF_A_ROW: usize = 10;

const ALLOCATIONS: [Metric; 3] = [Metric::Allocs, Metric::AllocBytes, Metric::Reallocs];

pub struct Folder {
    sources: Sources,
    places: Places,
    tree: Builder,
    /// By image, the last used last.
    debug_info: Vec<(usize, DebugInfo)>,
    /// By image and address.
    steps: HashMap<Option<(usize, u64)>, Vec<Step>>,
    /// Each thread's index in the profile, by its number.
    threads: HashMap<usize, u32>,
    /// The same, by the kernel's id.
    kernel_threads: HashMap<u32, u32>,
    /// Each with its row and its thread's index.
    stalls: Vec<(NodeId, u32, Samples)>,
    kinds: Kinds,
    holdups: Holdups,
    journal: Journal,
    /// A program that was started plainly may have no selected code, and still hang.
    keeps_all_waits: bool,
    /// The processes in which a sample met selected code.
    pub met_selected: HashSet<u32>,
}

impl Folder {
    pub fn new(code: Code, attaches: bool) -> Self {
        Self {
            sources: Sources::new(code, attaches),
            keeps_all_waits: attaches,
            places: Places::default(),
            tree: Builder::default(),
            debug_info: Vec::new(),
            steps: HashMap::new(),
            threads: HashMap::new(),
            stalls: Vec::new(),
            kinds: Kinds::default(),
            holdups: Holdups::default(),
            journal: Journal::default(),
            kernel_threads: HashMap::new(),
            met_selected: HashSet::new(),
        }
    }

    /// `ends_ns` are those of the intervals that have ended since the last call.
    pub fn add(&mut self, batch: Vec<Sample>, ends_ns: Vec<u64>) {
        self.journal.end_intervals(ends_ns);
        if batch.is_empty() {
            return;
        }
        let mut steps = Vec::new();
        for Sample { thread, stack, weight, is_sleep } in batch {
            steps.clear();
            let Some(stack) = stack else {
                self.add_outside(UNSAMPLED, &thread, weight);
                continue;
            };
            let nowhere =
                (stack.frames.is_empty() && !stack.has_root).then_some(Frame { image: None, address: 0 });
            for frame in stack.frames.iter().chain(&nowhere).rev() {
                steps.extend_from_slice(self.steps_at(frame));
            }
            let is_selected = steps.iter().any(|step| matches!(step, Step::Selected { .. }));
            self.met_selected.extend(is_selected.then_some(thread.process));
            if steps.iter().any(|step| matches!(step, Step::Counter { is_counting: true })) {
                self.tree.header.counting_ns += weight.time_ns - weight.preempted_ns;
                continue;
            }
            // A pool's idle worker, a test harness or a shell waits for no line.
            if is_sleep && stack.has_root && !is_selected && !self.keeps_all_waits {
                continue;
            }
            let transfer = stack.call.filter(|_| !is_sleep).and_then(calls::small_transfer);
            steps.extend(transfer.map(|name| self.places.native(name.into())));
            let Some(row) = tree::row_of(&mut self.tree, &steps, stack.has_root, &mut self.places) else {
                if !is_sleep {
                    self.add_outside(START_AND_EXIT, &thread, weight);
                }
                continue;
            };
            let thread = self.index_of(&thread);
            let mut figures = weight.figures();
            if is_sleep {
                let kind = self.kinds.of(&self.tree, row, Purpose::of(stack.call));
                figures.costs[kind] = weight.blocked_ns;
                if kind != Metric::Idle {
                    self.holdups.add(row, thread, weight);
                }
            }
            self.add_figures(row, thread, weight.span_ns, &figures);
            if let Some(time_ns) = weight.longest_ns {
                self.stalls.push((row, thread, Samples { time_ns, ..weight }));
            }
        }
        self.keep_longest_stalls();
        self.journal.compact(&self.tree);
    }

    fn add_figures(&mut self, row: NodeId, thread: u32, span_ns: (u64, u64), figures: &Figures) {
        self.tree.add(row, thread, figures);
        self.journal.add(row, thread, span_ns, figures);
    }

    /// Call it when all sleeps have been added as far as they have come, with what the sampler has cost so far.
    pub fn catch_up(&mut self, sampler_time: Duration) {
        self.holdups.settle(&mut self.tree, &mut self.journal);
        self.journal.compact(&self.tree);
        self.tree.header.sampler_ns = sampler_time.as_nanos() as u64;
    }

    /// What the runtime allocates around a main function has no row, as with probes.
    pub fn add_allocations(
        &mut self,
        frames: &[Frame],
        Allocated { thread_id, thread_name, counts }: Allocated,
    ) {
        let mut steps = Vec::new();
        frames.iter().rev().for_each(|frame| steps.extend_from_slice(self.steps_at(frame)));
        steps.retain(|step| !matches!(step, Step::Counter { .. }));
        let has_root = steps.iter().any(|step| matches!(step, Step::Launcher(_) | Step::Runtime(_)));
        let Some(row) = tree::row_of(&mut self.tree, &steps, has_root, &mut self.places) else { return };
        let names = &mut self.tree.header.threads;
        let thread = self.kernel_threads.get(&thread_id).copied().unwrap_or_else(|| {
            let namesake = names.iter().position(|name| **name == *thread_name);
            names.extend(namesake.is_none().then(|| thread_name.to_string()));
            namesake.unwrap_or(names.len() - 1) as u32
        });
        for (at_ns, counts) in counts {
            let mut figures = Figures::default();
            ALLOCATIONS.into_iter().zip(counts).for_each(|(metric, count)| figures.costs[metric] = count);
            self.add_figures(row, thread, (at_ns.saturating_sub(1), at_ns), &figures);
        }
    }

    /// The number by which the counter of allocations may fold a frame's calls as [`tree::row_of`] will, or else 0.
    pub fn function_at(&mut self, frame: &Frame) -> u32 {
        let steps = self.steps_at(frame);
        let selected = steps.iter().find_map(|step| match step {
            Step::Selected { body, .. } => Some(body.number() | SELECTED),
            _ => None,
        });
        match steps {
            _ if steps.iter().any(|step| matches!(step, Step::Launcher(_) | Step::Runtime(_))) => 0,
            [Step::Native(outermost), ..] => selected.unwrap_or(outermost.number() | NATIVE),
            _ => selected.unwrap_or(0),
        }
    }

    /// Gives processor time that no line has to a top row of this name, so that the total is the kernel's.
    fn add_outside(&mut self, name: &str, thread: &ThreadEntry, weight: Samples) {
        let step = self.places.native(name.into());
        if let Some(row) = tree::row_of(&mut self.tree, &[step], true, &mut self.places) {
            let thread = self.index_of(thread);
            self.add_figures(row, thread, weight.span_ns, &weight.figures());
        }
    }

    /// A thread is shown under the last name that it had.
    fn index_of(&mut self, thread: &ThreadEntry) -> u32 {
        let names = &mut self.tree.header.threads;
        let index = *self.threads.entry(thread.number).or_insert_with(|| {
            names.push(String::new());
            names.len() as u32 - 1
        });
        self.kernel_threads.insert(thread.id, index);
        (*thread.name).clone_into(&mut names[index as usize]);
        index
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
            let debug_info = open(debug_info, image);
            let functions = debug_info.functions_at(frame.address);
            let step = |function: Function| {
                let selected = sources.step(&function, || debug_info.crate_of(&function), places);
                selected.unwrap_or_else(|| places.native(function.name))
            };
            functions.into_iter().map(step).collect()
        })
    }

    /// A warning, if the program proved to be built from other source.
    pub fn mismatches(&self) -> Option<String> {
        let files = Some(self.sources.mismatched().join(", ")).filter(|files| !files.is_empty())?;
        Some(format!(
            "some functions are not where the program has them in {files}. They have native rows, and if the program was built from another version of the source, lines may be wrong"
        ))
    }

    /// What has been added so far, of a run that has taken `wall`.
    pub fn profile(&self, start: SystemTime, wall: Duration, has_allocations: bool) -> Profile {
        let stalls = self.stalls.iter().map(|&(row, thread, run)| Event {
            at_ns: run.first_ns.unwrap_or(0),
            thread: self.tree.header.threads[thread as usize].clone(),
            thread_index: Some(thread),
            path: self.tree.path(row),
            time_ns: run.time_ns,
            blocked_ns: Some(run.time_ns.saturating_sub(run.preempted_ns)),
            preempted_ns: Some(run.preempted_ns.min(run.time_ns)),
            ..Event::default()
        });
        let mut tree = self.tree.clone();
        self.journal.add_slices(&mut tree);
        let mut tree = tree.place_closures(&self.places.homes());
        let header = &mut tree.header;
        header.wall_ns = wall.as_nanos() as u64;
        header.start_unix_ns =
            start.duration_since(SystemTime::UNIX_EPOCH).ok().map(|it| it.as_nanos() as u64);
        header.method = Method::Sampling;
        header.measured = Measured::default()
            .with(&[Metric::Samples, Metric::Blocked, Metric::Preempted, Metric::Elapsed])
            .with(&KINDS_OF_WAIT)
            .with(if has_allocations { &ALLOCATIONS } else { &[] });
        header.files = self.sources.files();
        (header.stalls, header.stall_limit) = (stalls.collect(), STALLS);
        waits::count_queueing_as_idle(&mut tree);
        elapsed::fit_to_wall(&mut tree);
        self.journal.fit(&mut tree);
        tree.finish_sampled()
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
