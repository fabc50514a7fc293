//! Profiles and reports abort the program if an allocation fails, so they first ask for all that they may need.

use crate::profile::Profile;
use crate::record::Reading;

/// Just under the size from which `malloc` goes to the system, as it would for each `measure`.
const SNAPSHOT_BYTES: usize = 64 << 10;
const REPORT_BYTES: usize = 1 << 20;
const BYTES_FOR_EACH_ENTRY: usize = 3000;
const BYTES_FOR_EACH_ROW: usize = 1500;

fn has_room(bytes: usize, each: usize, count: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    let is_granted = trial.try_reserve_exact(bytes.saturating_add(each.saturating_mul(count))).is_ok();
    std::hint::black_box(trial);
    is_granted
}

pub(super) fn has_room_to_assemble(reading: &Reading) -> bool {
    let entries = reading.parts.iter().map(|part| part.tally.len() + part.events.iter().count());
    has_room(SNAPSHOT_BYTES, BYTES_FOR_EACH_ENTRY, entries.sum())
}

pub(crate) fn has_room_to_report(profile: &Profile) -> bool {
    has_room(REPORT_BYTES, BYTES_FOR_EACH_ROW, profile.nodes.len())
}
