//! A run's figures, file by file.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::data::{Metric, Profile, SourceFile};
use crate::diff::lines::earlier;
use crate::report::lines::{Lines, SourceLine, Sum, Wording};

/// The figures of one source file. It holds none of the profile's rows, so the profile can be dropped.
pub struct Margin {
    pub(super) source: SourceFile,
    /// In the order of the file.
    pub(super) entries: Vec<Entry>,
    /// Each function that an entry is in, once.
    pub(super) names: Vec<Arc<str>>,
    /// The totals of each function, after the entry of its first line.
    pub(super) functions: Vec<(usize, Sum)>,
    pub(super) run: Arc<Run>,
}

/// A line that ran.
pub(super) struct Entry {
    pub line: SourceLine,
    /// The same line in the run before.
    pub earlier: Option<Box<Sum>>,
    /// Its function, as an index into the margin's names.
    pub name: usize,
    /// The entry of the line's head.
    pub head: Option<usize>,
}

/// What all files share.
pub(super) struct Run {
    pub title: String,
    pub wording: Wording,
    /// That of the run before, if there was one.
    pub earlier: Option<Wording>,
}

impl Entry {
    /// Where the line was when it was compiled, from 0.
    pub fn recorded_line(&self) -> usize {
        self.line.sum.place.line as usize - 1
    }
}

impl Margin {
    /// One for each file that has rows. `title` is what hovers call the run, and `before` what they compare it to.
    pub fn all_of(profile: &Profile, title: &str, before: Option<&Profile>) -> Vec<Self> {
        let now = Lines::of(profile);
        let (earlier_sums, earlier_wording) = match before {
            Some(before) => {
                let then = Lines::of(before);
                (earlier([before, profile], [&then, &now]), Some(then.wording))
            }
            None => (vec![None; now.lines.len()], None),
        };
        let run = Arc::new(Run { title: title.into(), wording: now.wording, earlier: earlier_wording });
        let mut files: BTreeMap<Arc<str>, (Vec<Entry>, Vec<Sum>)> = BTreeMap::new();
        for (line, earlier) in now.lines.into_iter().zip(earlier_sums) {
            let file = files.entry(line.sum.place.file.clone()).or_default();
            file.0.push(Entry { line, earlier, name: 0, head: None });
        }
        for function in now.functions {
            files.entry(function.place.file.clone()).or_default().1.push(function);
        }
        let sources: HashMap<_, _> = profile.header.files.iter().map(|file| (&file.path, file)).collect();
        let margin = |(path, (entries, functions))| {
            let source = sources.get(&path).copied().cloned();
            Self::new(
                source.unwrap_or(SourceFile { path, ..SourceFile::default() }),
                entries,
                functions,
                &run,
            )
        };
        files.into_iter().filter(|(path, _)| !path.is_empty()).map(margin).collect()
    }

    fn new(source: SourceFile, mut entries: Vec<Entry>, functions: Vec<Sum>, run: &Arc<Run>) -> Self {
        entries.sort_unstable_by_key(Entry::recorded_line);
        let numbers: Vec<u32> = entries.iter().map(|entry| entry.line.sum.place.line).collect();
        let entry_at = |number: u32| numbers.binary_search(&number).ok();
        let (mut names, mut indices) = (Vec::new(), HashMap::new());
        for entry in &mut entries {
            entry.head = entry.line.head.and_then(entry_at);
            entry.name = *indices.entry(entry.line.sum.place.function.clone()).or_insert_with_key(|name| {
                names.push(name.clone());
                names.len() - 1
            });
        }
        let functions = functions.into_iter().filter_map(|sum| Some((entry_at(sum.place.line)?, sum)));
        Self { source, entries, names, functions: functions.collect(), run: run.clone() }
    }

    /// Where the file was when it was compiled.
    pub fn source(&self) -> &SourceFile {
        &self.source
    }

    /// Whether any of its lines has a finding.
    pub fn has_findings(&self) -> bool {
        self.entries.iter().any(|entry| !entry.line.findings.is_empty())
    }

    /// The largest share of the run's time that one of its lines has by itself, from 0 to 1.
    pub fn hottest_share(&self) -> f64 {
        let times = self.entries.iter().map(|entry| entry.line.sum.own.costs[Metric::Active]);
        self.run.wording.share(times.max().unwrap_or(0))
    }
}
