//! The growth of a program's lines, as text or Markdown.

use std::collections::HashMap;
use std::io::{self, Write};

use super::fit::{Fit, Unfit};
use super::growth::{AHEAD, Figure, Growth, Size, Trend, line};
use crate::base::units::{Unit, counted, percent};
use crate::data::{LineKey, Metric, Row};
use crate::diff::layout::{self, Block};
use crate::report::Format;
use crate::report::table::SCREEN_WIDTH;

/// A line with less of every figure, now and ahead, is listed only if all are asked for.
const LEAST_SHARE: f64 = 0.005;
/// With more of the time on lines that have no exponent, a report without findings says so.
const MOST_UNEXPLAINED: f64 = 0.2;
const TOO_FEW: &str = "few";
const POOR: &str = "uneven";

/// What to show of runs with inputs of several sizes.
pub struct Report<'a> {
    /// What the size is called, as in `N`.
    pub name: &'a str,
    /// From the smallest to the largest. There is at least one.
    pub sizes: &'a [Size],
    /// How many runs each size has.
    pub runs: u32,
    /// How many lines to list. With all of them, no text is cropped.
    pub most_lines: usize,
}

impl Figure {
    /// Its heading, what a sentence calls it, and its unit.
    fn words(self) -> (&'static str, &'static str, Unit) {
        match self {
            Self::Time => ("time", "time", Unit::Nanos),
            Self::Allocs => ("allocs", "allocations", Unit::Count),
            Self::Bytes => ("alloc", "bytes allocated", Unit::Bytes),
            Self::Calls => ("calls", "calls", Unit::Count),
        }
    }
}

fn power(fit: Result<Fit, Unfit>) -> String {
    match fit {
        // Adding zero takes the sign off a negative one.
        Ok(fit) => format!("n^{:.1}", (fit.exponent * 10.0).round() / 10.0 + 0.0),
        Err(Unfit::TooFew) => TOO_FEW.into(),
        Err(Unfit::Poor) => POOR.into(),
    }
}

impl<'a> Report<'a> {
    /// The text for a terminal.
    pub fn screen_text(&self) -> String {
        layout::text(&self.blocks(), if self.most_lines == usize::MAX { usize::MAX } else { SCREEN_WIDTH })
    }

