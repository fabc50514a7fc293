//! Tells whether an iterator is plain: one of std's over memory or numbers, whose `next` runs no other code
//! than its items' `Clone` and `Drop`, and closures that the attribute has seen to be arithmetic.
//!
//! Any other may wait, exit or reset the timers, and the counts that a fused loop holds would be missed.
//! A trait cannot tell this without bounds on the user's generic code, so the type's name does. A name in a
//! form that is not understood is not plain, which costs only speed. Only a crate that took the name of one
//! of std's, and copied its private modules, could pass for it.

use crate::record::sys::Counter;

/// How the names start of the iterators that are plain whatever their items are.
const SOURCES: &[&str] = &[
    "alloc::collections::btree::map::Iter",
    "alloc::collections::btree::map::Keys<",
    "alloc::collections::btree::map::Values",
    "alloc::collections::btree::set::Iter<",
    "alloc::collections::vec_deque::iter",
    "alloc::vec::drain::Drain<",
    "alloc::vec::into_iter::IntoIter<",
    "core::array::iter::IntoIter<",
    "core::iter::sources::repeat::Repeat<",
    "core::ops::range::Range",
    "core::slice::iter::ArrayWindows<",
    "core::slice::iter::Chunks",
    "core::slice::iter::Iter",
    "core::slice::iter::RChunks",
    "core::slice::iter::Windows<",
    "core::str::iter::Bytes<",
    "core::str::iter::CharIndices<",
    "core::str::iter::Chars<",
    "std::collections::hash::map::Iter",
    "std::collections::hash::map::Keys<",
    "std::collections::hash::map::Values",
    "std::collections::hash::set::Iter<",
];
/// Of those in `core::iter::adapters`, these are plain if all their type arguments are.
const ADAPTERS: &str = "Chain Cloned Copied Cycle Enumerate Filter Map Rev Skip StepBy Take Zip";

/// The names that have been read. An entry is a name's address, and then a byte for its closures or `FOREIGN`.
static VERDICTS: [Counter; 256] = [const { Counter::new(0) }; 256];
const FOREIGN: u8 = u8::MAX;
/// How many entries from its own a name may be.
const TRIES: usize = 8;

/// `closures` is how many arithmetic ones the loop's header has. An iterator with more has them from elsewhere.
#[inline(always)]
pub(super) fn is_plain<I>(closures: u8) -> bool {
    let name = std::any::type_name::<I>();
    // The optimiser settles the first two tests at compile time, so that a constant length stays one.
    name.starts_with("core::ops::range::Range")
        || name.starts_with("core::slice::iter::Iter")
        || closures != FOREIGN
            && (entry(name, 0).get() == verdict(name, closures) || look_up(name) == closures)
}

#[inline(always)]
fn entry(name: &str, tries: usize) -> &'static Counter {
    &VERDICTS[(name.as_ptr().addr() / 16 + tries) % VERDICTS.len()]
}

#[inline(always)]
fn verdict(name: &str, closures: u8) -> u64 {
    (name.as_ptr().addr() as u64) << 8 | u64::from(closures)
}

#[cold]
#[inline(never)]
#[expect(improper_ctypes_definitions, reason = "it is `extern \"C\"` only so as not to unwind")]
extern "C" fn look_up(name: &'static str) -> u8 {
    let is_this_name = |known: u64| known == verdict(name, known as u8);
    let mut entries = (0..TRIES).map(|tries| entry(name, tries));
    let entry = entries.find(|entry| entry.get() == 0 || is_this_name(entry.get())).unwrap_or(entry(name, 0));
    let known = entry.get();
    if is_this_name(known) {
        return known as u8;
    }
    // An arrow, or a character as a constant, would be taken for a bracket.
    let is_readable = !["->", "'<'", "'>'"].iter().any(|part| name.contains(part));
    let closures = if is_readable { closures_in(name) } else { FOREIGN };
    entry.set(verdict(name, closures));
    closures
}

/// How many closures an iterator that is otherwise plain has, or else `FOREIGN`.
fn closures_in(name: &str) -> u8 {
    let name = name.trim_start().trim_start_matches("&mut ");
    let adapter = name.strip_prefix("core::iter::adapters::").and_then(|rest| rest.split_once('<'));
    let Some((path, arguments)) = adapter else {
        return match SOURCES.iter().any(|start| name.starts_with(start)) {
            true => 0,
            false if name.ends_with("::{{closure}}") => 1,
            false => FOREIGN,
        };
    };
    let mut depth = 0;
    let arguments = arguments.strip_suffix('>').unwrap_or_default().split(|character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        character == ',' && depth == 0
    });
    let is_known = ADAPTERS.split(' ').any(|known| path.rsplit("::").next() == Some(known));
    if is_known { arguments.map(closures_in).fold(0, u8::saturating_add) } else { FOREIGN }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

    /// The second answer comes from the table.
    fn is_plain_with<T: IntoIterator>(_: T, closures: u8) -> bool {
        let first = super::is_plain::<T::IntoIter>(closures);
        assert_eq!(super::is_plain::<T::IntoIter>(closures), first);
        first
    }

    fn is_plain(items: impl IntoIterator) -> bool {
        is_plain_with(items, 0)
    }

    #[test]
    fn each_closure_must_be_one_of_the_headers() {
        let items = (0..9).map(|x| x + 1).zip((0..9).filter(|x| x % 2 == 0));
        assert_eq!([0, 1, 2].map(|closures| is_plain_with(items.clone(), closures)), [false, false, true]);
    }

    #[test]
    fn iterators_over_memory_and_numbers_are_plain() {
        let pairs = vec![(1u8, String::new())];
        assert!(is_plain(&pairs) && is_plain([1.0; 4]) && is_plain((0..=9).by_ref()));
        assert!(is_plain(pairs.iter().zip((0..).step_by(2)).skip(1).enumerate()));
        assert!(is_plain("text".bytes().chain([1, 2].iter().copied())) && is_plain("text".chars()));
        assert!(is_plain(HashMap::from([(1, 2)]).iter()) && is_plain(BTreeMap::from([(1, 2)]).values_mut()));
        assert!(
            is_plain(VecDeque::from([1]).iter()) && is_plain(vec![1].drain(..)) && is_plain(pairs.windows(2))
        );
        assert!(is_plain(HashMap::from([(1, 2)]).keys()) && is_plain(BTreeMap::from([(1, 2)]).keys()));
        assert!(is_plain(HashSet::from([1]).iter()) && is_plain(BTreeSet::from([1]).iter()));
        assert!(is_plain(pairs.chunks_exact(2)) && is_plain(pairs));
    }

    #[test]
    fn iterators_that_run_other_code_are_not() {
        let (_, receiver) = std::sync::mpsc::channel::<u8>();
        assert!(!is_plain(&receiver) && !is_plain([(1, 2)].iter().zip(receiver.iter()).take(3)));
        assert!(!is_plain((0..9).inspect(|_| ()).enumerate()) && !is_plain((0..9u8).map(u32::from)));
        assert!(!is_plain([&receiver].into_iter().flatten()));
        assert!(!is_plain(&mut (0..9u8) as &mut dyn Iterator<Item = u8>));
        assert!(!is_plain([(|| 1) as fn() -> u8].iter().zip(&receiver)));
    }
}
