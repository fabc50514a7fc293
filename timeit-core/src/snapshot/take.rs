//! Makes the profile of a timer, in memory that is the profiler's own.

use std::sync::Arc;

use super::{assemble, room};
use crate::profile::{Place, Profile};
use crate::record::{Reading, internal};

/// What the timer of this name shows of a reading, or else the default timer.
pub(crate) fn profile_of(reading: Option<Reading>, timer: Option<&str>) -> Profile {
    let mut profile = internal(|| match reading.filter(room::has_room_to_assemble) {
        None => unavailable(),
        Some(reading) if timer.is_none() => assemble::profile(&reading, 0),
        Some(reading) => of_timer(&assemble::profile(&reading, 1), timer),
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

fn of_timer(whole: &Profile, timer: Option<&str>) -> Profile {
    let is_shown = |path: &[Arc<Place>]| path.iter().any(|place| place.timer.as_deref() == timer);
    let mut profile = whole.hide(|row| row.place().timer.as_deref() != timer);
    profile.header.drops.retain(|event| is_shown(&event.path));
    profile.header.stalls.retain(|event| is_shown(&event.path));
    profile
}
