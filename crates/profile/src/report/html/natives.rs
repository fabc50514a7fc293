//! What the library knows of native code, from which the script names a line's cause in any range of the run.

use std::collections::BTreeMap;

use super::json::{Object, Text, list, texts};
use crate::data::{Kind, Place};
use crate::report::causes::{Work, function_name};
use crate::report::natives::{is_obscure, is_primitive, short_name};

/// In the order of their names, each with the numbers of its places: a generic function has several.
pub(super) fn functions<'a>(places: impl Iterator<Item = &'a Place>) -> String {
    let mut functions = BTreeMap::<_, Vec<usize>>::new();
    for (number, place) in places.enumerate().filter(|(_, place)| place.kind == Kind::Native) {
        functions.entry(function_name(&place.text)).or_default().push(number);
    }
    list(functions.iter().map(|(name, places)| {
        Object::default()
            .with("name", Text(&short_name(name)))
            .with_flag("is_primitive", is_primitive(name))
            .with_flag("is_obscure", is_obscure(name))
            .with("places", list(places))
    }))
}

/// What each row is busy with. `unknown` are the places whose time has no part in the division.
pub(super) fn causes(work: &[Work], unknown: impl Iterator<Item = usize>) -> Object {
    let mut names = vec![Work::Allocator.cause()];
    let rows = list(work.iter().map(|work| {
        names.iter().position(|&name| name == work.cause()).unwrap_or_else(|| {
            names.push(work.cause());
            names.len() - 1
        })
    }));
    Object::default().with("names", texts(names)).with("rows", rows).with("unknown", list(unknown))
}
