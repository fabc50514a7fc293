//! Which profile is shown, and on which files.

use serde_json::{Value, json};

use super::client::{Editor, uri_of};
use super::support::editor;
use crate::support::{RUN, SOURCE, Sandbox, sample, with_sample};

/// A run appears whole, as it does when `cargo timeit` saves it.
fn save(sandbox: &Sandbox, file: &str, contents: &str) {
    sandbox.write(&format!("{file}.draft"), contents);
    std::fs::rename(sandbox.path(&format!("{file}.draft")), sandbox.path(file)).unwrap();
}

fn shows(editor: &mut Editor, share: &str) -> bool {
    editor.hints().iter().any(|hint| hint.2.contains(share))
}

#[test]
fn a_new_run_is_picked_up_and_a_missing_or_damaged_one_gets_one_message() {
    let sandbox = Sandbox::new();
    sandbox.package(".", "", "main.rs", "");
    let refreshes = json!({"workspace": {"inlayHint": {"refreshSupport": true}}});
    let mut editor = editor(&sandbox, refreshes, Value::Null);
    editor.open(&sandbox.path("app.rs"), SOURCE);
    editor.wait_until(|editor| !editor.messages().is_empty());

    let asked = editor.all_heard("workspace/inlayHint/refresh").len();
    save(&sandbox, "target/timeit/runs/9.json", &sample(0, 70));
    editor.wait_until(|editor| shows(editor, " 70%"));
    assert_eq!(editor.all_heard("workspace/inlayHint/refresh").len(), asked + 1);
    save(&sandbox, "target/timeit/runs/10.json", &sample(0, 20));
    editor.wait_until(|editor| shows(editor, " 40%"));
    assert!(editor.hover(5).contains("run 10") && editor.hover(5).contains("70.0ms → 20.0ms"));

    save(&sandbox, "target/timeit/runs/11.json", &sample(0, 70)[..200]);
    editor.wait_until(|editor| editor.hints().is_empty());
    editor.edit((0, 0), (0, 0), "\n");
    save(&sandbox, "target/timeit/runs/12.json", &sample(0, 90));
    editor.wait_until(|editor| shows(editor, " 75%"));
    assert!(!editor.hover(6).contains("run before"));

    let messages = editor.messages();
    let [none, damaged] = &messages[..] else { panic!("{messages:?}") };
    assert!(none.contains("no run is saved") && none.contains("cargo timeit run"), "{none}");
    assert!(damaged.contains("cannot read") && damaged.contains("11.json"), "{damaged}");
    assert!(editor.all_heard("workspace/codeLens/refresh").is_empty());
}

#[test]
fn settings_can_change_and_a_bad_one_is_named() {
    let sandbox = with_sample();
    let mut editor = editor(&sandbox, json!({}), Value::Null);
    editor.open(&sandbox.path("app.rs"), SOURCE);
    editor.wait_until(|editor| editor.messages().len() == 1);
    editor.configure(json!({"profile": "absent.json"}));
    editor.wait_until(|editor| editor.messages().len() == 2);
    editor.configure(json!({"profile": "app.json"}));
    editor.wait_until(|editor| shows(editor, " 70%"));
    editor.configure(json!({"minShare": "5%"}));
    editor.tell("workspace/didChangeConfiguration", json!({"settings": null}));
    assert!(shows(&mut editor, " 70%"));
    let (messages, causes) =
        (editor.messages(), ["no Cargo.toml", "absent.json", "`minShare` must be a number"]);
    assert!(
        messages.len() == 3 && messages.iter().zip(causes).all(|(message, cause)| message.contains(cause)),
        "{messages:?}"
    );
}

#[test]
fn each_folder_shows_its_own_run_and_not_that_of_a_project_that_shares_its_target() {
    let sandbox = Sandbox::new();
    let run_of = |root: &str, step| {
        let mut run: Value = serde_json::from_str(&sample(0, step)).unwrap();
        run["files"] = json!([{"path": "app.rs", "root": sandbox.path(root)}]);
        run.to_string()
    };
    // The second is a copy of the first, with the runs that were made there.
    for (folder, target, step) in
        [("first", "first/target", 70), ("second", "second/target", 20), ("third", "shared", 90)]
    {
        sandbox.package(folder, "", "main.rs", "");
        save(&sandbox, &format!("{target}/timeit/runs/1.json"), &run_of("first", step));
    }
    sandbox.write("third/.cargo/config.toml", "build.target-dir = '../shared'");
    let mut editor = editor(&sandbox, json!({}), Value::Null);
    let added =
        ["first", "second", "third"].map(|name| json!({"uri": uri_of(&sandbox.path(name)), "name": name}));
    editor.tell("workspace/didChangeWorkspaceFolders", json!({"event": {"added": added, "removed": []}}));
    for (folder, share) in [("first", " 70%"), ("second", " 40%")] {
        editor.open(&sandbox.path(folder).join("app.rs"), SOURCE);
        editor.wait_until(|editor| shows(editor, share));
    }
    editor.open(&sandbox.path("third/app.rs"), SOURCE);
    editor
        .wait_until(|editor| editor.messages().iter().any(|message| message.contains("first, which shares")));
    assert_eq!(editor.hints(), []);
}

