//! Native rows, as tables treat them: their costs belong to the user's line above them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

use super::causes::{Work, function_name};
use super::waits::held_up_ns;
use crate::data::{Kind, Metric, Place, Profile, Row, plain_name};

fn is_folded(row: Row<'_>) -> bool {
    row.kind() == Kind::Native && row.depth() > 0
}

/// Each native row gives its costs to the row above. A profile of native rows alone stays as it is.
pub fn folded(profile: &Profile) -> Cow<'_, Profile> {
    let has_own_rows = profile.rows().any(|row| row.kind() != Kind::Native);
    match has_own_rows && profile.rows().any(is_folded) {
        true => Cow::Owned(profile.hide(is_folded)),
        false => Cow::Borrowed(profile),
    }
}

/// The active time below one line.
#[derive(Default)]
struct Below<'a> {
    all: u64,
    native: u64,
    held_up: u64,
    allocator: u64,
    /// By function, over all the paths that lead to it: its time with the rows below, and the sum of that
    /// times its depth.
    functions: HashMap<&'a str, (u64, f64)>,
}

impl Below<'_> {
    /// The innermost function that holds half of the native time, or else the one that holds most. All waits end
    /// in the same few system calls, so for them it is the outermost. The allocator has several entrances.
    /// The page's `inside.js` does the same for any range of the run.
    fn name(&self) -> Option<String> {
        if self.native <= self.all / 5 {
            return None;
        } else if self.allocator > self.native / 2 {
            return Some("the allocator".into());
        }
        let functions = || {
            self.functions
                .iter()
                .map(|(&name, &(time, depths))| (time, (depths / time.max(1) as f64 * 100.0) as u64, name))
        };
        let functions = || functions().filter(|&(.., name)| !is_primitive(name));
        let holders = functions().filter(|&(time, _, name)| time > self.native / 2 && !is_obscure(name));
        let innermost = holders.max_by_key(|&(_, depth, name)| (depth, name));
        let parts = || functions().filter(|&(time, ..)| time > self.native / 5);
        let largest = || parts().max_by_key(|&(time, depth, name)| (time, Reverse(depth), name));
        let (.., name) = innermost.filter(|_| self.held_up <= self.native / 4 * 3).or_else(largest)?;
        Some(short_name(name))
    }
}

/// For each line that spends a good part of its time in native code, what that time is in. `work` is that of each
/// row. Places with one `key` count as one line.
pub(super) fn heaviest<'a, K: Copy + Eq + Hash>(
    profile: &'a Profile,
    work: &[Work],
    key: impl Fn(&'a Place) -> K,
) -> HashMap<K, String> {
    if !profile.rows().any(is_folded) {
        return HashMap::new();
    }
    // Instances of a generic function are one function here.
    let mut names = HashMap::new();
    for row in profile.rows().filter(|&row| is_folded(row)) {
        names.entry(row.node().place_id).or_insert_with(|| function_name(row.text()));
    }
    let active = |row: Row<'_>| row.node().own.costs[Metric::Active];
    let mut times: Vec<u64> = profile.rows().map(active).collect();
    for row in profile.rows().rev().filter(|&row| is_folded(row)) {
        if let Some(parent) = row.parent().filter(|&parent| is_folded(parent)) {
            times[parent.index()] = times[parent.index()].saturating_add(times[row.index()]);
        }
    }
    let (mut owners, mut lines) = (Vec::with_capacity(times.len()), HashMap::<_, Below<'_>>::new());
    // A function that is below itself counts once.
    let mut counted_until = HashMap::new();
    for row in profile.rows() {
        let above = row.parent().filter(|_| is_folded(row));
        let owner = above.map_or_else(|| (key(row.place()), row), |parent| owners[parent.index()]);
        owners.push(owner);
        let below = lines.entry(owner.0).or_default();
        let add = |sum: &mut u64, nanos: u64| *sum = sum.saturating_add(nanos);
        add(&mut below.all, active(row));
        if is_folded(row) {
            add(&mut below.native, active(row));
            add(&mut below.held_up, held_up_ns(&row.node().own.costs));
            add(&mut below.allocator, if work[row.index()] == Work::Allocator { active(row) } else { 0 });
            let name = names[&row.node().place_id].as_str();
            let until = counted_until.entry((owner.1.id, name)).or_insert(0);
            if row.id >= *until {
                *until = row.node().end;
                let (function, time) = (below.functions.entry(name).or_default(), times[row.index()]);
                add(&mut function.0, time);
                function.1 += time as f64 * (row.depth() - owner.1.depth()) as f64;
            }
        }
    }
    lines.into_iter().filter_map(|(line, below)| Some((line, below.name()?))).collect()
}

/// These are inlined everywhere, and say nothing that the line does not.
pub(super) fn is_primitive(name: &str) -> bool {
    let modules = ["ptr::", "intrinsics::", "mem::", "hint::", "cmp::", "num::", "ops::", "iter::range::"];
    let is_of_core =
        name.strip_prefix("core::").is_some_and(|rest| modules.iter().any(|it| rest.starts_with(it)));
    let is_of_number = name
        .split_once("::")
        .and_then(|(owner, _)| owner.strip_prefix(['u', 'i']))
        .is_some_and(|bits| bits == "size" || bits.parse::<u8>().is_ok());
    (is_of_core && !name.contains("drop") && !name.contains("flt2dec")) || is_of_number
}

/// Their caller says more.
pub(super) fn is_obscure(name: &str) -> bool {
    name.starts_with('[') || name.contains("syscall")
}

/// The last two parts of a path, without generics: `<alloc::vec::Vec<T> as Clone>::clone` is `Vec::clone`.
pub(super) fn short_name(name: &str) -> String {
    let plain = plain_name(name);
    plain.rmatch_indices("::").nth(1).map_or(&*plain, |(start, _)| &plain[start + 2..]).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_short_name_keeps_the_type_or_module() {
        for (name, short) in [
            ("memcpy", "memcpy"),
            ("core::slice::sort::quicksort::<u64, fn(&u64) -> bool>", "sort::quicksort"),
            ("<alloc::vec::Vec<T, A> as core::clone::Clone>::clone", "Vec::clone"),
            ("<std::sync::Mutex<u8>>::lock::{closure#0}", "Mutex::lock"),
            ("alloc::slice::<impl [T]>::sort", "slice::sort"),
            ("<>", "<>"),
        ] {
            assert_eq!(super::short_name(name), short);
        }
    }
}
