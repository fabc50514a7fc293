//! Embeds the sources of the library's crates, which profiled projects are built against.
//!
//! The crates say where they are, so this works alike in a checkout, a git install and a registry.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, value};

/// In the order of `SOURCE_FOLDERS`.
const CRATES: [&str; 4] = ["timeit-core", "timeit-macros", "timeit-rewrite", "timeit-profile"];

fn main() -> Result<()> {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").context("OUT_DIR is not set")?);
    let mut list = String::from("&[\n");
    for (name, folder) in CRATES.iter().zip(timeit_core::SOURCE_FOLDERS) {
        let (folder, manifest) = (Path::new(folder), out.join(format!("{name}.toml")));
        let standalone = standalone_manifest(folder)?;
        fs::write(&manifest, standalone.to_string())?;
        writeln!(list, "(\"{name}/Cargo.toml\", include_bytes!({manifest:?})),")?;
        println!("cargo::rerun-if-changed={}", folder.join("src").display());
        for entry in walkdir::WalkDir::new(folder.join("src")).follow_links(true).sort_by_file_name() {
            let path = entry?.into_path();
            if path.is_file() {
                let inside = Path::new(name).join(path.strip_prefix(folder)?);
                writeln!(list, "({inside:?}, include_bytes!({path:?})),")?;
            }
        }
    }
    let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").context("the package has no folder")?);
    let lock = package.ancestors().map(|folder| folder.join("Cargo.lock")).find(|lock| lock.exists());
    writeln!(list, "(\"Cargo.lock\", include_bytes!({:?})),", lock.context("there is no Cargo.lock")?)?;
    Ok(fs::write(out.join("library.rs"), list + "]")?)
}

fn read_manifest(folder: &Path) -> Result<DocumentMut> {
    let path = folder.join("Cargo.toml");
    println!("cargo::rerun-if-changed={}", path.display());
    Ok(fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?.parse()?)
}

/// The `[workspace]` of the nearest manifest above a package that has one.
fn workspace_of(folder: &Path) -> Result<Item> {
    let above = folder.ancestors().skip(1).filter(|above| above.join("Cargo.toml").exists());
    let workspace = above.filter_map(|above| read_manifest(above).ok()?.remove("workspace")).next();
    workspace.with_context(|| format!("{} is in no workspace", folder.display()))
}

/// Only what builds the library, with nothing inherited from its workspace.
fn standalone_manifest(folder: &Path) -> Result<DocumentMut> {
    let mut manifest = read_manifest(folder)?;
    manifest.retain(|key, _| ["package", "lib", "features", "dependencies", "target"].contains(&key));
    let package = manifest["package"].as_table_mut().context("no [package]")?;
    package.retain(|key, _| ["name", "version", "edition", "rust-version"].contains(&key));
    for (key, item) in package.iter_mut().filter(|(_, item)| item.get("workspace").is_some()) {
        *item = workspace_of(folder)?["package"][key.get()].clone();
    }
    let dependencies = manifest.get_mut("dependencies").and_then(Item::as_table_like_mut);
    for (name, dependency) in dependencies.into_iter().flat_map(|all| all.iter_mut()) {
        if CRATES.contains(&name.get()) {
            dependency["path"] = value(format!("../{name}"));
        }
    }
    Ok(manifest)
}
