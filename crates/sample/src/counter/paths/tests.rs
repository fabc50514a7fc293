use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use super::{Context, Frame, Paths};
use crate::counter::arena::Arena;
use crate::counter::records::ThreadRecord;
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
        let context =
            Context { arena: &self.arena, thread: &self.thread, module_of: &|at| (at != 0).then_some(1) };
        let node = self.paths.of(frames, unchanged, &context);
        let mut path: Vec<_> =
            std::iter::successors(node, |node| node.caller).map(|node| node.address()).collect();
        path.reverse();
        (path, looked_at)
    }
}

/// As a profile folds recursion, where the tens of an address are its function.
fn folded(stack: &[usize]) -> Vec<usize> {
    let mut open: Vec<usize> = Vec::new();
    for &address in stack {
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
