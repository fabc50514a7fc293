//! The histories of drops and stalls.

use super::json::{Object, Text, list, or_none};
use super::places::Places;
use crate::data::{Event, Freed, Header};
use crate::report::views;

pub(super) fn all<'a>(header: &Header, events: &'a [Event], places: &mut Places<'a>) -> String {
    list(events.iter().map(|event| {
        let origins = list(event.origins.iter().map(|Freed { place, frees, freed_bytes }| {
            let place = or_none(place.as_ref().map(|place| places.number(place) as u64));
            Object::default().with("place", place).with("frees", frees).with("freed_bytes", freed_bytes)
        }));
        let namesakes = header.threads.iter().zip(0..).filter(|(name, _)| **name == event.thread);
        let threads =
            namesakes.map(|thread| thread.1).filter(|&it| event.thread_index.is_none_or(|index| index == it));
        Object::default()
            .with("at_ns", event.at_ns)
            .with("time_ns", event.time_ns)
            .with("thread", Text(&event.thread))
            .with("threads", list(threads))
            .with("call_path", Text(&views::call_path(&event.path)))
            .with("path", list(event.path.iter().map(|place| places.number(place))))
            .with("frees", event.frees)
            .with("freed_bytes", event.freed_bytes)
            .with("origins", origins)
            .with("blocked_ns", or_none(event.blocked_ns))
            .with("preempted_ns", or_none(event.preempted_ns))
            .with("held_worker", event.held_worker)
    }))
}
