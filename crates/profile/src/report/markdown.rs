//! Lays a report out as Markdown tables.

use std::io::{self, Write};

use super::compose;
use super::sheet::{Line, Sheet};
use super::table::Table;
use crate::base::text::{ascii, printable};
use crate::data::Column;

pub(super) fn write(table: &Table<'_>, out: &mut dyn Write) -> io::Result<()> {
    let report = compose::report(table);
    let paragraph = |out: &mut dyn Write, text: &String| writeln!(out, "{}\n", escaped(table, text));
    report.header.iter().try_for_each(|line| paragraph(out, line))?;
    report.findings.iter().try_for_each(|finding| writeln!(out, "- {}\n", escaped(table, finding)))?;
    for sheet in &report.sheets {
        sheet.caption.iter().try_for_each(|caption| paragraph(out, caption))?;
        if sheet.lines.is_empty() {
            continue;
        }
        sheet.facts.iter().try_for_each(|heading| write!(out, "| {heading} "))?;
        row(out, sheet, sheet.subject.into(), |column| table.heading(column).into())?;
        write!(out, "{}", "| --: ".repeat(sheet.facts.len()))?;
        row(out, sheet, ":--".into(), |column| if column == Column::Bar { ":--" } else { "--:" }.into())?;
        for line in &sheet.lines {
            for fact in (0..sheet.facts.len()).map(|index| line.facts.get(index).map_or("", String::as_str)) {
                write!(out, "| {} ", escaped(table, fact))?;
            }
            row(out, sheet, label(table, line), |column| {
                escaped(table, column.cell(line.cells.as_deref(), sheet.weight).trim_end())
            })?;
        }
        writeln!(out)?;
    }
    report.notes.iter().try_for_each(|note| paragraph(out, note))
}

fn row(out: &mut dyn Write, sheet: &Sheet, label: String, cell: impl Fn(Column) -> String) -> io::Result<()> {
    let mut cells: Vec<String> = sheet.columns.iter().map(|&column| cell(column)).collect();
    cells.insert(if sheet.is_listing { cells.len() } else { 0 }, label);
    writeln!(out, "| {} |", cells.join(" | "))
}

fn label(table: &Table<'_>, line: &Line) -> String {
    let text = line.text.trim_start_matches(' ');
    let indent = escaped(table, &line.lead) + &line.text[..line.text.len() - text.len()];
    let location = line.location.as_ref().map(|location| format!(" ({})", escaped(table, location)));
    let inside = line.inside.as_ref().map(|name| format!(" in {}", escaped(table, name)));
    indent.replace(' ', "&nbsp;")
        + &escaped(table, text)
        + &location.unwrap_or_default()
        + &inside.unwrap_or_default()
}

fn escaped(table: &Table<'_>, text: &str) -> String {
    if table.is_ascii { markdown_text(&ascii(&printable(text))) } else { markdown_text(text) }
}

/// Markdown that renders as `text`.
pub(crate) fn markdown_text(text: &str) -> String {
    let text = printable(text);
    let mut escaped = String::with_capacity(text.len());
    let marker = text.find(|c: char| !c.is_ascii_digit() && c != ' ');
    let is_of_word = |c: char| c.is_ascii_alphanumeric() || ":_+-".contains(c);
    let mut code_until = 0;
    for (index, character) in text.char_indices() {
        if index < code_until {
            continue;
        }
        if is_of_word(character) && !text[..index].ends_with(is_of_word) {
            let word = text[index..].split(|c| !is_of_word(c)).next().unwrap_or_default();
            // GitHub takes the middle of `std::thread::sleep` for an emoji, even after a backslash.
            let parts: Vec<_> = word.split(':').collect();
            if parts.len() > 2 && parts[1..parts.len() - 1].iter().any(|part| !part.is_empty()) {
                escaped.extend(["`", word, "`"]);
                code_until = index + word.len();
                continue;
            }
        }
        // At the start of a paragraph, these would begin a list or a heading.
        let begins_block = Some(index) == marker
            && "-+=.)".contains(character)
            && !text[index + 1..].starts_with(char::is_numeric);
        if begins_block || "\\`*_[]<>|&~#$!".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
