//! One call of the compiler, as Cargo spells it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::library::Library;
use super::mirror::Mirror;
use super::stripping;
use crate::source::{CRATE, resolved};

#[derive(Clone)]
pub struct Invocation {
    /// The compiler, after the workspace's wrapper if there is one.
    pub programs: Vec<OsString>,
    pub arguments: Vec<String>,
    /// Whether the arguments were too long for a command line, and came in a file.
    pub is_long: bool,
}

impl Invocation {
    /// `None` if it builds no crate of Cargo's, as when Cargo or a build script asks the compiler something.
    pub fn parse(words: &[OsString]) -> Result<Option<Self>> {
        let is_first = |word: &OsString| word == "--crate-name" || word.as_encoded_bytes().starts_with(b"@");
        let (programs, rest) = words.split_at(words.iter().position(is_first).unwrap_or(words.len()));
        // The compiler takes only Unicode.
        let mut arguments: Vec<String> = rest.iter().map(|word| word.to_string_lossy().into()).collect();
        let file = arguments.first().and_then(|word| word.strip_prefix('@')).map(PathBuf::from);
        if let Some(file) = &file {
            let text =
                std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
            arguments.splice(..1, text.lines().map(String::from));
        }
        let call = Self { programs: programs.into(), arguments, is_long: file.is_some() };
        let is_cargos = call.value("--crate-name") == std::env::var("CARGO_CRATE_NAME").ok().as_deref()
            && call.value("--out-dir").is_some()
            && call.values("--emit").any(|kinds| kinds.split(',').any(|kind| kind == "dep-info"));
        Ok(is_cargos.then_some(call))
    }

