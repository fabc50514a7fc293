//! What the user can set in the editor.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

#[derive(Clone, PartialEq)]
pub struct Settings {
    /// A saved profile to show in place of the latest run.
    pub profile: Option<PathBuf>,
    /// A line gets a hint if it has this share of the time or the memory, from 0 to 1.
    pub min_share: f64,
    pub is_hidden: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { profile: None, min_share: 0.01, is_hidden: false }
    }
}

impl Settings {
    /// With those that `given` has, at its top level or under `timeit`. One that is null goes back to its default.
    pub fn with(&self, given: &Value) -> Result<Self> {
        let (given, default) = (given.get("timeit").unwrap_or(given), Self::default());
        let mut settings = self.clone();
        if let Some(value) = given.get("profile") {
            let name = read(value, Value::as_str, "`profile` must be the path of a saved profile")?;
            settings.profile = name.filter(|name| !name.is_empty()).map(expanded);
        }
        if let Some(value) = given.get("minShare") {
            let share = |value: &Value| value.as_f64().filter(|share| (0.0..=1.0).contains(share));
            let share = read(value, share, "`minShare` must be a number from 0 to 1")?;
            settings.min_share = share.unwrap_or(default.min_share);
        }
        if let Some(value) = given.get("hidden") {
            settings.is_hidden =
                read(value, Value::as_bool, "`hidden` must be true or false")?.unwrap_or(default.is_hidden);
        }
        Ok(settings)
    }
}

fn read<'a, T>(value: &'a Value, convert: impl Fn(&'a Value) -> Option<T>, rule: &str) -> Result<Option<T>> {
    (!value.is_null())
        .then(|| convert(value).with_context(|| format!("the setting {rule}, not {value}")))
        .transpose()
}

/// No shell has seen a setting, so its `~` is still there.
fn expanded(name: &str) -> PathBuf {
    name.strip_prefix("~/")
        .and_then(|rest| Some(std::env::home_dir()?.join(rest)))
        .unwrap_or_else(|| name.into())
}
