//! A tree for each thread.

use std::cmp::Reverse;

use super::tree;
use crate::base::units;
use crate::data::{Metric, Profile};
use crate::report::digest::Digest;
use crate::report::sheet::Sheet;

/// A thread is worth showing in a brief table only with room for this many rows.
const LEAST_ROWS: usize = 4;

pub(super) fn sheets(digest: &Digest<'_>, rows: usize) -> Vec<Sheet> {
    let (table, profile) = (digest.table, digest.tree());
    let parts = digest.parts.get_or_init(|| {
        let mut parts: Vec<_> =
            profile.threads().map(|(_, part)| part).filter(|part| !part.is_empty()).collect();
        if table.is_brief {
            parts.sort_by_key(|part| Reverse(part.total[Metric::Cpu]));
        }
        parts
    });
    // The threads of a brief table share its rows.
    let is_shared = table.is_brief && table.top.is_none();
    let count = if is_shared { parts.len().min(rows.div_ceil(LEAST_ROWS)) } else { parts.len() };
    let (shown, others) = parts.split_at(count);
    let all_rows = shown.iter().map(|part| part.nodes.len()).sum::<usize>();
    let each = if is_shared && all_rows > rows { rows / count } else { rows };
    let captioned = |part: &Profile| Sheet {
        caption: Some(format!("Thread {}", part.header.threads[0])),
        ..tree::sheet(digest, part, each)
    };
    let rest = (!others.is_empty()).then(|| Sheet {
        caption: Some(format!("… {}", units::counted(others.len() as u64, "less busy thread"))),
        folded: others.iter().map(|part| part.nodes.len()).sum(),
        ..Sheet::new("", Vec::new(), Vec::new())
    });
    shown.iter().map(captioned).chain(rest).collect()
}
