//! The views that sum rows over all call paths: hot, flat and allocs.

use crate::data::lists::{ALLOCS, FLAT, HOT, HOTTEST, MOST_MEMORY};
use crate::data::{Column, Costs, Metric, Profile, Ranked, SortBy, Weight, fraction};
use crate::report::cells::{Cells, Whole};
use crate::report::digest::Digest;
use crate::report::sheet::{Line, Sheet};
use crate::report::waits;

/// How one list is made.
#[derive(Clone, Copy)]
struct Ranking<'a> {
    digest: &'a Digest<'a>,
    /// The profile whose rows are ranked.
    profile: &'a Profile,
    subject: &'static str,
    /// One of the `lists`, which gives the columns.
    list: u8,
    /// The order that is asked for, and the one that picks the rows if that is not by a figure.
    sort: Option<SortBy>,
    usual_sort: SortBy,
    /// The part of a row's own time that it is ranked by, and that its share is of.
    basis: Metric,
    most_rows: usize,
}

impl<'a> Ranking<'a> {
    fn of_lines(digest: &'a Digest<'a>, most_rows: usize) -> Self {
        // The time of a line is its own, whichever word asks for it.
        let sort = digest.table.sort.filter(|&sort| sort != SortBy::Time);
        let (profile, usual_sort) = (digest.profile, SortBy::SelfTime);
        Self {
            digest,
            profile,
            subject: "Line",
            list: HOT,
            sort,
            usual_sort,
            basis: Metric::Active,
            most_rows,
        }
    }

    fn sheet(self, rows: &[Ranked<'_>], line: impl Fn(&Ranked<'_>, &Whole) -> Line) -> Sheet {
        let Self { digest, profile, usual_sort, basis, .. } = self;
        let is_measured = |sort: &SortBy| sort.column().is_none_or(|column| column.is_measured(profile));
        let sort = self.sort.filter(is_measured).unwrap_or(usual_sort);
        let metric = if sort.metric() == Metric::Time { usual_sort.metric() } else { sort.metric() };
        let metric = if metric == Metric::Time { basis } else { metric };
        // All but the inclusive time, which stands beside the own time, are the row's own.
        let shown_total = |row: &Ranked<'_>| {
            let mut total = row.own.costs;
            if matches!(self.list, HOT | HOTTEST) {
                for metric in [Metric::Time, Metric::Active, Metric::Samples, Metric::ProbeTime] {
                    total[metric] = row.total[metric];
                }
            }
            total
        };
        let order = |sort: SortBy, a: &Ranked<'_>, b: &Ranked<'_>| {
            sort.compare(basis, (a.place, &a.own, &shown_total(a)), (b.place, &b.own, &shown_total(b)))
        };
        let mut rows: Vec<_> =
            rows.iter().filter(|row| !digest.is_idle_drop(row.place, &row.own, &shown_total(row))).collect();
        let count = rows.len();
        rows.retain(|row| fraction(row.own.costs[metric], profile.total[metric]) >= digest.table.min_share);
        if rows.len() > self.most_rows {
            rows.sort_by(|a, b| order(if sort.ranks() { sort } else { usual_sort }, a, b));
            rows.truncate(self.most_rows);
        }
        rows.sort_by(|a, b| order(sort, a, b));
        let whole = Whole { basis, ..Whole::new(profile, &profile.total) };
        let lines = rows.iter().map(|&row| line(&Ranked { total: shown_total(row), ..row.clone() }, &whole));
        let mut columns = digest.columns(profile, self.list);
        // A list of what computes or waits has only its own share, and one of what waits no processor time.
        columns.retain(|&column| match column {
            _ if digest.table.columns.is_some() => true,
            Column::Share => basis == Metric::Active,
            Column::Cpu => basis != Metric::Blocked,
            _ => true,
        });
        Sheet {
            weight: Weight::Own(if usual_sort == SortBy::Alloc { metric } else { Metric::Time }),
            folded: count - rows.len(),
            ..Sheet::new(self.subject, columns, lines.collect())
        }
    }

    /// One list, or those of the lines that compute and of the lines that wait.
    fn lines(self) -> Vec<Sheet> {
        let (digest, whole) = (self.digest, &self.profile.total);
        let sheet = |ranking: Self, is_listed: fn(&Costs, &Costs) -> bool| {
            let listed = digest.lines.iter().filter(|line| is_listed(&line.own.costs, whole));
            // A line that only encloses or calls an `.await` is not the one that waits.
            let with_own_wait = |line: &Ranked<'a>| {
                let mut line = line.clone();
                line.own.wait_ns = digest.awaits.get(&line.place.line_key()).copied().unwrap_or(0);
                line
            };
            ranking.sheet(&Vec::from_iter(listed.map(with_own_wait)), |row, whole| digest.line(row, whole))
        };
        if !digest.has_waits_apart {
            return vec![sheet(self, |_, _| true)];
        }
        let most_rows = if digest.table.is_brief && digest.table.top.is_none() {
            self.most_rows.div_ceil(2)
        } else {
            self.most_rows
        };
        let waiting = sheet(
            Self { subject: "Lines that wait", basis: Metric::Blocked, most_rows, ..self },
            waits::waits,
        );
        vec![
            sheet(Self { subject: "Lines that compute", basis: Metric::Cpu, ..self }, waits::computes),
            waiting,
        ]
    }
}

