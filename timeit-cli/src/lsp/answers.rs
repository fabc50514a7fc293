//! The figures of a document, in the protocol's terms.

use gen_lsp_types as lsp;
use serde::Serialize;
use timeit_profile::{printable, units};

use super::client::Abilities;
use super::document::Figures;

/// Each hint carries its document's address, by which it is given its pop-up when the user points at it.
pub fn hints(
    figures: &Figures<'_>,
    asked: &lsp::InlayHintParams,
    min_share: f64,
    abilities: Abilities,
) -> Vec<lsp::InlayHint> {
    let lsp::Range { start, end } = asked.range;
    let notes = figures.placement.notes(start.line as usize..(end.line as usize).saturating_add(1));
    let shown = notes.filter(|&(line, note)| {
        let repeats_lens = abilities.shows_lenses && note.only_begins_function(min_share);
        note.matters(min_share) && !repeats_lens && (start..=end).contains(&figures.extent(line).end)
    });
    let hints = shown.map(|(line, note)| lsp::InlayHint {
        position: figures.extent(line).end,
        label: note.hint().into(),
        kind: None,
        text_edits: None,
        tooltip: None,
        padding_left: Some(true),
        padding_right: None,
        data: Some(asked.text_document.uri.as_ref().into()),
    });
    hints.collect()
}

pub fn details(figures: &Figures<'_>, line: u32, abilities: Abilities) -> Option<lsp::MarkupContent> {
    let line = line as usize;
    let (_, note) = figures.placement.notes(line..line.saturating_add(1)).next()?;
    let kind = if abilities.reads_markdown { lsp::MarkupKind::Markdown } else { lsp::MarkupKind::PlainText };
    Some(lsp::MarkupContent { kind, value: note.hover(abilities.reads_markdown) })
}

pub fn lenses(figures: &Figures<'_>) -> Vec<lsp::CodeLens> {
    let lenses = figures.placement.functions().map(|(line, title)| {
        // Without a command's name, an editor shows the title as plain text.
        let command = lsp::Command { title, tooltip: None, command: String::new(), arguments: None };
        lsp::CodeLens { range: figures.extent(line), command: Some(command), data: None }
    });
    lenses.collect()
}

pub fn diagnostics(figures: &Figures<'_>) -> Vec<lsp::Diagnostic> {
    let notes = figures.placement.notes(0..usize::MAX);
    let findings = notes.flat_map(|(line, note)| note.findings().iter().map(move |text| (line, text)));
    let diagnostics = findings.map(|(line, text)| lsp::Diagnostic {
        range: figures.extent(line),
        // `Hint` is lower still, but VS Code leaves those out of its list of problems.
        severity: Some(lsp::DiagnosticSeverity::Information),
        source: Some("timeit".into()),
        message: printable(text).into_owned().into(),
        code: None,
        code_description: None,
        tags: None,
        related_information: None,
        data: None,
    });
    diagnostics.collect()
}

/// An item of the answer to `timeit/hottestLines`.
#[derive(Serialize)]
pub struct HotLine {
    location: lsp::Location,
    /// Of the run's time, in the line alone, from 0 to 1.
    pub share: f64,
    /// That share and the line's text.
    label: String,
}

/// Keeps the `most` hottest, in that order.
pub fn keep_hottest(lines: &mut Vec<HotLine>, most: usize) {
    lines.sort_by(|a, b| b.share.total_cmp(&a.share));
    lines.truncate(most);
}

pub fn hot_lines(figures: &Figures<'_>, uri: &lsp::Uri) -> Vec<HotLine> {
    let notes = figures.placement.notes(0..usize::MAX).filter(|(_, note)| note.own_share() > 0.0);
    let lines = notes.map(|(line, note)| HotLine {
        location: lsp::Location { uri: uri.clone(), range: figures.extent(line) },
        share: note.own_share(),
        label: format!("{}  {}", units::percent(note.own_share()), note.title()),
    });
    lines.collect()
}
