//! The options of a report, which are the table's own, and its way to the terminal, files or a browser.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ColorChoice;
use timeit_profile::{
    Column, Format, NO_TIMELINE, Profile, Reader, SortBy, Table, View, header_of, share_found, text_for,
};

use super::filter::{self, Filter};
use super::window::Window;
use crate::export::{Options, Output, PprofPart};
use crate::messages;

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Stdout,
    /// After a run, whose stdout is the program's.
    Stderr,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
pub struct Report {
    /// tree, source, hot, flat, callers, threads, allocs, drops, stalls, timeline or awaits [default: tree]
    #[arg(long)]
    pub view: Option<View>,
    /// firstexec, name, line, or a column such as self, alloc, allocs, blocked, p99 or live [default: time]
    #[arg(long, value_name = "KEY")]
    pub sort: Option<SortBy>,
    /// Keep this many rows of each list, or `all` [default: what fits a screen; files get all]
    #[arg(long, value_name = "N", value_parser = top, overrides_with = "top")]
    top: Option<usize>,
    /// Show only the call paths through matching rows, and say their share of the time
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    pub window: Window,
    /// Write this file in place of the table: .json .csv .txt .md .folded .html .svg .pprof .pb.gz .trace
    #[arg(long, short, value_name = "FILE")]
    pub output: Vec<Output>,
    /// Put only this in a pprof file, for stores that file a profile under one kind [default: both]
    #[arg(long, value_name = "PART")]
    pprof: Option<PprofPart>,
    /// Open the HTML report in a browser
    #[arg(long)]
    open: bool,
    /// Show these columns, such as calls,time,self,alloc
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    pub columns: Vec<Column>,
    /// Show only the main columns
    #[arg(long)]
    compact: bool,
    /// Name the worst lines and fit a screen, as the report of a run does
    #[arg(long)]
    brief: bool,
    /// Show this many levels of a tree
    #[arg(long, value_name = "N")]
    max_depth: Option<std::num::NonZeroUsize>,
    /// Fold rows under this share, such as 1% or 0.01
    #[arg(long, value_name = "SHARE", value_parser = share)]
    min_share: Option<f64>,
    /// Give shares as parts of the parent row
    #[arg(long)]
    share_of_parent: bool,
    /// Add rows for the time that is in no child row
    #[arg(long)]
    untimed: bool,
    /// Replace `timeit` in the header
    #[arg(long)]
    title: Option<String>,
    /// Use no character outside ASCII
    #[arg(long)]
    ascii: bool,
    /// Fit lines to this many cells [default: the terminal's width]
    #[arg(long, value_name = "N")]
    width: Option<usize>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    pub color: ColorChoice,
}

/// `--top all`.
const ALL: usize = usize::MAX;

pub fn top(text: &str) -> Result<usize> {
    let count = if text.eq_ignore_ascii_case("all") { Some(ALL) } else { text.parse().ok() };
    count.filter(|&count| count > 0).context("give a number from 1, or `all`")
}

fn share(text: &str) -> Result<f64> {
    let number = match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
        None => text.parse(),
    };
    number.ok().filter(|share| (0.0..=1.0).contains(share)).context("give 0% to 100%, or 0 to 1")
}

impl Report {
    pub fn deliver(&self, profile: &Profile, stream: Stream) -> Result<()> {
        let part = self.window.apply(profile)?;
        ensure!(self.view != Some(View::Timeline) || header_of(&part).timeline.is_some(), NO_TIMELINE);
        let filtered = self.filter.apply(&part)?;
        let found = self.search.as_ref().map(|pattern| self.found(&filtered, pattern)).transpose()?;
        let profile = found.as_ref().unwrap_or(&filtered);
        let table = self.table(profile);
        // One file that cannot be written does not cost the others.
        let results: Vec<_> = self.output.iter().map(|output| self.save(output, profile, &table)).collect();
        results.into_iter().collect::<Result<()>>()?;
        if self.open {
            self.open(&table)
        } else if self.output.is_empty() {
            self.print(table, stream, profile.is_empty())
        } else {
            Ok(())
        }
    }

    fn found(&self, profile: &Profile, pattern: &str) -> Result<Profile> {
        let related = filter::related(profile, pattern);
        ensure!(related.contains(&true), "no row matches --search {pattern:?}");
        messages::progress(format_args!("{pattern:?} matches {}", share_found(profile, pattern)));
        // A tree shows totals, which hiding keeps true. The others show own costs, which removing does.
        Ok(match self.view {
            None | Some(View::Tree | View::Threads) => profile.hide(|row| !related[row.index()]),
            _ => profile.retain(|row| related[row.index()]),
        })
    }

    fn table<'a>(&self, profile: &'a Profile) -> Table<'a> {
        let mut table = profile
            .table()
            .compact(self.compact)
            .brief(self.brief && self.top != Some(ALL))
            .share_of_parent(self.share_of_parent)
            .untimed(self.untimed)
            .ascii(self.ascii);
        table = self.view.into_iter().fold(table, Table::view);
        table = self.sort.into_iter().fold(table, Table::sort_by);
        table = self.top.into_iter().fold(table, Table::top);
        table = self.title.iter().fold(table, Table::title);
        table = self.max_depth.map(usize::from).into_iter().fold(table, Table::max_depth);
        table = self.min_share.into_iter().fold(table, Table::min_share);
        table = self.width.into_iter().fold(table, Table::width);
        if !self.columns.is_empty() {
            table = table.columns(self.columns.iter().copied());
        }
        table
    }

    fn save(&self, output: &Output, profile: &Profile, table: &Table<'_>) -> Result<()> {
        let (title, is_reversed) = (self.title.as_deref(), self.view == Some(View::Callers));
        output.save(profile, table, Options { title, is_reversed, pprof: self.pprof })?;
        messages::progress(format_args!("wrote {}", output.path.display()));
        Ok(())
    }

    fn print(&self, table: Table<'_>, stream: Stream, is_empty: bool) -> Result<()> {
        let table = match self.color {
            ColorChoice::Auto => table,
            choice => table.color(choice == ColorChoice::Always),
        };
        // `show` alone is the way to see a whole tree or listing.
        let is_whole = matches!(self.view, None | Some(View::Tree | View::Source | View::Threads));
        let is_short = self.min_share.is_none() && (stream == Stream::Stderr || !is_whole);
        let table = table.brief(self.top.map_or(self.brief || is_short, |top| top != ALL));
        match stream {
            _ if is_empty => messages::progress("there are no rows to show"),
            Stream::Stdout => messages::print(&text_for(Reader::Show, table))?,
            // A closed stderr is no reason to fail a run.
            Stream::Stderr => _ = std::io::stderr().write_all(text_for(Reader::Run, table).as_bytes()),
        }
        Ok(())
    }

    fn open(&self, table: &Table<'_>) -> Result<()> {
        let page = match self.output.iter().find(|output| output.is(Format::Html)) {
            Some(output) => output.path.clone(),
            None => temporary_page(table)?,
        };
        opener::open_browser(&page).with_context(|| format!("cannot open {} in a browser", page.display()))
    }
}

/// The file stays, since the browser reads it after this process has ended.
fn temporary_page(table: &Table<'_>) -> Result<PathBuf> {
    let file = tempfile::Builder::new().prefix("timeit-").suffix(".html").tempfile();
    let page = file.context("cannot make a temporary file")?.into_temp_path().keep()?;
    table.save(&page)?;
    messages::progress(format_args!("wrote {}", page.display()));
    Ok(page)
}
