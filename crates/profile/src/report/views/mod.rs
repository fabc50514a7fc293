//! Arranges a profile's rows for each view.

mod awaits;
mod events;
#[cfg(feature = "command")]
mod lanes;
mod listing;
mod ranking;
mod threads;
mod timeline;
mod tree;

pub(super) use events::call_path;
#[cfg(feature = "command")]
pub(super) use {
    awaits::sheet as awaits, lanes::sheet as lanes, listing::of_file as listing_of, ranking::hot_lines,
};

use super::digest::Digest;
use super::sheet::Sheet;
use super::table::View;
use crate::data::Row;

/// Each list or tree keeps at most `rows` rows.
pub(super) fn sheets(digest: &Digest<'_>, rows: usize) -> Vec<Sheet> {
    match digest.table.view {
        View::Tree => {
            let mut tree = tree::sheet(digest, digest.tree(), rows);
            if !digest.table.is_brief || tree.folded == 0 {
                return vec![tree];
            }
            if let [outline] = &digest.parts.get_or_init(|| Vec::from_iter(tree::outline(digest)))[..] {
                let all_rows = tree.folded + tree::rows_shown(&tree);
                tree = tree::sheet(digest, outline, rows);
                tree.folded = all_rows.saturating_sub(tree::rows_shown(&tree));
            }
            ranking::worst(digest, rows).into_iter().chain([tree]).collect()
        }
        View::Source => listing::sheets(digest, rows),
        View::Hot => ranking::hot(digest, rows),
        View::Flat => vec![ranking::flat(digest, rows)],
        View::Callers => {
            let is_idle = |row: Row<'_>| {
                row.children().next().is_none()
                    && digest.is_idle_drop(row.place(), &row.node().own, &row.node().total)
            };
            let inverted = digest.parts.get_or_init(|| vec![digest.tree().hide(is_idle).invert()]);
            vec![tree::sheet(digest, &inverted[0], rows)]
        }
        View::Threads => threads::sheets(digest, rows),
        View::Allocs => vec![ranking::allocs(digest, rows)],
        View::Drops => vec![events::drops(digest.table, rows)],
        View::Timeline => vec![timeline::sheet(digest, rows)],
        View::Awaits => vec![awaits::sheet(digest, rows)],
        View::Stalls => vec![events::stalls(digest.table, rows)],
    }
}
