//! The manifests of the copy: members gain a dependency on the library, and every package that is
//! reached by a path is reached inside the copy, so that Cargo sees one of each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, value};

use super::Mirror;
use super::plan::Plan;
use crate::project::{Project, folder_of, normalized};
use crate::source::{self, LIBRARY};

/// It lets Cargo update the locked versions that the library cannot use. See the build script.
const REQUIREMENTS: &str = "timeit-requirements";

pub fn add(plan: &mut Plan, project: &Project, mirror: &Mirror, embedded: &Path) -> Result<()> {
    let root = project.root.join("Cargo.toml");
    let mut walk = Walk { mirror, manifests: BTreeMap::new(), library: None };
    let mut pending: Vec<PathBuf> =
        project.members.iter().map(|member| (&member.manifest_path).into()).collect();
    pending.push(root.clone());
    while let Some(path) = pending.pop() {
        walk.read(path, &mut pending)?;
    }

    // A program must have one recorder, so a project that has the library keeps its own.
    let library = walk.library.or_else(|| locked_library(&project.root));
    let mut library = library.unwrap_or_else(|| at_path(&embedded.join(LIBRARY)));
    library.insert("package", LIBRARY.into());
    library.insert("default-features", false.into());
    library.insert("features", Array::from_iter(["enabled"]).into());

    for (path, (mut manifest, has_changed)) in walk.manifests {
        let member = project.members.iter().find(|member| member.manifest_path == path);
        if let Some(member) = member.filter(|member| !source::is_profiler(member)) {
            let kind = if source::is_macro_package(member) { "dev-dependencies" } else { "dependencies" };
            // In a table of its own, it can stand beside an optional one of the same name.
            manifest["target"]["cfg(all())"][kind][source::dependency_name(member)] = value(library.clone());
            manifest["target"]["cfg(any())"][kind][REQUIREMENTS] =
                value(at_path(&embedded.join(REQUIREMENTS)));
        }
        if path == root && !manifest.contains_key("workspace") {
            manifest["workspace"] = lone_workspace(&project.root)?;
        }
        plan.include(if manifest.contains_key("package") { folder_of(&path) } else { &path });
        if has_changed || member.is_some() || path == root {
            plan.write(&path, manifest.to_string().into());
        }
    }
    Ok(())
}

struct Walk<'a> {
    mirror: &'a Mirror,
    /// Each with whether it was edited.
    manifests: BTreeMap<PathBuf, (DocumentMut, bool)>,
    /// Where the project gets the library, if it uses it.
    library: Option<InlineTable>,
}

impl Walk<'_> {
    fn read(&mut self, path: PathBuf, pending: &mut Vec<PathBuf>) -> Result<()> {
        // A missing one is Cargo's to report, if it is needed at all.
        if self.manifests.contains_key(&path) || !path.is_file() {
            return Ok(());
        }
        let (mut manifest, mut has_changed) = (parse(&path)?, false);
        let folder = folder_of(&path);
        pending.extend(workspace_of(folder, &manifest));
        if manifest.get("package").and_then(|package| package.get("name")?.as_str()) == Some(LIBRARY) {
            self.library.get_or_insert_with(|| at_path(&self.mirror.copy_of(folder)));
        }
        for_each_dependency(manifest.as_table_mut(), &mut |name, dependency, is_patch| {
            let given = dependency.get("path").and_then(Item::as_str).map(PathBuf::from);
            if let Some(given) = &given {
                let package = normalized(&folder.join(given));
                pending.push(package.join("Cargo.toml"));
                if given.is_absolute() {
                    dependency["path"] = value(&*self.mirror.copy_of(&package).to_string_lossy());
                    has_changed = true;
                }
            }
            let is_library = dependency.get("package").and_then(Item::as_str).unwrap_or(name) == LIBRARY;
            if is_library && !is_patch && given.is_none() && dependency.get("workspace").is_none() {
                self.library.get_or_insert_with(|| remote_source(dependency));
            }
        });
        self.manifests.insert(path, (manifest, has_changed));
        Ok(())
    }
}

fn at_path(folder: &Path) -> InlineTable {
    InlineTable::from_iter([("path", &*folder.to_string_lossy())])
}

fn parse(path: &Path) -> Result<DocumentMut> {
    let attempt = || anyhow::Ok(std::fs::read_to_string(path)?.parse()?);
    attempt().with_context(|| format!("cannot read {}", path.display()))
}

