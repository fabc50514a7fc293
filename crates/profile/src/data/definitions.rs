//! The table of figures. The metrics, the columns, the sort keys, the fields of files, what `diff` compares and
//! the page's weights all follow from it, so a new figure is defined by one entry here.

use Rank::*;
use Weight::*;
use lists::*;

use crate::base::choice::spelled;
use crate::base::units::Unit::{self, *};

/// Defines the three enums and `DEFINITIONS`.
macro_rules! figures {
    ($($meaning:literal, $word:literal: $(Cost $cost:ident,)? $(Duration $duration:ident,)?
        $(Column $column:ident,)? $(SortBy $sort:ident,)? => $shape:expr;)*) => {
        /// A figure of a row. Times are in nanoseconds, and live and peak bytes need origins. A row's total is its
        /// own figure plus its children's totals, but the durations of single runs and calls do not add up.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Metric {
            $($(#[doc = concat!($meaning, ".")] $cost,)?)*
            $($(#[doc = concat!($meaning, ". It does not add up.")] $duration,)?)*
        }

        /// A column of a table. Figures include the rows below unless they say otherwise.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Column {
            $($(#[doc = concat!($meaning, ". Spelled `", $word, "`.")] $column,)?)*
        }

        /// An order of rows. Figures go from the largest down.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum SortBy {
            $($(#[doc = concat!($meaning, ". Spelled `", $word, "`.")] $sort,)?)*
            /// The order in which rows really first ran. Spelled `firstexec`.
            FirstExec,
            /// The text or label. Spelled `name`.
            Name,
            /// The file, line and column. Spelled `line`.
            Line,
        }

        impl Metric {
            const ALL: &[Self] = &[$($(Self::$cost,)?)* $($(Self::$duration,)?)*];
            /// Those that add up. They come first, so that each is its own index here.
            pub(crate) const SUMMED: &[Self] = &[$($(Self::$cost,)?)*];
        }

        impl Column {
            /// From left to right.
            pub(crate) const ALL: &[Self] = &[$($(Self::$column,)?)*];
        }

        impl SortBy {
            pub(crate) const ALL: &[Self] = &[$($(Self::$sort,)?)* Self::FirstExec, Self::Name, Self::Line];
        }

        pub(crate) const DEFINITIONS: &[Definition] = &[$(Definition {
            meaning: $meaning,
            word: $word,
            metric: [$(Metric::$cost)? $(Metric::$duration)?].first().copied(),
            column: [$(Column::$column)?].first().copied(),
            sort: [$(SortBy::$sort)?].first().copied(),
            shape: Shape {
                $(value: Value::Amount(Total(Metric::$cost)),)? $(value: Value::Duration(Metric::$duration),)? ..$shape
            },
        }),*];
    };
}

// An entry gives a figure's meaning, the word for it in flags and settings, and its name in each enum that has
// it. A `Cost` adds up the tree and a `Duration` does not. Tables have their columns in this order.
figures! {
    "How often the row began", "calls": Column Calls, SortBy Calls,
        => Shape::derived(Value::Calls).column(Main, TIMES | MEMORY);
    "When the row first ran", "first": Column First,
        => Shape::derived(Value::First).sampled().column(Useful, 0).also(&["at"]);
    "Time", "time": Cost Time, Column Time, SortBy Time,
        => Shape::time("time_ns").sampled().column(Main, TIMES & !FLAT).weight("time");
    "The share of the time", "share": Column Share,
        => Shape::share(Total(Metric::Time)).column(Main, TIMES & !FLAT).heading("%tot").also(&["%tot", "%par"]);
    "A bar for the share", "bar": Column Bar,
        => Shape::derived(Value::Bar).sampled().column(Useful, 0).heading("");
    "Time for each call", "avg": Column Average, SortBy Average,
        => Shape::derived(Value::Each(Metric::Time)).column(Extra, TREE | FLAT);
    "Time in the row alone", "self": Column SelfTime, SortBy SelfTime,
        => Shape::derived(Value::Amount(Own(Metric::Time))).sampled().column(Main, HOT | HOTTEST | FLAT);
    "The share of the time that is in the row alone", "self-share": Column SelfShare,
        => Shape::share(Own(Metric::Time)).column(Main, HOT | HOTTEST | FLAT).heading("%self").also(&["%self"]);
    "A share of the wall time: each instant is divided among the threads that could run", "elapsed": Cost Elapsed, Column Elapsed, SortBy Elapsed,
        => Shape::time("elapsed_ns").sampled().since(3).column(Main, TIMES).weight("elapsed time");
    "Time on the processor", "cpu": Cost Cpu, Column Cpu, SortBy Cpu,
        => Shape::time("cpu_ns").sampled().since(3).column(Useful, TIMES).weight("running time");
    "Time in which the thread waited for something other than a processor", "blocked": Cost Blocked, Column Blocked, SortBy Blocked,
        => Shape::time("blocked_ns").sampled().since(2).column(Main, TIMES).weight("blocked time");
    "Time blocked on a lock", "lock": Cost Lock, Column Lock, SortBy Lock,
        => Shape::time("lock_ns").sampled().since(3).column(Useful, TIMES);
    "Time blocked in a sleep", "sleep": Cost Sleep, Column Sleep, SortBy Sleep,
        => Shape::time("sleep_ns").sampled().since(3);
    "Time blocked on a file, a socket or a child process", "io": Cost Io, Column Io, SortBy Io,
        => Shape::time("io_ns").sampled().since(3).column(Useful, TIMES);
    "Time blocked while waiting for work or for other threads", "idle": Cost Idle, Column Idle, SortBy Idle,
        => Shape::time("idle_ns").sampled().since(3).column(Main, TIMES);
    "Time in which the thread was ready and had no processor", "preempted": Cost Preempted, Column Preempted, SortBy Preempted,
        => Shape::time("preempted_ns").sampled().since(3).column(Useful, TIMES).weight("preempted time");
    "Time that was neither idle nor preempted", "active": Cost Active,
        => Shape::time("active_ns").sampled().since(3).weight("active time");
    "Time suspended at an `.await`", "wait": Column Wait, SortBy Wait,
        => Shape::derived(Value::Wait).column(Main, TIMES);
    "Futures that are suspended at the `.await` now", "waiting": Column Waiting, SortBy Waiting,
        => Shape::derived(Value::Waiting).column(Main, TIMES);
    "How long the first of those futures has waited", "oldest": Column Oldest, SortBy Oldest,
        => Shape::derived(Value::Oldest).column(Useful, TIMES);
    "Time in drops at closing braces", "drop": Cost DropTime, Column Drop, SortBy Drop,
        => Shape::time("drop_ns").column(Useful, TREE);
    "The longest unbroken run of the row's own time", "longest": Duration Longest, Column Longest, SortBy Longest,
        => Shape::time("longest_ns").column(Useful, TIMES);
    "A labelled section's shortest call", "min": Column Min, SortBy Min,
        => Shape::derived(Value::Min).column(Extra, TREE | FLAT);
    "The median call of a function or labelled section", "p50": Duration P50, Column P50, SortBy P50,
        => Shape::time("p50_ns").column(Useful, TREE | HOT | FLAT);
    "The duration that 99% of the calls do not exceed", "p99": Duration P99, Column P99, SortBy P99,
        => Shape::time("p99_ns").column(Useful, TREE | HOT | FLAT);
    "The longest call of a function or labelled section", "max": Duration Max, Column Max, SortBy Max,
        => Shape::time("max_ns").column(Extra, TREE | FLAT);
    "The standard deviation of a labelled section's calls", "std": Column StdDev, SortBy StdDev,
        => Shape::derived(Value::StdDev).column(Extra, TREE | FLAT);
    "Allocations", "alloc-count": Cost Allocs, Column AllocCount, SortBy AllocCount,
        => Shape::memory("allocs", Count).sampled().column(Main, MEMORY).heading("allocs").weight("allocations");
    "Allocations that resized a block", "reallocs": Cost Reallocs, Column Reallocs, SortBy Reallocs,
        => Shape::memory("reallocs", Count).sampled().since(2).column(Useful, MEMORY).weight("reallocations");
    "Blocks freed before their thread allocated again", "temporaries": Cost Temporaries, Column Temporaries, SortBy Temporaries,
        => Shape::memory("temporaries", Count).since(2).column(Useful, MEMORY).weight("temporaries");
    "Bytes allocated", "alloc": Cost AllocBytes, Column Alloc, SortBy Alloc,
        => Shape::memory("alloc_bytes", Bytes).sampled().column(Main, MEMORY).weight("bytes");
    "The share of the bytes allocated", "alloc-share": Column AllocShare,
        => Shape::share(Total(Metric::AllocBytes)).column(Extra, TREE | FLAT | ALLOCS | MOST_MEMORY).heading("%tot");
    "Bytes allocated for each call", "alloc-avg": Column AllocAverage, SortBy AllocAverage,
        => Shape::derived(Value::Each(Metric::AllocBytes)).column(Extra, TREE | ALLOCS).heading("avg");
    "Blocks freed", "frees": Cost Frees, Column Frees, SortBy Frees,
        => Shape::memory("frees", Count).column(Useful, TREE | FLAT | ALLOCS);
    "Bytes freed", "freed": Cost FreedBytes, Column Freed, SortBy Freed,
        => Shape::memory("freed_bytes", Bytes).column(Useful, TREE | FLAT | ALLOCS);
    "Bytes allocated less bytes freed", "net": Column Net, SortBy Net,
        => Shape::derived(Value::Net).column(Extra, ALLOCS);
    "Bytes that are still live", "live": Cost LiveBytes, Column Live, SortBy Live,
        => Shape::memory("live_bytes", Bytes).column(Main, MEMORY & !HOT).weight("live bytes");
    "Bytes that were live at the program's peak", "peak": Cost PeakBytes, Column Peak, SortBy Peak,
        => Shape::memory("peak_bytes", Bytes).column(Main, MEMORY & !HOT).weight("peak bytes");
    "Samples", "samples": Cost Samples,
        => Shape { unit: Count, ..Shape::time("samples").sampled() };
    "An estimate of the time that the probes themselves took", "probe": Cost ProbeTime,
        => Shape::time("probe_ns");
}

pub(crate) struct Definition {
    pub meaning: &'static str,
    pub word: &'static str,
    pub metric: Option<Metric>,
    pub column: Option<Column>,
    pub sort: Option<SortBy>,
    pub shape: Shape,
}

/// How a figure is got, saved and shown.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub value: Value,
    /// A metric's name in files.
    pub field: &'static str,
    pub unit: Unit,
    /// Whether the counting allocator gives it.
    pub is_memory: bool,
    /// Whether sampling gives it too.
    pub is_sampled: bool,
    /// Counts the releases that added figures. Scripts count CSV columns, so later ones come last there.
    pub release: u8,
    pub rank: Rank,
    /// The [`lists`] that have the column unasked, if it has something to say.
    pub lists: u8,
    /// Where that is not the figure's word.
    pub heading: Option<&'static str>,
    aliases: &'static [&'static str],
    /// If profiles can be compared and pages weighed by it: what a sentence calls it.
    pub weight: Option<&'static str>,
}

/// What a column shows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Value {
    Calls,
    First,
    Wait,
    Waiting,
    Oldest,
    Net,
    Bar,
    Min,
    StdDev,
    Amount(Weight),
    Share(Weight),
    /// The total, for one call.
    Each(Metric),
    /// Of single runs or calls.
    Duration(Metric),
}

/// A cost by which rows count as hot or cold.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Weight {
    Total(Metric),
    Own(Metric),
}

/// How soon a column goes when the table is too wide. Compact tables have only the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Main,
    Useful,
    Extra,
}

