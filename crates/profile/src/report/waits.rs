//! Tells a thread that is idle from one that is held up. The kernel does not know the difference, so the
//! line's words decide.

use crate::data::{Kind, Metric, Place, Ranked};

/// These wait for work, or for other threads to do theirs.
const IDLE_WORDS: &[&str] = &[
    ".join()",
    "::join(",
    "JoinHandle",
    "scope(",
    "block_on(",
    "par_",
    ".install(",
    "recv(",
    "recv_timeout(",
    " in rx",
    " in receiver",
    "accept(",
    "incoming()",
    ".wait(",
    ".wait_while(",
    ".wait_timeout",
    "park(",
    "park_timeout(",
];

/// This many threads that wait on one line all the time are a pool.
const CROWD: u64 = 16;

/// Whether the line does next to nothing but wait, by design. A native row here has no user's line above it.
pub(super) fn is_idle(line: &Ranked<'_>) -> bool {
    let is_idle_code =
        line.place.kind == Kind::Native || IDLE_WORDS.iter().any(|word| line.place.text.contains(word));
    // An attribute such as `#[tokio::main]` parks the thread on the function's own row.
    let is_runtime =
        line.place.kind == Kind::Function && (line.flags.uncounted || line.place.is_named("main"));
    (is_idle_code || is_runtime) && line.own.costs[Metric::Blocked] > line.own.costs[Metric::Time] / 2
}

/// Whether very many threads sleep or read on the line throughout a run of `wall_ns`.
pub(super) fn is_crowded(line: &Ranked<'_>, wall_ns: u64) -> bool {
    let (time, blocked) = (line.own.costs[Metric::Time], line.own.costs[Metric::Blocked]);
    blocked / CROWD > wall_ns && blocked > time - time / 20 && !takes_lock(line.place)
}

pub(super) fn takes_lock(place: &Place) -> bool {
    [".lock(", "_lock(", ".read()", ".write()"].iter().any(|word| place.text.contains(word))
}
