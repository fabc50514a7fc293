//! The variables and the current folder, as they were when the program started.

use std::ffi::{CStr, OsStr};
use std::path::Path;

use super::run;
use crate::record::{OnceCell, os};

const NAMES: [&CStr; 13] = [
    c"TIMEIT",
    c"TIMEIT_CLOCK",
    c"TIMEIT_DROPS",
    c"TIMEIT_EVERY",
    c"TIMEIT_MEMORY",
    c"TIMEIT_OUTPUT",
    c"TIMEIT_SORT",
    c"TIMEIT_VIEW",
    c"CLICOLOR",
    c"CLICOLOR_FORCE",
    c"COLUMNS",
    c"NO_COLOR",
    c"TERM",
];

struct Environment {
    values: [Option<&'static OsStr>; NAMES.len()],
    folder: Option<&'static OsStr>,
}

/// Only the thread that loads the recorder sets it, so none waits for it.
static AT_START: OnceCell<Environment> = OnceCell::new();

pub(super) fn capture() {
    run::find();
    let value = |name: &CStr| {
        os::variable(name).or_else(|| run::current()?.setting(name.to_str().ok()?).map(OsStr::new))
    };
    let _ = AT_START.set(Environment { values: NAMES.map(value), folder: os::current_folder() });
}

/// One of `NAMES`. An empty variable counts as unset.
pub(super) fn captured(name: &str) -> Option<&'static OsStr> {
    let index = NAMES.iter().position(|known| known.to_bytes() == name.as_bytes())?;
    AT_START.get()?.values[index].filter(|value| !value.is_empty())
}

pub(super) fn folder() -> &'static Path {
    Path::new(AT_START.get().and_then(|environment| environment.folder).unwrap_or_default())
}
