//! The history of the largest single drops.

use std::cmp::Reverse;

use crate::profile::{Costs, DropEvent, Freed, Kind, Metric, Place};
use crate::report::sheet::{Cells, Line, Sheet};
use crate::report::{Column, SortBy, Table, units};

/// The origins of one drop that get a line each.
const SHOWN_ORIGINS: usize = 8;

pub(super) fn sheet(table: &Table<'_>) -> Sheet {
    let header = &table.profile.header;
    let mut events: Vec<&DropEvent> = header.drops.iter().collect();
    events.sort_by_key(|event| match table.sort {
        Some(SortBy::Alloc) => Reverse(event.freed_bytes),
        Some(SortBy::AllocCount | SortBy::Calls) => Reverse(event.frees),
        _ => Reverse(event.time_ns),
    });
    events.truncate(header.drop_limit);
    let count = events.len();
    events.truncate(table.row_limit() / 4);
    if table.sort == Some(SortBy::FirstExec) {
        events.sort_by_key(|event| event.at_ns);
    }
    let mut columns = vec![Column::First, Column::Time];
    columns.extend([Column::Frees, Column::Freed].into_iter().filter(|_| header.measured.has(Metric::Frees)));
    let caption = match count {
        0 => Some("No drop freed memory or took notable time."),
        _ if events.iter().all(|event| event.origins.is_empty()) => {
            Some("TIMEIT_MEMORY=origins adds the lines that had allocated what was freed.")
        }
        _ => None,
    };
    let lines = events.iter().flat_map(|event| lines(event)).collect();
    Sheet {
        caption: caption.map(String::from),
        folded: count - events.len(),
        ..Sheet::new("Drop", columns, lines)
    }
}

fn cells(time: Option<u64>, frees: u64, freed_bytes: u64) -> Cells {
    let mut costs = Costs::default();
    (costs[Metric::Time], costs[Metric::Frees], costs[Metric::FreedBytes]) =
        (time.unwrap_or(0), frees, freed_bytes);
    Cells { is_timeless: time.is_none(), ..Cells::sum(costs, &costs) }
}

fn lines(event: &DropEvent) -> Vec<Line> {
    let Some(place) = event.path.last() else { return Vec::new() };
    let mut figures = cells(Some(event.time_ns), event.frees, event.freed_bytes);
    figures.own.first_ns = Some(event.at_ns);
    let mut lines = vec![
        Line::located(place, figures),
        Line::remark(format!("on thread {}, in {}", event.thread, call_path(event)), None),
    ];
    let (shown, others) = event.origins.split_at(event.origins.len().min(SHOWN_ORIGINS));
    for Freed { place, frees, freed_bytes } in shown {
        let figures = cells(None, *frees, *freed_bytes);
        let line = match place {
            Some(place) => Line::located(place, figures),
            None => Line::remark("untimed code".into(), Some(figures)),
        };
        lines.push(Line { text: format!("allocated by {}", line.text), is_function: false, ..line });
    }
    if !others.is_empty() {
        let sum = |figure: fn(&Freed) -> u64| others.iter().map(figure).fold(0, u64::saturating_add);
        let text = format!("allocated by {}", units::counted(others.len() as u64, "other line"));
        lines.push(Line::remark(
            text,
            Some(cells(None, sum(|freed| freed.frees), sum(|freed| freed.freed_bytes))),
        ));
    }
    let last = lines.len() - 1;
    (1..=last).for_each(|index| lines[index].lead = if index == last { "└─ " } else { "├─ " }.into());
    lines
}

/// Each function with the line that it had reached, and each label: `main:12 > load > parse:40`.
pub(in crate::report) fn call_path(event: &DropEvent) -> String {
    let step = |body: &[std::sync::Arc<Place>]| match (&*body[0], &*body[body.len() - 1]) {
        (first, _) if first.kind == Kind::Section && body.len() == 1 => first.text.to_string(),
        (first, last) if first.kind == Kind::Section => format!("{}:{}", first.text, last.line),
        (_, last) => format!("{}:{}", last.function.rsplit("::").next().unwrap_or_default(), last.line),
    };
    event.path.chunk_by(|_, next| !next.kind.is_called()).map(step).collect::<Vec<_>>().join(" > ")
}
