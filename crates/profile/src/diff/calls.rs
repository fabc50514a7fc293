//! The cost of a line together with the functions that it calls, but without the statements in its own blocks.

use std::collections::HashMap;
use std::hash::Hash;

use crate::data::{Profile, Row, is_called};

/// Sums the `own` figure of rows by `key`, with all that they call. What is reached twice under one key counts once.
pub(crate) fn with_callees<'a, K: Copy + Eq + Hash>(
    profile: &'a Profile,
    key: impl Fn(Row<'a>) -> Option<K>,
    own: impl Fn(Row<'a>) -> f64,
) -> HashMap<K, f64> {
    let mut totals: Vec<f64> = profile.rows().map(&own).collect();
    for row in profile.rows().rev() {
        if let Some(parent) = row.parent() {
            totals[parent.index()] += totals[row.index()];
        }
    }
    let (mut sums, mut counted_until) = (HashMap::new(), HashMap::new());
    for row in profile.rows() {
        let caller = row.parent().filter(|_| is_called(row.kind())).and_then(&key);
        let parts = [(caller, totals[row.index()], row.node().end), (key(row), own(row), row.id + 1)];
        for (key, cost, end) in parts {
            let Some(key) = key else { continue };
            let until = counted_until.entry(key).or_insert(0);
            if row.id >= *until {
                *until = end;
                *sums.entry(key).or_default() += cost;
            }
        }
    }
    sums
}
