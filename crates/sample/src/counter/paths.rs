//! A thread's call paths, as a tree of return addresses that does not grow with the depth of a recursion.
//!
//! A path leaves out the calls that make no difference to its row, since a profile folds recursion too. At first
//! it keeps the innermost occurrence of each address, and the call that this made. A recursion with many call sites
//! still makes ever new paths that way. The sampler then says which function each site is in, and paths are folded as rows are.

use std::sync::atomic::Ordering::{Relaxed, Release};

use super::arena::Arena;
use super::collections::{List, Table, mix};
use super::modules::Found;
use super::records::{self, Call, NATIVE, ThreadRecord};
use super::stack::{Frame, MOST_HASHED};

#[repr(C)]
pub struct Node {
    pub call: Call,
    number: u32,
    /// Whether the path goes through a library that may be unloaded.
    pub has_plugin: bool,
    site: &'static Site,
    caller: Option<&'static Node>,
}

#[repr(C)]
struct Site {
    record: records::Site,
    number: u32,
    is_in_plugin: bool,
}

/// `None` is the path of no calls.
type Path = Option<&'static Node>;

/// What paths are made with.
pub struct Context<'a> {
    pub arena: &'a Arena,
    pub thread: &'a ThreadRecord,
    pub module_of: &'a dyn Fn(usize) -> Option<Found>,
}

#[derive(Default)]
pub struct Paths {
    /// By their modules and addresses.
    sites: Table<&'static Site>,
    /// The node below a path, by the two numbers.
    children: Table<&'static Node>,
    /// The path that a call leads to, by the path before it and the address.
    steps: Table<&'static Node>,
    /// The last stack that was looked up, outermost first, with the path to each frame.
    last: List<(Frame, Path)>,
    /// Room to work in.
    frames: List<Frame>,
    kept: List<Option<&'static Site>>,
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

    /// Call it when addresses may have come to mean other code.
    pub fn forget_addresses(&mut self) {
        self.steps.clear();
        self.last.truncate(0);
    }

    /// The path after one more call. An address that is in no module is no call, and leaves it as it is.
    fn step(&mut self, path: Path, address: usize, context: &Context<'_>) -> Option<Path> {
        if let Some(known) = self.steps.get(key(path, address)) {
            return Some(Some(known));
        }
        let Some(module) = (context.module_of)(address) else { return Some(path) };
        let site = self.site(address, module, context.arena)?;
        self.kept.truncate(0);
        let mut node = match site.function() {
            0 => self.keep_innermost(path, site, context.arena)?,
            _ => self.keep_open_functions(path, site, context.arena).map(|()| None)?,
        };
        for index in 0..self.kept.items().len() {
            let site = self.kept.items()[index]?;
            node = Some(self.child(node, site, context)?);
        }
        self.steps.insert(key(path, address), node?, context.arena)?;
        Some(node)
    }

    /// Returns the start of the path that stays, and puts the sites that follow it in `kept`.
    fn keep_innermost(&mut self, path: Path, site: &'static Site, arena: &Arena) -> Option<Path> {
        let outward = || std::iter::successors(path, |node| node.caller).map(|node| (node, node.site.number));
        self.kept.push(Some(site), arena)?;
        let Some((depth, (repeat, _))) =
            outward().enumerate().find(|(_, (_, number))| *number == site.number)
        else {
            return Some(path);
        };
        let is_innermost = |depth: usize, number: u32| {
            number != site.number && outward().take(depth).all(|(_, inner)| inner != number)
        };
        for (inner_depth, (node, number)) in outward().take(depth).enumerate() {
            if inner_depth + 1 < depth || is_innermost(inner_depth, number) {
                self.kept.push(Some(node.site), arena)?;
            }
        }
        self.kept.items().reverse();
        let is_needed = repeat.caller.is_none_or(|caller| is_innermost(depth + 1, caller.site.number));
        Some(if is_needed { Some(repeat) } else { repeat.caller })
    }

    /// Puts the whole path in `kept`. A call of an open function goes back to it, and selected code hides the
    /// native calls that led to it.
    fn keep_open_functions(&mut self, path: Path, site: &'static Site, arena: &Arena) -> Option<()> {
        let callers = std::iter::successors(path, |node| node.caller).map(|node| node.site);
        std::iter::once(site).chain(callers).try_for_each(|site| self.kept.push(Some(site), arena))?;
        let (sites, mut length) = (self.kept.items(), 0);
        sites.reverse();
        let function_of = |site: &Option<&Site>| site.map_or(0, Site::function);
        for index in 0..sites.len() {
            let (function, open) = (function_of(&sites[index]), &sites[..length]);
            let natives =
                open.iter().rposition(|site| function_of(site) & NATIVE == 0).map_or(0, |last| last + 1);
            let repeat = |from: usize| (from..length).find(|&outer| function_of(&open[outer]) == function);
            let place = match function {
                0 => length,
                _ if function & NATIVE != 0 => repeat(natives).unwrap_or(length),
                _ => repeat(0).unwrap_or(natives),
            };
            (sites[place], length) = (sites[index], place + 1);
        }
        self.kept.truncate(length);
        Some(())
    }

    fn site(&mut self, address: usize, module: Found, arena: &Arena) -> Option<&'static Site> {
        let key = mix(mix(0, module.number as usize), address);
        if let Some(known) = self.sites.get(key) {
            return Some(known);
        }
        let record = records::Site {
            module: module.number.into(),
            address: (address as u64).into(),
            ..Default::default()
        };
        let site = &*arena.place(|number| Site { record, number, is_in_plugin: module.is_plugin })?;
        let _ = arena.head.newest_site.fetch_update(Release, Relaxed, |older| {
            site.record.older.store(older, Relaxed);
            Some(site.number)
        });
        self.sites.insert(key, site, arena)?;
        Some(site)
    }

    fn child(&mut self, caller: Path, site: &'static Site, context: &Context<'_>) -> Option<&'static Node> {
        let key = key(caller, site.number as usize);
        if let Some(known) = self.children.get(key) {
            return Some(known);
        }
        let call = Call {
            older: context.thread.newest_call.load(Relaxed).into(),
            caller: caller.map_or(0, |caller| caller.number).into(),
            site: site.number.into(),
            counts: Default::default(),
        };
        let has_plugin = site.is_in_plugin || caller.is_some_and(|caller| caller.has_plugin);
        let node = &*context.arena.place(|number| Node { call, number, has_plugin, site, caller })?;
        context.thread.newest_call.store(node.number, Release);
        self.children.insert(key, node, context.arena)?;
        Some(node)
    }
}

impl Site {
    /// 0 unless the sampler has told.
    fn function(&self) -> u32 {
        self.record.function.load(Relaxed)
    }
}

fn key(path: Path, word: usize) -> u64 {
    mix(mix(0, path.map_or(0, |node| node.number as usize)), word)
}

#[cfg(test)]
mod tests;
