//! A profile as CSV: one record for each row, with the fields of the saved profile.

use std::io::{self, Write};

use super::fields::{Field, Subject};
use crate::base::text::printable;
use crate::data::{Method, Metric, Profile};

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let fields: Vec<Field> = Field::all().into_iter().filter(|&field| has_column(profile, field)).collect();
    write!(out, "index,parent,depth,kind,function,file,line,column,text")?;
    fields.iter().try_for_each(|field| write!(out, ",{}", field.name()))?;
    writeln!(out)?;
    for row in profile.rows() {
        let (node, place) = (row.node(), row.place());
        let parent = node.parent.map(|parent| parent.to_string()).unwrap_or_default();
        let kind = place.other_kind.as_deref().map_or_else(|| place.kind.to_string(), quoted);
        let [function, file, text] = [&place.function, &place.file, &place.text].map(|text| quoted(text));
        write!(
            out,
            "{},{parent},{},{kind},{function},{file},{},{},{text}",
            row.id, node.depth, place.line, place.column
        )?;
        let subject = Subject::new(&profile.header, node.flags, &node.own, &node.total);
        let is_timeless = node.flags.fused && node.total[Metric::Time] == 0;
        for field in &fields {
            let is_unknown = is_timeless && field.is_duration();
            match (field.number(&subject).filter(|_| !is_unknown), field.flag(node.flags)) {
                (Some(number), _) => write!(out, ",{number}")?,
                (_, Some(flag)) => write!(out, ",{flag}")?,
                _ => write!(out, ",")?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

fn has_column(profile: &Profile, field: Field) -> bool {
    match field {
        Field::Metric(metric) => profile.header.measured.has(metric),
        Field::Figure("calls", ..) => profile.is_empty() || profile.has_calls(),
        Field::Figure("wait_ns", ..) => profile.header.method == Method::Probes,
        Field::Figure("waiting" | "oldest_wait_ns" | "longest_wait_ns", ..) => profile.header.counts_waiting,
        _ => true,
    }
}

/// A spreadsheet runs text that starts like a formula, unless an apostrophe comes first. Text that
/// starts with an apostrophe gets one too, so a reader can always take the first away.
fn quoted(text: &str) -> String {
    let text = printable(text);
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@', '\'']) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}
