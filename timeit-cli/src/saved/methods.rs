//! The warning for profiles whose times were measured in different ways.

use std::fmt::Display;

use timeit_profile::Method;

pub fn difference(names: [impl Display; 2], [a, b]: [Method; 2]) -> Option<String> {
    let timing = |method| if method == Method::SamplingWithCounts { Method::Sampling } else { method };
    let [first, second] = names;
    (timing(a) != timing(b))
        .then(|| format!("{first} has the method `{a}` and {second} `{b}`, so their times are not alike"))
}
