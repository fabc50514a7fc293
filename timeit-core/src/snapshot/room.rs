//! Making a profile aborts the program if an allocation fails, so it first asks for all that it may need.

use crate::record::{Reading, has_room_for};

/// Just under the size from which `malloc` goes to the system, as it would for each `measure`.
const SNAPSHOT_BYTES: usize = 64 << 10;
const BYTES_FOR_EACH_ENTRY: usize = 3000;
const BYTES_FOR_EACH_SLICE: usize = 1000;

/// The reading, without its journal if there is room only for the rest.
pub(super) fn fitted_to_room(mut reading: Reading) -> Option<Reading> {
    let entries: usize = reading.parts.iter().map(|part| part.tally.len() + part.events.iter().count()).sum();
    let bytes = BYTES_FOR_EACH_ENTRY.saturating_mul(entries).saturating_add(SNAPSHOT_BYTES);
    reading.journal.take_if(|journal| {
        !has_room_for(BYTES_FOR_EACH_SLICE.saturating_mul(journal.entries.len()).saturating_add(bytes))
    });
    (reading.journal.is_some() || has_room_for(bytes)).then_some(reading)
}
