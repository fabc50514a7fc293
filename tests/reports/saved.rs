//! The saved profile: each format version opens whole, and a bad file is refused with its cause.

use serde_json::Value;
use timeit_core::Format;

use crate::{SAVED_V1, load, saved, written};

fn original() -> String {
    std::fs::read_to_string(SAVED_V1).unwrap()
}

fn tree(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn version_1_opens_whole() {
    assert_eq!(tree(&written(&saved(), Format::Json)), tree(&original()));
}

#[test]
fn a_row_of_an_unknown_kind_is_kept_and_needs_version_2() {
    let profile = load(original().replacen("\"kind\":\"function\"", "\"kind\":\"a \\\"macro\"", 1)).unwrap();
    assert_eq!(profile.rows().next().unwrap().kind(), timeit_core::Kind::Other);
    let again = tree(&written(&profile, Format::Json));
    assert_eq!((&again["sections"][0]["kind"], &again["version"]), (&"a \"macro".into(), &2.into()));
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
        (changed("\"version\":1", "\"version\":3"), "update timeit"),
        (changed("\"parent\":0", "\"parent\":1"), "not an earlier section"),
        (changed("\"calls\":1", "\"calls\":-1"), "calls"),
        (changed("\"calls\":1", "\"calls\":99999999999999999999"), "calls"),
        (changed("\"1\":{", "\"7\":{"), "thread 7"),
        (changed("\"wall_ns\"", &format!("\"deep\":{}", "[".repeat(1_000_000))), ""),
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
