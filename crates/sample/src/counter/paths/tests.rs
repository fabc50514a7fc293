use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use super::{Context, Frame, Paths};
use crate::counter::arena::Arena;
use crate::counter::collections::mix;
use crate::counter::modules::Found;
use crate::counter::records::{NATIVE, SELECTED, ThreadRecord};
use crate::linux::Allocations;

/// Paths in an arena of their own. Address 0 is in no module.
struct Bench {
    arena: Arena,
    thread: ThreadRecord,
    paths: Paths,
}

impl Bench {
    fn new() -> Self {
        let head = Box::leak(Box::new(Allocations::new().unwrap())).head();
        let arena = Arena { head, block: Box::leak(Box::<AtomicPtr<_>>::default()) };
        Self { arena, thread: ThreadRecord::default(), paths: Paths::default() }
    }

    /// Both stacks are outermost first. It also tells how many frames were looked at.
    fn path_of(&mut self, stack: &[usize]) -> (Vec<usize>, usize) {
        let frame = |depth: usize| Frame { at: (1 << 40) - 16 * depth, address: stack[depth] };
        let mut looked_at = 0;
        let frames = (0..stack.len()).rev().map(frame).inspect(|_| looked_at += 1);
        let unchanged = |old: Frame| stack.get(((1 << 40) - old.at) / 16) == Some(&old.address);
        let module_of = &|at| (at != 0).then_some(Found { number: 1, is_plugin: false });
        let context = Context { arena: &self.arena, thread: &self.thread, module_of };
        let node = self.paths.of(frames, unchanged, &context);
        let mut path: Vec<_> = std::iter::successors(node, |node| node.caller)
            .map(|node| node.site.record.address.load(Relaxed) as usize)
            .collect();
        path.reverse();
        (path, looked_at)
    }

    /// Does the sampler's part, for the sites met so far. Those from 100 on are native.
    fn tell_functions(&self) {
        for site in (0..200).filter_map(|address| self.paths.sites.get(mix(mix(0, 1), address))) {
            let function = site.record.address.load(Relaxed) as u32 / 10;
            site.record.function.store(function | if function < 10 { SELECTED } else { NATIVE }, Relaxed);
        }
    }
}

/// As a profile folds recursion, where the tens of an address are its function. Native calls count only at the end.
fn folded(stack: &[usize]) -> Vec<usize> {
    let (mut open, last_selected) = (Vec::<usize>::new(), stack.iter().rposition(|&address| address < 100));
    for (_, &address) in
        stack.iter().enumerate().filter(|&(index, &at)| at < 100 || Some(index) > last_selected)
    {
        open.truncate(open.iter().position(|outer| outer / 10 == address / 10).unwrap_or(open.len()));
        open.push(address);
    }
    open
}

#[test]
fn a_path_folds_to_the_same_row_as_its_stack() {
    let (mut bench, mut random) = (Bench::new(), fastrand::Rng::with_seed(1));
    for _ in 0..3000 {
        let stack: Vec<_> =
            (0..random.usize(1..60)).map(|_| 10 * random.usize(1..6) + random.usize(..2)).collect();
        let (path, _) = bench.path_of(&stack);
        assert_eq!(folded(&path), folded(&stack), "{stack:?} became {path:?}");
        assert!(path.len() <= 21, "{path:?}");
    }
}

#[test]
fn a_recursion_with_many_sites_makes_no_new_paths_once_their_functions_are_told() {
    for untold_rounds in [0, 20] {
        let (mut bench, mut random, mut counts) = (Bench::new(), fastrand::Rng::with_seed(2), Vec::new());
        (0..200).for_each(|address| _ = bench.path_of(&[address]));
        for round in 0..3000 {
            if round == untold_rounds {
                bench.tell_functions();
            }
            let site = |_| [10, 20, 100, 110][random.usize(..4)] + random.usize(..2);
            let stack: Vec<_> = (0..20).map(site).collect();
            let [path, row] = [&bench.path_of(&stack).0, &stack].map(|addresses| folded(addresses));
            // A path from before may have other callers, but has the same line.
            let line = |row: &[usize]| row.iter().copied().rfind(|&address| address < 100);
            assert!(
                path == row || untold_rounds > 0 && line(&path) == line(&row),
                "{stack:?} became {path:?}"
            );
            counts.push(bench.paths.children.length());
        }
        assert!(counts[2999] - counts[1999] < 10, "{} paths, then {}", counts[1999], counts[2999]);
    }
}

#[test]
fn a_function_between_two_calls_from_one_address_is_kept() {
    assert_eq!(Bench::new().path_of(&[10, 90, 20, 0, 90, 30, 90]).0, [10, 90, 20, 90, 30, 90]);
}

#[test]
fn a_deep_recursion_takes_no_more_time_or_memory_for_each_level() {
    let (mut bench, mut stack) = (Bench::new(), vec![10]);
    for depth in 0..5000 {
        stack.extend([20 + depth % 2, 30]);
        let (path, looked_at) = bench.path_of(&stack);
        assert!(folded(&path) == [10, 20 + depth % 2, 30] && looked_at < 200, "{path:?} {looked_at}");
        stack.pop();
    }
    assert!(bench.arena.head.used.load(Relaxed) < 1 << 21);
    stack[0] = 11;
    assert_eq!(bench.path_of(&stack).0[0], 11);
}
