//! How much work a run did: the calls that `--per` divides by, and the sign that it is needed.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use timeit_core::__private::count;
use timeit_core::{Kind, Metric, Profile, Row};

use super::pairs::{Key, Pairs};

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
pub fn calls_of(profile: &Profile, text: &str) -> Result<u64> {
    let mut rows: Vec<_> = profile.find(text).collect();
    if rows.is_empty() {
        rows = profile.rows().filter(|row| row.matches(text)).collect();
    }
    if rows.iter().any(is_named) {
        rows.retain(is_named);
    }
    let names: Vec<_> = rows.iter().map(|&row| name(row)).unique().take(6).collect();
    match names.len() {
        0 => bail!("no row matches --per {text:?}"),
        1 => {}
        _ => bail!("--per {text:?} matches several rows; name one, such as {}", names.join(", ")),
    }
    // Of the rows on one line, the first is the outermost.
    let key = Key::of(rows[0]);
    rows.retain(|&row| Key::of(row) == key && row.is_counted());
    ensure!(
        !rows.is_empty(),
        "--per needs calls, which sampling does not count; record with --sample --counts"
    );
    let calls = rows.into_iter().map(Row::calls).fold(0, u64::saturating_add);
    ensure!(calls > 0, "the row of --per {text:?} has no calls");
    Ok(calls)
}

/// Says so if the outermost costly row that repeats did not run equally often. Those below it may
/// differ because the code has changed.
pub fn difference(sides: &[Profile; 2], pairs: &Pairs<'_>) -> Option<String> {
    let is_costly = |profile: &Profile, row: Row<'_>| {
        [Metric::Time, Metric::Allocs]
            .into_iter()
            .any(|metric| row.total(metric) > profile.total(metric).map(|all| all / 10))
    };
    let mut open: Vec<_> = sides.iter().flat_map(|side| side.roots().map(move |row| (side, row))).collect();
    while let Some((profile, row)) = open.pop() {
        match pairs[&Key::of(row)].calls() {
            _ if !is_costly(profile, row) => {}
            [Some(old), Some(new)] if old.abs_diff(new) > old.max(new) / 100 => {
                let callee = row.children().find(|child| is_named(child) && child.calls() == row.calls());
                let name = name(callee.filter(|_| !is_named(&row)).unwrap_or(row));
                let (old, new, quoted) = (count(old), count(new), shlex::try_quote(&name).ok()?);
                return Some(format!(
                    "The runs did different amounts of work: {old} → {new} calls. To compare like with like, add --per {quoted}"
                ));
            }
            [Some(2..), Some(2..)] => {}
            _ => open.extend(row.children().map(|child| (profile, child))),
        }
    }
    None
}
