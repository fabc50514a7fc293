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
        let slashed = if cfg!(windows) { text.replace('\\', "/") } else { text.into() };
        let bare = slashed.trim_start_matches("./").trim_start_matches("crate::").trim_end_matches('/');
        // Shells and editors differ on the case of a drive's letter.
        let ignores_case = cfg!(windows) && is_absolute(bare);
        let glob = GlobBuilder::new(bare).literal_separator(true).case_insensitive(ignores_case).build()?;
        Ok(Self { text: text.into(), glob: glob.compile_matcher() })
    }
}

fn is_absolute(name: &str) -> bool {
    std::path::Path::new(name).is_absolute()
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
        names.iter().any(|name| self.is_of_a_sort_with(name) && self.glob.is_match(name))
    }

    pub fn has_wildcard(&self) -> bool {
        self.text.contains(['*', '?', '['])
    }

    /// The folders above a project are for absolute patterns only: `**/tests/**` does not mean them.
    fn is_of_a_sort_with(&self, name: &str) -> bool {
        is_absolute(name) == is_absolute(&self.text)
    }

    /// A question that names the likeliest few, if any is near.
    pub fn suggest(&self, names: BTreeSet<String>) -> Option<String> {
        let wanted = self.text.replace('*', "").to_lowercase();
        let scored = names.iter().filter(|name| self.is_of_a_sort_with(name)).map(|name| {
            let lower = name.to_lowercase();
            let likeness = strsim::normalized_damerau_levenshtein(&wanted, &lower);
            (likeness + if lower.contains(&wanted) { 0.5 } else { 0.0 }, name)
        });
        let best = scored.filter(|(score, _)| *score > 0.5).sorted_by(|a, b| b.0.total_cmp(&a.0));
        let near = best.take(3).map(|(_, name)| format!("`{name}`")).join(", ");
        (!near.is_empty()).then(|| format!("did you mean {near}?"))
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    fn matches(pattern: &str, name: &str) -> bool {
        pattern.parse::<Pattern>().unwrap().matches_any(&[name.into()])
    }

    #[test]
    fn a_path_is_spelled_as_on_this_system() {
        let (whole, spellings) = match cfg!(windows) {
            true => ("C:/app/src/ast", [r"src\ast", r".\src\ast\", r"c:\App\src\ast", r"C:\app\*\ast"]),
            false => ("/app/src/ast", ["src/ast", "./src/ast/", "/app/src/ast", "/app/*/ast"]),
        };
        assert_eq!(spellings.map(|pattern| matches(pattern, "src/ast")), [true, true, false, false]);
        assert_eq!(spellings.map(|pattern| matches(pattern, whole)), [false, false, true, true]);
        assert!(!matches("**/app/**", whole));
    }
}
