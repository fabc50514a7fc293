//! A thread's call paths, as a tree of return addresses that does not grow with the depth of a recursion.
//!
//! A path keeps only the innermost occurrence of each address, and the call that this made. That is all that
//! decides its row, since a profile folds recursion too.

use std::sync::atomic::Ordering::{Relaxed, Release};

use super::arena::Arena;
use super::collections::{List, Table, mix};
use super::records::{Call, ThreadRecord};
use super::stack::{Frame, MOST_HASHED};

#[repr(C)]
pub struct Node {
    pub call: Call,
    number: u32,
    caller: Option<&'static Node>,
}

/// `None` is the path of no calls.
type Path = Option<&'static Node>;

/// What paths are made with.
pub struct Context<'a> {
    pub arena: &'a Arena,
    pub thread: &'a ThreadRecord,
    /// The record of the module that has an address.
    pub module_of: &'a dyn Fn(usize) -> Option<u32>,
}

#[derive(Default)]
pub struct Paths {
    /// Both are by a path and an address: the node below it, and the path that a call from there leads to.
    children: Table<&'static Node>,
    steps: Table<&'static Node>,
    /// The last stack that was looked up, outermost first, with the path to each frame.
    last: List<(Frame, Path)>,
    /// Room to work in.
    frames: List<Frame>,
    nodes: List<Path>,
}

impl Paths {
    /// The path of these frames, which come innermost first.
    ///
    /// Following all of a deep stack at each allocation would take quadratic time. So if its innermost frames
    /// lead into the last stack, and the outermost are `unchanged`, those between are taken to be as they were.
    pub fn of(
        &mut self,
        frames: impl Iterator<Item = Frame>,
        unchanged: impl Fn(Frame) -> bool,
        context: &Context<'_>,
    ) -> Path {
        let (mut kept, mut has_same_start) = (0, None);
        self.frames.truncate(0);
        for (depth, frame) in frames.enumerate() {
            let last = self.last.items();
            if depth >= MOST_HASHED
                && *has_same_start
                    .get_or_insert_with(|| last.iter().take(MOST_HASHED).all(|step| unchanged(step.0)))
                && let Ok(index) = last.binary_search_by(|step| frame.at.cmp(&step.0.at))
                && last[index].0 == frame
            {
                kept = index + 1;
                break;
            }
            self.frames.push(frame, context.arena)?;
        }
        let length = kept + self.frames.items().len();
        for index in kept..length {
            let frame = self.frames.items()[length - 1 - index];
            match self.last.items().get_mut(index) {
                Some(step) if step.0.address == frame.address => step.0 = frame,
                _ => {
                    self.last.truncate(index);
                    let above = self.last.items().last().and_then(|step| step.1);
                    let path = self.step(above, frame.address, context)?;
                    self.last.push((frame, path), context.arena)?;
                }
            }
        }
        self.last.truncate(length);
        self.last.items().last()?.1
    }

    /// The path after one more call. An address that is in no module is no call, and leaves it as it is.
    fn step(&mut self, path: Path, address: usize, context: &Context<'_>) -> Option<Path> {
        if let Some(known) = self.steps.get(key(path, address)) {
            return Some(Some(known));
        }
        let Some(module) = (context.module_of)(address) else { return Some(path) };
        let above = self.without_repeat(path, address, context)?;
        let node = self.child(above, address, module, context)?;
        self.steps.insert(key(path, address), node, context.arena)?;
        Some(Some(node))
    }

    /// The path without the calls that it no longer needs once `address` follows it.
    fn without_repeat(&mut self, path: Path, address: usize, context: &Context<'_>) -> Option<Path> {
        let outward = || std::iter::successors(path, |node| node.caller);
        let Some((depth, repeat)) = outward().enumerate().find(|(_, node)| node.address() == address) else {
            return Some(path);
        };
        let is_innermost = |depth: usize, node: &Node| {
            node.address() != address && outward().take(depth).all(|inner| inner.address() != node.address())
        };
        self.nodes.truncate(0);
        for (inner_depth, node) in outward().take(depth).enumerate() {
            if inner_depth + 1 < depth || is_innermost(inner_depth, node) {
                self.nodes.push(Some(node), context.arena)?;
            }
        }
        let is_needed = repeat.caller.is_none_or(|caller| is_innermost(depth + 1, caller));
        let mut rebuilt = if is_needed { Some(repeat) } else { repeat.caller };
        for index in (0..self.nodes.items().len()).rev() {
            let node = self.nodes.items()[index]?;
            rebuilt = Some(self.child(rebuilt, node.address(), node.call.module.load(Relaxed), context)?);
        }
        Some(rebuilt)
    }

    fn child(
        &mut self,
        caller: Path,
        address: usize,
        module: u32,
        context: &Context<'_>,
    ) -> Option<&'static Node> {
        if let Some(known) = self.children.get(key(caller, address)) {
            return Some(known);
        }
        let call = Call {
            older: context.thread.newest_call.load(Relaxed).into(),
            caller: caller.map_or(0, |caller| caller.number).into(),
            module: module.into(),
            address: (address as u64).into(),
            counts: Default::default(),
        };
        let node = &*context.arena.place(|number| Node { call, number, caller })?;
        context.thread.newest_call.store(node.number, Release);
        self.children.insert(key(caller, address), node, context.arena)?;
        Some(node)
    }
}

impl Node {
    fn address(&self) -> usize {
        self.call.address.load(Relaxed) as usize
    }
}

fn key(path: Path, address: usize) -> u64 {
    mix(mix(0, path.map_or(0, |node| node.number as usize)), address)
}

#[cfg(test)]
mod tests;
