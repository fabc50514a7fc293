//! Hands the recorder its settings when the program is loaded, and begins the session at the first probe.

use timeit_profile::{Profile, host};

use super::host::Recorder;
use super::settings::{self, Settings};
use super::state::SESSION;
use super::{copies, environment, exit, periodic, run};
use crate::record::{self, Setup, os};
use crate::snapshot::profile_of;

os::at_load!(load);

/// Does nothing after the first call.
pub(crate) fn load() {
    record::load(|| {
        environment::capture();
        host::set(&Recorder);
        let Settings { is_off, is_exact, drops, .. } = settings::get();
        #[cfg(all(target_os = "linux", feature = "enabled"))]
        let on_settled = super::interrupt::catch;
        #[cfg(not(all(target_os = "linux", feature = "enabled")))]
        let on_settled = || ();
        Setup { is_off, is_exact, drop_limit: drops, on_start: begin, on_settled }
    });
}

/// Begins recording if this is the first use, and tells whether anything is recorded.
pub(crate) fn start() -> bool {
    load();
    record::start()
}

/// It runs in a probe, so it must not allocate. It runs again in a forked child.
fn begin() {
    let settings = settings::get();
    if SESSION.begin() {
        settings::complain_of_bad_ones();
        os::at_exit(exit::at_exit);
        if settings.outputs().next().is_some() {
            copies::count_in();
        }
    }
    if let Some(run) = run::current() {
        run.join();
    }
    // A forked child that has run no probe begins only to report.
    if !SESSION.is_exiting() {
        periodic::spawn_if_wanted(&settings);
    }
}

/// What the timer of this name has recorded, or else the default timer.
pub(crate) fn snapshot(timer: Option<&str>) -> Profile {
    if start() { profile_of(record::read(timer), timer) } else { Profile::default() }
}

/// Sets how many of the largest single drops are kept from now on, in place of `TIMEIT_DROPS` or 100.
pub fn keep_drops(count: usize) {
    if start() {
        record::set_drop_limit(count);
    }
}
