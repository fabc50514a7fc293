//! `--focus` and `--hide`, which choose the part of a profile to show or compare.

use std::borrow::Cow;

use timeit_profile::{Profile, Row};

#[derive(clap::Args)]
pub struct Filter {
    /// Keep only matching rows, with all below them. TEXT is part of a line or function name, or FILE:LINE
    #[arg(long, value_name = "TEXT")]
    pub focus: Vec<String>,
    /// Leave out matching rows; each hands its cost and children to its parent
    #[arg(long, value_name = "TEXT")]
    pub hide: Vec<String>,
}

impl Filter {
    pub fn apply<'a>(&self, profile: &'a Profile) -> anyhow::Result<Cow<'a, Profile>> {
        let mut profile = Cow::Borrowed(profile);
        if !self.focus.is_empty() {
            profile = Cow::Owned(profile.focus(|row| matches_any(row, &self.focus)));
            anyhow::ensure!(!profile.is_empty(), "no row matches --focus {:?}", self.focus.join(" or "));
        }
        if !self.hide.is_empty() {
            profile = Cow::Owned(profile.hide(|row| matches_any(row, &self.hide)));
        }
        Ok(profile)
    }
}

fn matches_any(row: Row<'_>, patterns: &[String]) -> bool {
    patterns.iter().any(|pattern| row.matches(pattern))
}

/// For each row: whether it matches, or is above or below one that does.
pub fn related(profile: &Profile, pattern: &str) -> Vec<bool> {
    let mut related = Vec::with_capacity(profile.rows().len());
    for row in profile.rows() {
        related.push(row.parent().is_some_and(|parent| related[parent.index()]) || row.matches(pattern));
    }
    for row in profile.rows().rev() {
        if let Some(parent) = row.parent() {
            related[parent.index()] |= related[row.index()];
        }
    }
    related
}
