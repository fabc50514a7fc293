//! Made-up profiles of real code, and short ways to read the server's answers.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use syn::visit::{self, Visit};
use timeit_profile::source_text;

use super::client::{Editor, position, uri_of};
use crate::support::Sandbox;

/// Starts the server away from the workspace, since an editor need not start it there.
pub fn editor(sandbox: &Sandbox, capabilities: Value, settings: Value) -> Editor {
    let mut command = sandbox.command("lsp");
    command.current_dir(std::env::temp_dir()).env_remove("CARGO_TARGET_DIR");
    let root = uri_of(&sandbox.current);
    Editor::start(
        command,
        json!({"rootUri": root, "capabilities": capabilities, "initializationOptions": settings}),
    )
}

/// A profile of `file` with the rows that the profiler would find in `text`, or those of them that have no `cold`
/// on their line. Each row was called as often as the number of its line, so a hint tells where it comes from.
pub fn profile_of(file: &str, text: &str) -> Value {
    let mut functions = Functions { path: vec!["app".into()], bodies: Vec::new() };
    functions.visit_file(&syn::parse_file(text).unwrap());
    let (mut rows, lines) = (Vec::new(), source_text::lines(text).collect::<Vec<_>>());
    for (function, body) in functions.bodies {
        let mut indices: Vec<Option<usize>> = Vec::new();
        for row in body {
            let ((line, column), parent) = (row.start, row.parent.map(|parent| indices[parent]));
            let has_run = parent != Some(None) && !lines[line - 1].contains("// cold");
            indices.push(has_run.then_some(rows.len()));
            rows.extend(has_run.then(|| {
                json!({
                    "parent": parent, "kind": format!("{:?}", row.kind).to_lowercase(), "function": function,
                    "file": file, "line": line, "column": column, "text": row.text, "calls": line, "time_ns": 0,
                })
            }));
        }
    }
    let files = json!([{"path": file, "hash": source_text::hash(text)}]);
    json!({"format": "timeit-profile", "version": 2, "wall_ns": 1, "files": files, "threads": [], "sections": rows})
}

struct Functions {
    path: Vec<String>,
    bodies: Vec<(String, Vec<timeit_rewrite::outline::Row>)>,
}

impl Functions {
    fn within(&mut self, name: &syn::Ident, visit: impl FnOnce(&mut Self)) {
        self.path.push(name.to_string());
        visit(self);
        self.path.pop();
    }

    fn add(&mut self, signature: &syn::Signature, block: &syn::Block) {
        self.within(&signature.ident, |functions| {
            let bodies = timeit_rewrite::outline::bodies(signature, block.clone(), None);
            functions.bodies.extend(bodies.into_iter().map(|body| (functions.path.join("::"), body)));
            functions.visit_block(block);
        });
    }
}

impl Visit<'_> for Functions {
    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.add(&item.sig, &item.block);
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.add(&item.sig, &item.block);
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.within(&item.ident, |functions| visit::visit_item_mod(functions, item));
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        let syn::Type::Path(name) = &*item.self_ty else { return };
        self.within(&name.path.segments.last().unwrap().ident, |functions| {
            visit::visit_item_impl(functions, item)
        });
    }
}

fn number(value: &Value) -> u32 {
    value.as_u64().unwrap() as u32
}

impl Editor {
    /// Each with its line and column, from 0.
    pub fn hints(&mut self) -> Vec<(u32, u32, String)> {
        let read = |hint: Value| {
            let at = &hint["position"];
            (number(&at["line"]), number(&at["character"]), hint["label"].as_str().unwrap().into())
        };
        self.hints_before(1 << 30).into_iter().map(read).collect()
    }

    /// For a profile from [`profile_of`]: each hinted line, and the line whose figures it has. Both count from 1.
    pub fn origins(&mut self) -> Vec<(u32, u32)> {
        let calls = |label: &str| {
            label.split(" · ").find_map(|part| part.strip_suffix('×')?.replace(',', "").parse().ok())
        };
        self.hints().into_iter().map(|(line, _, label)| (line + 1, calls(&label).unwrap())).collect()
    }

    pub fn lenses(&mut self) -> Vec<(u32, String)> {
        let lenses = self.ask("textDocument/codeLens", json!({"textDocument": {"uri": self.uri}})).unwrap();
        let read = |lens: &Value| {
            (number(&lens["range"]["start"]["line"]), lens["command"]["title"].as_str().unwrap().into())
        };
        lenses.as_array().unwrap().iter().map(read).collect()
    }

    /// Empty if there is none.
    pub fn hover(&mut self, line: u32) -> String {
        let asked = json!({"textDocument": {"uri": self.uri}, "position": position((line, 4))});
        self.ask("textDocument/hover", asked).unwrap()["contents"]["value"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    /// The parameters of each message of this kind so far.
    pub fn all_heard(&mut self, method: &str) -> Vec<Value> {
        // What was sent before an answer has arrived with it.
        self.hints();
        self.heard.iter().filter(|heard| heard.0 == method).map(|heard| heard.1.clone()).collect()
    }

    pub fn messages(&mut self) -> Vec<String> {
        self.all_heard("window/showMessage")
            .iter()
            .map(|shown| shown["message"].as_str().unwrap().into())
            .collect()
    }

    pub fn configure(&mut self, settings: Value) {
        self.tell("workspace/didChangeConfiguration", json!({"settings": {"timeit": settings}}));
    }

    #[track_caller]
    pub fn wait_until(&mut self, is_done: impl Fn(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !is_done(self) {
            assert!(
                Instant::now() < deadline,
                "waited in vain, with {:?} and {:?}",
                self.hints(),
                self.heard
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Waits until the profile is loaded, which a crowded machine may not manage before the first answer.
    pub fn loaded(mut self) -> Self {
        self.wait_until(|editor| {
            editor.ask("timeit/hottestLines", Value::Null).unwrap() != json!([]) || !editor.hints().is_empty()
        });
        self
    }
}
