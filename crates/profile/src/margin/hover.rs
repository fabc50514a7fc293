//! All that is known of a line, for a pop-up.

use super::file::{Entry, Run};
use crate::base::text::printable;
use crate::base::units;
use crate::diff::lines::changes;
use crate::report::lines::SourceLine;
use crate::report::markdown::markdown_text;

/// Figures stand in this many columns, which keeps a pop-up short.
const COLUMNS: usize = 3;

enum Block {
    Heading(String),
    Sentence(String),
    /// Lines whose spaces align them.
    Aligned(Vec<String>),
    List(Vec<String>),
}

pub(super) fn text(entry: &Entry, run: &Run, is_markdown: bool) -> String {
    let (line, wording) = (&entry.line, &run.wording);

    let mut blocks = vec![
        Block::Heading(format!("timeit: {}, by {}", run.title, wording.blank.method())),
        Block::Aligned(grid(&wording.figures(&line.sum))),
    ];
    let idle = (line.idle_ns > 0).then(|| {
        format!("Threads sat idle here for {}, which shares leave out.", units::time(line.idle_ns as f64))
    });
    let inside = line.inside.as_ref().map(|name| format!("Its own time is largely inside {name}."));
    blocks.extend([wording.legend(&line.sum), idle, inside].into_iter().flatten().map(Block::Sentence));
    blocks.extend(callers(line));
    blocks.extend([change(entry, run), wording.caveat.clone()].into_iter().flatten().map(Block::Sentence));
    blocks.iter().map(|block| block.text(is_markdown)).collect::<Vec<_>>().join("\n\n")
}

/// Each word with its figure, down one column and then the next.
fn grid(figures: &[(&str, String)]) -> Vec<String> {
    let height = figures.len().div_ceil(COLUMNS).max(1);
    let mut lines = vec![String::new(); height];
    for column in figures.chunks(height) {
        let words = column.iter().map(|(word, _)| word.len()).max().unwrap_or(0);
        let digits = column.iter().map(|(_, figure)| figure.chars().count()).max().unwrap_or(0);
        for (line, (word, figure)) in lines.iter_mut().zip(column) {
            let gap = if line.is_empty() { "" } else { "    " };
            *line += &format!("{gap}{word:words$} {figure:>digits$}");
        }
    }
    lines
}

fn callers(line: &SourceLine) -> Vec<Block> {
    let named = line.callers.iter().map(|caller| {
        let place = &caller.place;
        let name = if place.function.is_empty() { &place.text } else { &place.function };
        let location =
            if place.file.is_empty() { String::new() } else { format!(" at {}", place.location()) };
        match caller.part_of(&line.sum) {
            part if part.is_empty() => format!("{name}{location}"),
            part => format!("{name}{location} ({part})"),
        }
    });
    let more =
        (line.more_callers > 0).then(|| format!("and {}", units::counted(line.more_callers as u64, "other")));
    match named.chain(more).collect::<Vec<_>>() {
        callers if callers.is_empty() => Vec::new(),
        callers if callers.len() == 1 => vec![Block::Sentence(format!("Called from {}.", callers[0]))],
        callers => vec![Block::Sentence("Called from:".into()), Block::List(callers)],
    }
}

fn change(entry: &Entry, run: &Run) -> Option<String> {
    let wordings = [run.earlier.as_ref()?, &run.wording];
    Some(match entry.earlier.as_ref().map(|earlier| changes(wordings, [earlier, &entry.line.sum])) {
        None => "The run before has no such line.".into(),
        Some(phrases) if phrases.is_empty() => "No change since the run before.".into(),
        Some(phrases) => format!("Since the run before: {}.", phrases.join("; ")),
    })
}

impl Block {
    fn text(&self, is_markdown: bool) -> String {
        let escaped = |text: &str| if is_markdown { markdown_text(text) } else { printable(text).into() };
        match self {
            Self::Heading(text) if is_markdown => format!("**{}**", escaped(text)),
            Self::Heading(text) | Self::Sentence(text) => escaped(text),
            // They hold figures and our own words, never the user's text.
            Self::Aligned(lines) if is_markdown => format!("```text\n{}\n```", lines.join("\n")),
            Self::Aligned(lines) => lines.join("\n"),
            Self::List(items) => {
                items.iter().map(|item| format!("- {}", escaped(item))).collect::<Vec<_>>().join("\n")
            }
        }
    }
}
