//! The figures of each source line and function, kept apart from the profile and put into words on demand.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::cells::{Cells, Mark, Whole};
use super::digest::Digest;
use super::summary;
use crate::base::units;
use crate::data::{
    Builder, Column, Costs, DEFINITIONS, Figures, Flags, Kind, Metric, NodeId, Place, Profile, Rank, Ranked,
    Row, Weight, fraction,
};

const MOST_CALLERS: usize = 5;
const TOTAL_TIME: Weight = Weight::Total(Metric::Time);

/// All that a profile says of its source.
pub(crate) struct Lines {
    pub lines: Vec<SourceLine>,
    pub functions: Vec<Sum>,
    pub wording: Wording,
}

/// The rows of one line or function, over all call paths.
#[derive(Clone)]
pub(crate) struct Sum {
    pub place: Place,
    pub own: Figures,
    pub total: Costs,
    pub flags: Flags,
}

pub(crate) struct SourceLine {
    pub sum: Sum,
    /// All that start on the line, from left to right.
    pub places: Vec<Place>,
    /// For a branch, arm or drop: the earlier line that opens its `if`, `match` or block.
    pub head: Option<u32>,
    /// The largest share that it has of the time, the bytes or the allocations. A fused line has at least that of
    /// the row which took its time, and a wait counts as a share of the wall time.
    pub importance: f64,
    /// The time in which threads sat idle here, which shares leave out.
    pub idle_ns: u64,
    pub inside: Option<String>,
    pub findings: Vec<String>,
    /// The costliest first.
    pub callers: Vec<Caller>,
    pub more_callers: usize,
}

/// A line that called the function of another.
pub(crate) struct Caller {
    pub place: Place,
    /// Of the called line.
    pub time_ns: u64,
    pub calls: u64,
}

impl Sum {
    fn of(row: &Ranked<'_>) -> Self {
        Self { place: row.place.clone(), own: row.own.clone(), total: row.total, flags: row.flags }
    }
}

impl Lines {
    pub fn of(profile: &Profile) -> Self {
        Digest::with(&profile.table().brief(true), |digest| {
            let functions = digest.profile.by_place();
            let functions = functions.iter().filter(|row| row.place.kind == Kind::Function);
            Self {
                lines: lines(digest),
                functions: functions.map(Sum::of).collect(),
                wording: Wording::new(digest),
            }
        })
    }
}

fn lines(digest: &Digest<'_>) -> Vec<SourceLine> {
    let profile = digest.profile;
    let mut rows: HashMap<_, Vec<Row<'_>>> = HashMap::new();
    profile.rows().for_each(|row| rows.entry(row.place().line_key()).or_default().push(row));
    let call_sites = call_sites(profile);
    let line = |line: &Ranked<'_>| {
        let key = line.place.line_key();
        let (rows, idle_ns) = (&rows[&key], line.own.costs[Metric::Idle]);
        let findings = digest.findings.iter().filter(|finding| finding.place.line_key() == key);
        let mut callers = callers(rows, &call_sites);
        let more_callers = callers.len().saturating_sub(MOST_CALLERS);
        callers.truncate(MOST_CALLERS);
        callers.shrink_to_fit();
        SourceLine {
            sum: Sum::of(line),
            places: places(rows),
            head: rows.iter().find(|row| row.place() == line.place).and_then(|&row| head(row)),
            importance: importance(profile, line, rows, idle_ns),
            idle_ns,
            inside: digest.inside(line.place, &line.own.costs),
            findings: findings.map(|finding| finding.text.clone()).collect(),
            callers,
            more_callers,
        }
    };
    digest
        .lines
        .iter()
        .filter(|line| line.place.kind != Kind::Native && line.place.line > 0)
        .map(line)
        .collect()
}

fn places(rows: &[Row<'_>]) -> Vec<Place> {
    let mut rows = rows.to_vec();
    rows.sort_by_key(|row| (row.column(), row.node().place_id));
    rows.dedup_by_key(|row| row.node().place_id);
    rows.iter().map(|row| row.place().clone()).collect()
}

fn head(row: Row<'_>) -> Option<u32> {
    let mut above = std::iter::successors(row.parent(), |above| above.parent());
    let head = above.find(|above| above.kind() != Kind::Section)?;
    let has_head = matches!(row.kind(), Kind::Branch | Kind::Arm | Kind::Drop);
    (has_head && head.file() == row.file() && head.line() < row.line()).then(|| head.line())
}

fn importance(profile: &Profile, line: &Ranked<'_>, rows: &[Row<'_>], idle_ns: u64) -> f64 {
    let shares = [Metric::Active, Metric::AllocBytes, Metric::Allocs]
        .map(|metric| fraction(line.total[metric], profile.total[metric]));
    let holders = rows.iter().filter(|row| row.is_fused()).filter_map(|&row| {
        Some(fraction(row.holder()?.node().own.costs[Metric::Active], profile.total[Metric::Active]))
    });
    let waiting = fraction(line.own.wait_ns.max(idle_ns), profile.header.wall_ns);
    shares.into_iter().chain(holders).fold(waiting, f64::max)
}

