//! What each edit of the source costs. The line that was edited is often not the one that spends the time.

use std::collections::{BTreeSet, HashMap};

use super::calls::with_callees;
use super::edits::{Edit, Edits, kept_lines};
use super::measure::Measure;
use super::pairs::{Diff, NOISE_SIGMAS, variance};
use crate::data::{Kind, Row};

/// The statements that were removed and added between two lines that were kept.
pub(super) struct Hunk<'a> {
    /// Its costliest statement: a new one, if it has any.
    pub row: Row<'a>,
    /// With all that its statements call.
    pub costs: [f64; 2],
}

/// Those whose cost changed clearly, and mostly in what they call. The largest change comes first.
pub(super) fn hunks<'a>(diff: &Diff<'a>, edits: &Edits<'a>, measure: Measure) -> Vec<Hunk<'a>> {
    let kept = kept_lines(&diff.pairs, 1);
    let key = |row: Row<'a>| {
        let file = row.file();
        let after =
            match edits.get(row.place()).filter(|_| matches!(row.kind(), Kind::Statement | Kind::Loop))? {
                Edit::Added => {
                    kept.range((file, 0)..=(file, row.line())).next_back().map_or(0, |(line, _)| line.1)
                }
                &Edit::Removed { after } => after,
                Edit::Kept { .. } => return None,
            };
        Some((file, after, row.function()))
    };
    let per = diff.whole.per;
    let costs =
        [0, 1].map(|side| with_callees(diff.profiles[side], key, |row| measure.own(row) as f64 / per[side]));
    let variances = [0, 1]
        .map(|side| with_callees(diff.profiles[side], key, |row| variance(row, measure) / per[side].powi(2)));
    let (mut own_changes, mut heaviest) = (HashMap::<_, f64>::new(), HashMap::new());
    for (side, sign) in [(0, -1.0), (1, 1.0)] {
        let weights = with_callees(
            diff.profiles[side],
            |row| key(row).map(|_| row.place()),
            |row| measure.own(row) as f64,
        );
        for (row, key) in diff.profiles[side].rows().filter_map(|row| Some((row, key(row)?))) {
            *own_changes.entry(key).or_default() += sign * measure.own(row) as f64 / per[side];
            let weight = (side, weights.get(row.place()).copied().unwrap_or(0.0));
            let known = heaviest.entry(key).or_insert((weight, row));
            if weight > known.0 {
                *known = (weight, row);
            }
        }
    }
    let keys: BTreeSet<_> = heaviest.keys().collect();
    let hunk = |key| {
        let of = |sums: &[HashMap<_, f64>; 2]| [0, 1].map(|side| sums[side].get(key).copied().unwrap_or(0.0));
        let (costs, noise) = (of(&costs), NOISE_SIGMAS * of(&variances).iter().sum::<f64>().sqrt());
        let is_news = (costs[1] - costs[0]).abs() > noise.max(2.0 * own_changes[key].abs());
        is_news.then(|| Hunk { row: heaviest[key].1, costs })
    };
    let mut hunks: Vec<_> = keys.into_iter().filter_map(hunk).collect();
    let size = |hunk: &Hunk<'_>| (hunk.costs[1] - hunk.costs[0]).abs();
    hunks.sort_by(|a, b| size(b).total_cmp(&size(a)));
    hunks
}