/// A bit for each kind of table that a view makes.
pub(crate) mod lists {
    pub const TREE: u8 = 1;
    pub const SOURCE: u8 = 1 << 1;
    pub const HOT: u8 = 1 << 2;
    pub const FLAT: u8 = 1 << 3;
    pub const ALLOCS: u8 = 1 << 4;
    /// The two short lists that lead a folded tree.
    pub const HOTTEST: u8 = 1 << 5;
    pub const MOST_MEMORY: u8 = 1 << 6;
    pub(super) const TIMES: u8 = TREE | SOURCE | HOT | FLAT | HOTTEST;
    pub(super) const MEMORY: u8 = TREE | SOURCE | HOT | FLAT | ALLOCS | MOST_MEMORY;
}

impl Shape {
    const fn derived(value: Value) -> Self {
        let (field, unit, rank) = ("", Nanos, Extra);
        Self {
            value,
            field,
            unit,
            is_memory: false,
            is_sampled: false,
            release: 1,
            rank,
            lists: 0,
            heading: None,
            aliases: &[],
            weight: None,
        }
    }

    /// The table fills in the `value` of a metric.
    const fn time(field: &'static str) -> Self {
        Self { field, ..Self::derived(Value::Bar) }
    }

    const fn memory(field: &'static str, unit: Unit) -> Self {
        Self { unit, is_memory: true, ..Self::time(field) }
    }

