//! A misuse gives one error, at the right place, that says what to do.

use crate::toolchain::{DEFAULT, fixture};

/// Each message with the text that it underlines. The compiler's own layout changes too often.
fn messages(source: &str) -> String {
    let describe = |note: &serde_json::Value| {
        let (span, message) = (&note["spans"][0], note["message"].as_str()?);
        let [start, end] = ["byte_start", "byte_end"].map(|key| span[key].as_u64().map(|at| at as usize));
        Some(format!("line {}, at `{}`: {message}\n", span["line_start"], &source[start?..end?]))
    };
    DEFAULT.compile(source).diagnostics.iter().filter_map(describe).collect()
}

#[test]
fn each_misuse_of_the_attribute_has_one_message() {
    let source = fixture("errors/misuse.rs");
    let messages = messages(&source);
    assert_eq!(messages.lines().count(), source.matches("#[timeit_all").count() - 1, "{messages}");
    insta::assert_snapshot!(messages);
}

#[test]
fn an_await_inside_a_section_names_the_fix() {
    insta::assert_snapshot!(messages(&fixture("errors/await_in_section.rs")));
}

#[test]
fn a_guard_across_an_await_is_not_send_and_names_the_fix() {
    let program = DEFAULT.compile(
        "fn spawn(_: impl Send) {}
         fn main() { spawn(async { let _open = timeit_core::section(\"a\"); async {}.await; }) }",
    );
    assert!(program.rendered().contains("ToSpanAnAwaitUseTimedInstead"), "{}", program.rendered());
}
