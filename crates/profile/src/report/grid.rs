//! Lays a report out as plain text, fitted to a width if there is one.

use super::sheet::{Line, Report, Sheet};
use super::table::Table;
use crate::base::text::{ascii, printable};
use crate::data::{Column, Rank};
use layout::{align, width_of};

const GAP: usize = 2;
/// Lesser columns go before labels get narrower than this.
const LABEL_ROOM: usize = 48;
/// A longer label gets a line of its own, so that it does not widen all the others.
const LABEL_LIMIT: usize = 200;
/// In a fitted sentence, a longer location loses folders.
const PATH_ROOM: usize = 48;
/// `tabled` keeps several copies of what it lays out, so it gets this many lines at a time.
const BATCH: usize = 4096;

const BOLD: &str = "\x1b[1m";
const DIM: &str = "\x1b[2m";
const CYAN: &str = "\x1b[36m";
const YELLOW: &str = "\x1b[33m";

pub(super) fn text(table: &Table<'_>, report: &Report) -> String {
    let mut page = Page { table, width: table.fitted_width(), text: String::new() };
    report.header.iter().for_each(|line| page.prose("", line, BOLD));
    page.text += if report.findings.is_empty() { "" } else { "\n" };
    report.findings.iter().for_each(|finding| page.prose("- ", finding, YELLOW));
    for sheet in &report.sheets {
        page.text.push('\n');
        sheet.caption.iter().for_each(|caption| page.prose("", caption, BOLD));
        if !sheet.lines.is_empty() {
            page.sheet(sheet);
        }
    }
    page.text += if report.notes.is_empty() { "" } else { "\n" };
    report.notes.iter().for_each(|note| page.prose("", note, DIM));
    page.text
}

struct Page<'a> {
    table: &'a Table<'a>,
    width: Option<usize>,
    text: String,
}

/// A line's lead, text, location and native function, ready to show.
type Label = [String; 4];

