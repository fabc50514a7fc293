//! Figures stay with their lines.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;

use super::client::Editor;
use super::support::{editor, profile_of};
use crate::support::Sandbox;

/// With a profile of `compiled`, and `text` both on disk and open.
fn opened(compiled: &str, text: &str, capabilities: serde_json::Value) -> (Sandbox, Editor) {
    let sandbox = Sandbox::new();
    sandbox.write("app.json", profile_of("app.rs", compiled).to_string());
    sandbox.write("app.rs", text);
    let mut editor = editor(&sandbox, capabilities, json!({"profile": "app.json", "minShare": 0}));
    editor.open(&sandbox.path("app.rs"), text);
    (sandbox, editor.loaded())
}

/// For each line: `.` if it has no hint, or else the compiled line whose figures it has, in base 36.
fn picture(editor: &mut Editor) -> String {
    let origins = editor.origins();
    let origin = |line| {
        origins.iter().find(|pair| pair.0 == line).map_or('.', |pair| char::from_digit(pair.1, 36).unwrap())
    };
    (1..=origins.last().map_or(0, |last| last.0)).map(origin).collect()
}

const CODE: &str = "\
fn main() {
    step();
    step();
    let sum = values
        .iter()
        .sum();
    finish(sum)
}
fn other() {
    step();
}
";
const AS_COMPILED: &str = "1234..789a";

