//! Compares two profiles. Rows match by function and text, so a line that has moved is still itself.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Padding, Style};
use timeit_core::__private::{count, counted, printable};
use timeit_core::{Kind, Profile, Row};

use super::filter::Filter;
use super::gate::{Limit, Measure};
use crate::messages;

/// A table lists no more changes than this, without `--all`.
const MOST_ROWS: usize = 30;

#[derive(clap::Args)]
pub struct Diff {
    /// The profile from before the change
    old: PathBuf,
    /// The profile from after it
    new: PathBuf,
    /// Exit with 1 if a total grew by more than this: time=10%, alloc=1MiB, alloc-count=0
    #[arg(long, value_name = "LIMIT", value_delimiter = ',')]
    fail_on: Vec<Limit>,
    /// Rank rows by the change in this figure [default: the first of --fail-on that fails, or time]
    #[arg(long, value_name = "KEY")]
    sort: Option<Measure>,
    /// List every row that changed, not only the largest changes
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    filter: Filter,
}

impl Diff {
    pub fn execute(self) -> Result<ExitCode> {
        let sides = [self.load(&self.old)?, self.load(&self.new)?];
        let mut failures = Vec::new();
        for limit in &self.fail_on {
            let [old, new] = self.totals(&sides, limit.measure)?;
            if limit.is_passed_by(old, new) {
                failures.push((limit, old, new));
            }
        }
        let sort = self.sort.or(failures.first().map(|failure| failure.0.measure)).unwrap_or(Measure::Time);
        self.totals(&sides, sort)?;
        let totals: Vec<_> = Measure::ALL
            .into_iter()
            .filter_map(|measure| Some((measure, self.totals(&sides, measure).ok()?)))
            .collect();
        messages::print(&(summary(&totals) + &self.changes(&sides, &totals, sort)))?;
        for &(Limit { measure, text, .. }, old, new) in &failures {
            let (word, change) = (measure.word(), measure.show_change(old, new));
            let growth = format!("{change} ({})", relative(old, new));
            messages::say("error", format_args!("{word} changed by {growth}, and the limit is {text}"));
        }
        Ok(u8::from(!failures.is_empty()).into())
    }

    fn load(&self, file: &Path) -> Result<Profile> {
        let profile = super::history::load(file)?;
        // A run that recorded nothing would pass every gate.
        anyhow::ensure!(!profile.is_empty(), "{} has no rows to compare", file.display());
        match self.filter.apply(&profile).with_context(|| format!("in {}", file.display()))? {
            std::borrow::Cow::Owned(part) => Ok(part),
            std::borrow::Cow::Borrowed(_) => Ok(profile),
        }
    }

    fn totals(&self, [old, new]: &[Profile; 2], measure: Measure) -> Result<[u64; 2]> {
        let total = |profile: &Profile, file: &Path| {
            let problem =
                || format!("cannot compare {}: {} counted no memory", measure.word(), file.display());
            profile.total(measure.metric()).with_context(problem)
        };
        Ok([total(old, &self.old)?, total(new, &self.new)?])
    }

