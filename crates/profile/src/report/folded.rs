//! A profile as folded stacks, the input of flame graph tools: `frame;frame;frame nanoseconds`.

use std::io::{self, Write};

use crate::base::text::printable;
use crate::data::{Metric, Profile, Row};

/// Each line repeats its whole stack, so rows below this depth count as their ancestor there.
const DEPTH_LIMIT: usize = 1024;

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let (mut stack, mut ends) = (String::new(), Vec::new());
    for row in profile.rows().filter(|row| row.depth() < DEPTH_LIMIT) {
        ends.truncate(row.depth());
        stack.truncate(ends.last().copied().unwrap_or(0));
        stack += if ends.is_empty() { "" } else { ";" };
        stack += &frame(row);
        ends.push(stack.len());
        let costs = if ends.len() < DEPTH_LIMIT { &row.node().own.costs } else { &row.node().total };
        if costs[Metric::Time] > 0 {
            writeln!(out, "{stack} {}", costs[Metric::Time])?;
        }
    }
    Ok(())
}

/// The format has no escapes, so its `;` and a comment's leading `#` become their full-width
/// forms. The location comes last, so that a number at the end of the text is not taken for a count.
fn frame(row: Row<'_>) -> String {
    let place = row.place();
    // Fused rows have no time, and so no frames. The row above has the mark.
    let fused = if row.children().any(Row::is_fused) { " [fused]" } else { "" };
    let truncated = if row.is_truncated() { " [callers unknown]" } else { "" };
    let location = if place.file.is_empty() { place.kind_name().into() } else { place.location() };
    let frame = format!("{}{fused}{truncated} ({location})", place.title().trim_end_matches(';'));
    let frame = printable(&frame).trim_start().replace(';', "；");
    frame.strip_prefix('#').map_or_else(|| frame.clone(), |rest| format!("＃{rest}"))
}
