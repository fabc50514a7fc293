//! Chooses between sampling and probes.

use anyhow::{Result, bail};
use timeit_profile::{View, column_of, needs_probes};

use super::job::Job;
use crate::project::{self, Action, CargoArguments, LIBRARY};
use crate::saved::Report;

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
pub struct Flags {
    /// Sample the program as it ships, and count its allocations [default for run and bench, on Linux]
    #[arg(long)]
    sample: bool,
    /// Put probes in the program. They count calls and time awaits and drops, and slow short lines
    #[arg(long, conflicts_with_all = ["sample", "counts", "no_allocs"])]
    probes: bool,
    /// Sample, then run a second time with probes, to add exact calls
    #[arg(long)]
    pub counts: bool,
    /// Sample without counting allocations, which leaves the machine code untouched
    #[arg(long)]
    pub no_allocs: bool,
}

pub enum Method {
    /// With the reason, if they were not asked for and are not the command's usual method.
    Probes(Option<String>),
    /// If it was not asked for, probes take its place where it is impossible.
    Sampling { is_asked_for: bool },
}

impl Flags {
    pub fn choose(&self, job: &Job, report: Option<&Report>) -> Result<Method> {
        let setting = variable("TIMEIT_METHOD");
        let asks_for_sampling = match setting.as_deref() {
            _ if self.probes || self.sample || self.counts || self.no_allocs => !self.probes,
            Some("sample" | "sampling") => true,
            Some("probes") => false,
            Some(other) => bail!("TIMEIT_METHOD: unknown method {other:?}; choose from probes, sample"),
            None if matches!(job.action, Action::Test | Action::Nextest) => false,
            None => {
                let reason =
                    question_for_probes(job, report).map(|question| format!("{question} needs them"));
                let reason = if reason.is_some() { reason } else { obstacle_to_sampling(job)? };
                return Ok(
                    reason.map_or(Method::Sampling { is_asked_for: false }, |why| Method::Probes(Some(why)))
                );
            }
        };
        Ok(if asks_for_sampling { Method::Sampling { is_asked_for: true } } else { Method::Probes(None) })
    }
}

/// In lower case, if it is set and not blank.
fn variable(name: &str) -> Option<String> {
    Some(std::env::var_os(name)?.to_string_lossy().trim().to_lowercase()).filter(|value| !value.is_empty())
}

/// The first flag or setting that only probes can serve.
fn question_for_probes(job: &Job, report: Option<&Report>) -> Option<String> {
    let view = report
        .and_then(|it| it.view)
        .filter(|view| matches!(view, View::Drops | View::Stalls | View::Awaits));
    let sort = report.and_then(|it| it.sort).filter(|&sort| column_of(sort).is_some_and(needs_probes));
    let column = report.and_then(|it| it.columns.iter().find(|&&column| needs_probes(column)));
    let setting = |name, value| (variable(name)? == value).then(|| format!("{name}={value}"));
    (job.selection.flag_for_probes().map(String::from))
        .or(view.map(|view| format!("the view `{view}`")))
        .or(sort.map(|sort| format!("the sort by `{sort}`")))
        .or(column.map(|column| format!("the column `{column}`")))
        .or(setting("TIMEIT_MEMORY", "origins"))
        .or(setting("TIMEIT_CLOCK", "exact"))
        .or(variable("TIMEIT_DROPS").map(|_| "TIMEIT_DROPS".into()))
}

/// What is known before the build to make sampling fail, or to make it change the program.
fn obstacle_to_sampling(job: &Job) -> Result<Option<String>> {
    for platform in job.config.platforms() {
        if job.config.unstable_flags(platform).iter().any(|flag| flag.starts_with("-Zsanitizer")) {
            return Ok(Some("a sanitizer may not work in a traced program".into()));
        }
        if !job.config.runner(platform)?.is_empty() {
            return Ok(Some(
                "Cargo's runner may be an emulator or a debugger; if it is not, add --sample".into(),
            ));
        }
    }
    Ok(has_probes_of_its_own(job).then(|| "the program has probes of its own".into()))
}

/// If Cargo cannot tell, neither can it build, and it says why then.
fn has_probes_of_its_own(job: &Job) -> bool {
    let Job { project, arguments, action, .. } = job;
    if !project.may_depend_on(LIBRARY) || job.is_off {
        return false;
    }
    let has_dev_dependencies = *action == Action::Bench || arguments.has(&["--example"]);
    let flags = [CargoArguments::RESOLUTION, &["--config", "-Z", "--target", "-p", "--workspace"]].concat();
    let mut cargo = project::cargo();
    cargo
        .args(["tree", "--prefix=none", "--color=never", "--format={p} [{f}]", "--manifest-path"])
        .arg(&project.manifest);
    cargo.arg(if has_dev_dependencies {
        "--edges=normal,dev,no-proc-macro"
    } else {
        "--edges=normal,no-proc-macro"
    });
    let tree =
        project::output_of(cargo.args(job.package_flags()).args(arguments.only(&flags))).unwrap_or_default();
    let mut features =
        tree.lines().filter_map(|line| line.strip_prefix(LIBRARY)?.strip_prefix(' ')?.rsplit_once('['));
    features.any(|(_, list)| list.split([',', ']']).any(|feature| feature == "enabled"))
}
