//! Timing by hand: labelled sections, timers, snapshots and `measure`.

use std::fmt;
use std::panic::Location;
use std::time::Duration;

use timeit_profile::Profile;

use crate::record::{self as recorder, CodeSite, MeasureRecord, Scope, Site, Source, Timed, Usage};
use crate::session::{self, load};
use crate::snapshot::{profile_of, unavailable};

/// Times an expression as a labelled section, and returns its value.
///
/// `?`, `break` and `return` work through it. Without a label, its source text is the label. An
/// `.await` inside is a compile error: use [`timed`] for a future.
///
/// ```
/// use timeit_core::{Timer, timeit};
///
/// static SOLVER: Timer = Timer::new("solver");
///
/// let mesh = timeit!("assemble", vec![1.0; 1000]);
/// let total = timeit!(mesh.iter().sum::<f64>());
/// for step in 0..3 {
///     timeit!(timer = SOLVER, format!("step {step}"), total.sqrt());
/// }
/// assert_eq!(SOLVER.snapshot().roots().count(), 3);
/// ```
#[macro_export]
macro_rules! timeit {
    (timer = $timer:expr, $body:expr $(,)?) => {
        $crate::timeit!(timer = $timer, $crate::timeit!(@source $body), $body)
    };
    (timer = $timer:expr, $label:expr, $body:expr $(,)?) => {
        $crate::timeit!(@in $crate::__private::open_expression($crate::__private::Some(&$timer), &$label), $body)
    };
    (@source $body:expr) => {
        $crate::__private::concat!("\u{1f}", $crate::__private::stringify!($body))
    };
    (@in $scope:expr, $body:expr) => {{
        $crate::__private::forbid_await!($body);
        let _scope = $scope;
        $body
    }};
    (@known $label:expr, $body:expr) => {
        $crate::timeit!(@in $crate::__private::Scope::open({
            static __TIMEIT_LABEL: $crate::__private::Site = $crate::__private::label_site(
                $label,
                $crate::__private::file!(),
                $crate::__private::line!(),
                $crate::__private::column!(),
            );
            $crate::__private::Some(&__TIMEIT_LABEL)
        }), $body)
    };
    ($body:expr $(,)?) => {
        $crate::timeit!(@known $crate::timeit!(@source $body), $body)
    };
    ($label:literal, $body:expr $(,)?) => {
        $crate::timeit!(@known $label, $body)
    };
    ($label:expr, $body:expr $(,)?) => {
        $crate::timeit!(@in $crate::__private::open_expression($crate::__private::None, &$label), $body)
    };
}

/// The site of an annotated body.
#[doc(hidden)]
pub const fn code_site<const N: usize>(
    layout: &'static str,
    drops: &'static [u8; N],
    module: &'static str,
    here: fn() -> &'static str,
    timer: Option<&'static Timer>,
) -> CodeSite<N> {
    let timer = match timer {
        Some(timer) => Some(timer.name),
        None => None,
    };
    CodeSite::new(drops, timer, Source::Code { layout, module, here }, load)
}

/// The site of a `timeit!` whose label is known when compiling.
#[doc(hidden)]
pub const fn label_site(text: &'static str, file: &'static str, line: u32, column: u32) -> Site {
    Site::label(
        None,
        Source::Label { text, file, line, column, usage: Usage::Expression, overflow: false },
        load,
    )
}

#[track_caller]
#[inline]
fn site(timer: Option<&Timer>, label: &str, usage: Usage) -> Option<&'static Site> {
    recorder::label(label, timer.map(Timer::name), Location::caller(), usage, load)
}

#[doc(hidden)]
#[track_caller]
#[inline]
pub fn open_expression(timer: Option<&Timer>, label: impl AsRef<str>) -> Scope {
    Scope::open(site(timer, label.as_ref(), Usage::Expression))
}

/// An open section, which ends when this is dropped or the annotated function that opened it returns.
#[must_use = "the section ends when this is dropped; keep it in a variable, as in `let _open = …`"]
pub struct Section {
    _scope: Scope,
}

impl fmt::Debug for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Section").finish_non_exhaustive()
    }
}

/// Opens a labelled section. In an annotated function, the statements that follow nest under it.
///
/// Guards may be dropped in any order. A guard is not `Send`: use [`timed`] for a future.
///
/// ```
/// for batch in 0..3 {
///     let _open = timeit_core::section(format!("batch {batch}"));
///     // …
/// }
/// ```
#[track_caller]
#[inline]
pub fn section(label: impl AsRef<str>) -> Section {
    Section { _scope: Scope::open(site(None, label.as_ref(), Usage::Guard)) }
}