fn located(row: &Ranked<'_>, whole: &Whole) -> Line {
    Line::located(row.place, Cells::new(row, whole))
}

#[cfg(feature = "command")]
pub(in crate::report) fn hot_lines(digest: &Digest<'_>, rows: usize) -> Vec<Sheet> {
    Ranking { subject: "Hottest lines", ..Ranking::of_lines(digest, rows) }.lines()
}

pub(super) fn hot(digest: &Digest<'_>, rows: usize) -> Vec<Sheet> {
    let (lines, functions) = (Ranking::of_lines(digest, rows), digest.profile.by_function());
    let named = |row: &Ranked<'_>, whole: &Whole| Line {
        text: row.place.function.to_string(),
        ..located(row, whole)
    };
    let basis = if digest.has_waits_apart { Metric::Cpu } else { Metric::Active };
    let ranking = Ranking { subject: "Function", sort: digest.table.sort, basis, ..lines };
    let functions = (!functions.is_empty()).then(|| ranking.sheet(&functions, named));
    lines.lines().into_iter().chain(functions).collect()
}

/// It has native rows too, since it is where they are ranked.
pub(super) fn flat(digest: &Digest<'_>, rows: usize) -> Sheet {
    let profile = digest.unfolded;
    let ranking = Ranking { profile, subject: "Section", list: FLAT, ..Ranking::of_lines(digest, rows) };
    ranking.sheet(&profile.by_place(), located)
}

pub(super) fn allocs(digest: &Digest<'_>, rows: usize) -> Sheet {
    let sheet = allocating(Ranking { list: ALLOCS, ..Ranking::of_lines(digest, rows) });
    let is_clean = sheet.lines.is_empty() && digest.profile.total(Metric::Allocs) == Some(0);
    Sheet { caption: is_clean.then(|| "No line allocates.".into()), ..sheet }
}

fn allocating(lines: Ranking<'_>) -> Sheet {
    let allocates = |line: &&Ranked<'_>| {
        [Metric::Allocs, Metric::AllocBytes, Metric::LiveBytes]
            .iter()
            .any(|&metric| line.own.costs[metric] > 0)
    };
    let allocating: Vec<_> = lines.digest.lines.iter().filter(allocates).cloned().collect();
    Ranking { usual_sort: SortBy::Alloc, ..lines }.sheet(&allocating, located)
}

/// The short lists that lead a folded tree of `rows` rows: the worst lines for time, and for memory.
pub(super) fn worst(digest: &Digest<'_>, rows: usize) -> Vec<Sheet> {
    let most = |least: usize, most: usize| digest.table.top.unwrap_or((rows / 2).clamp(least, most));
    let sort = digest.table.sort.filter(|&sort| sort.ranks() && sort != SortBy::Time);
    let is_by_memory = |sort: &SortBy| sort.metric().is_memory();
    let lines = Ranking::of_lines(digest, most(3, 8));
    let time = Ranking {
        subject: "Hottest lines",
        list: HOTTEST,
        sort: sort.filter(|sort| !is_by_memory(sort)),
        ..lines
    };
    let memory = Ranking {
        subject: "Most memory",
        list: MOST_MEMORY,
        sort: sort.filter(is_by_memory),
        most_rows: most(2, 4),
        ..lines
    };
    let sheets = time.lines().into_iter().chain([allocating(memory)]).filter(|sheet| !sheet.lines.is_empty());
    sheets.map(|sheet| Sheet { folded: 0, ..sheet }).collect()
}
