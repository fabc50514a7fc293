//! The settings of Cargo's that this tool has to follow, or stands in front of.
//!
//! Cargo has no stable way to tell them, so they are read as its book describes: `--config`
//! first, then the environment, then the files from the current folder outward.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use itertools::Itertools;
use toml_edit::{DocumentMut, Item};

use super::{CargoArguments, folder_of, output_of};

pub struct Config {
    /// Each list begins with the layer that wins.
    given: Vec<Layer>,
    files: Vec<Layer>,
    current: PathBuf,
    /// The output of `rustc -vV`.
    pub toolchain: String,
    platforms: Vec<String>,
    pub is_offline: bool,
}

struct Layer {
    table: DocumentMut,
    /// Where its relative paths start.
    base: PathBuf,
}

struct Setting<'a> {
    item: Item,
    base: &'a Path,
}

impl Config {
    pub fn load(arguments: &CargoArguments) -> Result<Self> {
        let current = std::env::current_dir().context("cannot find the current folder")?;
        let (mut given, mut files) = (Vec::new(), Vec::new());
        for text in arguments.values(&["--config"]).collect_vec().into_iter().rev() {
            match current.join(text) {
                file if file.is_file() => Layer::read(&file, &mut given)?,
                _ => {
                    let table = text.parse().with_context(|| format!("cannot read --config {text}"))?;
                    Layer { table, base: current.clone() }.add(&current, &mut given)?;
                }
            }
        }
        cargo_config2::Walk::new(&current).try_for_each(|file| Layer::read(&file, &mut files))?;

        let (toolchain, platforms) = Default::default();
        let mut config = Self { given, files, current, toolchain, platforms, is_offline: false };
        config.toolchain = output_of(Command::new(config.rustc()).arg("-vV"))?;
        let mut platforms = arguments.values(&["--target"]).map(String::from).collect_vec();
        if platforms.is_empty() {
            platforms = config.get(&["build", "target"]).map_or(vec!["host-tuple".into()], |set| set.words());
        }
        config.platforms = platforms.iter().map(|name| name.replace("host-tuple", config.host())).collect();
        config.is_offline = arguments.has(&["--offline", "--frozen"])
            || config.get(&["net", "offline"]).is_some_and(|offline| offline.is_true());
        Ok(config)
    }

    pub fn host(&self) -> &str {
        self.toolchain.lines().find_map(|line| line.strip_prefix("host: ")).unwrap_or_default()
    }

    /// The targets that programs are built for.
    pub fn platforms(&self) -> &[String] {
        &self.platforms
    }

    pub fn rustc(&self) -> PathBuf {
        self.tool("RUSTC", "rustc").unwrap_or("rustc".into())
    }

    pub fn wrapper(&self) -> Option<PathBuf> {
        self.tool("RUSTC_WRAPPER", "rustc-wrapper")
    }

    pub fn rustdoc(&self) -> PathBuf {
        self.tool("RUSTDOC", "rustdoc").unwrap_or("rustdoc".into())
    }

    fn tool(&self, variable: &str, key: &str) -> Option<PathBuf> {
        let setting = self.variable(variable).or_else(|| self.get(&["build", key]))?;
        setting.item.as_str().filter(|name| !name.is_empty()).map(|name| setting.program(name))
    }

    /// The compiler's flags, apart from those of `[target.'cfg(…)']` tables.
    fn rustflags(&self, platform: &str) -> Vec<String> {
        if let Ok(flags) = std::env::var("CARGO_ENCODED_RUSTFLAGS") {
            return flags.split('\x1f').filter(|flag| !flag.is_empty()).map(String::from).collect();
        }
        let configured =
            || self.get(&["target", platform, "rustflags"]).or(self.get(&["build", "rustflags"]));
        self.variable("RUSTFLAGS").or_else(configured).map(|flags| flags.words()).unwrap_or_default()
    }

    /// Those of the compiler's flags that begin with `-Z`, each as one word.
    pub fn unstable_flags(&self, platform: &str) -> Vec<String> {
        let flags = self.rustflags(platform).join(" ").replace("-Z ", "-Z");
        flags.split(' ').filter(|flag| flag.starts_with("-Z")).map(String::from).collect()
    }

    /// The words in front of each program. There are none if no runner is set.
    pub fn runner(&self, platform: &str) -> Result<Vec<OsString>> {
        let runner = match self.get(&["target", platform, "runner"]) {
            Some(runner) => Some(runner),
            None => self.conditional_runner(platform)?,
        };
        let Some(runner) = runner else { return Ok(Vec::new()) };
        let (program, words) = (|name: &String| runner.program(name).into(), runner.words());
        Ok(words.first().map(program).into_iter().chain(words.iter().skip(1).map(Into::into)).collect())
    }

