//! The columns of a table. Each is described in one place, by `Column::spec`.

use super::cells::{Cells, Mark, Weight};
use super::units;
use crate::choice::choice;
use crate::profile::{Costs, Figures, Metric, Profile, Spread, fraction};

choice! {
    /// A column of a table. Figures include the rows below unless they say otherwise.
    pub enum Column as "column" {
        /// How often the row began.
        Calls = "calls",
        /// When the row first ran.
        First = "first" | "at",
        /// Time.
        Time = "time",
        /// The share of the time.
        Share = "share" | "%tot" | "%par",
        /// A bar for the share.
        Bar = "bar",
        /// Time for each call.
        Average = "avg",
        /// Time in the row alone.
        SelfTime = "self",
        /// The share of the time that is in the row alone.
        SelfShare = "self-share" | "%self",
        /// Time suspended at an `.await`.
        Wait = "wait",
        /// Time in drops at closing braces.
        Drop = "drop",
        /// A labelled section's shortest call.
        Min = "min",
        /// The longest call of a function or labelled section.
        Max = "max" | "max_ns",
        /// The standard deviation of a labelled section's calls.
        StdDev = "std",
        /// Allocations.
        AllocCount = "alloc-count" | "allocs",
        /// Bytes allocated.
        Alloc = "alloc",
        /// The share of the bytes allocated.
        AllocShare = "alloc-share",
        /// Bytes allocated for each call.
        AllocAverage = "alloc-avg",
        /// Blocks freed.
        Frees = "frees",
        /// Bytes freed.
        Freed = "freed",
        /// Bytes allocated less bytes freed.
        Net = "net",
        /// With origins: bytes allocated here that are still live.
        Live = "live" | "live_bytes",
        /// With origins: bytes allocated here that were live at the peak.
        Peak = "peak" | "peak_bytes",
        /// Time in which the thread was off the processor.
        Blocked = "blocked" | "blocked_ns",
        /// The longest unbroken run of the row's own time.
        Longest = "longest" | "longest_ns",
        /// The median call of a function or labelled section.
        P50 = "p50" | "p50_ns",
        /// The duration that 99% of its calls do not exceed.
        P99 = "p99" | "p99_ns",
        /// Allocations that resized a block.
        Reallocs = "reallocs",
        /// Blocks that were freed before their thread allocated again.
        Temporaries = "temporaries",
    }
}

/// How soon a column goes when the table is too wide. Compact tables have only the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Main,
    Useful,
    Extra,
}

/// What a column shows.
#[derive(Clone, Copy)]
enum Figure {
    Calls,
    First,
    Wait,
    Net,
    Bar,
    Amount(Weight),
    Share(Weight),
    /// The total, for one call.
    Each(Metric),
    /// Of single runs or calls.
    Duration(Metric),
    Spread(fn(&Spread) -> u64),
}

impl Column {
    /// As tables have them from left to right.
    pub(super) const ORDER: [Self; Self::ALL.len()] = {
        use Column::*;
        [
            Calls,
            First,
            Time,
            Share,
            Bar,
            Average,
            SelfTime,
            SelfShare,
            Blocked,
            Wait,
            Drop,
            Longest,
            Min,
            P50,
            P99,
            Max,
            StdDev,
            AllocCount,
            Reallocs,
            Temporaries,
            Alloc,
            AllocShare,
            AllocAverage,
            Frees,
            Freed,
            Net,
            Live,
            Peak,
        ]
    };

    fn spec(self) -> (&'static str, Rank, Figure) {
        use Figure::*;
        use Metric::*;
        use Rank::*;
        use Weight::*;
        match self {
            Self::Calls => ("calls", Main, Calls),
            Self::First => ("first", Useful, First),
            Self::Time => ("time", Main, Amount(Total(Time))),
            Self::Share => ("%tot", Main, Share(Total(Time))),
            Self::Bar => ("", Useful, Bar),
            Self::Average => ("avg", Extra, Each(Time)),
            Self::SelfTime => ("self", Main, Amount(Own(Time))),
            Self::SelfShare => ("%self", Main, Share(Own(Time))),
            Self::Wait => ("wait", Main, Wait),
            Self::Drop => ("drop", Useful, Amount(Total(DropTime))),
            Self::Min => ("min", Extra, Spread(|spread| spread.min)),
            Self::Max => ("max", Extra, Duration(Max)),
            Self::StdDev => ("std", Extra, Spread(|spread| spread.std_dev())),
            Self::AllocCount => ("allocs", Main, Amount(Total(Allocs))),
            Self::Alloc => ("alloc", Main, Amount(Total(AllocBytes))),
            Self::AllocShare => ("%tot", Extra, Share(Total(AllocBytes))),
            Self::AllocAverage => ("avg", Extra, Each(AllocBytes)),
            Self::Frees => ("frees", Useful, Amount(Total(Frees))),
            Self::Freed => ("freed", Useful, Amount(Total(FreedBytes))),
            Self::Net => ("net", Extra, Net),
            Self::Live => ("live", Main, Amount(Total(LiveBytes))),
            Self::Peak => ("peak", Main, Amount(Total(PeakBytes))),
            Self::Blocked => ("blocked", Main, Amount(Total(Blocked))),
            Self::Longest => ("longest", Useful, Duration(Longest)),
            Self::P50 => ("p50", Useful, Duration(P50)),
            Self::P99 => ("p99", Useful, Duration(P99)),
            Self::Reallocs => ("reallocs", Useful, Amount(Total(Reallocs))),
            Self::Temporaries => ("temporaries", Useful, Amount(Total(Temporaries))),
        }
    }