    /// Of `--flag value` and `--flag=value`.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        let before = std::iter::once("").chain(self.arguments.iter().map(String::as_str));
        before.zip(&self.arguments).filter_map(move |(before, word)| {
            if before == flag { Some(word.as_str()) } else { word.strip_prefix(flag)?.strip_prefix('=') }
        })
    }

    pub fn value<'a>(&'a self, flag: &'a str) -> Option<&'a str> {
        self.values(flag).next()
    }

    pub fn out_folder(&self) -> &Path {
        self.value("--out-dir").unwrap_or_default().as_ref()
    }

    /// The stem of its files, which no other call of the build has.
    pub fn unit(&self) -> String {
        let suffix = self.values("-C").find_map(|option| option.strip_prefix("extra-filename="));
        format!("{}{}", self.value("--crate-name").unwrap_or_default(), suffix.unwrap_or_default())
    }

    /// A test has no crate type.
    pub fn is_executable(&self) -> bool {
        self.values("--crate-type").all(|kind| kind == "bin")
    }

    pub fn makes(&self, kind: &str) -> bool {
        self.values("--crate-type").any(|made| made == kind)
    }

    /// Whether other crates can only link it dynamically.
    pub fn is_rust_dylib(&self) -> bool {
        self.makes("dylib") && !self.makes("lib") && !self.makes("rlib")
    }

    /// Takes out each `--flag value` and `--flag=value` whose value is unwanted.
    fn remove(&mut self, flag: &str, is_unwanted: impl Fn(&str) -> bool) {
        let mut words = std::mem::take(&mut self.arguments).into_iter().peekable();
        while let Some(word) = words.next() {
            let attached = word.strip_prefix(flag).and_then(|rest| rest.strip_prefix('='));
            if !attached.is_some_and(&is_unwanted)
                && (word != flag || words.next_if(|value| is_unwanted(value)).is_none())
            {
                self.arguments.push(word);
            }
        }
    }

    /// The same call, making only the `cdylib`. It leaves alone the metadata of the Rust library.
    pub fn making_only_the_plugin(&self) -> Self {
        let mut call = self.clone();
        call.remove("--crate-type", |_| true);
        call.remove("--emit", |_| true);
        call.remove("-Z", |option| option.starts_with("embed-metadata"));
        call.arguments.extend(["--crate-type=cdylib", "--emit=link"].map(String::from));
        call
    }

    /// The first file of the crate, as Cargo names it.
    pub fn root_file(&self) -> Option<&str> {
        self.arguments.iter().map(String::as_str).find(|word| word.ends_with(".rs") && !word.starts_with('-'))
    }

    /// The same call and machine code, with what a sampler reads. Cargo does not see these flags, so
    /// other ones need another target folder.
    pub fn with_debug_info(mut self) -> Self {
        const FLAGS: [&str; 5] = [
            "-Cdebuginfo=1",
            "-Cstrip=none",
            "-Csplit-debuginfo=off",
            // The code of a macro is on the row that calls it.
            "-Ccollapse-macro-debuginfo=yes",
            "-Cforce-unwind-tables=yes",
        ];
        if self.makes("proc-macro")
            || self.value("--crate-name").is_some_and(|name| name.starts_with("build_script_"))
        {
            return self;
        }
        stripping::remove_from(&mut self.arguments);
        self.arguments.extend(FLAGS.map(String::from));
        self
    }

    /// Which argument names this file.
    pub fn position_of(&self, root: &Path, current: &Path) -> Option<usize> {
        // Cargo may have reached the workspace through a link.
        let root = resolved(root)?;
        let is_root = |word: &String| resolved(&current.join(word)).is_some_and(|file| file == root);
        self.arguments.iter().position(is_root)
    }

    /// Compiles the mirror, under the names that the originals would have had.
    pub fn redirect(&mut self, root: usize, mirror: &Mirror, current: &Path) {
        let given = PathBuf::from(&self.arguments[root]);
        let (base, name) = if given.is_absolute() {
            (&*mirror.originals, &*mirror.originals)
        } else {
            (current, "".as_ref())
        };
        let ours = (mirror.copy_of(base), name.to_string_lossy().into_owned());
        // All prefixes have one scope, and ours must apply everywhere. The user's stay if they change `file!()`.
        let changes_macros =
            |scopes: &str| scopes.split(',').any(|scope| matches!(scope, "macro" | "object" | "all"));
        let keeps_prefixes = self.values("--remap-path-scope").last().is_none_or(changes_macros);
        self.remove("--remap-path-scope", |_| true);
        self.remove("--remap-path-prefix", |_| !keeps_prefixes);
        // The last that matches wins, so the user's own are repeated after ours.
        let theirs = self.values("--remap-path-prefix").filter_map(|pair| pair.rsplit_once('='));
        let theirs = theirs.filter(|(from, _)| Path::new(from).is_absolute() == given.is_absolute());
        let theirs = theirs.map(|(from, to)| (mirror.copy_of(&current.join(from)), to.to_owned()));
        let remaps = std::iter::once(ours).chain(theirs);
        let flags: Vec<_> =
            remaps.map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display())).collect();
        self.arguments.extend(flags);
        self.arguments[root] = mirror.copy_of(&current.join(given)).to_string_lossy().into();
        // A denied lint must not fail on what was added.
        if self.value("--cap-lints").is_none() {
            self.arguments.push("--cap-lints=warn".into());
        }
    }

    /// Puts `library` in the place of the copy that Cargo has built, so that a program has one
    /// recorder. Returns whether there was such a copy.
    pub fn substitute(&mut self, library: &Library) -> bool {
        let is_library = |file: &str| {
            Path::new(file)
                .file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with(&format!("lib{CRATE}-")))
        };
        let mut names = Vec::new();
        while let Some((index, name)) = self.arguments.windows(2).enumerate().find_map(|(index, pair)| {
            let (name, file) = pair[1].split_once('=')?;
            (pair[0] == "--extern" && is_library(file)).then(|| (index, name.to_owned()))
        }) {
            self.arguments.drain(index..index + 2);
            names.push(name);
        }
        names.iter().for_each(|name| self.link(library, name));
        !names.is_empty()
    }

    pub fn add_crate(&mut self, name: &str, file: &Path) {
        self.arguments.push(format!("--extern={name}={}", file.display()));
    }

    pub fn link(&mut self, library: &Library, name: &str) {
        library.files_of(&library.name).for_each(|file| self.add_crate(name, &file));
    }
}