    const fn share(of: Weight) -> Self {
        Self::derived(Value::Share(of)).sampled()
    }

    const fn sampled(self) -> Self {
        Self { is_sampled: true, ..self }
    }

    const fn since(self, release: u8) -> Self {
        Self { release, ..self }
    }

    const fn column(self, rank: Rank, lists: u8) -> Self {
        Self { rank, lists, ..self }
    }

    const fn heading(self, heading: &'static str) -> Self {
        Self { heading: Some(heading), ..self }
    }

    const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn weight(self, noun: &'static str) -> Self {
        Self { weight: Some(noun), ..self }
    }
}

impl Definition {
    /// Any word of a figure names it in all three enums. Case and surrounding space do not count.
    fn of_word(word: &str) -> Option<&'static Self> {
        let is = |known: &&str| !known.is_empty() && word.trim().eq_ignore_ascii_case(known);
        DEFINITIONS.iter().find(|it| [it.word, it.shape.field].iter().chain(it.shape.aliases).any(is))
    }
}

/// The definition of each variant, by its number. Sorting looks them up for every row.
macro_rules! index {
    ($name:ident, $field:ident) => {
        &const {
            let (mut index, mut next) = ([&DEFINITIONS[0]; $name::ALL.len()], 0);
            while next < DEFINITIONS.len() {
                if let Some(variant) = DEFINITIONS[next].$field {
                    index[variant as usize] = &DEFINITIONS[next];
                }
                next += 1;
            }
            index
        }
    };
}

