//! The figures of rows, in columns, so that a large profile is small and parses quickly.

use super::json::{Object, list, or_none};
use super::rules;
use crate::data::{Figures, Flags, Header, Node, Profile};
use crate::report::fields::{Field, Subject};

/// The flags and figures of these rows. One that is `None` did not run.
pub(crate) fn side<'a>(header: &Header, nodes: impl Iterator<Item = Option<&'a Node>> + Clone) -> Object {
    let none = Figures::default();
    let absent = Flags { uncounted: header.method.is_sampling(), ..Flags::default() };
    let subjects = nodes.map(|node| {
        let (flags, own, total) =
            node.map_or((absent, &none, &none.costs), |node| (node.flags, &node.own, &node.total));
        // The script adds the costs up.
        Subject { total: &own.costs, ..Subject::new(header, flags, own, total) }
    });
    let bits = |row: Subject<'_>| rules::bits(row.flags, row.measured);
    Object::default().with("flags", list(subjects.clone().map(bits))).with("figures", columns(subjects))
}

/// What each thread added to each row. With one thread that would be the rows again.
pub(super) fn parts(profile: &Profile) -> Option<Object> {
    let header = Some(&profile.header).filter(|header| header.threads.len() > 1)?;
    let parts = profile.nodes.iter().enumerate().flat_map(|(row, node)| {
        node.by_thread.iter().map(move |(thread, own)| {
            (row, thread, Subject::new(header, node.flags, own, &own.costs).on_one_thread())
        })
    });
    let indices = Object::default()
        .with("row", list(parts.clone().map(|part| part.0)))
        .with("thread", list(parts.clone().map(|part| part.1)));
    Some(indices.with("figures", columns(parts.map(|part| part.2))))
}

/// One for each saved figure that some row has. It ends with the last row that has it.
fn columns<'a>(rows: impl Iterator<Item = Subject<'a>> + Clone) -> Object {
    let mut fields = Field::saved();
    fields.retain(|field| !matches!(field.name(), "self_ns" | "mean_ns" | "finished"));
    fields.into_iter().fold(Object::default(), |columns, field| {
        let values: Vec<_> = rows.clone().map(|row| field.number(&row)).collect();
        let column = values.iter().rposition(Option::is_some).map(|last| match field {
            _ if matches!(field, Field::Metric(_)) || matches!(field.name(), "wait_ns" | "waiting") => {
                amounts(values.iter().map(|value| value.unwrap_or(0)).collect())
            }
            _ => list(values[..=last].iter().copied().map(or_none)),
        });
        columns.with_some(field.name(), column)
    })
}

/// Without the zeros at its end, since many figures are 0 throughout.
pub(crate) fn amounts(values: Vec<u64>) -> String {
    list(&values[..values.iter().rposition(|&value| value > 0).map_or(0, |last| last + 1)])
}
