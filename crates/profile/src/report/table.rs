//! The options of a report.

use crate::base::choice::choice;
use crate::data::{Column, Metric, Profile, Rank, SortBy};

/// A brief table is no wider, unless it is given a width.
pub(crate) const SCREEN_WIDTH: usize = 140;

choice! {
    /// A way to show a profile.
    pub enum View as "view" {
        /// Each row under the row that contains or called it.
        Tree = "tree",
        /// The source files, with figures in front of each line.
        Source = "source",
        /// Lines and functions, ranked by their own time over all call paths.
        Hot = "hot",
        /// Each row once, with its own figures summed over all call paths.
        Flat = "flat",
        /// The tree upside down: below each row are the lines that led to it.
        Callers = "callers",
        /// A tree for each thread.
        Threads = "threads",
        /// Only the lines that allocate, worst first.
        Allocs = "allocs",
        /// The largest single drops.
        Drops = "drops",
        /// The longest single runs of any line.
        Stalls = "stalls",
        /// The phases of the run in order, each with its leading line.
        Timeline = "timeline",
        /// The lines at which futures wait now, and those at which they have waited.
        Awaits = "awaits",
    }
}

/// A view of a profile, with its options. Print it, save it, or use its `Display`.
///
/// ```
/// # use timeit_profile::{SortBy, View};
/// # let profile = timeit_profile::Profile::default();
/// profile.table().sort_by(SortBy::FirstExec).max_depth(3).print();
/// let hot_lines = profile.table().view(View::Hot).compact(true).to_string();
/// ```
#[derive(Clone, Debug)]
#[must_use = "a table does nothing until it is printed, saved or displayed"]
pub struct Table<'a> {
    pub(super) profile: &'a Profile,
    pub(super) view: View,
    pub(super) sort: Option<SortBy>,
    pub(super) title: Option<String>,
    pub(super) columns: Option<Vec<Column>>,
    pub(super) is_compact: bool,
    pub(super) is_ascii: bool,
    pub(super) is_brief: bool,
    pub(super) top: Option<usize>,
    pub(super) max_depth: usize,
    pub(super) min_share: f64,
    pub(super) shares_of_parent: bool,
    pub(super) shows_untimed: bool,
    width: Option<usize>,
    pub(super) has_color: Option<bool>,
    pub(super) reader: Reader,
}

/// Who asked for a table, and so how they can ask for more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reader {
    /// The program's own code.
    Code,
    /// The report at exit.
    AtExit,
    /// `cargo timeit show` or `merge`.
    Show,
    /// `cargo timeit run` and its like, which end with a command of their own.
    Run,
}

impl Profile {
    /// The tree, sorted by time, until its options say otherwise.
    pub fn table(&self) -> Table<'_> {
        Table {
            profile: self,
            view: View::Tree,
            sort: None,
            title: None,
            columns: None,
            is_compact: false,
            is_ascii: false,
            is_brief: false,
            top: None,
            max_depth: usize::MAX,
            min_share: 0.0,
            shares_of_parent: false,
            shows_untimed: false,
            width: None,
            has_color: None,
            reader: Reader::Code,
        }
    }
}

impl<'a> Table<'a> {
    /// Chooses what to show.
    pub fn view(self, view: View) -> Self {
        Self { view, ..self }
    }

    /// Orders the rows at every level. The source view keeps the order of the file.
    pub fn sort_by(self, sort: SortBy) -> Self {
        Self { sort: Some(sort), ..self }
    }

    /// Replaces `timeit` in the header.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    /// Shows these columns, in this order. Those that were not measured are left out.
    pub fn columns(self, columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: Some(columns.into_iter().collect()), ..self }
    }

    /// Shows only the main columns.
    pub fn compact(self, is_compact: bool) -> Self {
        Self { is_compact, ..self }
    }

    /// Uses no character outside ASCII.
    pub fn ascii(self, is_ascii: bool) -> Self {
        Self { is_ascii, ..self }
    }

    /// Puts the answer first and fits a screen of 60 lines and 140 columns, as the report at exit does:
    /// names the worst lines, and folds the cold rows of a table that is too long.
    pub fn brief(self, is_brief: bool) -> Self {
        Self { is_brief, ..self }
    }

    /// Keeps the first `count` rows of a ranked view, and the hottest of a tree or listing.
    pub fn top(self, count: usize) -> Self {
        Self { top: Some(count), ..self }
    }

    /// Shows this many levels of a tree. `1` is the top level alone.
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// Folds rows under this share, from 0 to 1, of the time, or of what the table is sorted by
    /// if that is another cost, such as bytes.
    pub fn min_share(self, min_share: f64) -> Self {
        Self { min_share, ..self }
    }

    /// Gives a row's shares as parts of its parent's figures, not of the totals.
    pub fn share_of_parent(self, shares_of_parent: bool) -> Self {
        Self { shares_of_parent, ..self }
    }

    /// Adds a row for the time of a parent that is in none of its children, and one for the wall
    /// time outside all rows.
    pub fn untimed(self, shows_untimed: bool) -> Self {
        Self { shows_untimed, ..self }
    }

    /// Fits lines to this many cells, by leaving out lesser columns and cropping text.
    /// Otherwise only a brief table, or one printed to a terminal, is fitted.
    pub fn width(self, width: usize) -> Self {
        Self { width: Some(width), ..self }
    }

    /// Turns colour on or off. Otherwise only a table printed to a terminal has it.
    pub fn color(self, has_color: bool) -> Self {
        Self { has_color: Some(has_color), ..self }
    }

    /// Takes from a stream what the options leave open.
    pub(super) fn or_stream(self, width: Option<usize>, has_color: bool) -> Self {
        let width = width.map(|width| if self.is_brief { width.min(SCREEN_WIDTH) } else { width });
        Self { width: self.width.or(width), has_color: self.has_color.or(Some(has_color)), ..self }
    }

    pub(super) fn fitted_width(&self) -> Option<usize> {
        self.width.or(self.is_brief.then_some(SCREEN_WIDTH))
    }

    /// What makes a row hot in this table.
    pub(super) fn metric(&self) -> Metric {
        let metric = self.sort.map(SortBy::metric);
        metric
            .filter(|&metric| metric != Metric::Time && self.profile.header.measured.has(metric))
            .unwrap_or(Metric::Active)
    }

    pub(super) fn heading(&self, column: Column) -> &'static str {
        match column.heading() {
            "%tot" if self.shares_of_parent => "%par",
            "first" if matches!(self.view, View::Drops | View::Stalls) => "at",
            heading => heading,
        }
    }

    pub(super) fn rank(&self, column: Column) -> Rank {
        if self.sort.and_then(SortBy::column) == Some(column) { Rank::Main } else { column.rank() }
    }
}
