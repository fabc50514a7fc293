//! The library's `TIMEIT` variables, as they apply to a run.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use timeit_profile::settings::Settings;

use crate::saved::Report;

/// How often programs save, unless the user says.
const PERIOD: Duration = Duration::from_secs(1);

/// The settings for the library's report at exit govern this one, unless a flag does.
pub fn apply_to(report: &mut Report) -> Result<()> {
    fn setting<T: FromStr<Err: std::fmt::Display>>(name: &str) -> Result<Vec<T>> {
        let list = std::env::var(name).unwrap_or_default();
        let words = list.split(',').map(str::trim).filter(|word| !word.is_empty());
        words.map(|word| word.parse().map_err(|error| anyhow!("{name}: {error}"))).collect()
    }
    report.view = report.view.or(setting("TIMEIT_VIEW")?.pop());
    report.sort = report.sort.or(setting("TIMEIT_SORT")?.pop());
    if report.output.is_empty() {
        report.output = setting("TIMEIT_OUTPUT")?;
        for output in &mut report.output {
            output.path = output.path.to_string_lossy().replace("%p", &std::process::id().to_string()).into();
        }
    }
    Ok(())
}

/// How often the sampler saves.
pub fn save_period() -> Duration {
    let given = std::env::var_os("TIMEIT_EVERY").filter(|value| !value.is_empty());
    Settings::read(&|name| given.as_deref().filter(|_| name == "TIMEIT_EVERY"), &mut |_, _| {})
        .every
        .unwrap_or(PERIOD)
}

/// The settings that bear on recording, and whether they switch it off. A bad one is an error.
pub fn for_programs() -> Result<(Vec<(String, String)>, bool)> {
    let variables: HashMap<_, _> = std::env::vars_os().filter(|(_, value)| !value.is_empty()).collect();
    let mut problems = Vec::new();
    let Settings { is_off, is_exact, .. } =
        Settings::read(&|name| Some(variables.get(OsStr::new(name))?), &mut |name, problem| {
            problems.push(format!("{name}: {problem}"));
        });
    if let Some(problem) = problems.first() {
        bail!("{problem}");
    }
    let given =
        |name: &str| Some((name.to_owned(), std::env::var(name).ok().filter(|value| !value.is_empty())?));
    // Saving takes a thread, and the exact clock is how a program does without one.
    let every = given("TIMEIT_EVERY").or((!is_exact).then(|| ("TIMEIT_EVERY".into(), format!("{PERIOD:?}"))));
    Ok((
        ["TIMEIT", "TIMEIT_CLOCK", "TIMEIT_DROPS"].into_iter().filter_map(given).chain(every).collect(),
        is_off,
    ))
}
