//! A text as the editor has it, and where a run's figures are in it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use gen_lsp_types::{self as lsp, Position};
use imara_diff::{Algorithm, Diff, InternedInput};
use timeit_profile::margin::{Margin, Placement};
use timeit_profile::source_text;

use super::encoding::Encoding;
use super::paths;

pub struct Document {
    /// With its links resolved.
    pub path: PathBuf,
    pub version: i32,
    /// The diagnostics that the editor has for it.
    pub published: Vec<lsp::Diagnostic>,
    /// Never empty. A line that ends in CRLF keeps its CR, and a CR alone ends no line, as for the compiler.
    lines: Vec<String>,
    placement: Option<Placement>,
    encoding: Encoding,
}

fn lines_of(text: &str) -> Vec<String> {
    text.split('\n').map(String::from).collect()
}

fn without_return(line: &str) -> &str {
    line.strip_suffix('\r').unwrap_or(line)
}

impl Document {
    pub fn new(path: PathBuf, version: i32, text: &str, encoding: Encoding) -> Self {
        Self { path, version, published: Vec::new(), lines: lines_of(text), placement: None, encoding }
    }

    /// Puts these figures in the place of any that it had.
    pub fn show(&mut self, margin: Option<&Arc<Margin>>) {
        if margin.map(Arc::as_ptr) == self.placement.as_ref().map(|placement| &raw const *placement.margin())
        {
            return;
        }
        self.placement = margin.map(|margin| {
            // If the file on disk is the one that was compiled, the edits since then tell more than the rows' texts.
            let is_compiled = |text: &String| margin.source().hash.as_ref() == Some(&source_text::hash(text));
            let Some(compiled) = paths::text_of(&self.path).filter(is_compiled).map(|text| lines_of(&text))
            else {
                return Placement::new(margin.clone(), &self.lines);
            };
            let mut placement = Placement::new(margin.clone(), &compiled);
            placement.splice(0..compiled.len(), &origins(&compiled, 0, &self.lines));
            placement
        });
    }

    /// Replaces a range, or else the whole text.
    pub fn edit(&mut self, range: Option<lsp::Range>, text: &str) {
        let (replaced, lines) = match range {
            Some(range) => self.replacement(range, text),
            None => (0..self.lines.len(), lines_of(text)),
        };
        if let Some(placement) = &mut self.placement {
            placement
                .splice(replaced.clone(), &origins(&self.lines[replaced.clone()], replaced.start, &lines));
        }
        self.lines.splice(replaced, lines);
    }

    /// The lines that an edit touches, and what they become.
    fn replacement(&self, range: lsp::Range, text: &str) -> (Range<usize>, Vec<String>) {
        let [(first, start), (last, end)] =
            [range.start.min(range.end), range.start.max(range.end)].map(|position| self.locate(position));
        let mut lines = lines_of(&[&self.lines[first][..start], text].concat());
        // An edit of whole lines leaves the next one alone, though that may read the same as one of them.
        if end == 0 && lines.pop_if(|line| line.is_empty()).is_some() {
            return (first..last, lines);
        }
        lines.last_mut().into_iter().for_each(|line| *line += &self.lines[last][end..]);
        (first..last + 1, lines)
    }

    /// The line and the byte in it. A position past the end of either means the end.
    fn locate(&self, position: Position) -> (usize, usize) {
        let (number, last) = (position.line as usize, self.lines.len() - 1);
        match self.lines.get(number) {
            Some(line) => (number, self.encoding.offset(without_return(line), position.character)),
            None => (last, self.lines[last].len()),
        }
    }

    pub fn has_findings(&self) -> bool {
        self.placement.as_ref().is_some_and(|placement| placement.margin().has_findings())
    }

    /// Its figures, placed on the text as it is now.
    pub fn figures(&mut self) -> Option<Figures<'_>> {
        let placement = self.placement.as_mut()?;
        placement.update(&self.lines);
        Some(Figures { placement, lines: &self.lines, encoding: self.encoding })
    }
}

/// For each new line, the number of the old line that it is. The first of `old` has the number `start`.
fn origins(old: &[String], start: usize, new: &[String]) -> Vec<Option<usize>> {
    // Most edits are small, and finding their ends costs far less than comparing all lines.
    let is_same = |(old, new): &(&String, &String)| old == new;
    let before = old.iter().zip(new).take_while(is_same).count();
    let after = old[before..].iter().rev().zip(new[before..].iter().rev()).take_while(is_same).count();
    let (old_end, new_end) = (old.len() - after, new.len() - after);
    let mut input = InternedInput::default();
    input.update_before(old[before..old_end].iter().map(|line| line.trim_end()));
    input.update_after(new[before..new_end].iter().map(|line| line.trim_end()));
    let diff = Diff::compute(Algorithm::Histogram, &input);
    let mut kept = (before..old_end).filter(|line| !diff.is_removed((line - before) as u32));
    let between =
        (0..input.after.len() as u32).map(|line| if diff.is_added(line) { None } else { kept.next() });
    let all = (0..before).map(Some).chain(between).chain((old_end..old.len()).map(Some));
    all.map(|origin| Some(start + origin?)).collect()
}

pub struct Figures<'a> {
    pub placement: &'a Placement,
    lines: &'a [String],
    encoding: Encoding,
}

impl Figures<'_> {
    /// From the end of the line's indentation to the end of the line.
    pub fn extent(&self, line: usize) -> lsp::Range {
        let text = without_return(&self.lines[line]);
        let at = |text| Position { line: line as u32, character: self.encoding.length(text) };
        lsp::Range { start: at(&text[..text.len() - text.trim_start().len()]), end: at(text) }
    }
}