/// For each row, the row of another body that called its function or closure.
fn call_sites(profile: &Profile) -> Vec<Option<NodeId>> {
    let mut sites: Vec<Option<NodeId>> = Vec::with_capacity(profile.nodes.len());
    for row in profile.rows() {
        let site = row.parent().and_then(|parent| match row.kind() {
            Kind::Function => Some(parent.id),
            Kind::Closure | Kind::Async if parent.function() != row.function() => Some(parent.id),
            _ => sites[parent.index()],
        });
        sites.push(site);
    }
    sites
}

/// `rows` are those of one line, in order. A row inside another of them counts once.
fn callers(rows: &[Row<'_>], call_sites: &[Option<NodeId>]) -> Vec<Caller> {
    let (mut callers, mut indices, mut counted_until) = (Vec::new(), HashMap::new(), 0);
    for row in rows {
        if row.id < counted_until {
            continue;
        }
        counted_until = row.node().end;
        let Some(place) = call_sites[row.index()].map(|site| row.profile.row(site).place()) else { continue };
        let index = *indices.entry(place).or_insert_with(|| {
            callers.push(Caller { place: place.clone(), time_ns: 0, calls: 0 });
            callers.len() - 1
        });
        let caller = &mut callers[index];
        caller.time_ns = caller.time_ns.saturating_add(row.node().total[Metric::Time]);
        caller.calls = caller.calls.saturating_add(row.calls());
    }
    callers.sort_by_key(|caller| Reverse((caller.time_ns, caller.calls)));
    callers
}

/// Shows the figures of one profile as its tables do.
pub(crate) struct Wording {
    /// The profile without its rows.
    pub blank: Profile,
    total: Costs,
    measured: Vec<Column>,
    /// Says how far to trust the times, if probes took much of them.
    pub caveat: Option<String>,
}

impl Wording {
    fn new(digest: &Digest<'_>) -> Self {
        let profile = digest.profile;
        Self {
            blank: Builder::new(profile.header.clone()).finish(),
            total: profile.total,
            measured: Column::ALL.iter().copied().filter(|column| column.is_measured(profile)).collect(),
            caveat: summary::slowdown(digest.table.profile),
        }
    }

    fn cells(&self, sum: &Sum) -> Cells {
        let row = Ranked { place: &sum.place, flags: sum.flags, own: sum.own.clone(), total: sum.total };
        Cells::new(&row, &Whole::new(&self.blank, &self.total))
    }

    /// An active time as a share of the profile's, from 0 to 1.
    pub fn share(&self, active_ns: u64) -> f64 {
        fraction(active_ns, self.total[Metric::Active])
    }

    /// Whether the time is the row's, and is not on a row above.
    pub fn has_time(&self, sum: &Sum) -> bool {
        self.cells(sum).has_time()
    }

    /// `None` if the figure was not measured, for the profile or for this row.
    pub fn figure(&self, column: Column, sum: &Sum) -> Option<String> {
        let text =
            self.measured.contains(&column).then(|| column.cell(Some(&self.cells(sum)), TOTAL_TIME))?;
        Some(text.trim_end().to_owned()).filter(|text| !text.is_empty())
    }

    /// Each figure that the row has, after its word, in the order of a table. Only the main ones are listed at zero.
    pub fn figures(&self, sum: &Sum) -> Vec<(&'static str, String)> {
        let figures = DEFINITIONS.iter().filter_map(|definition| {
            let text = match (definition.column, definition.metric) {
                (Some(Column::Bar), _) => None,
                (Some(column), _) => {
                    let value = column.value(&sum.own, &sum.total)?;
                    self.figure(column, sum).filter(|_| value != 0.0 || column.rank() == Rank::Main)
                }
                (None, Some(metric)) if Metric::SUMMED.contains(&metric) && !metric.is_derived() => {
                    let amount = self.blank.header.measured.read(&sum.total, metric)?;
                    (amount > 0).then(|| metric.unit().show(amount as f64))
                }
                _ => None,
            };
            Some((definition.word, text?))
        });
        figures.collect()
    }

    /// What each mark on the row's times means.
    pub fn legend(&self, sum: &Sum) -> Option<String> {
        let cells = self.cells(sum);
        let is_used =
            |&mark: &Mark| cells.has(mark, TOTAL_TIME) || cells.has(mark, Weight::Own(Metric::Time));
        Mark::ALL
            .into_iter()
            .filter(is_used)
            .map(Mark::spec)
            .map(|(sign, meaning)| format!("{sign} {meaning}"))
            .reduce(|all, next| all + "; " + &next)
    }
}

impl Caller {
    /// How much of the called line is due to this one: `80%, 400 calls`.
    pub fn part_of(&self, line: &Sum) -> String {
        let time = line.total[Metric::Time];
        let share = (time > 0).then(|| units::percent(fraction(self.time_ns, time)));
        let calls = (self.calls > 0).then(|| units::counted(self.calls, "call"));
        share.into_iter().chain(calls).collect::<Vec<_>>().join(", ")
    }
}
