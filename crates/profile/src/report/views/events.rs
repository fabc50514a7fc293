//! The views of single events: the largest drops and the longest runs.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use crate::base::units;
use crate::data::{Column, Costs, Event, Freed, Kind, Metric, Place, SortBy, is_called};
use crate::report::cells::{Cells, Whole};
use crate::report::sheet::{Line, Sheet};
use crate::report::table::Table;

/// The origins of one drop that get a line each.
const SHOWN_ORIGINS: usize = 8;

pub(super) fn stalls(table: &Table<'_>, rows: usize) -> Sheet {
    let profile = table.profile;
    // A part of a profile still has the stalls of the whole.
    let places: HashSet<&Place> = profile.nodes.iter().map(|node| &*node.place).collect();
    let is_inside = |stall: &&Event| stall.path.iter().any(|place| places.contains(&**place));
    let mut stalls: Vec<&Event> = profile.header.stalls.iter().filter(is_inside).collect();
    stalls.sort_by_key(|stall| match table.sort {
        Some(SortBy::Blocked) => Reverse(stall.blocked_ns.unwrap_or(0)),
        Some(SortBy::Preempted) => Reverse(stall.preempted_ns.unwrap_or(0)),
        _ => Reverse(stall.unpreempted_ns()),
    });
    let (count, has_blocked) = (stalls.len(), stalls.iter().all(|stall| stall.blocked_ns.is_some()));
    stalls.truncate(rows);
    if table.sort == Some(SortBy::FirstExec) {
        stalls.sort_by_key(|stall| stall.at_ns);
    }
    let columns = [Column::First, Column::Time].into_iter().chain(has_blocked.then_some(Column::Blocked));
    let was_preempted = stalls.iter().any(|stall| stall.preempted_ns > Some(stall.time_ns / 10));
    let columns = columns.chain(was_preempted.then_some(Column::Preempted));
    let lines = stalls.iter().flat_map(|stall| stall_lines(stall)).flatten().collect();
    Sheet {
        caption: (count == 0).then(|| "No long run was recorded.".into()),
        folded: count - stalls.len(),
        ..Sheet::new("Stall", columns.collect(), lines)
    }
}

fn stall_lines(stall: &Event) -> Option<[Line; 2]> {
    let place = stall.line().or(stall.path.last().map(|place| &**place))?;
    let mut figures = cells(Some(stall.time_ns), 0, 0);
    (figures.own.first_ns, figures.total[Metric::Blocked]) =
        (Some(stall.at_ns), stall.blocked_ns.unwrap_or(0));
    figures.total[Metric::Preempted] = stall.preempted_ns.unwrap_or(0);
    let held = if stall.held_worker { "held an async worker " } else { "" };
    let context = format!("{held}on thread {}, in {}", stall.thread, call_path(&stall.path));
    Some([Line::located(place, figures), Line { lead: "└─ ".into(), ..Line::remark(context, None) }])
}

pub(super) fn drops(table: &Table<'_>, rows: usize) -> Sheet {
    let header = &table.profile.header;
    let mut events: Vec<&Event> = header.drops.iter().collect();
    events.sort_by_key(|event| match table.sort {
        Some(SortBy::Alloc | SortBy::Freed) => Reverse(event.freed_bytes),
        Some(SortBy::AllocCount | SortBy::Calls | SortBy::Frees) => Reverse(event.frees),
        _ => Reverse(event.time_ns),
    });
    events.truncate(header.drop_limit);
    let count = events.len();
    events.truncate(rows);
    if table.sort == Some(SortBy::FirstExec) {
        events.sort_by_key(|event| event.at_ns);
    }
    let mut columns = vec![Column::First, Column::Time];
    columns.extend([Column::Frees, Column::Freed].into_iter().filter(|_| header.measured.has(Metric::Frees)));
    let caption = match count {
        0 if header.method.is_sampling() => Some("Sampling records no single drops."),
        0 => Some("No drop freed memory or took notable time."),
        _ if !header.measured.has(Metric::LiveBytes)
            && events.iter().all(|event| event.origins.is_empty()) =>
        {
            Some("A run with TIMEIT_MEMORY=origins adds the lines that had allocated what was freed.")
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
    Cells { is_timeless: time.is_none(), ..Cells::sum(costs, &Whole::default()) }
}

fn lines(event: &Event) -> Vec<Line> {
    let Some(place) = event.path.last() else { return Vec::new() };
    let mut figures = cells(Some(event.time_ns), event.frees, event.freed_bytes);
    figures.own.first_ns = Some(event.at_ns);
    let mut lines = vec![
        Line::located(place, figures),
        Line::remark(format!("on thread {}, in {}", event.thread, call_path(&event.path)), None),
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
pub(in crate::report) fn call_path(path: &[Arc<Place>]) -> String {
    let step = |body: &[Arc<Place>]| match (&*body[0], &*body[body.len() - 1]) {
        (first, _) if first.kind == Kind::Section && body.len() == 1 => first.text.to_string(),
        (first, last) if first.kind == Kind::Section => format!("{}:{}", first.text, last.line),
        (_, last) => format!("{}:{}", last.function.rsplit("::").next().unwrap_or_default(), last.line),
    };
    let bodies = path.chunk_by(|_, next| !is_called(next.kind)).filter(|body| body[0].kind != Kind::Native);
    let steps: Vec<_> = bodies.map(step).collect();
    if steps.is_empty() { "native code".into() } else { steps.join(" > ") }
}
