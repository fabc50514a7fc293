//! The timeline in Chrome's Trace Event Format, which Perfetto and speedscope read too.
//!
//! Each lane is a thread, and its rows are nested complete events. Their lengths are as measured. Within an interval
//! the order is not known, so rows follow each other as they do in the tree.

use std::io::{self, BufWriter, Write};

use serde_json::{Value, json};
use timeit_profile::{Metric, NO_TIMELINE, Profile, Row, Timeline, header_of, printable, slices_of};

const PROCESS: u32 = 1;
/// A thread that is in no row for less than one part in this many of an interval is drawn without a gap.
const GAP_PARTS: u64 = 50;

/// A row's own time in one interval, in nanoseconds.
type Piece<'a> = (u32, Row<'a>, u64);

struct Span<'a> {
    row: Row<'a>,
    start_ns: u64,
    end_ns: u64,
}

pub fn write(profile: &Profile, title: Option<&str>, out: &mut dyn Write) -> io::Result<()> {
    let header = header_of(profile);
    let timeline = header.timeline.as_ref().ok_or_else(|| io::Error::other(NO_TIMELINE))?;
    let mut out = BufWriter::new(out);
    let process = named("process_name", 0, title.unwrap_or("timeit"));
    write!(out, "{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{process}")?;
    let mut add = |event: Value| write!(out, ",\n{event}");
    for (lane, pieces) in
        pieces_by_lane(profile, timeline).iter().enumerate().filter(|(_, its)| !its.is_empty())
    {
        let thread = lane + 1;
        add(named("thread_name", thread, &header.threads[timeline.lanes[lane] as usize]))?;
        // Whole microseconds keep the nesting exact in readers that use floating point.
        for Span { row, start_ns, end_ns } in spans(timeline, pieces) {
            let (start, end) = (start_ns / 1000, end_ns / 1000);
            if end > start {
                let (name, kind) = (label(row), row.kind().to_string());
                add(
                    json!({"ph": "X", "pid": PROCESS, "tid": thread, "ts": start, "dur": end - start, "name": name, "cat": kind}),
                )?;
            }
        }
    }
    counters(profile, timeline).into_iter().try_for_each(&mut add)?;
    writeln!(out, "]}}")?;
    out.flush()
}

fn named(what: &str, thread: usize, name: &str) -> Value {
    json!({"ph": "M", "pid": PROCESS, "tid": thread, "name": what, "args": {"name": printable(name)}})
}

fn label(row: Row<'_>) -> String {
    let location =
        if row.file().is_empty() { String::new() } else { format!(" ({}:{})", row.file(), row.line()) };
    printable(&format!("{}{location}", row.text())).into()
}

/// Each lane's are sorted by interval, and then as the tree is.
fn pieces_by_lane<'a>(profile: &'a Profile, timeline: &Timeline) -> Vec<Vec<Piece<'a>>> {
    let mut lanes = vec![Vec::new(); timeline.lanes.len()];
    for row in profile.rows() {
        for slice in slices_of(row).iter().filter(|slice| slice.costs[Metric::Time] > 0) {
            lanes[slice.lane as usize].push((slice.interval, row, slice.costs[Metric::Time]));
        }
    }
    lanes.iter_mut().for_each(|pieces| pieces.sort_by_key(|piece| piece.0));
    lanes
}

/// A row comes before those inside it. It stays open for as long as one piece after another is below it.
fn spans<'a>(timeline: &Timeline, pieces: &[Piece<'a>]) -> Vec<Span<'a>> {
    let (mut spans, mut open, mut now_ns) = (Vec::<Span<'a>>::new(), Vec::<usize>::new(), timeline.start_ns);
    for &(interval, row, nanos) in pieces {
        let [start_ns, end_ns] = [0, 1].map(|next| timeline.start_of(interval as usize + next));
        if start_ns.saturating_sub(now_ns) > (end_ns - start_ns) / GAP_PARTS {
            (open, now_ns) = (Vec::new(), start_ns);
        }
        let is_open =
            |row: &Row<'_>| open.get(row.depth()).is_some_and(|&span| spans[span].row.index() == row.index());
        let new: Vec<_> =
            std::iter::successors(Some(row), |row| row.parent()).take_while(|it| !is_open(it)).collect();
        open.truncate(row.depth() + 1 - new.len());
        for row in new.into_iter().rev() {
            open.push(spans.len());
            spans.push(Span { row, start_ns: now_ns, end_ns: now_ns });
        }
        now_ns = now_ns.saturating_add(nanos);
        open.iter().for_each(|&span| spans[span].end_ns = now_ns);
    }
    spans
}

/// A counter keeps its value until its next event, so rates are given at the start of their interval.
fn counters(profile: &Profile, timeline: &Timeline) -> Vec<Value> {
    let counter = |name: &str, at_ns: u64, value: f64| json!({"ph": "C", "pid": PROCESS, "tid": 0, "ts": at_ns / 1000, "name": name, "args": {"value": value}});
    let mut events = Vec::new();
    for (name, metric, unit_ns) in
        [("cores in use", Metric::Cpu, 1.0), ("bytes allocated a second", Metric::AllocBytes, 1e9)]
    {
        let mut sums = vec![0.0; timeline.intervals.len()];
        profile
            .rows()
            .flat_map(slices_of)
            .for_each(|it| sums[it.interval as usize] += it.costs[metric] as f64);
        if sums.iter().any(|&sum| sum > 0.0) {
            for (index, sum) in sums.into_iter().enumerate() {
                let (start_ns, end_ns) = (timeline.start_of(index), timeline.start_of(index + 1));
                events.push(counter(name, start_ns, sum * unit_ns / (end_ns - start_ns).max(1) as f64));
            }
            events.push(counter(name, timeline.end_ns(), 0.0));
        }
    }
    let heap = timeline
        .intervals
        .iter()
        .filter_map(|it| Some(counter("heap bytes", it.end_ns, it.heap_bytes? as f64)));
    events.into_iter().chain(heap).collect()
}
