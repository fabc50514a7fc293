//! Chooses the functions to time.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use globset::{GlobBuilder, GlobMatcher};
use itertools::Itertools;

use super::scan::Function;
use super::{Source, Sources, Use};

#[derive(clap::Args)]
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
    /// Time only this workspace member. Cargo's own choice of package is -p
    #[arg(long = "package", value_name = "NAME")]
    pub packages: Vec<Pattern>,
    /// Leave these functions, modules, files or packages untimed
    #[arg(long = "exclude", value_name = "GLOB")]
    pub exclusions: Vec<Pattern>,
    /// Time this many levels of statements; 0 is the function alone
    #[arg(long, value_name = "N")]
    pub depth: Option<u32>,
    /// Also time short straight-line functions, whose cost otherwise goes to the calling line
    #[arg(long)]
    all: bool,
}

/// What becomes of a function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice {
    Unwanted,
    TooShort,
    Timed,
}

/// A function as one crate sees it.
struct Candidate<'a> {
    name: String,
    file: &'a Path,
    package: &'a str,
}

impl<'a> Candidate<'a> {
    fn all(source: &'a Source<'_>, function: &'a Function) -> impl Iterator<Item = Self> {
        source.uses.iter().filter(|place| place.can_be_timed()).map(|Use { package, module, .. }| Self {
            name: format!("{module}{}", function.path),
            file: &source.shown,
            package: package.name.as_str(),
        })
    }
}

/// A way to choose: its flag, and the names of a function that it looks at.
type Aspect = (&'static str, fn(&Candidate<'_>) -> Vec<String>);

const FUNCTION: Aspect = ("--fn", |candidate| endings(&candidate.name, "::"));
const MODULE: Aspect = ("--module", |candidate| {
    let outer = candidate.name.match_indices("::").map(|(end, _)| &candidate.name[..end]);
    outer.flat_map(|module| endings(module, "::")).collect()
});
const FILE: Aspect = ("--file", |candidate| {
    let paths = candidate.file.ancestors().map(|path| path.to_string_lossy().replace('\\', "/"));
    paths.filter(|path| !path.is_empty()).flat_map(|path| endings(&path, "/")).collect()
});
const PACKAGE: Aspect = ("--package", |candidate| vec![candidate.package.into()]);
const ANY: Aspect = ("--exclude", |candidate| {
    [FUNCTION, MODULE, FILE, PACKAGE].iter().flat_map(|aspect| aspect.1(candidate)).collect()
});

/// `a::b::c`, `b::c` and `c`.
fn endings(whole: &str, separator: &str) -> Vec<String> {
    let starts = whole.match_indices(separator).map(|(index, _)| index + separator.len());
    std::iter::once(0).chain(starts).map(|start| whole[start..].to_owned()).collect()
}

impl Selection {
    fn named(&self) -> [(Aspect, &[Pattern]); 3] {
        [(FUNCTION, &self.functions), (FILE, &self.files), (MODULE, &self.modules)]
    }

    /// One for each of the file's functions.
    pub fn choices(&self, source: &Source<'_>) -> Vec<Choice> {
        let choose = |function: &Function| {
            let choices = Candidate::all(source, function).map(|candidate| self.choose(&candidate, function));
            choices.max().unwrap_or(Choice::Unwanted)
        };
        source.scan.functions.iter().map(choose).collect()
    }

    fn choose(&self, candidate: &Candidate<'_>, function: &Function) -> Choice {
        let matches = |(aspect, patterns): (Aspect, &[Pattern])| {
            patterns.iter().any(|pattern| pattern.finds(aspect, candidate))
        };
        let takes_everything = self.named().iter().all(|(_, patterns)| patterns.is_empty());
        let is_wanted = (takes_everything || self.named().into_iter().any(matches))
            && (self.packages.is_empty() || matches((PACKAGE, &self.packages)))
            && !matches((ANY, &self.exclusions));
        match is_wanted {
            _ if function.is_annotated => Choice::Timed,
            false => Choice::Unwanted,
            true if takes_everything && function.is_short && !self.all => Choice::TooShort,
            true => Choice::Timed,
        }
    }

    /// Refuses a pattern that matches nothing, and a selection that is empty. Returns a line that sums it up.
    pub fn check(&self, sources: &Sources<'_>) -> Result<String> {
        let candidates: Vec<_> = sources
            .values()
            .flat_map(|source| {
                source.scan.functions.iter().flat_map(|function| Candidate::all(source, function))
            })
            .collect();
        for (aspect, patterns) in
            self.named().into_iter().chain([(PACKAGE, &*self.packages), (ANY, &self.exclusions)])
        {
            for pattern in
                patterns.iter().filter(|pattern| !candidates.iter().any(|one| pattern.finds(aspect, one)))
            {
                let near = pattern.nearest(candidates.iter().flat_map(aspect.1).collect());
                let problem =
                    format!("{} {:?} matches no function that can be timed; {near}", aspect.0, pattern.text);
                ensure!(aspect.0 == ANY.0, problem);
                crate::messages::warn(problem);
            }
        }
        let choices: Vec<_> = sources.values().flat_map(|source| self.choices(source)).collect();
        let count = |wanted| choices.iter().filter(|&&choice| choice == wanted).count() as u64;
        let functions = |wanted, noun| timeit_core::__private::counted(count(wanted), noun);
        let (timed, short) =
            (functions(Choice::Timed, "function"), functions(Choice::TooShort, "short function"));
        match (count(Choice::Timed), count(Choice::TooShort)) {
            (0, 0) if candidates.is_empty() => bail!("the workspace has no function that can be timed"),
            (0, 0) => bail!("no function is selected: --package and --exclude leave none"),
            (0, _) => bail!("no function is selected; add --all to time {short}"),
            (_, 0) => Ok(format!("selected {timed}")),
            _ => Ok(format!("selected {timed}; --all adds {short}")),
        }
    }
}

#[derive(Clone)]
pub struct Pattern {
    text: String,
    glob: GlobMatcher,
}

impl std::str::FromStr for Pattern {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bare = text.trim_start_matches("./").trim_start_matches("crate::").trim_end_matches('/');
        let glob = GlobBuilder::new(bare).literal_separator(true).build()?.compile_matcher();
        Ok(Self { text: text.into(), glob })
    }
}

impl Pattern {
    pub fn matches(&self, name: &str) -> bool {
        self.glob.is_match(name)
    }

    fn finds(&self, (_, names): Aspect, candidate: &Candidate<'_>) -> bool {
        names(candidate).iter().any(|name| self.matches(name))
    }

    fn nearest(&self, names: BTreeSet<String>) -> String {
        let wanted = self.text.replace('*', "").to_lowercase();
        let scored = names.iter().map(|name| {
            let lower = name.to_lowercase();
            let likeness = strsim::normalized_damerau_levenshtein(&wanted, &lower);
            (likeness + if lower.contains(&wanted) { 0.5 } else { 0.0 }, name)
        });
        let best = scored.filter(|(score, _)| *score > 0.5).sorted_by(|a, b| b.0.total_cmp(&a.0));
        match best.take(3).map(|(_, name)| format!("`{name}`")).join(", ") {
            near if near.is_empty() => "`cargo timeit list --all` shows them all".into(),
            near => format!("did you mean {near}?"),
        }
    }
}
