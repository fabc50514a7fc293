//! What the screen shows, and what its keys do. It knows no terminal.

use std::fs::File;
use std::io::ErrorKind;
use std::time::{Duration, SystemTime};

use timeit_profile::live::{self, Overview, Panel};
use timeit_profile::{Format, Profile, SortBy, Table, View, header_of, printable, units, window};

use super::feed::{self, News};
use super::layout::{self, Role, Row};

const KEYS: &str = "↑↓ select  Enter source  s sort  +/- time shown  Space pause  w save  q quit";
const SOURCE_KEYS: &str = "↑↓ PgUp PgDn scroll  Esc back  Space pause  w save  q quit";
/// An older save is said to be.
const STALE: Duration = Duration::from_secs(5);
const SHORTEST: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub enum Key {
    /// By this many rows, or pages.
    Move(isize),
    Page(isize),
    Open,
    Back,
    Sort,
    Longer,
    Shorter,
    Pause,
    Save,
}

pub struct Screen {
    save: Option<Save>,
    /// Why no newer save is coming.
    trouble: Option<String>,
    /// The latest save since the pause began.
    paused: Option<Option<News>>,
    last: Duration,
    sort: Option<SortBy>,
    /// Among the rows that have a location, as they were drawn last.
    selected: usize,
    locations: Vec<String>,
    source: Option<Source>,
    /// The answer to the last key.
    answer: Option<String>,
    height: usize,
}

struct Save {
    whole: Profile,
    at: SystemTime,
    /// What has been worked out of it, until that or the screen's size changes.
    shown: Option<((usize, usize), Shown)>,
}

enum Shown {
    Overview(Overview),
    Listing(String, Panel, usize),
}

struct Source {
    location: String,
    /// How far the marked line is from the one that was opened.
    offset: isize,
}

impl Screen {
    pub fn new(last: Duration, sort: Option<SortBy>) -> Self {
        let (save, trouble, paused, selected, locations, source, answer, height) = Default::default();
        Self { save, trouble, paused, last, sort, selected, locations, source, answer, height }
    }

    pub fn take(&mut self, news: News) {
        match (news, &mut self.paused) {
            (saved @ News::Saved(..), Some(latest)) => *latest = Some(saved),
            (News::Saved(whole, at), None) => {
                (self.save, self.trouble) = (Some(Save { whole: *whole, at, shown: None }), None);
            }
            (News::Unsaved, _) => self.trouble = Some(feed::UNSAVED.into()),
            (News::Absent(_), _) if self.save.is_some() => self.trouble = Some("ended".into()),
            (News::Absent(problem) | News::Failed(problem), _) => self.trouble = Some(problem),
        }
    }

    pub fn press(&mut self, key: Key) {
        self.answer = None;
        let steps = match key {
            Key::Move(rows) => rows,
            Key::Page(pages) => pages * self.height.saturating_sub(4).max(1) as isize,
            _ => {
                self.save.iter_mut().for_each(|save| save.shown = None);
                return self.change(key);
            }
        };
        match &mut self.source {
            Some(source) => source.offset += steps,
            None => self.selected = self.selected.saturating_add_signed(steps),
        }
    }

    fn change(&mut self, key: Key) {
        match (key, &self.save) {
            (Key::Open, _) if self.source.is_none() => {
                self.source =
                    self.locations.get(self.selected).map(|it| Source { location: it.clone(), offset: 0 });
            }
            (Key::Back, _) => self.source = None,
            (Key::Sort, Some(save)) => {
                let sorts = live::sorts(&save.whole);
                let now = sorts.iter().position(|&sort| sort == self.sort.unwrap_or(SortBy::SelfTime));
                self.sort = sorts.get(now.map_or(0, |now| (now + 1) % sorts.len())).copied();
            }
            (Key::Longer, Some(save)) if self.last < save.whole.wall() => self.last *= 2,
            (Key::Shorter, _) if self.last > SHORTEST => self.last /= 2,
            (Key::Pause, _) => match self.paused.take() {
                Some(latest) => latest.into_iter().for_each(|news| self.take(news)),
                None => self.paused = Some(None),
            },
            (Key::Save, Some(save)) => {
                self.answer = Some(match write_new_file(&save.whole) {
                    Ok(name) => format!("saved the run so far as {name}"),
                    Err(error) => format!("cannot save in this folder: {error}"),
                });
            }
            _ => {}
        }
    }

