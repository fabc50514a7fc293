//! The tables of a comparison: the totals, and the rows that changed most.

use super::edits::{Edit, Edits};
use super::hunks::Hunk;
use super::layout::Block;
use super::measure::{Measure, relative};
use super::pairs::{Diff, Pair};
use crate::base::units::{Unit, counted};
use crate::data::Row;
use crate::report::cells::Mark;

const NOISE: &str = "~";
const FUSED: &str = Mark::Fused.spec().0;
/// Follows a change in time between two single runs.
pub const UNSURE: &str = "?";

/// Those of two single runs. A figure that is not in `listed` is left out while it is zero.
pub fn totals(diff: &Diff<'_>, measured: &[Measure], listed: &[Measure]) -> Block {
    let record = |&measure: &Measure| {
        let costs = diff.totals(measure);
        let [old, new] = costs.map(|cost| measure.unit().show(cost));
        (listed.contains(&measure) || costs != [0.0; 2])
            .then(|| vec![measure.to_string(), old, new, measure.change(costs), share(measure, costs, true)])
    };
    let headings = ["Total", "old", "new", "change", "%"].map(String::from).to_vec();
    let records = std::iter::once(headings).chain(measured.iter().filter_map(record)).collect();
    Block::Table { records, labels: 0 }
}

/// The list of the rows that changed.
pub struct Rows<'a> {
    pub edits: &'a Edits<'a>,
    /// The first ranks the rows.
    pub listed: &'a [Measure],
    pub most: usize,
    /// Whether each side is one run. If not, only the sure changes are listed unless all are asked for.
    pub is_single: bool,
}

impl Rows<'_> {
    fn is_whole(&self) -> bool {
        self.most == usize::MAX
    }

    pub fn changes(&self, pairs: &[Pair<'_>]) -> Vec<Block> {
        let (listed, sort) = (self.listed, self.listed[0]);
        let weight = |pair: &Pair<'_>| {
            let [old, new] = pair.costs(sort);
            let is_unsure = pair.is_noise(sort) || sort.is_time() && pair.fused() != [false; 2];
            (old != new && !is_unsure, (new - old).abs())
        };
        let mut changed: Vec<_> =
            pairs.iter().filter(|pair| pair.has_changed(listed)).map(|pair| (weight(pair), pair)).collect();
        if changed.is_empty() {
            return vec![Block::Sentence("No row changed.".into())];
        }
        changed.sort_by(|(a, _), (b, _)| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        let (all, largest) = (changed.len(), changed[0].0.1);
        if !self.is_single && !self.is_whole() {
            changed.retain(|&((is_sure, size), _)| is_sure && size >= largest / 100.0);
        }
        changed.truncate(self.most);
        let changed: Vec<_> = changed.into_iter().map(|(_, pair)| pair).collect();
        let rest = match (changed.len(), all - changed.len()) {
            (_, 0) => None,
            (0, _) => Some("No single line changed clearly".into()),
            (_, left_out) => Some(format!("Left out: {}", counted(left_out as u64, "smaller change"))),
        };
        let rest = rest.map(|rest| Block::Sentence(format!("{rest}. To see all, add --top all.")));
        (!changed.is_empty()).then(|| self.table(&changed)).into_iter().chain(rest).collect()
    }

    fn table(&self, changed: &[&Pair<'_>]) -> Block {
        let sort = self.listed[0];
        let has_changed =
            |other: &Measure| changed.iter().any(|pair| pair.costs(*other)[0] != pair.costs(*other)[1]);
        let others: Vec<_> = self.listed[1..].iter().copied().filter(has_changed).collect();
        // The steps of a row are its calls.
        let has_calls = sort != Measure::Steps && changed.iter().any(|pair| pair.calls() != [None; 2]);
        let has_reasons = changed.iter().any(|pair| !pair.reason(sort).is_empty());
        let record = |pair: &&Pair<'_>| {
            let fused = |measure: Measure| pair.fused().map(|is_fused| is_fused && measure.is_time());
            let costs = pair.costs(sort);
            let mut cells = [0, 1].map(|side| amount(sort, costs[side], fused(sort)[side])).to_vec();
            cells.push(change(pair, sort, fused(sort)));
            cells.push(if fused(sort) == [false; 2] {
                share(sort, costs, self.is_single)
            } else {
                String::new()
            });
            cells.extend(others.iter().map(|&other| change(pair, other, fused(other))));
            if has_calls {
                let runs = if self.is_single { [1.0; 2] } else { pair.per };
                let calls =
                    [0, 1].map(|side| Some(Unit::Count.show(pair.calls()[side]? as f64 / runs[side])));
                let each = [0, 1]
                    .map(|side| pair.each(sort)[side].map(|each| amount(sort, each, fused(sort)[side])));
                cells.extend([before_and_after(calls), before_and_after(each)]);
            }
            cells.extend(has_reasons.then(|| pair.reason(sort)));
            cells.push(self.label(pair));
            cells
        };
        let mut headings = vec!["old".into(), "new".into(), sort.to_string(), "%".into()];
        headings.extend(others.iter().map(Measure::to_string));
        let more = [("calls", has_calls), ("each", has_calls), ("why", has_reasons)];
        headings.extend(more.into_iter().filter(|(_, is_shown)| *is_shown).map(|(word, _)| word.into()));
        headings.push("Row (own cost, over all call paths)".into());
        let labels = headings.len() - 1;
        Block::Table {
            records: std::iter::once(headings).chain(changed.iter().map(record)).collect(),
            labels,
        }
    }

    pub fn hunks(&self, hunks: &[Hunk<'_>]) -> Option<Block> {
        let sort = self.listed[0];
        let record = |&Hunk { row, costs }: &Hunk<'_>| {
            let [old, new] = costs.map(|cost| sort.unit().show(cost));
            let mark = if self.edits.get(row.place()) == Some(&Edit::Added) { "" } else { "(removed) " };
            vec![old, new, sort.change(costs), relative(costs), self.named(mark, row, row.line())]
        };
        let headings =
            ["old", "new", &sort.to_string(), "%", "Edit (with all that it calls)"].map(String::from);
        let records = std::iter::once(headings.to_vec()).chain(hunks.iter().take(self.most).map(record));
        (!hunks.is_empty()).then(|| Block::Table { records: records.collect(), labels: 4 })
    }

    fn label(&self, pair: &Pair<'_>) -> String {
        let row = pair.row();
        let stopped = if pair.sides[1].is_empty() && row.is_counted() { "(no longer runs) " } else { "" };
        match self.edits.get(row.place()) {
            Some(Edit::Added) => self.named("(added) ", row, row.line()),
            Some(Edit::Removed { .. }) => self.named("(removed) ", row, row.line()),
            Some(&Edit::Kept { line }) => self.named(stopped, row, line),
            None => self.named(stopped, row, row.line()),
        }
    }

    fn named(&self, mark: &str, row: Row<'_>, line: u32) -> String {
        match row {
            row if row.file().is_empty() => format!("{mark}{}", row.text()),
            // Where room is short, the text says more than the function.
            row if !self.is_whole() && row.file().len() + row.function().len() + row.text().len() > 40 => {
                format!("{mark}{}:{line}  {}", row.file(), row.text())
            }
            row => format!("{mark}{}:{line}  {}  {}", row.file(), row.function(), row.text()),
        }
    }
}

