//! A profile as CSV: one record for each row, with the fields of the saved profile.

use std::io::{self, Write};

use super::json::{FLAGS, figures};
use super::text::printable;
use crate::Profile;

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let measured = profile.header.measured;
    write!(out, "index,parent,depth,kind,function,file,line,column,text")?;
    let (no_figures, no_costs) = Default::default();
    let names = figures(measured, &no_figures, &no_costs).map(|(name, _)| name);
    names.chain(FLAGS.map(|(name, _)| name)).try_for_each(|name| write!(out, ",{name}"))?;
    writeln!(out)?;
    for row in profile.rows() {
        let (node, place) = (row.node(), row.place());
        let parent = node.parent.map(|parent| parent.to_string()).unwrap_or_default();
        let [function, file, text] = [&place.function, &place.file, &place.text].map(|text| quoted(text));
        write!(
            out,
            "{},{parent},{},{},{function},{file},{},{},{text}",
            row.id, node.depth, place.kind, place.line, place.column
        )?;
        for (_, value) in figures(measured, &node.own, &node.total) {
            match value {
                Some(value) => write!(out, ",{value}")?,
                None => write!(out, ",")?,
            }
        }
        FLAGS.iter().try_for_each(|(_, flag)| write!(out, ",{}", *flag(&mut node.flags.clone())))?;
        writeln!(out)?;
    }
    Ok(())
}

/// A spreadsheet runs text that starts like a formula, unless an apostrophe comes first. Text that
/// starts with an apostrophe gets one too, so a reader can always take the first away.
fn quoted(text: &str) -> String {
    let text = printable(text);
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@', '\'']) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}