#[test]
fn typing_moves_hints_and_an_edited_line_loses_its_own_until_that_is_undone() {
    let (_sandbox, mut editor) = opened(CODE, CODE, json!({}));
    assert_eq!(picture(&mut editor), AS_COMPILED);
    type Edit = ((u32, u32), (u32, u32), &'static str);
    let steps: [(&str, Edit, &str); 16] = [
        ("a line above", ((0, 0), (0, 0), "// New\n"), ".1234..789a"),
        ("its removal", ((0, 0), (1, 0), ""), AS_COMPILED),
        ("an edit of the first twin", ((1, 9), (1, 9), "1"), "1.34..789a"),
        ("its undoing", ((1, 9), (1, 10), ""), AS_COMPILED),
        ("a copy before the twins", ((1, 0), (1, 0), "    step(); // Copy\n"), "1.234..789a"),
        ("an edit of the copy", ((1, 4), (1, 8), "skip"), "1.234..789a"),
        ("the removal of the first twin", ((2, 0), (3, 0), ""), "1.34..789a"),
        ("a line break at a line's end", ((2, 11), (2, 11), "\n    "), "1.3.4..789a"),
        ("an edit of a statement's later line", ((6, 9), (6, 12), "max"), "1.3....789a"),
        ("its undoing", ((6, 9), (6, 12), "sum"), "1.3.4..789a"),
        ("a comment after the code", ((2, 11), (2, 11), " // Hot"), "1.3.4..789a"),
        ("more code after the code", ((2, 11), (2, 11), " more();"), "1...4..789a"),
        (
            "a comment around a function",
            ((9, 0), (12, 0), "/*\nfn other() {\n    step();\n}*/\n"),
            "1...4..78",
        ),
        ("a cut", ((4, 0), (7, 0), ""), "1...78"),
        ("a paste in another place", ((1, 0), (1, 0), "    let sum = values.iter().sum();\n"), "14...78"),
        ("a range past the end", ((0, 0), (99, 99), CODE), AS_COMPILED),
    ];
    for (what, (start, end, text), expected) in steps {
        editor.edit(start, end, text);
        assert_eq!(picture(&mut editor), expected, "after {what}");
    }
}

#[test]
fn a_file_that_does_not_parse_keeps_the_figures_of_its_other_lines() {
    for typed in ["if a {", "}", "let text = \"open", "/* open", "call(|| {", "fn new(", "let x = ", "'"] {
        let broken = CODE.replacen("    let sum", &format!("    {typed}\n    let sum"), 1);
        let (_sandbox, mut editor) = opened(CODE, CODE, json!({}));
        editor.edit((3, 0), (3, 0), &format!("    {typed}\n"));
        assert_eq!(picture(&mut editor), "123.4..789a", "after typing {typed}");
        let (_sandbox, mut editor) = opened(CODE, &broken, json!({}));
        let picture = picture(&mut editor);
        // A function that is begun takes the lines after it, for all that can be told.
        assert!(
            picture.starts_with(if typed == "fn new(" { "123." } else { "123.4..7" }),
            "{typed}: {picture}"
        );
        assert!(picture.ends_with("9a"), "{typed}: {picture}");
    }
}

#[test]
fn a_file_that_changed_since_the_run_is_matched_by_function_and_text() {
    let (main, other) = CODE.split_at(CODE.find("fn other").unwrap());
    let cases = [
        ("functions that swap places", format!("{other}{main}"), "9a.1234..78"),
        ("other formatting", CODE.replace("\n        .", ".").replace("    ", "\t"), "1234789a"),
        ("a longer expression", CODE.replace("finish(sum)", "finish(sum) + 1"), "1234...89a"),
        ("a value that is now kept", CODE.replace("other() {\n    ", "other() {\n    let _ = "), "1234..789"),
        ("an edit of the first twin", CODE.replacen("step()", "step(1)", 1), "1.34..789a"),
        ("the removal of one of the twins", CODE.replacen("    step();\n", "", 1), "1.4..789a"),
        ("a line in another function", CODE.replace("other", "third"), "1234..78"),
        ("a method of the same name", format!("{main}impl A {{\n{other}}}"), "1234..78"),
        ("a line in a comment", CODE.replace("finish(sum)", "/*\nfinish(sum)\n*/"), "1234.....89a"),
    ];
    for (what, text, expected) in cases {
        assert_eq!(picture(&mut opened(CODE, &text, json!({})).1), expected, "with {what}");
    }
}

#[test]
fn an_editor_that_sends_whole_texts_never_has_figures_cross_to_another_function() {
    let code = "fn a() {\n    one();\n    two();\n}\nfn b() {\n    one();\n    two();\n}\n";
    let (_sandbox, mut editor) = opened(code, code, json!({}));
    editor.change(
        json!({"text": code.replace("fn a", "fn x").replace("fn b", "fn a").replace("fn x", "fn b")}),
    );
    assert_eq!(picture(&mut editor), "567.123");
    editor.change(json!({"text": code.replace("fn a()", "fn a(new: u8)")}));
    assert_eq!(picture(&mut editor), ".23.567");
    assert_eq!(editor.lenses().iter().map(|lens| lens.0).collect::<Vec<_>>(), [0, 4]);
}

#[test]
fn a_twin_that_did_not_run_is_given_no_figures() {
    let code = "fn main() {\n    step(); // cold\n    step();\n    end();\n}\n";
    let (_sandbox, mut editor) = opened(code, code, json!({}));
    editor.edit((2, 0), (3, 0), "");
    assert_eq!(picture(&mut editor), "1.4");
    assert_eq!(picture(&mut opened(code, &format!("\n{code}"), json!({})).1), ".1.34");
    // The first twin now stands where the second did, counted from the function's start.
    assert_eq!(picture(&mut opened(code, &code.replace("{\n", "{\n\n"), json!({})).1), "1...4");
}

#[test]
fn positions_are_in_the_negotiated_encoding_with_either_line_end() {
    let line = "    show(\"größe 🦀\", 1);";
    let cases = [
        (json!(null), "utf-16", line.encode_utf16().count()),
        (json!(["utf-8", "utf-16"]), "utf-8", line.len()),
        (json!(["ebcdic", "utf-32", "utf-8"]), "utf-32", line.chars().count()),
    ];
    for ((offered, chosen, length), line_end) in cases.into_iter().zip(["\r\n", "\n", "\r\n"]) {
        let (code, end) = (format!("fn main() {{\n{line}\n}}\n"), length as u32);
        let (_sandbox, mut editor) =
            opened(&code, &code.replace('\n', line_end), json!({"general": {"positionEncodings": offered}}));
        assert_eq!(editor.greeting["capabilities"]["positionEncoding"], chosen);
        let columns =
            |editor: &mut Editor| editor.hints().iter().map(|hint| (hint.0, hint.1)).collect::<Vec<_>>();
        assert_eq!(columns(&mut editor), [(0, 11), (1, end)]);
        // The space after the comma is no code, and its neighbours are.
        editor.edit((1, end - 4), (1, end - 3), "");
        assert_eq!(columns(&mut editor), [(0, 11), (1, end - 1)], "{chosen}");
        editor.edit((1, 999), (1, 999), &format!(" //{line_end}"));
        assert_eq!(columns(&mut editor), [(0, 11), (1, end + 2)], "{chosen}");
    }
}

/// The profiler's own source has most of what Rust can look like.
#[test]
fn every_row_of_real_code_is_found_by_its_text() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files =
        walkdir::WalkDir::new(source).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let module = |(index, file)| format!("mod m{index} {{\n{}}}\n", std::fs::read_to_string(file).unwrap());
    let code: String = files.filter(|file| file.is_file()).enumerate().map(module).collect();
    let rows = profile_of("app.rs", &code)["sections"].take();
    let lines: BTreeSet<_> =
        rows.as_array().unwrap().iter().map(|row| row["line"].as_u64().unwrap() as u32).collect();
    let found = opened(&code, &format!("\n{code}"), json!({})).1.origins();
    assert!(lines.len() > 1000);
    assert_eq!(found.iter().find(|(line, origin)| *line != origin + 1), None);
    let (found, texts) =
        (BTreeSet::from_iter(found.iter().map(|pair| pair.1)), code.lines().collect::<Vec<_>>());
    let missing: Vec<_> = lines.difference(&found).map(|&line| (line, texts[line as usize - 1])).collect();
    assert!(missing.is_empty(), "{missing:#?}");
}
