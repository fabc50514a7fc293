//! The warnings for profiles whose times were measured in different ways.

use std::fmt::Display;

use timeit_profile::{Method, Metric, Profile};

/// How a profile's times were measured.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Timing {
    method: Method,
    /// Whether its blocked time leaves preemption out, if it has blocked time.
    knows_preemption: Option<bool>,
}

impl Timing {
    pub fn of(profile: &Profile) -> Self {
        let knows_preemption =
            profile.total(Metric::Blocked).map(|_| profile.total(Metric::Preempted).is_some());
        Self { method: profile.method(), knows_preemption }
    }
}

pub fn differences(names: [impl Display; 2], timings: [Timing; 2]) -> impl Iterator<Item = String> {
    let of_times = |method| if method == Method::SamplingWithCounts { Method::Sampling } else { method };
    let ([first, second], [a, b]) = (&names, timings.map(|timing| timing.method));
    let methods = (of_times(a) != of_times(b))
        .then(|| format!("{first} has the method `{a}` and {second} `{b}`, so their times are not alike"));
    let older_and_newer = match timings.map(|timing| timing.knows_preemption) {
        [Some(false), Some(true)] => Some((first, second)),
        [Some(true), Some(false)] => Some((second, first)),
        _ => None,
    };
    methods.into_iter().chain(older_and_newer.map(|(older, newer)| {
        format!("{older} counts preemption as blocked time and {newer} does not, so their blocked times are not alike")
    }))
}
