//! The histories of drops and stalls.

use std::sync::Arc;

use super::json::{Object, Text, list, or_none};
use super::places::Places;
use crate::profile::{DropEvent, Freed, Header, Place, Stall};
use crate::report::views;

pub(super) fn drops<'a>(header: &'a Header, places: &mut Places<'a>) -> String {
    list(header.drops.iter().map(|event| {
        let DropEvent { at_ns, thread, thread_index, path, time_ns, frees, freed_bytes, origins } = event;
        let origins = list(origins.iter().map(|Freed { place, frees, freed_bytes }| {
            let place = or_none(place.as_ref().map(|place| places.number(place) as u64));
            Object::default().with("place", place).with("frees", frees).with("freed_bytes", freed_bytes)
        }));
        run(header, [*at_ns, *time_ns], (thread, *thread_index), path, places)
            .with("frees", frees)
            .with("freed_bytes", freed_bytes)
            .with("origins", origins)
    }))
}

pub(super) fn stalls<'a>(header: &'a Header, places: &mut Places<'a>) -> String {
    list(header.stalls.iter().map(|stall| {
        let Stall { at_ns, thread, thread_index, path, time_ns, blocked_ns, held_worker } = stall;
        run(header, [*at_ns, *time_ns], (thread, *thread_index), path, places)
            .with("blocked_ns", or_none(*blocked_ns))
            .with("held_worker", held_worker)
    }))
}

fn run<'a>(
    header: &Header,
    [at_ns, time_ns]: [u64; 2],
    (name, index): (&str, Option<u32>),
    path: &'a [Arc<Place>],
    places: &mut Places<'a>,
) -> Object {
    let namesakes = header.threads.iter().zip(0..).filter(|thread| thread.0 == name).map(|thread| thread.1);
    Object::default()
        .with("at_ns", at_ns)
        .with("time_ns", time_ns)
        .with("thread", Text(name))
        .with("threads", list(namesakes.filter(|&thread| index.is_none_or(|index| index == thread))))
        .with("call_path", Text(&views::call_path(path)))
        .with("path", list(path.iter().map(|place| places.number(place))))
}
