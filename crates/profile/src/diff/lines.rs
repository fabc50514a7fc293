//! How the figures of each source line changed from one run to the next.

use std::collections::{BTreeMap, HashMap};

use super::measure::{Measure, relative};
use super::pairs::{Diff, NOISE_SIGMAS};
use crate::base::units::count;
use crate::data::{LineKey, Metric, Place, Profile};
use crate::report::fold_natives;
use crate::report::lines::{Lines, Sum, Wording};

/// For each line of `new`, the same line's figures in `old`, if it ran there.
pub(crate) fn earlier(profiles: [&Profile; 2], [old, new]: [&Lines; 2]) -> Vec<Option<Box<Sum>>> {
    let folded = profiles.map(fold_natives);
    let places = earlier_places(&Diff::new([&folded[0], &folded[1]], [1.0; 2]));
    let [old_hashes, new_hashes] = profiles.map(|side| {
        let hashes = side.header.files.iter().filter_map(|file| Some((&*file.path, file.hash.as_ref()?)));
        hashes.collect::<HashMap<_, _>>()
    });
    let sums: HashMap<_, _> = old.lines.iter().map(|line| (line.sum.place.line_key(), &line.sum)).collect();
    let find = |place: &Place| {
        let file = &*place.file;
        let is_unchanged = new_hashes.get(file).is_some_and(|hash| old_hashes.get(file) == Some(hash));
        let key = if is_unchanged { place.line_key() } else { *places.get(place)? };
        Some(Box::new(Sum::clone(sums.get(&key)?)))
    };
    new.lines.iter().map(|line| find(&line.sum.place)).collect()
}

/// Statements that read the same pair up in order, if both sides have equally many.
fn earlier_places<'a>(diff: &Diff<'a>) -> HashMap<&'a Place, LineKey<'a>> {
    let mut places = HashMap::new();
    for pair in &diff.pairs {
        let [old, new] = pair.sides.each_ref().map(|rows| {
            let in_order = rows.iter().map(|row| ((row.file(), row.line(), row.column()), row.place()));
            in_order.collect::<BTreeMap<_, _>>()
        });
        if old.len() == new.len() {
            places.extend(new.into_values().zip(old.into_values().map(Place::line_key)));
        }
    }
    places
}

/// A phrase for each usual figure that both runs measured and that differs: `time 70.0ms → 35.0ms (-50.0%)`.
/// Times are left out if the runs measured them in different ways. Preemption is no change in the line.
pub(crate) fn changes(wordings: [&Wording; 2], sums: [&Sum; 2]) -> Vec<String> {
    let mut phrases = Vec::new();
    let [old, new] = sums.map(|sum| (!sum.flags.uncounted).then_some(sum.own.calls));
    if let Some((old, new)) = old.zip(new).filter(|(old, new)| old != new) {
        phrases.push(format!("calls {} → {}", count(old), count(new)));
    }
    let is_sampling = wordings.map(|wording| wording.blank.method().is_sampling());
    let knows_preemption = wordings.iter().all(|wording| wording.blank.total(Metric::Preempted).is_some());
    for measure in Measure::all().into_iter().filter(|measure| measure.is_usual()) {
        let Measure::Of(metric) = measure else { continue };
        let has = |side: usize| {
            let column = metric.definition().column;
            column.is_some_and(|column| wordings[side].figure(column, sums[side]).is_some())
                && (!measure.is_time() || wordings[side].has_time(sums[side]))
        };
        let preempted = sums.map(|sum| {
            if measure == Measure::TIME && knows_preemption { sum.total[Metric::Preempted] } else { 0 }
        });
        let costs = [0, 1].map(|side| sums[side].total[metric].saturating_sub(preempted[side]) as f64);
        if !has(0) || !has(1) || costs[0] == costs[1] {
            continue;
        }
        if measure.is_time() && is_sampling[0] != is_sampling[1] {
            phrases.push(format!(
                "{measure} was measured by {}, so it is not alike",
                wordings[0].blank.method()
            ));
            continue;
        }
        let [old, new] = costs.map(|cost| measure.unit().show(cost));
        let is_noise = measure == Measure::TIME && is_noise(sums, costs, is_sampling[0]);
        let doubt = if is_noise { ", within sampling noise" } else { "" };
        let aside = if preempted == [0; 2] { "" } else { " without preemption" };
        phrases.push(format!("{measure}{aside} {old} → {new} ({}{doubt})", relative(costs)));
    }
    phrases
}

fn is_noise(sums: [&Sum; 2], [old, new]: [f64; 2], is_sampling: bool) -> bool {
    let variance = |sum: &Sum, time: f64| match is_sampling || sum.flags.sampled {
        true => time.powi(2) / sum.total[Metric::Samples].max(1) as f64,
        false => 0.0,
    };
    (new - old).abs() <= NOISE_SIGMAS * (variance(sums[0], old) + variance(sums[1], new)).sqrt()
}
