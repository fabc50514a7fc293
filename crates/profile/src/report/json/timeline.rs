//! Writes and reads the timeline of a saved profile. Slices are many, so each is a bare list of numbers.

use std::io::{self, Write};

use super::object::{Object, Quoted, list};
use super::parser::{Parser, Result};
use crate::data::{Interval, Metric, Node, Slice, Timeline};

/// Several times what a run has. Finding the phases of many more would take long.
const MOST_INTERVALS: usize = 1024;

/// What a number in a slice stands for.
#[derive(Clone, Copy, PartialEq)]
enum Figure {
    Calls,
    Wait,
    Metric(Metric),
}

impl Figure {
    /// Those that are seldom 0 come first, since zeros at the end of a slice are left out.
    fn all() -> Vec<Self> {
        use Metric::{AllocBytes, Allocs, Blocked, Elapsed, Preempted, ProbeTime, Samples, Time};
        let common = [Time, ProbeTime, Samples, Elapsed, Preempted, Blocked, Allocs, AllocBytes];
        let rare = Metric::SUMMED.iter().filter(|it| !common.contains(it) && !it.is_derived());
        let metrics = common.iter().chain(rare).copied().map(Self::Metric);
        [Self::Calls].into_iter().chain(metrics).chain([Self::Wait]).collect()
    }

    fn name(self) -> &'static str {
        match self {
            Self::Calls => "calls",
            Self::Wait => "wait_ns",
            Self::Metric(metric) => metric.word(),
        }
    }

    fn of(self, slice: &mut Slice) -> &mut u64 {
        match self {
            Self::Calls => &mut slice.calls,
            Self::Wait => &mut slice.wait_ns,
            Self::Metric(metric) => &mut slice.costs[metric],
        }
    }
}

pub(super) fn write(timeline: &Timeline, nodes: &[Node], out: &mut dyn Write) -> io::Result<()> {
    let mut figures = Figure::all();
    figures.retain(|figure| match figure {
        Figure::Metric(metric) => timeline.measured.has(*metric),
        _ => timeline.has_calls,
    });
    let intervals = timeline
        .intervals
        .iter()
        .map(|it| Object::default().with("end_ns", it.end_ns).with_some("heap_bytes", it.heap_bytes));
    let axis = Object::default()
        .with("start_ns", timeline.start_ns)
        .with("intervals", list(intervals))
        .with("lanes", list(&timeline.lanes))
        .with("figures", list(figures.iter().map(|figure| Quoted(figure.name()))));
    write!(out, ",\n\"timeline\":{{{},\"slices\":[", axis.fields())?;
    let (mut separator, mut amounts) = ("\n", Vec::new());
    for (section, node) in nodes.iter().enumerate() {
        for mut slice in node.slices.iter().cloned() {
            amounts.extend(figures.iter().map(|figure| *figure.of(&mut slice)));
            amounts.truncate(amounts.iter().rposition(|&amount| amount > 0).map_or(0, |last| last + 1));
            write!(out, "{separator}[{section},{},{}", slice.interval, slice.lane)?;
            amounts.drain(..).try_for_each(|amount| write!(out, ",{amount}"))?;
            out.write_all(b"]")?;
            separator = ",";
        }
        if !node.slices.is_empty() {
            separator = ",\n";
        }
    }
    write!(out, "]}}")
}

/// Adds each slice to `slices`, with the index of its section.
pub(super) fn read(parser: &mut Parser<'_>, slices: &mut Vec<(usize, Slice)>) -> Result<Timeline> {
    let (mut timeline, mut figures, mut lists, all) =
        (Timeline::default(), Vec::new(), Vec::new(), Figure::all());
    parser.object(|parser, key| {
        match key {
            "start_ns" => timeline.start_ns = parser.number(key)?,
            "intervals" => timeline.intervals = parser.list(interval)?,
            "lanes" => timeline.lanes = parser.list(|parser| parser.number(key))?,
            "figures" => {
                let known = |name: &str| all.iter().copied().find(|figure| figure.name() == name);
                figures = parser.list(|parser| Ok(known(&parser.string()?)))?;
            }
            "slices" => lists = parser.list(|parser| parser.list(|parser| parser.number::<u64>(key)))?,
            _ => parser.skip()?,
        }
        Ok(())
    })?;
    let is_in_order = |index: usize| timeline.start_of(index) <= timeline.intervals[index].end_ns;
    if timeline.intervals.is_empty() || !(0..timeline.intervals.len()).all(is_in_order) {
        return Err("the timeline's `intervals` are missing or out of order".into());
    }
    if timeline.intervals.len() > MOST_INTERVALS {
        return Err(format!("the timeline has more than {MOST_INTERVALS} `intervals`"));
    }
    timeline.has_calls = figures.contains(&Some(Figure::Calls));
    for figure in figures.iter().flatten() {
        if let Figure::Metric(metric) = figure {
            timeline.measured = timeline.measured.with(&[*metric]);
        }
    }
    for numbers in lists {
        let (section, interval, lane, amounts) = match numbers[..] {
            [section, interval, lane, ref amounts @ ..]
                if interval < timeline.intervals.len() as u64 && lane < timeline.lanes.len() as u64 =>
            {
                (section.try_into().unwrap_or(usize::MAX), interval as u32, lane as u32, amounts)
            }
            _ => return Err(format!("slice {} names no interval and lane of the timeline", slices.len())),
        };
        let mut slice = Slice { interval, lane, ..Slice::default() };
        for (figure, amount) in figures.iter().zip(amounts).filter_map(|(it, amount)| Some(((*it)?, amount)))
        {
            *figure.of(&mut slice) = *amount;
        }
        slices.push((section, slice));
    }
    Ok(timeline)
}

fn interval(parser: &mut Parser<'_>) -> Result<Interval> {
    let mut interval = Interval::default();
    parser.object(|parser, key| match key {
        "end_ns" => parser.number(key).map(|end| interval.end_ns = end),
        "heap_bytes" => parser.number(key).map(|bytes| interval.heap_bytes = Some(bytes)),
        _ => parser.skip(),
    })?;
    Ok(interval)
}