impl Page<'_> {
    fn shown(&self, text: &str) -> String {
        if self.table.is_ascii { ascii(&printable(text)) } else { printable(text).into() }
    }

    fn push(&mut self, text: &str, style: &str) {
        if self.table.has_color == Some(true) && !style.is_empty() && !text.is_empty() {
            self.text.extend([style, text, "\x1b[0m"]);
        } else {
            self.text += text;
        }
    }

    fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    /// Wraps at spaces, where there is a width. Later lines are indented as far as `bullet` is wide.
    fn prose(&mut self, bullet: &str, text: &str, style: &str) {
        let (limit, mut line) = (self.width.map(|width| width.saturating_sub(bullet.len())), String::new());
        self.push(bullet, style);
        for word in self.shown(text).split_inclusive(' ') {
            let Some(limit) = limit else {
                line += word;
                continue;
            };
            let (word, space) = word.split_at(word.trim_end_matches(' ').len());
            let word = if word.contains(".rs") {
                self.shorten_path(word, limit.min(PATH_ROOM))
            } else {
                word.into()
            };
            if !line.is_empty() && width_of(&line) + width_of(&word) > limit {
                self.push(std::mem::take(&mut line).trim_end(), style);
                self.end_line();
                self.text += &" ".repeat(bullet.len());
            }
            line += &(self.crop(&word, limit) + space);
        }
        self.push(&line, style);
        self.end_line();
    }

    fn cells(&self, sheet: &Sheet, columns: &[Column], line: Option<&Line>) -> Vec<String> {
        let cell = |column: &Column| match line {
            Some(line) => self.shown(&column.cell(line.cells.as_deref(), sheet.weight)),
            None => {
                self.table.heading(*column).to_owned() + if column.marked_time().is_some() { " " } else { "" }
            }
        };
        columns.iter().map(cell).collect()
    }

    fn label(&self, line: &Line) -> Label {
        let location = line.location.as_ref().map(|location| format!("  {location}")).unwrap_or_default();
        let inside = line.inside.as_ref().map(|name| format!("  in {name}")).unwrap_or_default();
        [&line.lead, &line.text, &location, &inside].map(|part| self.shown(part))
    }

    fn sheet(&mut self, sheet: &Sheet) {
        let lines = || std::iter::once(None).chain(sheet.lines.iter().map(Some));
        let (mut widths, mut label_width) = (vec![0; sheet.columns.len()], sheet.subject.len());
        for line in lines() {
            let cells = self.cells(sheet, &sheet.columns, line);
            widths.iter_mut().zip(cells).for_each(|(width, cell)| *width = width_of(&cell).max(*width));
            // A line without figures may run on into their room.
            let sized = line.filter(|line| sheet.is_listing || line.cells.is_some());
            let own = sized.map_or(0, |line| self.label(line).iter().map(|part| width_of(part)).sum());
            label_width = label_width.max(if own > LABEL_LIMIT && self.width.is_none() { 0 } else { own });
        }
        let fact_widths: Vec<usize> = (0..sheet.facts.len())
            .map(|index| lines().map(|line| width_of(&self.fact(sheet, line, index))).max().unwrap_or(0))
            .collect();
        let whole_width = self.width;
        self.width =
            whole_width.map(|all| all.saturating_sub(fact_widths.iter().map(|width| width + GAP).sum()));
        let mut columns: Vec<(Column, usize)> =
            sheet.columns.iter().copied().zip(widths).filter(|column| column.1 > 0).collect();
        if let Some(width) = self.width {
            label_width = self.fit(&mut columns, label_width, width);
        }
        let kept: Vec<Column> = columns.iter().map(|column| column.0).collect();
        let mut lines = lines().peekable();
        while lines.peek().is_some() {
            let batch: Vec<Option<&Line>> = lines.by_ref().take(BATCH).collect();
            let figures = align(batch.iter().map(|&line| self.cells(sheet, &kept, line)), &columns);
            let mut figures = figures.lines();
            for line in batch {
                self.facts(sheet, line, &fact_widths, whole_width);
                self.line(sheet, line, figures.next().unwrap_or_default(), label_width);
            }
        }
        self.width = whole_width;
    }

    fn fact(&self, sheet: &Sheet, line: Option<&Line>, index: usize) -> String {
        self.shown(line.map_or(&*sheet.facts[index], |line| line.facts.get(index).map_or("", String::as_str)))
    }

    fn facts(&mut self, sheet: &Sheet, line: Option<&Line>, widths: &[usize], room: Option<usize>) {
        let padded = |(index, width): (usize, &usize)| {
            let fact = self.fact(sheet, line, index);
            " ".repeat(width - width_of(&fact)) + &fact + &" ".repeat(GAP)
        };
        let facts: String = widths.iter().enumerate().map(padded).collect();
        self.push(&self.crop(&facts, room.unwrap_or(usize::MAX)), if line.is_none() { BOLD } else { "" });
    }

    /// Leaves out columns, the least first, and returns the width that is left for labels.
    fn fit(&self, columns: &mut Vec<(Column, usize)>, wanted: usize, width: usize) -> usize {
        // Beside a line's own time, that with the rows below is the lesser.
        let has_own = columns.iter().any(|column| column.0 == Column::SelfTime);
        let rank = |column| match column {
            Column::Time | Column::Share if has_own && self.table.columns.is_none() => Rank::Useful,
            _ => self.table.rank(column),
        };
        loop {
            let room = width.saturating_sub(columns.iter().map(|column| column.1 + GAP).sum::<usize>() + GAP);
            let least = (0..columns.len()).max_by_key(|&index| rank(columns[index].0));
            let Some(least) = least else { return room.min(wanted) };
            let needed = match rank(columns[least].0) {
                _ if self.table.columns.is_some() => LABEL_ROOM / 2,
                Rank::Main => LABEL_ROOM / 2,
                Rank::Useful => LABEL_ROOM.max(width / 2),
                Rank::Extra => (LABEL_ROOM * 4 / 3).max(width * 3 / 5),
            };
            if room >= wanted.min(needed) {
                return room.min(wanted);
            }
            columns.remove(least);
        }
    }

    /// `None` is the line of headings.
    fn line(&mut self, sheet: &Sheet, line: Option<&Line>, figures: &str, label_width: usize) {
        let mut label = line.map_or_else(
            || [String::new(), sheet.subject.into(), String::new(), String::new()],
            |line| self.label(line),
        );
        if let Some(width) = self.width {
            let has_figures = sheet.is_listing || line.is_none_or(|line| line.cells.is_some());
            self.crop_label(&mut label, if has_figures { label_width } else { width });
        }
        let (text_style, figure_style) = match line {
            None => (BOLD, BOLD),
            Some(line) => {
                (if line.is_function { BOLD } else { "" }, if is_hot(sheet, line) { YELLOW } else { "" })
            }
        };
        if sheet.is_listing {
            self.push(figures.get(GAP..).unwrap_or_default(), figure_style);
            self.text += "  ";
        }
        label.iter().zip([DIM, text_style, CYAN, DIM]).for_each(|(part, style)| self.push(part, style));
        if !sheet.is_listing && !figures.trim().is_empty() {
            let padding =
                label_width.checked_sub(label.iter().map(|part| width_of(part)).sum()).unwrap_or_else(|| {
                    self.end_line();
                    label_width
                });
            self.text.extend(std::iter::repeat_n(' ', padding));
            self.push(figures.trim_end(), figure_style);
        }
        self.end_line();
    }

    /// A long path gives way first, then the text, the native function and the guides. The rest of the
    /// location is of no use in part.
    fn crop_label(&self, [lead, text, location, inside]: &mut Label, width: usize) {
        let least_text = width_of(text).min(width / 3);
        if !location.is_empty() {
            let room =
                width.saturating_sub(width_of(lead) + width_of(text) + width_of(inside)).max(width * 2 / 5);
            *location = format!("  {}", self.shorten_path(&location[GAP..], room.saturating_sub(GAP)));
        }
        if width_of(lead) + least_text + width_of(location) + width_of(inside) > width {
            inside.clear();
        }
        let width = width - width_of(inside);
        if width_of(location) + least_text > width {
            location.clear();
        }
        let lead_room = width - width_of(location) - least_text;
        if width_of(lead) > lead_room {
            let cut = if self.table.is_ascii { '<' } else { '…' };
            let kept = lead.chars().skip(lead.chars().count() + 1 - lead_room);
            *lead = std::iter::once(cut).chain(kept).take(lead_room).collect();
        }
        *text = self.crop(text, width - width_of(lead) - width_of(location));
    }

    /// Leaves out leading folders until it fits, or has none.
    fn shorten_path(&self, path: &str, width: usize) -> String {
        let mut shortened = path.to_owned();
        for (index, _) in path.match_indices(['/', '\\']) {
            if width_of(&shortened) > width {
                shortened = self.shown(&format!("…{}", &path[index..]));
            }
        }
        shortened
    }

    fn crop(&self, text: &str, width: usize) -> String {
        if width_of(text) <= width {
            return text.into();
        }
        let ellipsis = if self.table.is_ascii { "..." } else { "…" };
        let Some(mut room) = width.checked_sub(width_of(ellipsis)) else { return String::new() };
        let fits = |character: &char| {
            room.checked_sub(width_of(character.encode_utf8(&mut [0; 4]))).map(|left| room = left).is_some()
        };
        let mut kept: String = text.chars().take_while(fits).collect();
        // A sequence can be wider than its characters are one by one.
        while width_of(&kept) + width_of(ellipsis) > width {
            kept.pop();
        }
        kept + ellipsis
    }
}

