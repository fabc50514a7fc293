//! Chooses the packages and functions to time.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use cargo_metadata::Package;
use cargo_metadata::semver::Version;
use itertools::Itertools;
use timeit_profile::units::counted;

use super::Source;
use super::pattern::Pattern;
use super::scan::{Function, Reserve};
use crate::messages;
use crate::project::{Crate, Project};

#[derive(Clone, clap::Args, serde::Serialize, serde::Deserialize)]
#[command(next_help_heading = "Selection")]
pub struct Selection {
    /// Time these functions: next, Parser::next, 'Parser::*'
    #[arg(long = "fn", value_name = "GLOB")]
    functions: Vec<Pattern>,
    /// Time the functions in these files or folders: parser.rs, src/ast, 'src/**/de*.rs'
    #[arg(long = "file", value_name = "GLOB")]
    files: Vec<Pattern>,
    /// Time the functions in this module and below it: ast::parse
    #[arg(long = "module", value_name = "PATH")]
    modules: Vec<Pattern>,
    /// Time this member or dependency [default: all members]. Cargo's own choice of package is -p
    #[arg(long = "package", value_name = "NAME[@VERSION]")]
    packages: Vec<Pattern>,
    /// Leave these functions, modules, files or packages untimed
    #[arg(long = "exclude", value_name = "GLOB")]
    exclusions: Vec<Pattern>,
    /// Time this many levels of statements; 0 is the function alone
    #[arg(long, value_name = "N")]
    pub depth: Option<u32>,
    /// Also time short straight-line functions, and `extern "C"` callbacks and signal handlers
    #[arg(long)]
    pub all: bool,
    #[arg(skip)]
    is_sampled: bool,
    /// Whether the run is for its counts alone, so that the cost of probes does not matter.
    #[arg(skip)]
    pub(super) is_counted: bool,
}

/// What becomes of a function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice {
    Unwanted,
    /// Left out, since it was not asked for.
    Reserved(Reserve),
    Timed,
}

/// A way to choose: its flag, and the names of a function that it looks at.
type Aspect = (&'static str, fn(&Source<'_>, &Function) -> Vec<String>);

const FUNCTION: Aspect =
    ("--fn", |source, function| endings(&format!("{}{}", source.module, function.path), "::"));
const MODULE: Aspect = ("--module", |source, function| {
    let name = format!("{}{}", source.module, function.path);
    name.match_indices("::").flat_map(|(end, _)| endings(&name[..end], "::")).collect()
});
const FILE: Aspect = ("--file", |source, _| {
    let slashed = |path: &Path| path.to_string_lossy().replace('\\', "/");
    let shown = source.shown.ancestors().map(slashed).filter(|path| !path.is_empty());
    shown.flat_map(|path| endings(&path, "/")).chain(source.file.real.ancestors().map(slashed)).collect()
});
const PACKAGE: Aspect = ("--package", |source, _| specs(&source.owner.package, &source.owner.version));
const ANY: Aspect = ("--exclude", |source, function| {
    [FUNCTION, MODULE, FILE, PACKAGE].iter().flat_map(|aspect| aspect.1(source, function)).collect()
});

/// `a::b::c`, `b::c` and `c`.
fn endings(whole: &str, separator: &str) -> Vec<String> {
    let starts = whole.match_indices(separator).map(|(index, _)| index + separator.len());
    std::iter::once(0).chain(starts).map(|start| whole[start..].to_owned()).collect()
}

/// The ways in which Cargo lets a package be named.
fn specs(name: &str, version: &Version) -> Vec<String> {
    let Version { major, minor, patch, .. } = version;
    let versions = [
        format!("{major}"),
        format!("{major}.{minor}"),
        format!("{major}.{minor}.{patch}"),
        version.to_string(),
    ];
    std::iter::once(name.into()).chain(versions.map(|version| format!("{name}@{version}"))).collect()
}

fn names(pattern: &Pattern, package: &Package) -> bool {
    pattern.matches_any(&specs(&package.name, &package.version))
}

