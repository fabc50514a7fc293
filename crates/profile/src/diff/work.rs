//! How much work a run did: the calls that `--per` divides by, and the sign that it is needed.

use std::collections::HashSet;

use super::pairs::{Diff, Key};
use crate::base::error::Error;
use crate::data::{Kind, Metric, Profile, Row};

fn is_named(row: &Row<'_>) -> bool {
    matches!(row.kind(), Kind::Function | Kind::Section)
}

/// What `--per` can be given for the row.
fn name(row: Row<'_>) -> String {
    match row.kind() {
        Kind::Function => row.function().into(),
        Kind::Section => row.text().into(),
        _ => format!("{}:{}", row.file(), row.line()),
    }
}

/// The calls of the one row that `text` means, over all call paths. A whole name wins over a part, and a
/// function or label over the lines that mention it.
///
/// # Errors
/// If `text` means no row, several, or one without calls.
pub fn calls_of(profile: &Profile, text: &str) -> Result<u64, Error> {
    let mut rows: Vec<_> = profile.find(text).collect();
    if rows.is_empty() {
        rows = profile.rows().filter(|row| row.matches(text)).collect();
    }
    if rows.iter().any(is_named) {
        rows.retain(is_named);
    }
    let mut seen = HashSet::new();
    let names: Vec<_> =
        rows.iter().map(|&row| name(row)).filter(|name| seen.insert(name.clone())).take(6).collect();
    let fail = |problem: String| Err(Error::new(problem));
    if names.is_empty() {
        return fail(format!("no row matches --per {text:?}"));
    } else if names.len() > 1 {
        let names = names.join(", ");
        return fail(format!("--per {text:?} matches several rows; name one, such as {names}"));
    }
    // Of the rows on one line, the first is the outermost.
    let key = Key::of(rows[0]);
    rows.retain(|&row| Key::of(row) == key && row.is_counted());
    match rows.into_iter().map(Row::calls).reduce(u64::saturating_add) {
        None => fail("--per needs calls, which sampling does not count; record with --counts".into()),
        Some(0) => fail(format!("the row of --per {text:?} has no calls")),
        Some(calls) => Ok(calls),
    }
}

/// A row that did not run equally often on both sides.
pub struct UnevenWork {
    /// What [`calls_of`] can be given for it.
    pub name: String,
    /// The old and the new.
    pub calls: [u64; 2],
}

impl Diff<'_> {
    /// The outermost costly row that repeats, if its calls differ. Those below it may differ because the code
    /// has changed.
    pub fn uneven_work(&self) -> Option<UnevenWork> {
        let is_costly = |row: Row<'_>| {
            let is_much =
                |&metric: &Metric| row.total(metric) > row.profile.total(metric).map(|all| all / 10);
            [Metric::Time, Metric::Allocs].iter().any(is_much)
        };
        let mut open: Vec<_> =
            (0..2).flat_map(|side| self.profiles[side].roots().map(move |row| (side, row))).collect();
        while let Some((side, row)) = open.pop() {
            match self.pair_of(side, row).calls() {
                _ if !is_costly(row) => {}
                [Some(old), Some(new)] if old.abs_diff(new) > old.max(new) / 100 => {
                    let callee = row.children().find(|child| is_named(child) && child.calls() == row.calls());
                    let name = name(callee.filter(|_| !is_named(&row)).unwrap_or(row));
                    return Some(UnevenWork { name, calls: [old, new] });
                }
                [Some(2..), Some(2..)] => {}
                _ => open.extend(row.children().map(|child| (side, child))),
            }
        }
        None
    }
}
