//! The lines at which futures are suspended now, and then those at which they have been.

use std::cmp::Reverse;

use crate::data::{Column, Metric, Ranked, SortBy};
use crate::report::cells::{Cells, Whole};
use crate::report::digest::Digest;
use crate::report::sheet::{Line, Sheet};
use crate::report::waits;

pub(in crate::report) fn sheet(digest: &Digest<'_>, rows: usize) -> Sheet {
    let (table, profile) = (digest.table, digest.profile);
    if profile.method().is_sampling() {
        return Sheet::saying("Sampling does not see suspended futures. Run with --probes.");
    }
    let innermost = waits::innermost_waiting(profile);
    let is_innermost = |line: &Ranked<'_>| innermost.contains_key(&line.place.line_key());
    let mut lines: Vec<Ranked<'_>> = digest.lines.to_vec();
    for line in lines.iter_mut().filter(|line| line.own.waiting.is_none()) {
        line.own.wait_ns = digest.awaits.get(&line.place.line_key()).copied().unwrap_or(0);
    }
    lines.retain(|line| line.own.waiting.is_some() || line.own.wait_ns > 0);
    lines.sort_by_key(|line| {
        let waiting = line.own.waiting.as_ref().map(|waiting| (waiting.count, waiting.oldest_ns));
        Reverse((is_innermost(line), waiting, line.own.wait_ns))
    });
    let order = |lines: &mut Vec<Ranked<'_>>, sort: SortBy| {
        lines.sort_by(|a, b| {
            sort.compare(Metric::Active, (a.place, &a.own, &a.total), (b.place, &b.own, &b.total))
        });
    };
    table.sort.into_iter().filter(|sort| sort.ranks()).for_each(|sort| order(&mut lines, sort));
    let folded = lines.len().saturating_sub(rows);
    lines.truncate(rows);
    table.sort.into_iter().for_each(|sort| order(&mut lines, sort));

    let whole = Whole::new(profile, &profile.total);
    let line = |line: &Ranked<'_>| Line {
        inside: (line.own.waiting.is_some() && !is_innermost(line)).then(|| "what it awaits".into()),
        ..Line::located(line.place, Cells::new(line, &whole))
    };
    let usual = vec![Column::Calls, Column::Wait, Column::Waiting, Column::Oldest];
    let mut columns = table.columns.clone().unwrap_or(usual);
    columns.retain(|column| column.is_measured(profile));
    let caption = match () {
        () if lines.is_empty() => Some("No future was suspended in timed code."),
        () if !profile.header.counts_waiting => Some("Only the end of a run tells which futures still wait."),
        () if innermost.is_empty() => Some("No future waits now."),
        () => None,
    };
    Sheet {
        caption: caption.map(String::from),
        folded,
        ..Sheet::new("Await", columns, lines.iter().map(line).collect())
    }
}
