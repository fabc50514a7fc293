//! `cargo timeit top`: the last few seconds of a run that is going on.

mod feed;
mod layout;
mod screen;
mod terminal;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use timeit_profile::SortBy;

use crate::project::Location;
use crate::{messages, saved};
use feed::{Feed, News, Source};
use screen::Screen;

/// The size of the one screen that goes to a pipe.
const PAGE: (usize, usize) = (120, 50);
/// How long one screen waits for a run's first save.
const FIRST_SAVE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Top {
    /// The JSON file that a program saves under TIMEIT_EVERY [default: the workspace's run that is going on]
    file: Option<PathBuf>,
    /// Print one screen and end, as when the output is no terminal
    #[arg(long)]
    once: bool,
    /// How much of the run's end to show
    #[arg(long, value_name = "TIME", default_value = "3s", value_parser = saved::time)]
    last: Duration,
    /// A column such as self, cpu, blocked, allocs, alloc or calls [default: self]
    #[arg(long, value_name = "KEY")]
    sort: Option<SortBy>,
    #[command(flatten)]
    location: Location,
}

impl Top {
    pub fn execute(self) -> Result<ExitCode> {
        ensure!(!self.last.is_zero(), "--last needs a time over 0");
        let mut feed = Feed::new(match self.file {
            Some(file) => Source::File(file),
            None => Source::Runs(
                self.location.load(&Default::default()).context("name a file, or go to a project")?,
            ),
        });
        let mut screen = Screen::new(self.last, self.sort);
        let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        if !self.once && std::io::stdout().is_terminal() && !is_dumb {
            // A file that is no profile is refused before the screen is taken.
            match feed.next() {
                Some(News::Failed(problem)) => bail!(problem),
                news => news.into_iter().for_each(|news| screen.take(news)),
            }
            terminal::run(screen, feed)?;
            return Ok(ExitCode::SUCCESS);
        }
        screen.take(first_save(&mut feed)?);
        let size = terminal_size::terminal_size_of(std::io::stdout());
        let (width, height) =
            size.map_or(PAGE, |(width, height)| (width.0.into(), usize::from(height.0).saturating_sub(1)));
        let text: String = screen.page(width, height).iter().map(|row| format!("{}\n", row.text)).collect();
        messages::print(&text)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn first_save(feed: &mut Feed) -> Result<News> {
    let start = Instant::now();
    loop {
        match feed.next() {
            Some(News::Unsaved) if start.elapsed() < FIRST_SAVE => std::thread::sleep(feed::PERIOD),
            Some(News::Absent(problem) | News::Failed(problem)) => bail!(problem),
            Some(saved @ News::Saved(..)) => return Ok(saved),
            _ => bail!(feed::UNSAVED),
        }
    }
}
