//! A pattern of the selection, and the names that come near it.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobMatcher};
use itertools::Itertools;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    pub text: String,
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

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.text
    }
}

impl Pattern {
    pub fn matches_any(&self, names: &[String]) -> bool {
        names.iter().any(|name| self.glob.is_match(name))
    }

    /// A question that names the likeliest few, if any is near.
    pub fn suggest(&self, names: BTreeSet<String>) -> Option<String> {
        let wanted = self.text.replace('*', "").to_lowercase();
        let scored = names.iter().map(|name| {
            let lower = name.to_lowercase();
            let likeness = strsim::normalized_damerau_levenshtein(&wanted, &lower);
            (likeness + if lower.contains(&wanted) { 0.5 } else { 0.0 }, name)
        });
        let best = scored.filter(|(score, _)| *score > 0.5).sorted_by(|a, b| b.0.total_cmp(&a.0));
        let near = best.take(3).map(|(_, name)| format!("`{name}`")).join(", ");
        (!near.is_empty()).then(|| format!("did you mean {near}?"))
    }
}
