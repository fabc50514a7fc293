//! A row's figures and flags by name. The saved profile, CSV and the HTML page all follow this list.

use crate::data::{Costs, Figures, Flags, Header, Measured, Method, Metric, ORIGINS, Spread, Waiting};

#[derive(Clone, Copy)]
pub(super) enum Field {
    /// Of the row alone. A figure that follows from others is not read back.
    Figure(&'static str, fn(&Subject<'_>) -> Option<u64>, fn(&mut Loaded, u64)),
    /// With the rows below.
    Metric(Metric),
    Flag(&'static str, fn(&mut Flags) -> &mut bool),
}

/// What a row, or one thread's part of it, has to show.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub method: Method,
    pub counts_waiting: bool,
    pub measured: Measured,
    pub flags: Flags,
    pub own: &'a Figures,
    pub total: &'a Costs,
}

/// What the fields of a saved row said. Its costs include the children's.
#[derive(Default)]
pub(super) struct Loaded {
    pub figures: Figures,
    pub flags: Flags,
    pub measured: Measured,
    pub has_calls: bool,
    pub counts_waiting: bool,
    pub self_ns: Option<u64>,
    pub max_ns: u64,
    pub std_ns: u64,
}

const BEFORE_METRICS: &[Field] = &[
    Field::Figure(
        "calls",
        |row| (!row.flags.uncounted).then_some(row.own.calls),
        |row, calls| (row.figures.calls, row.has_calls) = (calls, true),
    ),
    Field::Figure("first_ns", |row| row.own.first_ns, |row, ns| row.figures.first_ns = Some(ns)),
    Field::Figure("self_ns", |row| Some(row.own.costs[Metric::Time]), |row, ns| row.self_ns = Some(ns)),
    Field::Figure(
        "wait_ns",
        |row| (row.method == Method::Probes).then_some(row.own.wait_ns),
        |row, ns| row.figures.wait_ns = ns,
    ),
];

const AFTER_METRICS: &[Field] = &[
    Field::Figure("min_ns", |row| Some(row.spread()?.min), |row, ns| row.spread().min = ns),
    Field::Figure("max_ns", |row| row.own.duration(Metric::Max), |row, ns| row.max_ns = ns),
    Field::Figure("std_ns", |row| Some(row.spread()?.std_dev()), |row, ns| row.std_ns = ns),
    Field::Figure(
        "mean_ns",
        |row| Some(row.spread()?.mean.round() as u64),
        |row, ns| row.spread().mean = ns as f64,
    ),
    Field::Figure("finished", |row| Some(row.spread()?.count), |row, count| row.spread().count = count),
    Field::Flag("sampled", |flags| &mut flags.sampled),
    Field::Flag("recursive", |flags| &mut flags.recursive),
    Field::Flag("overflow", |flags| &mut flags.overflow),
    Field::Flag("fused", |flags| &mut flags.fused),
    Field::Flag("truncated", |flags| &mut flags.truncated),
    Field::Figure("longest_ns", |row| row.own.longest_ns, |row, ns| row.figures.longest_ns = Some(ns)),
    Field::Figure("p50_ns", |row| row.own.duration(Metric::P50), |_, _| {}),
    Field::Figure("p99_ns", |row| row.own.duration(Metric::P99), |_, _| {}),
];

const WAITING: &[Field] = &[
    Field::Figure(
        "waiting",
        |row| row.counts_waiting.then(|| row.waiting().map_or(0, |waiting| waiting.count)),
        |row, count| {
            row.counts_waiting = true;
            if count > 0 {
                row.waiting().count = count;
            }
        },
    ),
    Field::Figure(
        "oldest_wait_ns",
        |row| Some(row.waiting()?.oldest_ns),
        |row, ns| row.waiting().oldest_ns = ns,
    ),
    Field::Figure(
        "longest_wait_ns",
        |row| row.waiting()?.longest_finished_ns,
        |row, ns| row.waiting().longest_finished_ns = Some(ns),
    ),
];

impl Field {
    /// In the order of CSV columns. Scripts count those, so the metrics of later releases come last.
    pub fn all() -> Vec<Self> {
        let release = |metric: &Metric| metric.definition().shape.release;
        let mut metrics = Metric::SUMMED.to_vec();
        metrics.sort_by_key(release);
        let (first, later) = metrics.split_at(metrics.partition_point(|metric| release(metric) == 1));
        let fields = |metrics: &[Metric]| metrics.iter().copied().map(Self::Metric).collect::<Vec<_>>();
        [BEFORE_METRICS, &fields(first), AFTER_METRICS, &fields(later), WAITING].concat()
    }

    /// Those of the saved profile.
    pub fn saved() -> Vec<Self> {
        let mut fields = Self::all();
        fields.retain(|field| !matches!(field, Self::Metric(metric) if metric.is_derived()));
        fields
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Figure(name, ..) | Self::Flag(name, _) => name,
            Self::Metric(metric) => metric.word(),
        }
    }

    pub fn is_duration(self) -> bool {
        self.name().ends_with("_ns") && self.name() != "first_ns"
    }

    /// `None` for a figure that was not measured, and for a flag.
    pub fn number(self, row: &Subject<'_>) -> Option<u64> {
        match self {
            Self::Figure(_, read, _) => read(row),
            Self::Metric(metric) => row.measured.read(row.total, metric),
            Self::Flag(..) => None,
        }
    }

    /// `None` for a figure.
    pub fn flag(self, mut flags: Flags) -> Option<bool> {
        if let Self::Flag(_, flag) = self { Some(*flag(&mut flags)) } else { None }
    }
}

impl<'a> Subject<'a> {
    pub fn new(header: &Header, flags: Flags, own: &'a Figures, total: &'a Costs) -> Self {
        let (method, counts_waiting) = (header.method, header.counts_waiting);
        Self { method, counts_waiting, measured: header.measured.of_row(flags, total), flags, own, total }
    }

    /// Origins are not kept by thread.
    pub fn on_one_thread(self) -> Self {
        Self { measured: self.measured.without(&ORIGINS), ..self }
    }

    fn waiting(&self) -> Option<&'a Waiting> {
        self.own.waiting.as_deref()
    }

    fn spread(&self) -> Option<&'a Spread> {
        self.own.spread.as_deref()
    }
}

impl Loaded {
    fn waiting(&mut self) -> &mut Waiting {
        self.figures.waiting.get_or_insert_default()
    }

    fn spread(&mut self) -> &mut Spread {
        self.figures.spread.get_or_insert_default()
    }
}