    pub(super) fn heading(self) -> &'static str {
        self.spec().0
    }

    pub(super) fn rank(self) -> Rank {
        self.spec().1
    }

    /// The cost that it shows, if it is one that adds up.
    pub(super) fn weight(self) -> Option<Weight> {
        if let Figure::Amount(weight) = self.spec().2 { Some(weight) } else { None }
    }

    /// The time that its marks are about. Such a column ends in a mark or a space, so that digits line up.
    pub(super) fn marked_time(self) -> Option<Weight> {
        self.weight().filter(|weight| weight.metric() == Metric::Time)
    }

    pub(super) fn is_measured(self, profile: &Profile) -> bool {
        let has = |metric| profile.header.measured.has(metric);
        let is_sampling = profile.header.method.is_sampling();
        match self.spec().2 {
            Figure::Calls => profile.has_calls(),
            Figure::First | Figure::Bar => true,
            Figure::Wait | Figure::Spread(_) => !is_sampling,
            Figure::Net => has(Metric::FreedBytes),
            Figure::Amount(weight) | Figure::Share(weight) => has(weight.metric()),
            Figure::Each(metric) => has(metric) && profile.has_calls(),
            Figure::Duration(metric) => profile.nodes.iter().any(|node| node.own.duration(metric).is_some()),
        }
    }

    /// What rows are sorted by.
    pub(super) fn value(self, own: &Figures, total: &Costs) -> Option<f64> {
        match self.spec().2 {
            Figure::Calls => Some(own.calls as f64),
            Figure::First => own.first_ns.map(|first| first as f64),
            Figure::Wait => Some(own.wait_ns as f64),
            Figure::Net => {
                Some((i128::from(total[Metric::AllocBytes]) - i128::from(total[Metric::FreedBytes])) as f64)
            }
            Figure::Bar => None,
            Figure::Amount(weight) | Figure::Share(weight) => Some(weight.of(&own.costs, total) as f64),
            Figure::Each(metric) => (own.calls > 0).then(|| fraction(total[metric], own.calls)),
            Figure::Duration(metric) => own.duration(metric).map(|nanos| nanos as f64),
            Figure::Spread(figure) => own.spread.as_deref().map(|spread| figure(spread) as f64),
        }
    }

    /// `bars` is what the bars show. A figure that the line cannot have is blank.
    pub(super) fn cell(self, row: Option<&Cells>, bars: Weight) -> String {
        row.and_then(|row| self.text(row, bars)).unwrap_or_default()
    }

    fn text(self, row: &Cells, bars: Weight) -> Option<String> {
        let is_known = |metric| match Metric::memory().any(|memory| memory == metric) {
            true => !row.flags.uncounted || row.total[metric] > 0,
            false => row.has_time(),
        };
        let has_calls = !row.is_sum && !row.flags.uncounted;
        let amount = |weight: Weight| weight.of(&row.own.costs, &row.total);
        let part = |weight: Weight| {
            is_known(weight.metric()).then(|| fraction(amount(weight), row.whole.costs[weight.metric()]))
        };
        let value =
            |unit: fn(f64) -> String| self.value(&row.own, &row.total).map_or_else(|| "-".into(), unit);
        match self.spec().2 {
            Figure::Calls => has_calls.then(|| units::count(row.own.calls)),
            Figure::First => row.own.first_ns.map(|first| units::time(first as f64)),
            Figure::Wait => (!row.is_sum).then(|| value(units::time)),
            Figure::Net => is_known(Metric::AllocBytes).then(|| value(units::bytes)),
            Figure::Bar => part(bars).map(units::bar),
            Figure::Amount(weight) if weight.metric() == Metric::Time => marked(row, weight),
            Figure::Amount(weight) => {
                is_known(weight.metric()).then(|| units::amount(weight.metric(), amount(weight)))
            }
            Figure::Share(weight) => part(weight).map(units::percent),
            Figure::Each(Metric::Time) => (has_calls && row.has_time()).then(|| value(units::time)),
            Figure::Each(_) => has_calls.then(|| value(units::bytes)),
            Figure::Duration(_) | Figure::Spread(_) => row.has_time().then(|| value(units::time)),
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
