//! The library's rules, as data for the script, which applies them to the sums that it makes.

use super::json::{Object, Text, list, texts};
use crate::base::units::Unit;
use crate::data::{DEFINITIONS, Flags, KINDS_OF_WAIT, Kind, Measured, Method, Metric, is_called};
use crate::report::cells::{Mark, Test};
use crate::report::digest::{NEGLIGIBLE_NANOS, NEGLIGIBLE_NANOS_EACH, NOTABLE_DROP_NANOS};
use crate::report::waits::LEAST_NANOS;

/// A sum of rows has each bit that one of them has. `script/figures.js` names them.
pub(super) fn bits(flags: Flags, measured: Measured) -> u8 {
    let Flags { sampled, recursive, overflow, fused, truncated, uncounted } = flags;
    let bits = [
        sampled,
        recursive,
        overflow,
        fused,
        truncated,
        !uncounted,
        measured.has(Metric::Allocs),
        measured.has(Metric::Frees),
    ];
    bits.into_iter().rfold(0, |higher, bit| higher << 1 | u8::from(bit))
}

pub(super) fn all(method: Method) -> Object {
    let mark = |mark: Mark| {
        let (sign, meaning) = mark.spec();
        let position = match mark {
            Mark::Sampled => "before",
            Mark::Fused => "instead",
            _ => "after",
        };
        Object::default()
            .with("sign", Text(sign))
            .with("meaning", Text(meaning))
            .with("position", Text(position))
            .with("reads_own", mark.reads_own(method.is_sampling()))
            .with("tests", list(mark.tests(method.is_sampling()).iter().map(test)))
    };
    let idle_drop = Object::default()
        .with("nanos", NEGLIGIBLE_NANOS)
        .with("nanos_each", NEGLIGIBLE_NANOS_EACH)
        .with("notable_nanos", NOTABLE_DROP_NANOS);
    Object::default()
        .with("marks", list(Mark::ALL.map(mark)))
        .with(
            "called_kinds",
            texts(Kind::ALL.iter().filter(|&&kind| is_called(kind)).map(|kind| kind.word())),
        )
        .with("idle_drop", idle_drop)
        .with(
            "meanings",
            DEFINITIONS
                .iter()
                .fold(Object::default(), |all, it| all.with(it.word, Text(&it.meaning.replace('`', "")))),
        )
        .with("costs", list(Metric::SUMMED.iter().copied().map(cost)))
        .with("weights", texts(Metric::weights().into_iter().map(Metric::word)))
        .with("kinds_of_wait", texts(KINDS_OF_WAIT.map(Metric::word)))
        .with("least_nanos", LEAST_NANOS)
}

fn cost(metric: Metric) -> Object {
    let definition = metric.definition();
    let unit = match metric.unit() {
        Unit::Nanos => "time",
        Unit::Bytes => "bytes",
        Unit::Count => "count",
    };
    let word = match metric {
        Metric::Lock => "time on locks",
        Metric::Sleep => "time asleep",
        Metric::Io => "time on I/O",
        Metric::Idle => "idle time",
        _ => definition.shape.weight.unwrap_or(definition.word),
    };
    Object::default()
        .with("metric", Text(metric.word()))
        .with("column", Text(definition.shape.heading.unwrap_or(definition.word)))
        .with("word", Text(word))
        .with("meaning", Text(definition.meaning))
        .with("needs_probes", !definition.shape.is_sampled)
        .with("unit", Text(unit))
        .with("style", Text(if metric.is_memory() { "memory" } else { "time" }))
}

fn test(condition: &Test) -> Object {
    let (object, none) = (Object::default(), Flags { uncounted: true, ..Flags::default() });
    match *condition {
        Test::Sampled => object.with("flag", bits(Flags { sampled: true, ..none }, Measured::default())),
        Test::Fused => object.with("flag", bits(Flags { fused: true, ..none }, Measured::default())),
        Test::Under(metric, limit) => object.with("under", format_args!("[\"{metric}\",{limit}]")),
        Test::OverHalf(metric) => object.with("over_half", Text(metric.word())),
        Test::Has(mark) => object.with_some("has", Mark::ALL.iter().position(|&other| other == mark)),
        Test::Not(inner) => object.with("not", test(inner)),
    }
}