    /// Writes Markdown, or else text.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let blocks = self.blocks();
        let text = if format == Format::Markdown {
            layout::markdown(&blocks)
        } else {
            layout::text(&blocks, usize::MAX)
        };
        out.write_all(text.as_bytes())
    }

    fn largest(&self) -> &'a Size {
        &self.sizes[self.sizes.len() - 1]
    }

    /// `N=1000`, for the largest size and for the one ahead.
    fn horizons(&self) -> [String; 2] {
        let Self { name, .. } = self;
        [format!("{name}={}", self.largest().text), format!("{name}={}", self.largest().value * AHEAD)]
    }

    fn blocks(&self) -> Vec<Block> {
        let figures = [Figure::Time, Figure::Allocs, Figure::Bytes, Figure::Calls].into_iter();
        let measured = figures.filter(|figure| self.sizes.iter().all(|size| figure.is_in(&size.profile)));
        let growths: Vec<_> = measured.map(|figure| Growth::of(self.sizes, figure)).collect();
        // The first row of a line is its outermost.
        let rows = self.sizes.iter().flat_map(|size| size.profile.rows().rev());
        let rows: HashMap<_, _> = rows.map(|row| (line(row), row)).collect();
        let mut blocks = self.findings(&growths, &rows);
        blocks.push(self.totals(&growths));
        blocks.extend(self.lines(&growths, &rows));
        let has = |mark: &str| {
            blocks.iter().any(|block| matches!(block, Block::Table { records, .. } if records.concat().iter().any(|cell| cell == mark)))
        };
        let marks = [(TOO_FEW, "too few samples for an exponent"), (POOR, "no power of n fits")];
        let used: Vec<_> = marks
            .iter()
            .filter(|(mark, _)| has(mark))
            .map(|(mark, meaning)| format!("{mark}: {meaning}"))
            .collect();
        blocks.extend((!used.is_empty()).then(|| Block::Sentence(used.join("   "))));
        blocks
    }

    /// The lines that grow faster than the input, each under the first figure in which it does.
    fn findings(&self, growths: &[Growth<'a>], rows: &HashMap<LineKey<'a>, Row<'a>>) -> Vec<Block> {
        let (mut named, mut records) = (std::collections::HashSet::new(), Vec::new());
        let calls = growths.iter().find(|growth| growth.figure == Figure::Calls);
        for Growth { figure, steep, .. } in growths {
            for (line, trend) in
                steep.iter().filter(|(line, trend)| trend.shares[1] >= LEAST_SHARE && named.insert(*line))
            {
                let [now, ahead] = trend.shares.map(percent);
                let why = calls.map(|calls| match calls.lines.get(line).map(|calls| calls.fit) {
                    Some(Ok(fit)) if fit.is_steep() => "runs ever more often",
                    Some(Ok(_)) => "costs ever more each time",
                    _ => "",
                });
                let cells = [power(trend.fit), figure.words().1.into(), now, ahead].into_iter();
                records
                    .push(cells.chain(why.map(String::from)).chain([label(rows[line])]).collect::<Vec<_>>());
            }
        }
        let name = self.name;
        if records.is_empty() {
            return vec![Block::Sentence(self.without_findings(&growths[0]))];
        }
        let verb = if records.len() == 1 { "grows" } else { "grow" };
        let sentence = format!("{} {verb} faster than {name}.", counted(records.len() as u64, "line"));
        records.truncate(self.most_lines);
        let [now, ahead] = self.horizons();
        let headings =
            ["growth".into(), "of".into(), format!("share at {now}"), format!("at {ahead}")].into_iter();
        records.insert(0, headings.chain(calls.map(|_| "why".into())).chain(["Line".into()]).collect());
        vec![Block::Sentence(sentence), Block::Table { labels: records[0].len() - 1, records }]
    }

    /// It claims no more than the exponents cover.
    fn without_findings(&self, time: &Growth<'_>) -> String {
        let name = self.name;
        let advice = "Try larger values, values further apart, or more --runs.";
        match time.whole {
            Err(Unfit::TooFew) => {
                format!("There are too few samples to tell how the time grows with {name}. {advice}")
            }
            Ok(fit) if fit.is_steep() => {
                format!("The time grows faster than {name}, but no single line surely does. {advice}")
            }
            _ if time.unexplained > MOST_UNEXPLAINED => format!(
                "No line surely grows faster than {name}, but {} of the time has no exponent. {advice}",
                percent(time.unexplained)
            ),
            _ => format!("No line was found to grow faster than {name}."),
        }
    }

    fn totals(&self, growths: &[Growth<'_>]) -> Block {
        let record = |growth: &Growth<'_>| {
            let metric = match growth.figure {
                Figure::Time => Metric::Active,
                Figure::Allocs => Metric::Allocs,
                Figure::Bytes => Metric::AllocBytes,
                Figure::Calls => return None,
            };
            let totals =
                self.sizes.iter().map(|size| self.amount(growth.figure, size.profile.total[metric] as f64));
            Some(
                [growth.figure.words().0.into()]
                    .into_iter()
                    .chain(totals)
                    .chain([power(growth.whole)])
                    .collect(),
            )
        };
        let sizes = self.sizes.iter().map(|size| format!("{}={}", self.name, size.text));
        let headings = ["Total".into()].into_iter().chain(sizes).chain(["growth".into()]).collect();
        Block::Table {
            records: std::iter::once(headings).chain(growths.iter().filter_map(record)).collect(),
            labels: 0,
        }
    }

    /// For one run.
    fn amount(&self, figure: Figure, sum: f64) -> String {
        figure.words().2.show(sum / f64::from(self.runs))
    }

    fn lines(&self, growths: &[Growth<'a>], rows: &HashMap<LineKey<'a>, Row<'a>>) -> Vec<Block> {
        let trend = |growth: &Growth<'a>, line| {
            growth.lines.get(line).copied().filter(|trend: &Trend| trend.cost > 0.0)
        };
        let largest_share = |line| {
            let trends = growths
                .iter()
                .filter(|growth| growth.figure != Figure::Calls)
                .filter_map(|growth| trend(growth, line));
            trends.flat_map(|trend| trend.shares).fold(0.0, f64::max)
        };
        let mut lines: Vec<_> = growths[0].lines.iter().collect();
        lines.retain(|(line, _)| growths.iter().any(|growth| trend(growth, line).is_some()));
        let all = lines.len();
        lines.retain(|(line, _)| self.most_lines == usize::MAX || largest_share(line) >= LEAST_SHARE);
        lines.sort_by(|a, b| b.1.shares[1].total_cmp(&a.1.shares[1]));
        lines.truncate(self.most_lines);
        let others: Vec<_> = growths[1..]
            .iter()
            .filter(|growth| lines.iter().any(|(line, _)| trend(growth, line).is_some()))
            .collect();
        let record = |&(line, time): &(_, &Trend)| {
            let ahead = time.fit.map_or(String::new(), |_| percent(time.shares[1]));
            let mut cells = match time.cost > 0.0 {
                true => vec![
                    power(time.fit),
                    self.amount(Figure::Time, time.cost),
                    percent(time.shares[0]),
                    ahead,
                ],
                false => vec![String::new(); 4],
            };
            cells.extend(
                others
                    .iter()
                    .map(|growth| trend(growth, line).map_or(String::new(), |trend| power(trend.fit))),
            );
            cells.push(label(rows[line]));
            cells
        };
        let [now, ahead] = self.horizons();
        let mut headings = vec!["time".into(), format!("at {now}"), "share".into(), format!("at {ahead}")];
        headings.extend(others.iter().map(|growth| growth.figure.words().0.into()));
        headings.push("Line (with all that it calls)".into());
        let labels = headings.len() - 1;
        let table = Block::Table {
            records: std::iter::once(headings).chain(lines.iter().map(record)).collect(),
            labels,
        };
        let rest = (all > lines.len()).then(|| {
            format!(
                "Left out: {}. To see all, add --top all.",
                counted((all - lines.len()) as u64, "smaller line")
            )
        });
        std::iter::once(table).chain(rest.map(Block::Sentence)).collect()
    }
}

fn label(row: Row<'_>) -> String {
    if row.file().is_empty() {
        row.text().into()
    } else {
        format!("{}  {}", row.place().location(), row.text())
    }
}