/// The metrics that only a recording with origins has.
pub const ORIGINS: [Metric; 2] = [Metric::LiveBytes, Metric::PeakBytes];

/// The parts of the blocked time, which only sampling tells apart.
pub const KINDS_OF_WAIT: [Metric; 4] = [Metric::Lock, Metric::Sleep, Metric::Io, Metric::Idle];

/// Whether a sampled profile cannot have the column.
pub fn needs_probes(column: Column) -> bool {
    !column.definition().shape.is_sampled
}

/// The column that an order goes by.
pub fn column_of(sort: SortBy) -> Option<Column> {
    sort.column()
}

impl Metric {
    pub(crate) fn definition(self) -> &'static Definition {
        index!(Metric, metric)[self as usize]
    }

    pub(crate) fn word(self) -> &'static str {
        self.definition().shape.field
    }

    fn from_word(word: &str) -> Option<Self> {
        Definition::of_word(word)?.metric
    }

    pub(crate) fn unit(self) -> Unit {
        self.definition().shape.unit
    }

    /// Whether it follows from a row's other times, so that it is neither recorded nor saved.
    pub(crate) fn is_derived(self) -> bool {
        matches!(self, Self::Cpu | Self::Active)
    }

    pub(crate) fn is_memory(self) -> bool {
        self.definition().shape.is_memory
    }

    pub(crate) fn memory() -> impl Iterator<Item = Self> {
        Self::SUMMED.iter().copied().filter(|metric| metric.is_memory())
    }

    /// Those that profiles are compared by and pages weighed by: the time, then each release's by name.
    pub(crate) fn weights() -> Vec<Self> {
        let mut weights = Self::SUMMED.to_vec();
        weights.retain(|metric| metric.definition().shape.weight.is_some());
        weights.sort_by_key(|&it| (it != Self::Time, it.definition().shape.release, it.definition().word));
        weights
    }
}

impl Column {
    pub(crate) fn definition(self) -> &'static Definition {
        index!(Column, column)[self as usize]
    }

    fn word(self) -> &'static str {
        self.definition().word
    }

    fn from_word(word: &str) -> Option<Self> {
        Definition::of_word(word)?.column
    }
}

impl SortBy {
    pub(crate) fn column(self) -> Option<Column> {
        match self {
            Self::Name | Self::Line => None,
            Self::FirstExec => Some(Column::First),
            _ => index!(SortBy, sort)[self as usize].column,
        }
    }

    fn word(self) -> &'static str {
        match (self, self.column()) {
            (Self::FirstExec, _) => "firstexec",
            (_, Some(column)) => column.word(),
            (Self::Name, _) => "name",
            _ => "line",
        }
    }

    /// It does not allocate. A share sorts as its amount does.
    pub(crate) fn from_word(word: &str) -> Option<Self> {
        let value = Definition::of_word(word).map(|definition| match definition.shape.value {
            Value::Share(weight) => Value::Amount(weight),
            value => value,
        });
        Self::ALL.iter().copied().find(|sort| {
            word.trim().eq_ignore_ascii_case(sort.word())
                || sort.column().is_some_and(|column| Some(column.definition().shape.value) == value)
        })
    }
}

spelled!(Metric as "metric");
spelled!(Column as "column");
spelled!(SortBy as "sort");