#[cfg(unix)]
#[test]
fn a_file_is_found_through_links_and_outside_the_workspace() {
    let sandbox = Sandbox::new();
    let dependency = sandbox.path("registry/dep #1/lib.rs");
    sandbox.write("registry/dep #1/lib.rs", SOURCE);
    sandbox.write("real/app.rs", SOURCE);
    sandbox.write("real/app.json", sample(0, 70));
    sandbox
        .write("real/dep.json", super::support::profile_of(dependency.to_str().unwrap(), SOURCE).to_string());
    std::os::unix::fs::symlink(sandbox.path("real"), sandbox.path("link")).unwrap();
    std::os::unix::fs::symlink(sandbox.path("real/app.rs"), sandbox.path("alias.rs")).unwrap();
    let sandbox = sandbox.within("link");
    let mut editor = editor(&sandbox, json!({}), json!({"profile": "app.json"})).loaded();
    let hottest = editor.ask("timeit/hottestLines", Value::Null).unwrap();
    assert_eq!(hottest[0]["location"]["uri"], uri_of(&sandbox.path("app.rs")));
    for file in ["link/app.rs", "real/app.rs", "alias.rs"] {
        editor.open(&sandbox.root.join(file), SOURCE);
        assert!(shows(&mut editor, " 70%"), "{file}");
    }
    editor.configure(json!({"profile": "dep.json", "minShare": 0}));
    editor.open(&dependency, SOURCE);
    editor.wait_until(|editor| editor.origins().len() == 5);
}

#[test]
fn the_server_outlives_what_it_cannot_serve_and_ends_as_the_protocol_says() {
    let sandbox = with_sample();
    let start = || editor(&sandbox, json!({}), json!({"profile": "app.json"}));
    let mut editor = start();
    assert_eq!(editor.ask("textDocument/definition", json!({})).unwrap_err().code, -32601);
    assert_eq!(editor.ask("textDocument/hover", json!({})).unwrap_err().code, -32602);
    editor.uri = "untitled:Untitled-1".into();
    editor.edit((0, 0), (0, 0), "fn main() {}");
    assert_eq!(editor.hints(), []);
    editor.ask("shutdown", Value::Null).unwrap();
    assert_eq!(editor.ask("timeit/hottestLines", Value::Null).unwrap_err().code, -32600);
    assert_eq!((editor.leave(), start().leave()), (Some(0), Some(1)));
}

#[test]
fn the_rows_of_a_real_run_are_found_in_a_file_that_has_changed_since() {
    let code = r#"
struct Grid<T>(Vec<T>);
mod shapes {
    impl<T: Copy> IntoIterator for &super::Grid<T> {
        type Item = T;
        type IntoIter = std::vec::IntoIter<T>;
        #[inline] fn into_iter(self) -> Self::IntoIter { self.0.clone().into_iter() }
    }
}
impl Grid<u8> {
    fn r#loop(&self) -> u8 {
        let (mut sum, name) = (0, String::new());
        for cell in self {
            match cell {
                0 => sum += 1,
                _ if name.is_empty() => {
                    sum += 2;
                }
                _ => {}
            }
        }
        sum
    }
}
fn main() {
    let sum = std::thread::spawn(|| {
        Grid(vec![0, 1]).r#loop()
    });
    assert_eq!(sum.join().unwrap(), 3);
}
"#;
    let sandbox = Sandbox::building();
    sandbox.package(".", "", "main.rs", code);
    let (_, profile) = sandbox.profile(&format!("{RUN} --all"));
    let lines: std::collections::BTreeSet<_> = profile.rows().map(|row| row.line()).collect();
    let changed = format!("\n{code}");
    sandbox.write("src/main.rs", &changed);
    let initialize = json!({"capabilities": {}, "initializationOptions": {"minShare": 0}});
    let mut editor = Editor::start(sandbox.command("lsp --stdio"), initialize);
    editor.open(&sandbox.path("src/main.rs"), &changed);
    // Hints count lines from 0, and all have moved down by one.
    assert_eq!(editor.loaded().hints().iter().map(|hint| hint.0).collect::<Vec<_>>(), Vec::from_iter(lines));
}