    fn changes(&self, sides: &[Profile; 2], totals: &[(Measure, [u64; 2])], sort: Measure) -> String {
        let mut pairs = pairs(sides);
        pairs.retain(|pair| pair.has_changed(totals.iter().map(|total| total.0)));
        if pairs.is_empty() {
            return "\nNo row changed.\n".into();
        }
        pairs.sort_by_key(|pair| Reverse(pair.costs(sort)[0].abs_diff(pair.costs(sort)[1])));
        let shown = if self.all { pairs.len() } else { pairs.len().min(MOST_ROWS) };
        let others = || totals.iter().map(|total| total.0).filter(|&measure| measure != sort);
        let mut table = Builder::new();
        let heads = ["old", "new", sort.word(), "%"].into_iter().chain(others().map(Measure::word));
        table.push_record(heads.chain(["calls", "Row (own cost, over all call paths)"]));
        for pair in &pairs[..shown] {
            let mut cells = figures(sort, pair.costs(sort)).to_vec();
            cells.extend(others().map(|other| other.show_change(pair.costs(other)[0], pair.costs(other)[1])));
            cells.extend([pair.calls(), pair.label()]);
            table.push_record(cells);
        }
        let rest = match pairs.len() - shown {
            0 => String::new(),
            rest => format!("Left out: {}. To see all, add --all.\n", counted(rest as u64, "smaller change")),
        };
        format!("\n{}{rest}", lay_out(table, ..totals.len() + 4))
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    function: &'a str,
    kind: Kind,
    text: &'a str,
    /// For a branch or arm: its `if` or `match`, since every `else` reads the same.
    head: &'a str,
}

impl<'a> Key<'a> {
    fn of(row: Row<'a>) -> Self {
        let (function, kind, text) = (row.function(), row.kind(), row.text());
        match kind {
            // A function stays itself when its signature changes, and a label wherever it is used.
            Kind::Function => Self { function, kind, text: "", head: "" },
            Kind::Section => Self { function: "", kind, text, head: "" },
            Kind::Branch | Kind::Arm => {
                Self { function, kind, text, head: row.parent().map_or("", Row::text) }
            }
            _ => Self { function, kind, text, head: "" },
        }
    }
}

/// The rows of one key, in the old profile and in the new.
struct Pair<'a> {
    /// From the new profile if it has one.
    row: Row<'a>,
    sides: [Option<Sum>; 2],
}

#[derive(Clone, Copy, Default)]
struct Sum {
    calls: u64,
    costs: [u64; Measure::ALL.len()],
}

/// In the order of first appearance, so that ties are listed alike on every run.
fn pairs(sides: &[Profile; 2]) -> Vec<Pair<'_>> {
    let (mut pairs, mut indices) = (Vec::new(), HashMap::new());
    for (side, profile) in sides.iter().enumerate().rev() {
        for row in profile.rows() {
            let index = *indices.entry(Key::of(row)).or_insert_with(|| {
                pairs.push(Pair { row, sides: [None; 2] });
                pairs.len() - 1
            });
            let sum = pairs[index].sides[side].get_or_insert_default();
            sum.calls = sum.calls.saturating_add(row.calls());
            for (cost, measure) in sum.costs.iter_mut().zip(Measure::ALL) {
                *cost = cost.saturating_add(row.own(measure.metric()).unwrap_or(0));
            }
        }
    }
    pairs
}

impl Pair<'_> {
    fn costs(&self, measure: Measure) -> [u64; 2] {
        self.sides.map(|side| side.unwrap_or_default().costs[measure as usize])
    }

    fn has_changed(&self, mut measures: impl Iterator<Item = Measure>) -> bool {
        let [old, new] = self.sides.map(|side| side.map(|sum| sum.calls));
        old != new || measures.any(|measure| self.costs(measure)[0] != self.costs(measure)[1])
    }

    fn calls(&self) -> String {
        let [old, new] = self.sides.map(|side| count(side.unwrap_or_default().calls));
        if old == new { new } else { format!("{old} → {new}") }
    }

    fn label(&self) -> String {
        let mark = match self.sides {
            [None, _] => "(added) ",
            [_, None] => "(removed) ",
            _ => "",
        };
        let row = self.row;
        printable(&format!("{mark}{}:{}  {}  {}", row.file(), row.line(), row.function(), row.text())).into()
    }
}

fn summary(totals: &[(Measure, [u64; 2])]) -> String {
    let mut table = Builder::new();
    table.push_record(["Total", "old", "new", "change", "%"]);
    for &(measure, amounts) in totals {
        table.push_record(std::iter::once(measure.word().to_owned()).chain(figures(measure, amounts)));
    }
    lay_out(table, 1..)
}

fn figures(measure: Measure, [old, new]: [u64; 2]) -> [String; 4] {
    [measure.show(old), measure.show(new), measure.show_change(old, new), relative(old, new)]
}

fn relative(old: u64, new: u64) -> String {
    match old {
        _ if old == new => "0%".into(),
        0 => "from 0".into(),
        _ => format!("{:+.1}%", (new as f64 / old as f64 - 1.0) * 100.0),
    }
}

fn lay_out(table: Builder, figures: impl std::ops::RangeBounds<usize>) -> String {
    let mut table = table.build();
    table
        .with(Style::empty())
        .with(Padding::new(0, 2, 0, 0))
        .modify(Columns::new(figures), Alignment::right());
    table.to_string().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}
