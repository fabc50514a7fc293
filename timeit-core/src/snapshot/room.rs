//! Making a profile aborts the program if an allocation fails, so it first asks for all that it may need.

use crate::record::{Reading, has_room_for};

/// Just under the size from which `malloc` goes to the system, as it would for each `measure`.
const SNAPSHOT_BYTES: usize = 64 << 10;
const BYTES_FOR_EACH_ENTRY: usize = 3000;

pub(super) fn has_room_to_assemble(reading: &Reading) -> bool {
    let entries: usize = reading.parts.iter().map(|part| part.tally.len() + part.events.iter().count()).sum();
    has_room_for(BYTES_FOR_EACH_ENTRY.saturating_mul(entries).saturating_add(SNAPSHOT_BYTES))
}
