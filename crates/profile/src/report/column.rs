//! What each column shows of a row.

use super::cells::{Cells, Mark};
use crate::base::units::{self, Unit};
use crate::data::{Column, Costs, Figures, Metric, Profile, Rank, Value, Weight, fraction};

impl Column {
    /// Those that a kind of table has unasked. A line's own time leads, and the bar follows the first share.
    pub(super) fn of_list(list: u8) -> Vec<Self> {
        let mut columns = Self::ALL.to_vec();
        columns.retain(|column| column.definition().shape.lists & list != 0);
        columns.sort_by_key(|column| !matches!(column, Self::Calls | Self::SelfTime | Self::SelfShare));
        if let Some(share) = columns.iter().position(|column| matches!(column.shows(), Value::Share(_))) {
            columns.insert(share + 1, Self::Bar);
        }
        columns
    }

    fn shows(self) -> Value {
        self.definition().shape.value
    }

    pub(super) fn heading(self) -> &'static str {
        self.definition().shape.heading.unwrap_or(self.definition().word)
    }

    pub(super) fn rank(self) -> Rank {
        self.definition().shape.rank
    }

    /// The cost that it shows, if it is one that adds up.
    pub(super) fn weight(self) -> Option<Weight> {
        if let Value::Amount(weight) = self.shows() { Some(weight) } else { None }
    }

    /// The time that its marks are about. Such a column ends in a mark or a space, so that digits line up.
    pub(super) fn marked_time(self) -> Option<Weight> {
        self.weight().filter(|weight| weight.metric() == Metric::Time)
    }

    pub(super) fn is_measured(self, profile: &Profile) -> bool {
        let has = |metric| profile.header.measured.has(metric);
        let is_sampling = profile.header.method.is_sampling();
        match self.shows() {
            Value::Calls => profile.has_calls(),
            Value::First | Value::Bar => true,
            Value::Wait | Value::Min | Value::StdDev => !is_sampling,
            Value::Waiting | Value::Oldest => profile.header.counts_waiting,
            Value::Net => has(Metric::FreedBytes),
            Value::Amount(weight) | Value::Share(weight) => has(weight.metric()),
            Value::Each(metric) => has(metric) && profile.has_calls(),
            Value::Duration(metric) => profile.nodes.iter().any(|node| node.own.duration(metric).is_some()),
        }
    }

    /// What rows are sorted by.
    pub(super) fn value(self, own: &Figures, total: &Costs) -> Option<f64> {
        match self.shows() {
            Value::Calls => Some(own.calls as f64),
            Value::First => own.first_ns.map(|first| first as f64),
            Value::Wait => Some(own.wait_ns as f64),
            Value::Waiting => own.waiting.as_ref().map(|waiting| waiting.count as f64),
            Value::Oldest => own.waiting.as_ref().map(|waiting| waiting.oldest_ns as f64),
            Value::Net => {
                Some((i128::from(total[Metric::AllocBytes]) - i128::from(total[Metric::FreedBytes])) as f64)
            }
            Value::Bar => None,
            Value::Amount(weight) | Value::Share(weight) => Some(weight.of(&own.costs, total) as f64),
            Value::Each(metric) => (own.calls > 0).then(|| fraction(total[metric], own.calls)),
            Value::Duration(metric) => own.duration(metric).map(|nanos| nanos as f64),
            Value::Min => own.spread.as_ref().map(|spread| spread.min as f64),
            Value::StdDev => own.spread.as_ref().map(|spread| spread.std_dev() as f64),
        }
    }

    /// `bars` is what the bars show. A figure that the line cannot have is blank.
    pub(super) fn cell(self, row: Option<&Cells>, bars: Weight) -> String {
        row.and_then(|row| self.text(row, bars)).unwrap_or_default()
    }

    fn text(self, row: &Cells, bars: Weight) -> Option<String> {
        let is_known = |metric: Metric| match metric.is_memory() {
            true => !row.flags.uncounted || row.whole.measured.of_row(row.flags, &row.total).has(metric),
            false => row.has_time(),
        };
        let has_calls = !row.is_sum && !row.flags.uncounted;
        let amount = |weight: Weight| weight.of(&row.own.costs, &row.total);
        let part = |weight: Weight| {
            let weight = weight.on(row.whole.basis);
            is_known(weight.metric()).then(|| fraction(amount(weight), row.whole.costs[weight.metric()]))
        };
        let value =
            |unit: fn(f64) -> String| self.value(&row.own, &row.total).map_or_else(|| "-".into(), unit);
        match self.shows() {
            Value::Calls => has_calls.then(|| units::count(row.own.calls)),
            Value::First => row.own.first_ns.map(|first| units::time(first as f64)),
            Value::Wait => (!row.is_sum).then(|| value(units::time)),
            Value::Waiting => row.own.waiting.as_ref().map(|waiting| units::count(waiting.count)),
            Value::Oldest => self.value(&row.own, &row.total).map(units::time),
            Value::Net => is_known(Metric::FreedBytes).then(|| value(units::bytes)),
            Value::Bar => part(bars).map(units::bar),
            Value::Amount(weight) if weight.metric() == Metric::Time => marked(row, weight),
            Value::Amount(weight) => is_known(weight.metric()).then(|| match weight.metric().unit() {
                Unit::Count => units::count(amount(weight)),
                unit => unit.show(amount(weight) as f64),
            }),
            Value::Share(weight) => part(weight).map(units::percent),
            Value::Each(Metric::Time) => (has_calls && row.has_time()).then(|| value(units::time)),
            Value::Each(_) => has_calls.then(|| value(units::bytes)),
            Value::Duration(_) | Value::Min | Value::StdDev => row.has_time().then(|| value(units::time)),
        }
    }
}

fn marked(row: &Cells, time: Weight) -> Option<String> {
    let sign = |mark: Mark| row.has(mark, time).then(|| mark.spec().0);
    let before = sign(Mark::Sampled).unwrap_or("");
    let figure = match sign(Mark::Fused) {
        Some(fused) => fused.into(),
        None => units::time(time.of(&row.own.costs, &row.total) as f64),
    };
    let after =
        [Mark::FewSamples, Mark::MostlyProbe, Mark::PartlyFused].into_iter().find_map(sign).unwrap_or(" ");
    (!row.is_timeless).then(|| format!("{before}{figure}{after}"))
}