/// Whether a tenth of the whole is in this line alone.
fn is_hot(sheet: &Sheet, line: &Line) -> bool {
    let metric = sheet.weight.metric();
    line.cells
        .as_ref()
        .is_some_and(|cells| !cells.is_sum && cells.own.costs[metric] > cells.whole.costs[metric] / 10)
}

#[cfg(feature = "enabled")]
mod layout {
    use tabled::builder::Builder;
    use tabled::settings::object::Columns;
    use tabled::settings::{Alignment, Padding, Style, Width};

    use super::{Column, GAP};

    pub fn width_of(text: &str) -> usize {
        if text.is_ascii() { text.len() } else { tabled::grid::util::string::get_line_width(text) }
    }

    /// One line for each row, with a gap before each column.
    pub fn align(rows: impl Iterator<Item = Vec<String>>, columns: &[(Column, usize)]) -> String {
        let mut grid = rows.collect::<Builder>().build();
        grid.with(Style::empty()).with(Padding::new(GAP, 0, 0, 0)).with(Alignment::right());
        if let Some(bar) = columns.iter().position(|column| column.0 == Column::Bar) {
            grid.modify(Columns::one(bar), Alignment::left());
        }
        grid.with(Width::list(columns.iter().map(|column| column.1 + GAP))).to_string()
    }
}

/// Without the `enabled` feature there is no table library, and only loaded profiles to show.
#[cfg(not(feature = "enabled"))]
mod layout {
    use super::{Column, GAP};

    pub fn width_of(text: &str) -> usize {
        text.chars().count()
    }

    pub fn align(rows: impl Iterator<Item = Vec<String>>, columns: &[(Column, usize)]) -> String {
        let cell = |(text, column): (&String, &(Column, usize))| format!("{text:>0$}", column.1 + GAP);
        rows.map(|row| row.iter().zip(columns).map(cell).collect::<String>() + "\n").collect()
    }
}