    /// Without a selection or keys, for output that stays.
    pub fn page(&mut self, width: usize, height: usize) -> Vec<Row> {
        let mut rows = vec![Row::new(printable(&self.status()), Role::Heading)];
        let (last, sort, source) = (self.last, self.sort, &mut self.source);
        let Some(save) = &mut self.save else { return rows };
        save.shown.take_if(|(size, _)| *size != (width, height));
        let (_, shown) = save.shown.get_or_insert_with(|| {
            let recent = recent(&save.whole, last);
            let table =
                recent.as_ref().unwrap_or(&save.whole).table().view(View::Hot).compact(true).width(width);
            let table = sort.into_iter().fold(table, Table::sort_by);
            let listing = source.as_ref().map(|source| live::listing(&table, &source.location));
            let listing = listing.map(|(caption, panel, index)| Shown::Listing(caption, panel, index));
            ((width, height), listing.unwrap_or_else(|| Shown::Overview(live::overview(&table, height))))
        });
        match (shown, source) {
            (Shown::Listing(caption, panel, opened), Some(source)) => {
                let (room, count) = (height.saturating_sub(3), panel.items.len());
                let marked = opened.saturating_add_signed(source.offset).min(count.saturating_sub(1));
                source.offset = marked as isize - *opened as isize;
                let first = marked.saturating_sub(room / 2).min(count.saturating_sub(room));
                rows.extend([Row::new(&*caption, Role::Plain), Row::new(&panel.heading, Role::Heading)]);
                let items = panel.items.iter().enumerate().skip(first).take(room);
                rows.extend(items.map(|(index, it)| {
                    Row::of(it, if index == marked { Role::Selected } else { Role::Plain })
                }));
            }
            (Shown::Overview(overview), _) => {
                rows.extend(layout::arrange(overview, height.saturating_sub(1)))
            }
            _ => {}
        }
        rows
    }

    /// Exactly `height` rows.
    pub fn rows(&mut self, width: usize, height: usize) -> Vec<Row> {
        self.height = height;
        let mut rows = self.page(width, height.saturating_sub(1));
        if self.source.is_none() {
            self.locations = rows.iter().filter_map(|row| row.location.clone()).collect();
            self.selected = self.selected.min(self.locations.len().saturating_sub(1));
            let selected = rows.iter_mut().filter(|row| row.location.is_some()).nth(self.selected);
            selected.into_iter().for_each(|row| row.role = Role::Selected);
        }
        rows.resize_with(height.saturating_sub(1), Row::default);
        rows.push(Row::new(if self.source.is_some() { SOURCE_KEYS } else { KEYS }, Role::Keys));
        rows
    }

    fn status(&self) -> String {
        let Some(save) = &self.save else { return self.trouble.clone().unwrap_or_default() };
        if let Some(answer) = &self.answer {
            return answer.clone();
        }
        let part = match header_of(&save.whole).timeline {
            Some(_) => format!("about the last {}", units::time(self.last.as_nanos() as f64)),
            None => "the whole run, which has no timeline".into(),
        };
        let age = save
            .at
            .elapsed()
            .ok()
            .filter(|age| *age > STALE)
            .map(|age| format!("saved {}s ago", age.as_secs()));
        let state = self.paused.as_ref().map(|_| "paused".into()).or(self.trouble.clone()).or(age);
        let state = state.map(|state| format!(" [{state}]")).unwrap_or_default();
        let order = self.sort.map(|sort| format!(", by {sort}")).unwrap_or_default();
        format!("timeit top{state}: {part}{order}")
    }
}

fn recent(whole: &Profile, last: Duration) -> Option<Profile> {
    let end_ns = header_of(whole).timeline.as_ref()?.end_ns();
    window(whole, Some(end_ns.saturating_sub(last.as_nanos().try_into().unwrap_or(u64::MAX))), None).ok()
}

/// It overwrites nothing. Returns the file's name.
fn write_new_file(profile: &Profile) -> std::io::Result<String> {
    let mut number = 1;
    loop {
        let name = format!("timeit-top-{number}.json");
        match File::create_new(&name) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            file => {
                let written = profile.table().write(Format::Json, file?);
                return written.inspect_err(|_| _ = std::fs::remove_file(&name)).map(|()| name.clone());
            }
        }
    }
}
