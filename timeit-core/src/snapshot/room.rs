//! Making a profile aborts the program if an allocation fails, so it first asks for all that it may need.

use crate::record::Reading;

/// Just under the size from which `malloc` goes to the system, as it would for each `measure`.
const SNAPSHOT_BYTES: usize = 64 << 10;
const BYTES_FOR_EACH_ENTRY: usize = 3000;

pub(crate) fn has_room(bytes: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    let is_granted = trial.try_reserve_exact(bytes).is_ok();
    std::hint::black_box(trial);
    is_granted
}

pub(super) fn has_room_to_assemble(reading: &Reading) -> bool {
    let entries: usize = reading.parts.iter().map(|part| part.tally.len() + part.events.iter().count()).sum();
    has_room(BYTES_FOR_EACH_ENTRY.saturating_mul(entries).saturating_add(SNAPSHOT_BYTES))
}
