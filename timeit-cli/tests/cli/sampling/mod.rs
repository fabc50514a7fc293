//! `--sample`. The fixture keeps each line busy for tens of ticks, so that it is sure to meet samples.

mod counts;
mod refusals;
mod rows;
mod stacks;
mod undisturbed;

use timeit_profile::{Kind, Profile, Row};

/// The one row with exactly this text.
#[track_caller]
fn only<'a>(profile: &'a Profile, text: &str) -> Row<'a> {
    let rows: Vec<_> = profile.rows().filter(|row| row.text() == text && !top(*row).is_truncated()).collect();
    assert_eq!(rows.len(), 1, "rows of `{text}` in\n{}", profile.table());
    rows[0]
}

fn upward(row: Row<'_>) -> impl Iterator<Item = Row<'_>> {
    std::iter::successors(Some(row), |row| row.parent())
}

fn top(row: Row<'_>) -> Row<'_> {
    upward(row).last().unwrap()
}

/// The texts from the top level down to the row.
fn path(row: Row<'_>) -> Vec<&str> {
    let mut path: Vec<_> = upward(row).map(Row::text).collect();
    path.reverse();
    path
}

fn has_native_below(profile: &Profile, line: Row<'_>, name: &str) -> bool {
    let mut natives = profile.rows().filter(|row| row.kind() == Kind::Native && row.text().contains(name));
    natives.any(|row| upward(row).any(|above| above.index() == line.index()))
}
