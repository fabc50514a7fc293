//! The saved profile: each format version opens whole, and a bad file is refused with its cause.

use serde_json::Value;
use timeit_core::{Error, ErrorKind, Format, Profile};

use crate::{SAVED_V1, load, saved, written};

fn original() -> String {
    std::fs::read_to_string(SAVED_V1).unwrap()
}

fn tree(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn every_released_version_opens_whole_and_is_saved_as_the_current_one() {
    for name in ["v1", "v1-causes", "v2", "v2-counts", "v3-probes", "v3-sampled"] {
        let original = std::fs::read_to_string(format!("tests/fixtures/profiles/{name}.json")).unwrap();
        let mut expected = tree(&original);
        expected["version"] = 3.into();
        assert_eq!(tree(&written(&load(&original).unwrap(), Format::Json)), expected, "{name}");
    }
}

#[test]
fn a_row_of_an_unknown_kind_is_kept() {
    let profile = load(original().replacen("\"kind\":\"function\"", "\"kind\":\"a \\\"macro\"", 1)).unwrap();
    assert_eq!(profile.rows().next().unwrap().kind(), timeit_core::Kind::Other);
    let again = tree(&written(&profile, Format::Json));
    assert_eq!(again["sections"][0]["kind"], "a \"macro");
}

#[test]
fn layout_order_and_unknown_fields_make_no_difference() {
    let sorted_and_indented = serde_json::to_string_pretty(&tree(&original())).unwrap();
    let extended = original().replace("\"kind\"", r#""later":{"a":[1.5e3,null,"\"}"]},"kind""#);
    for text in [format!("\u{feff}{}", original()), sorted_and_indented.replace('\n', "\r\n"), extended] {
        assert_eq!(written(&load(text).unwrap(), Format::Json), written(&saved(), Format::Json));
    }
}

#[test]
fn a_bad_file_is_refused_with_its_name_and_the_cause() {
    let changed = |from, to| original().replacen(from, to, 1);
    for (text, cause) in [
        (String::new(), "empty"),
        ("name,calls".into(), "not a timeit profile"),
        (r#"{"name": "package"}"#.into(), "not a timeit profile"),
        (changed("\"version\":1", "\"version\":4"), "update timeit"),
        (changed("\"parent\":0", "\"parent\":1"), "not an earlier section"),
        (changed("\"calls\":1", "\"calls\":-1"), "calls"),
        (changed("\"calls\":1", "\"calls\":99999999999999999999"), "calls"),
        (changed("\"1\":{", "\"7\":{"), "thread 7"),
        (changed("\"wall_ns\"", &format!("\"deep\":{}", "[".repeat(1_000_000))), "more than 128 deep"),
    ] {
        let message = load(text).unwrap_err().to_string();
        assert!(message.contains("-given.json") && message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let text = original();
    for length in (1..text.trim_end().len()).step_by(97) {
        let message = load(&text.as_bytes()[..length]).unwrap_err().to_string();
        assert!(message.contains("cut short"), "at {length}: {message}");
    }
}

#[test]
fn a_failed_save_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("folder.json")).unwrap();
    for name in ["folder.json", "profile.xml"] {
        assert!(saved().save(folder.path().join(name)).unwrap_err().to_string().contains(name));
    }
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1, "no draft is left behind");
}

#[test]
fn an_error_has_a_kind_and_a_source() {
    fn is_plain_data(
        _: &(impl Clone + Eq + Send + Sync + std::panic::UnwindSafe + std::panic::RefUnwindSafe),
    ) {
    }
    let missing = Profile::load("missing.json").unwrap_err();
    is_plain_data(&missing);
    let source = std::error::Error::source(&missing).unwrap().downcast_ref::<std::io::Error>();
    assert_eq!((missing.kind(), source.unwrap().kind()), (ErrorKind::Io, std::io::ErrorKind::NotFound));

    let read = |text: &str| Profile::from_reader(text.as_bytes()).unwrap_err();
    let errors = [
        read("{}"),
        read(r#"{"format": "timeit-profile", "version": 9}"#),
        "x".parse::<Format>().unwrap_err(),
    ];
    let kinds = [ErrorKind::InvalidProfile, ErrorKind::NewerFormat, ErrorKind::InvalidInput];
    assert_eq!(errors.each_ref().map(Error::kind), kinds);
}

/// JSON, with one piece in twenty replaced by something that is nearly JSON.
fn nearly_json(random: &mut fastrand::Rng, depth: u32) -> String {
    const WORDS: &str = "0 -0 12 1.5 -3e2 1E+2 2e-3 true false null 18446744073709551616";
    const LETTERS: &str = r#"a é 🦀 \n \" \\ \/ \u00e9 \ud83e\udd80 \u0000"#;
    const FAULTS: &str = "01 +1 .5 1. 1.e2 1e - NaN inf -Infinity 1e999 0x1 nul True , : ] } [ { \" ' \t \n \u{c} \
                          \u{a0} \\x \\u12 \\u+123 \\ud83e \\udd80 \\ud83e\\u0041 /**/ ";
    let piece = |random: &mut fastrand::Rng, good: &str| {
        let choices: Vec<_> = if random.u8(..20) == 0 { FAULTS } else { good }.split(' ').collect();
        choices[random.usize(..choices.len())].to_owned()
    };
    let string = |random: &mut fastrand::Rng| {
        format!("\"{}\"", (0..random.u8(..3)).map(|_| piece(random, LETTERS)).collect::<String>())
    };
    let (mut text, close) = match random.u8(..if depth == 0 { 2 } else { 4 }) {
        0 => return piece(random, WORDS),
        1 => return string(random),
        2 => (piece(random, "["), "]"),
        _ => (piece(random, "{"), "}"),
    };
    for index in 0..random.u8(..4) {
        text += &piece(random, if index == 0 { "" } else { ", ,\r\n" });
        if close == "}" {
            text += &(string(random) + &piece(random, ":"));
        }
        text += &nearly_json(random, depth - 1);
    }
    text + &piece(random, "") + &piece(random, close)
}

#[test]
fn a_file_loads_only_if_serde_json_reads_it_and_then_the_same() {
    let mut loaded = 0;
    for seed in 0..20_000 {
        let value = nearly_json(&mut fastrand::Rng::with_seed(seed), seed as u32 % 4);
        for key in ["later", "text", "calls"] {
            let row = format!(r#"{{"kind": "section", "text": "", "{key}": {value}}}"#);
            let text = format!(r#"{{"format": "timeit-profile", "version": 1, "sections": [{row}]}}"#);
            let (ours, theirs) =
                (Profile::from_reader(text.as_bytes()), serde_json::from_str::<Value>(&text));
            let Ok(ours) = ours else {
                assert!(key != "later" || theirs.is_err(), "{text}");
                continue;
            };
            let (row, theirs) = (ours.rows().next().unwrap(), &theirs.expect(&text)["sections"][0]);
            assert_eq!(row.text(), theirs["text"].as_str().unwrap_or(""), "{text}");
            assert_eq!(row.calls() as f64, theirs["calls"].as_f64().unwrap_or(0.0), "{text}");
            loaded += 1;
        }
    }
    assert!((15_000..40_000).contains(&loaded), "{loaded}");
}