/// The manifest that a package may inherit from.
fn workspace_of(folder: &Path, manifest: &DocumentMut) -> Option<PathBuf> {
    if let Some(given) = manifest.get("package").and_then(|package| package.get("workspace")?.as_str()) {
        return Some(normalized(&folder.join(given).join("Cargo.toml")));
    }
    let mut above = folder.ancestors().map(|folder| folder.join("Cargo.toml"));
    above.find(|path| parse(path).is_ok_and(|manifest| manifest.contains_key("workspace")))
}

/// Visits each with its key, and with whether it only stands in for another.
fn for_each_dependency(table: &mut dyn TableLike, visit: &mut dyn FnMut(&str, &mut Item, bool)) {
    fn children(item: &mut Item) -> impl Iterator<Item = (toml_edit::KeyMut<'_>, &mut Item)> {
        item.as_table_like_mut().into_iter().flat_map(|table| table.iter_mut())
    }
    for (key, item) in table.iter_mut() {
        let (lists, scopes): (Vec<&mut Item>, Vec<&mut Item>) = match key.get() {
            "workspace" => (vec![], vec![item]),
            "target" => (vec![], children(item).map(|(_, target)| target).collect()),
            "patch" => (children(item).map(|(_, registry)| registry).collect(), vec![]),
            key if key == "replace" || key.ends_with("dependencies") => (vec![item], vec![]),
            _ => continue,
        };
        for (name, dependency) in lists.into_iter().flat_map(children) {
            visit(name.get(), dependency, !key.ends_with("dependencies"));
        }
        for scope in scopes.into_iter().filter_map(Item::as_table_like_mut) {
            for_each_dependency(scope, visit);
        }
    }
}

fn remote_source(dependency: &Item) -> InlineTable {
    let keys = ["version", "registry", "registry-index", "git", "branch", "tag", "rev"];
    let given = keys.into_iter().filter_map(|key| Some((key, dependency.get(key)?.as_str()?)));
    given.chain(dependency.as_str().map(|version| ("version", version))).collect()
}

/// The library, if only a remote dependency uses it.
fn locked_library(root: &Path) -> Option<InlineTable> {
    let lock = parse(&root.join("Cargo.lock")).ok()?;
    let mut packages = lock.get("package")?.as_array_of_tables()?.iter();
    let package = packages.find(|package| package.get("name").and_then(Item::as_str) == Some(LIBRARY))?;
    let (source, version) = (package.get("source")?.as_str()?, package.get("version")?.as_str()?);
    let Some(git) = source.strip_prefix("git+") else {
        return Some(InlineTable::from_iter([
            ("version", version),
            ("registry-index", source.trim_start_matches("registry+")),
        ]));
    };
    let mut url = url::Url::parse(git).ok()?;
    let mut table: InlineTable =
        url.query_pairs().map(|(key, given)| (key.into_owned(), given.into_owned())).collect();
    url.set_query(None);
    url.set_fragment(None);
    table.insert("git", url.as_str().into());
    Some(table)
}

/// Keeps the copy of a lone package out of any workspace above it, without gaining members.
fn lone_workspace(root: &Path) -> Result<Item> {
    let entries = root.read_dir().with_context(|| format!("cannot read {}", root.display()))?;
    let folders = entries.flatten().filter(|entry| entry.path().is_dir());
    let mut names: Vec<_> = folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    Ok(Table::from_iter([("exclude", value(Array::from_iter(names)))]).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_library_comes_from_where_the_lock_file_has_it() {
        let folder = tempfile::tempdir().unwrap();
        for (source, expected) in [
            ("git+file:///lib?branch=a%2Fb#0123", r#"{ branch = "a/b", git = "file:///lib" }"#),
            ("registry+file:///index", r#"{ version = "0.1.0", registry-index = "file:///index" }"#),
        ] {
            let lock = format!("[[package]]\nname = '{LIBRARY}'\nversion = '0.1.0'\nsource = '{source}'");
            std::fs::write(folder.path().join("Cargo.lock"), lock).unwrap();
            assert_eq!(locked_library(folder.path()).unwrap().to_string(), expected);
        }
    }

    #[test]
    fn a_dependency_gives_its_source_and_nothing_else() {
        let manifest: DocumentMut =
            "a = '0.1'\nb = { git = 'url', tag = 'v1', optional = true }".parse().unwrap();
        assert_eq!(remote_source(&manifest["a"]).to_string(), r#"{ version = "0.1" }"#);
        assert_eq!(remote_source(&manifest["b"]).to_string(), r#"{ git = "url", tag = "v1" }"#);
    }
}