    fn conditional_runner(&self, platform: &str) -> Result<Option<Setting<'_>>> {
        let tables = self.given.iter().chain(&self.files).filter_map(|layer| layer.table.get("target"));
        let keys = tables.filter_map(Item::as_table_like).flat_map(|table| table.iter().map(|(key, _)| key));
        let runners = keys
            .filter(|key| key.starts_with("cfg("))
            .filter_map(|key| Some((key.parse::<Platform>().ok()?, self.get(&["target", key, "runner"])?)));
        let mut runners = runners.peekable();
        if runners.peek().is_none() {
            return Ok(None);
        }
        let mut rustc = Command::new(self.rustc());
        let facts =
            output_of(rustc.args(["--print=cfg", "--target", platform]).args(self.rustflags(platform)))?;
        let facts: Vec<Cfg> = facts.lines().filter_map(|line| line.parse().ok()).collect();
        Ok(runners.find(|(condition, _)| condition.matches(platform, &facts)).map(|(_, runner)| runner))
    }

    /// Makes Cargo use another runner.
    pub fn replace_runner(&self, cargo: &mut Command, platform: &str, words: &[&str]) {
        let key = ["target", platform, "runner"];
        // The variable beats files, but is split at spaces. Only a later `--config` beats a
        // `--config`, and Cargo does not merge a string with a list.
        let runner: toml_edit::Value = match Layer::find(&self.given, &key) {
            Some(theirs) if theirs.item.is_str() => words.join(" ").into(),
            None if !words.concat().contains(char::is_whitespace) => {
                cargo.env(variable_for(&key), words.join(" "));
                return;
            }
            _ => words.iter().copied().collect(),
        };
        cargo.arg("--config").arg(format!("target.{}.runner={runner}", toml_edit::Key::new(platform)));
    }

    fn get(&self, key: &[&str]) -> Option<Setting<'_>> {
        Layer::find(&self.given, key)
            .or_else(|| self.variable(&variable_for(key)))
            .or_else(|| Layer::find(&self.files, key))
    }

    fn variable(&self, name: &str) -> Option<Setting<'_>> {
        Some(Setting { item: toml_edit::value(std::env::var(name).ok()?), base: &self.current })
    }
}

fn variable_for(key: &[&str]) -> String {
    format!("CARGO_{}", key.join("_").to_uppercase().replace(['-', '.'], "_"))
}

impl Layer {
    fn read(file: &Path, layers: &mut Vec<Self>) -> Result<()> {
        let attempt = || anyhow::Ok(std::fs::read_to_string(file)?.parse()?);
        let table = attempt().with_context(|| format!("cannot read {}", file.display()))?;
        Self { table, base: folder_of(folder_of(file)).into() }.add(folder_of(file), layers)
    }

    /// Adds it, and after it the files that it includes from `folder`.
    fn add(self, folder: &Path, layers: &mut Vec<Self>) -> Result<()> {
        const MOST_LAYERS: usize = 200;
        ensure!(layers.len() < MOST_LAYERS, "Cargo's configuration files include each other");
        let list = self.table.get("include");
        let entries = (0..).map_while(|index: usize| list?.get(index));
        let names = entries.filter_map(|entry| entry.get("path").unwrap_or(entry).as_str());
        let files = names.map(|name| folder.join(name)).filter(|file| file.exists()).collect_vec();
        layers.push(self);
        files.iter().rev().try_for_each(|file| Self::read(file, layers))
    }

    fn find<'a>(layers: &'a [Self], key: &[&str]) -> Option<Setting<'a>> {
        layers.iter().find_map(|Self { table, base }| {
            let item = key.iter().try_fold(table.as_item(), |item, part| item.get(part))?;
            Some(Setting { item: item.clone(), base })
        })
    }
}

impl Setting<'_> {
    fn is_true(&self) -> bool {
        self.item.as_bool() == Some(true) || self.item.as_str() == Some("true")
    }

    /// Of a list, or of a string with spaces.
    fn words(&self) -> Vec<String> {
        match self.item.as_array() {
            Some(list) => list.iter().filter_map(|word| word.as_str()).map(String::from).collect(),
            None => self.item.as_str().unwrap_or_default().split_whitespace().map(String::from).collect(),
        }
    }

    /// A bare name is left for `PATH`.
    fn program(&self, name: &str) -> PathBuf {
        if name.contains(std::path::is_separator) { self.base.join(name) } else { name.into() }
    }
}
