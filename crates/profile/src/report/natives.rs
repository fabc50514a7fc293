//! Native rows, as tables treat them: their costs belong to the user's line above them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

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

/// For each line that spends a good part of its time in native code, the heaviest function there: the
/// innermost that holds half of that time, or else the one that holds most. All waits end in the same few
/// system calls, so for them it is the outermost. Places with one `key` count as one line.
pub(super) fn heaviest<'a, K: Copy + Eq + Hash>(
    profile: &'a Profile,
    key: impl Fn(&'a Place) -> K,
) -> HashMap<K, String> {
    #[derive(Default)]
    struct Below<'a> {
        own: u64,
        native: u64,
        blocked: u64,
        /// Each function's time with the native rows below it, and its depth.
        functions: HashMap<&'a str, (u64, usize)>,
    }
    if !profile.rows().any(is_folded) {
        return HashMap::new();
    }
    let mut times: Vec<u64> = profile.nodes.iter().map(|node| node.own.costs[Metric::Time]).collect();
    for row in profile.rows().rev().filter(|&row| is_folded(row)) {
        if let Some(parent) = row.parent().filter(|&parent| is_folded(parent)) {
            times[parent.index()] = times[parent.index()].saturating_add(times[row.index()]);
        }
    }
    let (mut owners, mut lines) = (Vec::with_capacity(times.len()), HashMap::<_, Below<'_>>::new());
    for row in profile.rows() {
        let above = row.parent().filter(|_| is_folded(row));
        let owner = above.map_or_else(|| key(row.place()), |parent| owners[parent.index()]);
        owners.push(owner);
        let (below, own) = (lines.entry(owner).or_default(), row.node().own.costs[Metric::Time]);
        below.own = below.own.saturating_add(own);
        if is_folded(row) {
            below.native = below.native.saturating_add(own);
            below.blocked = below.blocked.saturating_add(row.node().own.costs[Metric::Blocked]);
            let function = below.functions.entry(row.text()).or_default();
            *function = (function.0.saturating_add(times[row.index()]), row.depth());
        }
    }
    let name = |below: Below<'_>| {
        let functions = || below.functions.iter().map(|(&name, &(time, depth))| (time, Reverse(depth), name));
        let innermost =
            functions().filter(|function| function.0 > below.native / 2 && !is_primitive(function.2)).min();
        let innermost = innermost.filter(|_| below.blocked <= below.native / 4 * 3);
        let (.., name) = innermost.or_else(|| functions().max()).filter(|_| below.native > below.own / 5)?;
        Some(short_name(name))
    };
    lines.into_iter().filter_map(|(line, below)| Some((line, name(below)?))).collect()
}

/// These are inlined everywhere, and their caller says more.
fn is_primitive(name: &str) -> bool {
    ["core::ptr::", "core::intrinsics::", "core::mem::", "core::hint::"]
        .iter()
        .any(|module| name.starts_with(module))
        && !name.contains("drop")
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
