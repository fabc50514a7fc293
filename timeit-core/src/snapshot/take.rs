//! Makes the profile of a timer, in memory that is the profiler's own.

use timeit_profile::{Builder, Header, Profile, has_room_to_report, header_of, place_of, uncounted_memory};

use super::{assemble, room};
use crate::record::{Reading, internal};

/// What the timer of this name shows of a reading, or else the default timer.
pub(crate) fn profile_of(reading: Option<Reading>, timer: Option<&str>) -> Profile {
    let mut profile = internal(|| match reading.and_then(room::fitted_to_room) {
        None => unavailable(),
        Some(reading) if timer.is_none() => assemble::profile(&reading, None),
        Some(reading) => {
            assemble::profile(&reading, timer).hide(|row| place_of(row).timer.as_deref() != timer)
        }
    });
    uncounted_memory(&mut profile);
    profile
}

/// The profile of a reading, if there is the memory to report it.
pub(crate) fn to_report(reading: Option<Reading>) -> Option<Profile> {
    let profile = profile_of(reading, None);
    let is_lost = profile.is_empty() && header_of(&profile).out_of_memory;
    (!is_lost && has_room_to_report(&profile)).then_some(profile)
}

/// An empty profile that says why it is. Making it takes no memory.
pub(crate) fn unavailable() -> Profile {
    Builder::new(Header { out_of_memory: true, ..Header::default() }).finish()
}
