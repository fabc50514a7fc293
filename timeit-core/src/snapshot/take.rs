//! Makes the profile of a timer, in memory that is the profiler's own.

use super::{assemble, room};
use crate::profile::Profile;
use crate::record::{Reading, internal};

/// What the timer of this name shows of a reading, or else the default timer.
pub(crate) fn profile_of(reading: Option<Reading>, timer: Option<&str>) -> Profile {
    let mut profile = internal(|| match reading.filter(room::has_room_to_assemble) {
        None => unavailable(),
        Some(reading) if timer.is_none() => assemble::profile(&reading, None),
        Some(reading) => assemble::profile(&reading, timer).hide(|row| row.place().timer.as_deref() != timer),
    });
    // Its memory was not counted when it was allocated, so it must not be when it is freed.
    profile.disposal.0 = Some(|header, nodes| internal(|| drop((header, nodes))));
    profile
}

/// An empty profile that says why it is. Making it takes no memory.
pub(crate) fn unavailable() -> Profile {
    let mut profile = Profile::default();
    profile.header.out_of_memory = true;
    profile
}