/// Times a future as a labelled section, on whichever threads poll it. Time suspended is its `wait`.
#[track_caller]
pub fn timed<F: IntoFuture>(label: impl AsRef<str>, future: F) -> Timed<F::IntoFuture> {
    Timed::labelled(site(None, label.as_ref(), Usage::Future), future.into_future())
}

/// Adds one call that was measured elsewhere, as on a GPU, to a label under the current row.
/// Its time and bytes count in the totals of the rows above it.
#[track_caller]
pub fn record(label: impl AsRef<str>, time: Duration, bytes: u64) {
    if let Some(site) = site(None, label.as_ref(), Usage::Measurement) {
        recorder::add_measurement(site, time, bytes);
    }
}

/// Everything recorded so far, on threads that are running or have ended.
/// Rows that are still open count their time so far.
#[must_use]
pub fn snapshot() -> Profile {
    session::snapshot(None)
}

/// Makes [`snapshot`] and the report at exit start from now, also for rows that are open.
/// Named timers keep what they have.
pub fn reset() {
    session::start().then(|| recorder::reset(None));
}

/// Leaves what all threads do from now until [`enable`] out of [`snapshot`] and the report at exit.
pub fn disable() {
    session::start().then(|| recorder::set_enabled(None, false));
}

/// Ends a [`disable`].
pub fn enable() {
    session::start().then(|| recorder::set_enabled(None, true));
}

/// Runs `work` and records nothing of it on this thread: no rows, time or allocations, for any timer.
pub fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    recorder::unrecorded(work)
}

/// Runs `work`, and returns its value with a profile of that call on this thread alone.
///
/// The profile's one top-level row is labelled `measure`. Other threads, [`reset`] and [`disable`]
/// do not affect it, so it suits tests that run in parallel.
///
/// ```
/// let (sum, profile) = timeit_core::measure(|| (1..=100).sum::<u32>());
/// assert_eq!(sum, 5050);
/// profile.assert_no_allocs();
/// ```
#[track_caller]
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, Profile) {
    if !session::start() {
        return (work(), Profile::default());
    }
    let Some(record) = MeasureRecord::begin() else { return (work(), unavailable()) };
    let scope = Scope::open(site(None, "measure", Usage::Expression));
    let value = work();
    drop(scope);
    (value, profile_of(record.read(), None))
}

/// A named part of the recording. Timers with one name share their data, on all threads.
///
/// Its rows are in the default profile too. Its own profile has them alone, and each takes on the
/// costs of the other rows below it.
///
/// ```
/// use timeit_core::{Timer, timeit_all};
///
/// static SOLVER: Timer = Timer::new("solver");
///
/// #[timeit_all(timer = SOLVER)]
/// fn solve() {}
///
/// solve();
/// assert_eq!(SOLVER.snapshot().get(&["solve"]).unwrap().calls(), 1);
/// ```
#[derive(Clone, Debug)]
pub struct Timer {
    name: &'static str,
}

impl Timer {
    /// The timer with this name.
    #[must_use]
    pub const fn new(name: &'static str) -> Self {
        Self { name }
    }

    /// The name that it was given.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// As [`section`], for this timer.
    #[track_caller]
    #[inline]
    pub fn section(&self, label: impl AsRef<str>) -> Section {
        Section { _scope: Scope::open(site(Some(self), label.as_ref(), Usage::Guard)) }
    }

    /// As [`timed`], for this timer.
    #[track_caller]
    pub fn timed<L: AsRef<str>, F: IntoFuture>(&self, label: L, future: F) -> Timed<F::IntoFuture> {
        Timed::labelled(site(Some(self), label.as_ref(), Usage::Future), future.into_future())
    }

    /// As [`record`], for this timer.
    #[track_caller]
    pub fn record(&self, label: impl AsRef<str>, time: Duration, bytes: u64) {
        if let Some(site) = site(Some(self), label.as_ref(), Usage::Measurement) {
            recorder::add_measurement(site, time, bytes);
        }
    }

    /// What this timer has recorded.
    #[must_use]
    pub fn snapshot(&self) -> Profile {
        session::snapshot(Some(self.name))
    }

    /// Makes this timer's profile start from now. Other timers keep what they have.
    pub fn reset(&self) {
        session::start().then(|| recorder::reset(Some(self.name)));
    }

    /// Leaves what happens from now until [`enable`](Self::enable) out of this timer's profile.
    /// Its sections open no rows meanwhile.
    pub fn disable(&self) {
        session::start().then(|| recorder::set_enabled(Some(self.name), false));
    }

    /// Ends a [`disable`](Self::disable).
    pub fn enable(&self) {
        session::start().then(|| recorder::set_enabled(Some(self.name), true));
    }
}
