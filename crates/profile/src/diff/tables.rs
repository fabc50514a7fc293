//! The tables of a comparison: the totals, and the rows that changed most.

use super::edits::{Edit, Edits};
use super::layout::Block;
use super::measure::{Measure, relative};
use super::pairs::Pair;
use crate::base::units::{count, counted};
use crate::report::cells::Mark;

const NOISE: &str = "~";
const FUSED: &str = Mark::Fused.spec().0;

/// `whole` has all rows. A figure that is not in `listed` is left out while it is zero.
pub fn totals(whole: &Pair<'_>, measured: &[Measure], listed: &[Measure]) -> Block {
    let shown =
        measured.iter().filter(|&&measure| listed.contains(&measure) || whole.costs(measure) != [0.0; 2]);
    let record =
        |&measure: &Measure| [vec![measure.to_string()], figures(whole, measure, [false; 2])].concat();
    let headings = ["Total", "old", "new", "change", "%"].map(String::from).to_vec();
    Block::Table { records: std::iter::once(headings).chain(shown.map(record)).collect(), labels: 0 }
}

/// The first of `listed` ranks the rows.
pub fn rows(pairs: &[Pair<'_>], edits: &Edits<'_>, listed: &[Measure], most_rows: usize) -> Vec<Block> {
    let sort = listed[0];
    let weight = |pair: &Pair<'_>| {
        let [old, new] = pair.costs(sort);
        let is_unsure = sort == Measure::TIME && (pair.is_noise() || pair.fused() != [false; 2]);
        (old != new && !is_unsure, (new - old).abs())
    };
    let mut changed: Vec<_> =
        pairs.iter().filter(|pair| pair.has_changed(listed)).map(|pair| (weight(pair), pair)).collect();
    if changed.is_empty() {
        return vec![Block::Sentence("No row changed.".into())];
    }
    changed.sort_by(|(a, _), (b, _)| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let left_out = changed.len().saturating_sub(most_rows);
    changed.truncate(most_rows);
    let has_changed =
        |other: &Measure| changed.iter().any(|(_, pair)| pair.costs(*other)[0] != pair.costs(*other)[1]);
    let others: Vec<_> = listed[1..].iter().copied().filter(has_changed).collect();
    let has_calls = changed.iter().any(|(_, pair)| pair.calls() != [None; 2]);
    let record = |pair: &Pair<'_>| {
        let fused = |measure: Measure| pair.fused().map(|is_fused| is_fused && measure.is_time());
        let mut cells = figures(pair, sort, fused(sort));
        cells.extend(others.iter().map(|&other| change(pair, other, fused(other))));
        if has_calls {
            let each =
                [0, 1].map(|side| pair.each(sort)[side].map(|each| amount(sort, each, fused(sort)[side])));
            cells.extend([
                before_and_after(pair.calls().map(|calls| calls.map(count))),
                before_and_after(each),
            ]);
        }
        cells.push(label(pair, edits, most_rows == usize::MAX));
        cells
    };
    let word = |measure: &Measure| measure.0.definition().word;
    let headings = ["old", "new", word(&sort), "%"].into_iter().chain(others.iter().map(word));
    let headings = headings.chain(["calls", "each"].into_iter().filter(|_| has_calls));
    let mut records =
        vec![headings.chain(["Row (own cost, over all call paths)"]).map(String::from).collect::<Vec<_>>()];
    records.extend(changed.iter().map(|(_, pair)| record(pair)));
    let labels = records[0].len() - 1;
    let rest = (left_out > 0)
        .then(|| format!("Left out: {}. To see all, add --all.", counted(left_out as u64, "smaller change")));
    std::iter::once(Block::Table { records, labels }).chain(rest.map(Block::Sentence)).collect()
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
    if is_fused { FUSED.into() } else { measure.0.unit().show(amount) }
}

fn change(pair: &Pair<'_>, measure: Measure, fused: [bool; 2]) -> String {
    match measure.change(pair.costs(measure)) {
        _ if fused != [false; 2] => FUSED.into(),
        change if measure == Measure::TIME && pair.is_noise() => format!("{NOISE}{change}"),
        change => change,
    }
}

fn figures(pair: &Pair<'_>, measure: Measure, fused: [bool; 2]) -> Vec<String> {
    let costs = pair.costs(measure);
    let [old, new] = [0, 1].map(|side| amount(measure, costs[side], fused[side]));
    vec![
        old,
        new,
        change(pair, measure, fused),
        if fused == [false; 2] { relative(costs) } else { String::new() },
    ]
}

fn before_and_after([old, new]: [Option<String>; 2]) -> String {
    match old == new {
        true => new.unwrap_or_default(),
        false => [old, new].map(|side| side.unwrap_or("-".into())).join(" → "),
    }
}

fn label(pair: &Pair<'_>, edits: &Edits<'_>, is_whole: bool) -> String {
    let row = pair.row();
    let (mark, line) = match edits.get(row.place()) {
        Some(Edit::Added) => ("(added) ", row.line()),
        Some(Edit::Removed { .. }) => ("(removed) ", row.line()),
        Some(&Edit::Kept { line }) => ("", line),
        None => ("", row.line()),
    };
    match row {
        row if row.file().is_empty() => format!("{mark}{}", row.text()),
        // Where room is short, the text says more than the function.
        row if !is_whole && row.file().len() + row.function().len() + row.text().len() > 40 => {
            format!("{mark}{}:{line}  {}", row.file(), row.text())
        }
        row => format!("{mark}{}:{line}  {}  {}", row.file(), row.function(), row.text()),
    }
}
