//! Writes a profile as JSON, with one row on each line.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

use super::{FLAGS, FORMAT, VERSION, figures};
use crate::profile::{Costs, DropEvent, Figures, Measured, Metric, Node, Place, Profile};

pub(in crate::report) fn write(profile: &Profile, out: &mut impl Write) -> io::Result<()> {
    let header = &profile.header;
    write!(out, "{{\"format\":\"{FORMAT}\",\"version\":{VERSION},\"wall_ns\":{}", header.wall_ns)?;
    for metric in Metric::ORIGINS.into_iter().filter(|&metric| header.measured.has(metric)) {
        write!(out, ",\"untimed_{metric}\":{}", header.untimed[metric])?;
    }
    list(out, ",\n\"files\":", &header.files, |out, file| {
        write!(out, "{{\"path\":{}", Quoted(&file.path))?;
        optional(out, "root", file.root.as_deref().map(Quoted))?;
        optional(out, "hash", file.hash.as_deref().map(Quoted))?;
        write!(out, "}}")
    })?;
    list(out, ",\n\"threads\":", &header.threads, |out, name| write!(out, "{{\"name\":{}}}", Quoted(name)))?;
    let rows = profile.nodes.iter().zip(profile.totals_by_thread());
    list(out, ",\n\"sections\":", rows, |out, (node, totals)| section(out, header.measured, node, &totals))?;
    write!(out, ",\n\"drop_limit\":{}", header.drop_limit)?;
    list(out, ",\"drops\":", &header.drops, |out, event| drop_event(out, header.measured, event))?;
    writeln!(out, "}}")
}

fn section(out: &mut impl Write, measured: Measured, node: &Node, totals: &[(u32, Costs)]) -> io::Result<()> {
    match node.parent {
        Some(parent) => write!(out, "{{\"parent\":{parent},")?,
        None => write!(out, "{{\"parent\":null,")?,
    }
    place(out, &node.place)?;
    numbers(out, ",", figures(measured, &node.own, &node.total))?;
    for (name, flag) in FLAGS {
        optional(out, name, flag(&mut node.flags.clone()).then_some(true))?;
    }
    write!(out, ",\"by_thread\":{{")?;
    let idle = Figures::default();
    for (position, (thread, total)) in totals.iter().enumerate() {
        let own = node
            .by_thread
            .binary_search_by_key(thread, |part| part.0)
            .map_or(&idle, |index| &node.by_thread[index].1);
        write!(out, "{}\"{thread}\":{{", if position == 0 { "" } else { "," })?;
        numbers(out, "", figures(measured.without(&Metric::ORIGINS), own, total))?;
        write!(out, "}}")?;
    }
    write!(out, "}}}}")
}

fn drop_event<W: Write>(out: &mut W, measured: Measured, event: &DropEvent) -> io::Result<()> {
    let freed = |frees, bytes| {
        [("frees", frees), ("freed_bytes", bytes)]
            .map(|(name, value)| (name, measured.has(Metric::Frees).then_some(value)))
    };
    write!(
        out,
        "{{\"at_ns\":{},\"thread\":{},\"time_ns\":{}",
        event.at_ns,
        Quoted(&event.thread),
        event.time_ns
    )?;
    numbers(out, ",", freed(event.frees, event.freed_bytes))?;
    list(out, ",\"path\":", &event.path, |out, step| {
        write!(out, "{{")?;
        place(out, step)?;
        write!(out, "}}")
    })?;
    if !event.origins.is_empty() {
        list(out, ",\"origins\":", &event.origins, |out, origin| {
            write!(out, "{{\"frees\":{},\"freed_bytes\":{}", origin.frees, origin.freed_bytes)?;
            if let Some(line) = &origin.place {
                write!(out, ",")?;
                place(out, line)?;
            }
            write!(out, "}}")
        })?;
    }
    write!(out, "}}")
}

fn place(out: &mut impl Write, place: &Place) -> io::Result<()> {
    let Place { kind, function, file, line, column, text, timer } = place;
    write!(out, "\"kind\":\"{kind}\",\"function\":{},\"file\":{}", Quoted(function), Quoted(file))?;
    write!(out, ",\"line\":{line},\"column\":{column},\"text\":{}", Quoted(text))?;
    optional(out, "timer", timer.as_deref().map(Quoted))
}

fn numbers(
    out: &mut impl Write,
    mut separator: &str,
    fields: impl IntoIterator<Item = (&'static str, Option<u64>)>,
) -> io::Result<()> {
    for (name, value) in fields {
        if let Some(value) = value {
            [std::mem::replace(&mut separator, ","), "\"", name, "\":"]
                .iter()
                .try_for_each(|part| out.write_all(part.as_bytes()))?;
            write!(out, "{value}")?;
        }
    }
    Ok(())
}

fn optional(out: &mut impl Write, name: &str, value: Option<impl Display>) -> io::Result<()> {
    value.map_or(Ok(()), |value| write!(out, ",\"{name}\":{value}"))
}

fn list<W: Write, T>(
    out: &mut W,
    key: &str,
    items: impl IntoIterator<Item = T>,
    mut item: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    write!(out, "{key}[")?;
    for (position, value) in items.into_iter().enumerate() {
        out.write_all(if position == 0 { b"\n" } else { b",\n" })?;
        item(out, value)?;
    }
    write!(out, "]")
}

pub(in crate::report) struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        let mut rest = self.0;
        while let Some((index, special)) =
            rest.char_indices().find(|&(_, c)| c.is_control() || c == '"' || c == '\\')
        {
            f.write_str(&rest[..index])?;
            match special {
                '"' | '\\' => write!(f, "\\{special}")?,
                _ => write!(f, "\\u{:04x}", u32::from(special))?,
            }
            rest = &rest[index + special.len_utf8()..];
        }
        f.write_str(rest)?;
        f.write_char('"')
    }
}
