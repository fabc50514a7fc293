//! Imports point down the layers, and no files import each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

type Name = Vec<String>;

/// One file. Its unit tests are left out.
#[derive(Default)]
struct Module {
    /// What it imports under a name, and the modules of which it imports everything.
    aliases: BTreeMap<String, Name>,
    globs: Vec<Name>,
    /// Every path that it uses, apart from those that it only exports.
    uses: Vec<Name>,
    is_exporting: bool,
}

impl Module {
    fn add_use(&mut self, mut path: Name, tree: &UseTree) {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                return self.add_use([path, vec![step.ident.to_string()]].concat(), &step.tree);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(path.clone(), tree));
            }
            UseTree::Glob(_) => return (self.globs.push(path.clone()), self.add_path(path)).1,
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        path.extend((name != "self").then(|| name.to_string()));
        self.aliases.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path.clone());
        self.add_path(path);
    }

    fn add_path(&mut self, path: Name) {
        self.uses.extend((!self.is_exporting).then_some(path));
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(import) => {
                self.is_exporting = !matches!(import.vis, syn::Visibility::Inherited);
                self.add_use(Vec::new(), &import.tree);
                self.is_exporting = false;
            }
            // An inline module's `super` is its own file, so only its paths from the root matter.
            Item::Mod(inline) if inline.ident != "tests" => {
                let mut inner = Self::default();
                visit::visit_item_mod(&mut inner, inline);
                self.uses.extend(inner.uses.into_iter().filter(|path| path[0] == "crate"));
            }
            Item::Mod(_) => {}
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let name: Name = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        self.uses.extend((name.len() > 1).then_some(name));
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

struct Crate(BTreeMap<Name, Module>);

impl Crate {
    fn read(folder: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join("src");
        let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
        let sources =
            files.filter(|file| file.extension().is_some_and(|it| it == "rs") && !file.ends_with("tests.rs"));
        Self::of(sources.map(|file| {
            let name =
                file.strip_prefix(&root).unwrap().with_extension("").to_str().unwrap().replace('\\', "/");
            (name, std::fs::read_to_string(file).unwrap())
        }))
    }

    fn of(files: impl Iterator<Item = (String, String)>) -> Self {
        let parse = |(file, text): (String, String)| {
            let mut module = Module::default();
            module.visit_file(&syn::parse_file(&text).unwrap());
            (
                file.split('/')
                    .filter(|step| !["mod", "lib", "main"].contains(step))
                    .map(String::from)
                    .collect(),
                module,
            )
        };
        Self(files.map(parse).collect())
    }

    /// The file that defines what `path` names in the file `from`, if that is in this crate.
    fn resolve(&self, from: &Name, path: &[String], steps_left: u32) -> Option<Name> {
        let Some((first, rest)) = path.split_first() else { return Some(from.clone()) };
        let (module, steps_left) = (self.0.get(from)?, steps_left.checked_sub(1)?);
        let child = [from, &path[..1]].concat();
        match (first.as_str(), module.aliases.get(first)) {
            ("crate", _) => self.inside(&Vec::new(), rest, steps_left),
            ("super", _) => self.inside(&from[..from.len() - 1].to_vec(), rest, steps_left),
            ("self", _) => self.inside(from, rest, steps_left),
            _ if self.0.contains_key(&child) => self.inside(&child, rest, steps_left),
            (_, Some(alias)) => self.resolve(from, &[alias, rest].concat(), steps_left),
            _ => None,
        }
    }

    fn inside(&self, module: &Name, path: &[String], steps_left: u32) -> Option<Name> {
        let through_glob = |glob: &Name| self.resolve(module, glob, steps_left);
        let imported = self.resolve(module, path, steps_left);
        imported.or_else(|| self.0.get(module)?.globs.iter().find_map(through_glob)).or(Some(module.clone()))
    }

    fn imports(&self) -> BTreeSet<(String, String)> {
        let of_module = |(name, module): (&Name, &Module)| {
            let targets = module.uses.iter().filter_map(|path| self.resolve(name, path, 20));
            let others = targets.filter(|target| target != name && !self.is_only_a_list(target));
            others.map(|target| (name.join("/"), target.join("/"))).collect::<Vec<_>>()
        };
        self.0.iter().flat_map(of_module).collect()
    }

    /// A file of nothing but `mod` and `pub use` lines cannot be part of a circle.
    fn is_only_a_list(&self, name: &Name) -> bool {
        self.0[name].uses.is_empty()
            && self.0.keys().any(|other| other.len() > name.len() && other.starts_with(name))
    }

    /// `layers` go from the top down, and may name several folders or files each.
    fn upward_imports(&self, layers: &[&[&str]]) -> Vec<(String, String)> {
        let is_in = |file: &str, part: &&str| file == *part || file.starts_with(&format!("{part}/"));
        let level = |file: &str| {
            let level = layers.iter().position(|layer| layer.iter().any(|part| is_in(file, part)));
            level.unwrap_or_else(|| panic!("{file:?} is in no layer"))
        };
        self.imports().into_iter().filter(|(from, to)| level(from) > level(to)).collect()
    }

    /// What is left when files that import nothing, or that nothing imports, are taken away again and again.
    fn circles(&self, unit: fn(&str) -> &str) -> BTreeSet<(String, String)> {
        let all = self.imports().into_iter().map(|(from, to)| (unit(&from).to_owned(), unit(&to).to_owned()));
        let mut imports: BTreeSet<_> = all.filter(|(from, to)| from != to).collect();
        loop {
            let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = imports.iter().cloned().unzip();
            let count = imports.len();
            imports.retain(|(from, to)| imported.contains(from) && importers.contains(to));
            if imports.len() == count {
                return imports;
            }
        }
    }

    fn assert_layered(&self, layers: &[&[&str]]) {
        assert!(self.imports().len() > 30);
        assert_eq!(self.upward_imports(layers), []);
        assert_eq!(self.circles(|file| file), [].into(), "among files");
        assert_eq!(self.circles(|file| file.split('/').next().unwrap()), [].into(), "among folders");
    }
}

#[test]
fn the_library_is_layered() {
    Crate::read("timeit-core").assert_layered(&[
        &["", "timing", "session"],
        &["snapshot"],
        &["record/probe"],
        &["record/runtime"],
        &["record/alloc"],
        &["record/thread"],
        &["record/tree"],
        &["record/sys"],
    ]);
}

#[test]
fn the_profile_is_layered() {
    Crate::read("crates/profile").assert_layered(&[
        &["", "margin", "scale"],
        &["diff", "settings"],
        &["report"],
        &["data"],
        &["base", "source_text"],
    ]);
}

#[test]
fn the_command_line_tool_is_layered() {
    Crate::read("timeit-cli").assert_layered(&[
        &["", "commands"],
        &["lsp", "top"],
        &["build", "launch", "saved", "export"],
        &["source"],
        &["project"],
        &["messages"],
    ]);
}

#[test]
fn the_sampler_is_layered() {
    Crate::read("crates/sample").assert_layered(&[
        &["", "elsewhere", "linux/service"],
        &["linux/intervals"],
        &["linux/link", "linux/trace", "linux/fold", "linux/allocations"],
        &["linux/samples"],
        &["linux/stack"],
        &["counter", "linux/cpu", "linux/files", "linux/log", "code", "orders", "refusal"],
    ]);
}

#[test]
fn an_upward_import_and_a_circle_are_found_through_exports() {
    let files = [
        ("lib", "mod high; mod low; pub use high::Table;"),
        ("high/mod", "mod table; pub use table::Table;"),
        ("high/table", "use crate::low; pub struct Table(low::Cell);"),
        ("low", "pub struct Cell; fn show(_: crate::Table) {}"),
    ];
    let made_up = Crate::of(files.into_iter().map(|(name, text)| (name.into(), text.into())));
    assert_eq!(made_up.upward_imports(&[&["high"], &["low"]]), [("low".into(), "high/table".into())]);
    assert_eq!(made_up.circles(|file| file).len(), 2);
}