/// What the marks in the tables mean.
pub fn legend(blocks: &[Block]) -> Option<Block> {
    let has = |mark: &str, block: &Block| match block {
        Block::Table { records, labels } => records
            .iter()
            .flat_map(|record| record.iter().enumerate())
            .any(|(column, cell)| column != *labels && cell.starts_with(mark)),
        Block::Sentence(_) => false,
    };
    let marks = [(NOISE, "within sampling noise"), Mark::Fused.spec()];
    let used = marks.into_iter().filter(|(mark, _)| blocks.iter().any(|block| has(mark, block)));
    used.map(|(mark, meaning)| format!("{mark} {meaning}")).reduce(|a, b| a + "   " + &b).map(Block::Sentence)
}

fn amount(measure: Measure, amount: f64, is_fused: bool) -> String {
    if is_fused { FUSED.into() } else { measure.unit().show(amount) }
}

fn change(pair: &Pair<'_>, measure: Measure, fused: [bool; 2]) -> String {
    match measure.change(pair.costs(measure)) {
        _ if fused != [false; 2] => FUSED.into(),
        change if pair.is_noise(measure) => format!("{NOISE}{change}"),
        change => change,
    }
}

fn share(measure: Measure, costs: [f64; 2], is_single: bool) -> String {
    let is_unsure = is_single && measure.is_time() && costs[0] != costs[1];
    relative(costs) + if is_unsure { UNSURE } else { "" }
}

fn before_and_after([old, new]: [Option<String>; 2]) -> String {
    match old == new {
        true => new.unwrap_or_default(),
        false => [old, new].map(|side| side.unwrap_or("-".into())).join(" → "),
    }
}
