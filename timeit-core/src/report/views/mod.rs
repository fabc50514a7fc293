//! Arranges a profile's rows for each view.

mod events;
mod listing;
mod ranking;
mod threads;
mod tree;

pub(super) use events::call_path;

use super::digest::{Digest, is_idle_drop};
use super::sheet::Sheet;
use super::table::View;
use crate::profile::Row;

/// Each list or tree keeps at most `rows` rows.
pub(super) fn sheets(digest: &Digest<'_>, rows: usize) -> Vec<Sheet> {
    match digest.table.view {
        View::Tree => {
            let tree = tree::sheet(digest, digest.tree(), rows);
            let is_cut = digest.table.is_brief && tree.folded > 0;
            let worst = is_cut.then(|| ranking::worst(digest, rows));
            worst.into_iter().flatten().chain([tree]).collect()
        }
        View::Source => listing::sheets(digest, rows),
        View::Hot => ranking::hot(digest, rows),
        View::Flat => vec![ranking::flat(digest, rows)],
        View::Callers => {
            let is_idle = |row: Row<'_>| {
                row.children().next().is_none()
                    && is_idle_drop(row.place(), &row.node().own, &row.node().total)
            };
            let inverted = digest.parts.get_or_init(|| vec![digest.tree().hide(is_idle).invert()]);
            vec![tree::sheet(digest, &inverted[0], rows)]
        }
        View::Threads => threads::sheets(digest, rows),
        View::Allocs => vec![ranking::allocs(digest, rows)],
        View::Drops => vec![events::drops(digest.table, rows)],
        View::Stalls => vec![events::stalls(digest.table, rows)],
    }
}