impl Selection {
    /// The first flag that says how far probes go, and so asks for them.
    pub fn flag_for_probes(&self) -> Option<&'static str> {
        let flags =
            [(!self.functions.is_empty(), "--fn"), (self.depth.is_some(), "--depth"), (self.all, "--all")];
        flags.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag))
    }

    /// The same, with the functions that probes would leave out.
    pub fn for_sampling(&self) -> Self {
        Self { all: true, is_sampled: true, ..self.clone() }
    }

    /// The same, with all that is left out only for the cost of its probes.
    pub fn for_counts(&self) -> Self {
        Self { is_counted: true, ..self.clone() }
    }

    fn can_time(&self, function: &Function) -> bool {
        self.is_sampled || function.reserve != Some(Reserve::Unprobed)
    }

    fn candidates<'a>(
        &self,
        sources: &'a [Source<'a>],
    ) -> impl Iterator<Item = (&'a Source<'a>, &'a Function)> {
        let all = sources
            .iter()
            .flat_map(|source| source.file.scan.functions.iter().map(move |function| (source, function)));
        all.filter(|(_, function)| self.can_time(function))
    }

    pub fn names(&self, package: &Package) -> bool {
        self.packages.iter().any(|pattern| names(pattern, package))
    }

    pub fn excludes(&self, package: &Package) -> bool {
        self.exclusions.iter().any(|pattern| names(pattern, package))
    }

    /// Those of the members, and of the dependencies that a `--package` names which names no member.
    /// `dependencies` is called only if there is such a one.
    pub fn crates(
        &self,
        project: &Project,
        dependencies: impl FnOnce() -> Result<Vec<Package>>,
    ) -> Result<Vec<Crate>> {
        let mut crates = project.members.iter().flat_map(|member| Crate::all_of(member, true)).collect_vec();
        let is_in = |pattern: &Pattern, packages: &[Package]| packages.iter().any(|one| names(pattern, one));
        let foreign = self.packages.iter().filter(|pattern| !is_in(pattern, &project.members)).collect_vec();
        if foreign.is_empty() {
            return Ok(crates);
        }
        let dependencies = dependencies()?;
        if let Some(pattern) = foreign.iter().find(|pattern| !is_in(pattern, &dependencies)) {
            let known =
                project.members.iter().chain(&dependencies).map(|Package { name, version, .. }| {
                    if pattern.text.contains('@') { format!("{name}@{version}") } else { name.to_string() }
                });
            let advice = pattern.suggest(known.collect()).unwrap_or("`cargo tree` shows them all".into());
            bail!("--package {:?} matches no member or dependency; {advice}", pattern.text);
        }
        let named = dependencies.iter().filter(|one| foreign.iter().any(|pattern| names(pattern, one)));
        crates.extend(named.flat_map(|package| Crate::all_of(package, false)));
        Ok(crates)
    }

    fn named(&self) -> [(Aspect, &[Pattern]); 3] {
        [(FUNCTION, &self.functions), (FILE, &self.files), (MODULE, &self.modules)]
    }

    pub fn choose(&self, source: &Source<'_>, function: &Function) -> Choice {
        let matches = |(aspect, patterns): (Aspect, &[Pattern])| {
            patterns.iter().any(|pattern| pattern.matches_any(&aspect.1(source, function)))
        };
        let takes_everything = self.named().iter().all(|(_, patterns)| patterns.is_empty());
        let is_wanted = (takes_everything || self.named().into_iter().any(matches))
            && (self.packages.is_empty() || matches((PACKAGE, &self.packages)))
            && !matches((ANY, &self.exclusions));
        let is_named = || {
            let mut exact = self.functions.iter().filter(|pattern| !pattern.has_wildcard());
            exact.any(|pattern| pattern.matches_any(&FUNCTION.1(source, function)))
        };
        match function.reserve {
            _ if !self.can_time(function) => Choice::Unwanted,
            _ if function.is_annotated => Choice::Timed,
            _ if !is_wanted => Choice::Unwanted,
            _ if self.all => Choice::Timed,
            Some(Reserve::Handler) if !is_named() => Choice::Reserved(Reserve::Handler),
            Some(reserve) if takes_everything && !self.is_counted => Choice::Reserved(reserve),
            _ => Choice::Timed,
        }
    }

    /// Each function once, in the order of the files, as the first crate that wants it most sees it.
    pub fn functions<'a>(&self, sources: &'a [Source<'a>]) -> Vec<(&'a Source<'a>, &'a Function, Choice)> {
        let mut found = BTreeMap::new();
        for (source, function) in self.candidates(sources) {
            let this = (source, function, self.choose(source, function));
            let best = found.entry((&source.file.real, function.place)).or_insert(this);
            if this.2 > best.2 {
                *best = this;
            }
        }
        found.into_values().collect()
    }

    /// Refuses a pattern that matches nothing, and a selection that is empty. Returns a line that sums it up.
    pub fn check(&self, sources: &[Source<'_>]) -> Result<String> {
        for source in sources.iter().unique_by(|source| &source.file.real) {
            for problem in &source.file.scan.problems {
                messages::warn(format_args!("{} {problem}", source.shown.display()));
            }
        }
        // A build script may yet write the module that is meant.
        let is_complete =
            !sources.iter().any(|source| source.owner.has_script && source.file.scan.lacks_module);
        for (aspect, patterns) in
            self.named().into_iter().chain([(PACKAGE, &*self.packages), (ANY, &self.exclusions)])
        {
            let names = || self.candidates(sources).map(|(source, function)| aspect.1(source, function));
            for pattern in patterns.iter().filter(|pattern| !names().any(|names| pattern.matches_any(&names)))
            {
                let advice = pattern.suggest(names().flatten().collect());
                let advice = advice.as_deref().unwrap_or("`cargo timeit list --all` shows them all");
                let problem = format!(
                    "{} {:?} matches no function that can be timed; {advice}",
                    aspect.0, pattern.text
                );
                ensure!(aspect.0 == ANY.0 || !is_complete, problem);
                messages::warn(problem);
            }
        }
        let choices = self.functions(sources).into_iter().map(|(_, _, choice)| choice).collect_vec();
        let count = |wanted| choices.iter().filter(|&&choice| choice == wanted).count() as u64;
        let [short, callbacks, handlers] = [Reserve::Short, Reserve::Callback, Reserve::Handler]
            .map(|reserve| count(Choice::Reserved(reserve)));
        let reserves = [(short, "short function"), (callbacks + handlers, "`extern` callback")];
        let reserved =
            reserves.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun));
        let (timed, reserved) = (count(Choice::Timed), reserved.collect_vec().join(" and "));
        if timed == 0 && is_complete {
            ensure!(!choices.is_empty(), "the workspace has no function that can be timed");
            ensure!(!reserved.is_empty(), "no function is selected: --package and --exclude leave none");
            bail!("no function is selected; add --all to time {reserved}");
        }
        let more = if reserved.is_empty() { "" } else { "; --all adds " };
        Ok(format!("selected {}{more}{reserved}", counted(timed, "function")))
    }
}
