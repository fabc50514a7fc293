//! Source text stays text in each format, and other tools read the files whole.

use pulldown_cmark::{Event, Options, Parser, Tag};
use timeit_core::{Format, Profile, View};

use crate::{saved, sketch, written};

const AWKWARD: [&str; 9] = [
    "# a; b; 12",
    "let x = a | b || \"c, d\";",
    "=cmd|' /C calc'!A0",
    "-1 + @sum",
    "'quoted'",
    "<img src=x onerror=y> *bold* `code` [link](z) \\",
    "&amp; ~~gone~~ _slanted_",
    "clear\u{1b}[2J\u{7}\u{9b}screen\u{202e}",
    "two\r\nlines",
];
const PRINTABLE: usize = 7;

fn awkward() -> Profile {
    sketch(
        &AWKWARD
            .iter()
            .zip(0..)
            .map(|(&text, index)| (index % 3, text, 1, 1 + index as u64, 1))
            .collect::<Vec<_>>(),
    )
}

#[test]
fn control_characters_reach_no_report() {
    let profile = awkward();
    let views = [View::Tree, View::Source, View::Hot, View::Callers]
        .map(|view| profile.table().view(view).brief(true));
    let files = [Format::Csv, Format::Markdown, Format::Folded].map(|format| written(&profile, format));
    for text in views.map(|table| table.title(AWKWARD[7]).to_string()).into_iter().chain(files) {
        assert!(
            text.contains("screen")
                && !text.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'),
            "{text:?}"
        );
    }
}

#[test]
fn the_csv_crate_reads_every_row_back() {
    for profile in [awkward(), saved()] {
        let text = written(&profile, Format::Csv);
        let records = csv::Reader::from_reader(text.as_bytes()).into_deserialize();
        let records: Vec<std::collections::HashMap<String, String>> = records.map(Result::unwrap).collect();
        assert_eq!(records.len(), profile.rows().len());
        for (record, row) in records.iter().zip(profile.rows()) {
            assert_eq!(record["time_ns"], row.time().as_nanos().to_string());
            assert_eq!(record["alloc_bytes"].parse().ok(), row.alloc_bytes());
            let text = &record["text"];
            assert!(!text.starts_with(['=', '+', '-', '@']), "{text} would run as a formula");
            assert!(
                text.strip_prefix('\'').unwrap_or(text) == row.text()
                    || AWKWARD[PRINTABLE..].contains(&row.text())
            );
        }
    }
}

#[test]
fn inferno_reads_every_folded_line() {
    for profile in [awkward(), saved()] {
        let (folded, mut svg) = (written(&profile, Format::Folded), Vec::new());
        inferno::flamegraph::from_lines(&mut Default::default(), folded.lines(), &mut svg).unwrap();
        let svg = String::from_utf8(svg).unwrap();
        assert!(svg.contains(&format!("total_samples=\"{}\"", profile.time().as_nanos())), "{folded}");
        let depths = profile.rows().filter(|row| !row.self_time().is_zero()).map(|row| row.depth());
        assert!(depths.eq(folded.lines().map(|line| line.matches(';').count())), "{folded}");
    }
}

#[test]
fn markdown_puts_what_looks_like_an_emoji_in_a_code_span() {
    let text = "`std::thread::sleep(a::b, c:+1:d)";
    let (markdown, mut shown, mut code) =
        (written(&sketch(&[(0, text, 1, 1, 0)]), Format::Markdown), String::new(), Vec::new());
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(part) => shown += &part,
            Event::Code(part) => {
                shown += &part;
                code.push(part.to_string());
            }
            _ => {}
        }
    }
    assert!(shown.contains(text) && code == ["std::thread::sleep", "c:+1:d"], "{markdown}");
}

#[test]
fn markdown_renders_each_text_as_it_was_written() {
    let markdown = written(&awkward(), Format::Markdown);
    let (mut rows, mut shown) = (0, String::new());
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(Tag::TableRow) => rows += 1,
            Event::Text(text) => shown += &text,
            Event::Start(Tag::Paragraph | Tag::Table(_) | Tag::TableHead | Tag::TableCell)
            | Event::End(_) => {}
            markup => panic!("{markup:?} in\n{markdown}"),
        }
    }
    assert_eq!(rows, AWKWARD.len());
    AWKWARD[..PRINTABLE].iter().for_each(|text| assert!(shown.contains(text), "{text}\n{shown}"));
}
