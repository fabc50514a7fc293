//! How long the language server takes from an edit to the hints, with a profile of 100,000 rows, as rows of a
//! Markdown table. It fails if a median is over the limit.

#[path = "../tests/cli/editor/client.rs"]
mod client;

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use client::{Editor, uri_of};
use serde_json::json;
use timeit_profile::source_text;

const ROWS: usize = 100_000;
/// A function has this many rows, one on each line, and a last line for its brace.
const FUNCTION_ROWS: usize = 10;
const EDITS: u32 = 41;
const LIMIT: Duration = Duration::from_millis(50);

/// Saves a profile of `ROWS` rows, whose first `rows` are in `app.rs`, and gives that file's text.
fn write_project(folder: &Path, rows: usize) -> Result<String> {
    let (mut text, mut sections) = (String::new(), Vec::new());
    for index in 0..ROWS {
        let (function, step) = (index / FUNCTION_ROWS, index % FUNCTION_ROWS);
        // The first function takes half of the time.
        let own = if function == 0 { 1000 * ROWS / FUNCTION_ROWS } else { 1000 };
        let (kind, code, parent, time) = match step {
            0 => {
                ("function", format!("fn function_{function}(input: &[u8])"), None, own * (FUNCTION_ROWS - 1))
            }
            _ => ("statement", format!("let value = compute({index}, &input);"), Some(index - step), own),
        };
        if index < rows {
            match step {
                0 => writeln!(text, "{code} {{")?,
                _ => writeln!(text, "    {code}{}", if step == FUNCTION_ROWS - 1 { "\n}" } else { "" })?,
            }
        }
        sections.push(json!({
            "parent": parent, "kind": kind, "function": format!("app::function_{function}"),
            "file": if index < rows { "app.rs".into() } else { format!("file_{}.rs", index / 1000) },
            "line": index + function + 1, "column": 5, "text": code, "calls": 10, "time_ns": time,
        }));
    }
    let files = json!([{"path": "app.rs", "hash": source_text::hash(&text)}]);
    let profile = json!({"format": "timeit-profile", "version": 2, "wall_ns": 1, "files": files, "threads": [], "sections": sections});
    std::fs::write(folder.join("app.json"), profile.to_string())?;
    std::fs::write(folder.join("app.rs"), &text)?;
    Ok(text)
}

/// The median time from `edit`, which moves all lines down by one, to the hints of the whole file.
fn median(editor: &mut Editor, edit: impl Fn(&mut Editor)) -> Result<Duration> {
    let first_line = |editor: &mut Editor| {
        editor.hints_before(1 << 30).first().and_then(|hint| hint["position"]["line"].as_u64())
    };
    let (mut times, start) = (Vec::new(), first_line(editor));
    for count in 1..=EDITS {
        let began = Instant::now();
        edit(editor);
        let line = first_line(editor);
        times.push(began.elapsed());
        ensure!(
            line.is_some() && line == start.map(|start| start + u64::from(count)),
            "the hints did not move"
        );
    }
    times.sort();
    Ok(times[times.len() / 2])
}

fn main() -> Result<()> {
    let mut slowest = Duration::ZERO;
    for rows in [1000, 10_000, ROWS] {
        let folder = tempfile::tempdir()?;
        let text = write_project(folder.path(), rows)?;
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-timeit"));
        command.arg("lsp");
        let settings = json!({"profile": "app.json"});
        let began = Instant::now();
        let mut editor = Editor::start(
            command,
            json!({"rootUri": uri_of(folder.path()), "capabilities": {}, "initializationOptions": settings}),
        );
        editor.open(&folder.path().join("app.rs"), &text);
        while editor.hints_before(1 << 30).is_empty() {
            ensure!(editor.heard.is_empty(), "the server says {:?}", editor.heard);
        }
        let first = began.elapsed();
        ensure!(
            editor.greeting["capabilities"]["textDocumentSync"]["change"] == 2,
            "the server takes no single edits"
        );
        // From here on a line is lost, so the server looks for it each time.
        editor.edit((5, 4), (5, 4), "_ = ");
        let whole = median(&mut editor, |editor| editor.edit((0, 0), (0, 0), "// Typed\n"))?;
        editor.edit((EDITS + 6, 0), (EDITS + 6, 0), "    if open {\n");
        let broken = median(&mut editor, |editor| editor.edit((0, 0), (0, 0), "// Typed\n"))?;
        editor.leave();
        let [first_ms, whole_ms, broken_ms] = [first, whole, broken].map(|time| time.as_secs_f64() * 1000.0);
        println!(
            "| {} | {first_ms:.0} ms | {whole_ms:.1} ms | {broken_ms:.1} ms |",
            timeit_profile::units::count(rows as u64)
        );
        slowest = slowest.max(whole).max(broken);
    }
    ensure!(slowest < LIMIT, "hints took {slowest:?}, and the limit is {LIMIT:?}");
    Ok(())
}
