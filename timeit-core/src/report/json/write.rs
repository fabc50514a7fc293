//! Writes a profile as JSON, with one row on each line.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};
use std::sync::Arc;

use super::{FORMAT, VERSION};
use crate::profile::{
    Costs, DropEvent, Figures, Header, Kind, Measured, Method, Metric, Node, Place, Profile, Stall,
};
use crate::report::fields::{Field, Subject};

pub(in crate::report) fn write(profile: &Profile, out: &mut impl Write) -> io::Result<()> {
    let (header, version) = (&profile.header, version(profile));
    write!(out, "{{\"format\":\"{FORMAT}\",\"version\":{version},\"wall_ns\":{}", header.wall_ns)?;
    optional(out, "start_unix_ns", header.start_unix_ns)?;
    optional(out, "method", (header.method != Method::Probes).then(|| Quoted(header.method.word())))?;
    optional(out, "out_of_memory", header.out_of_memory.then_some(true))?;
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
    list(out, ",\n\"sections\":", rows, |out, (node, totals)| section(out, header, node, &totals))?;
    write!(out, ",\n\"drop_limit\":{}", header.drop_limit)?;
    list(out, ",\"drops\":", &header.drops, |out, event| drop_event(out, header.measured, event))?;
    if header.stall_limit > 0 {
        write!(out, ",\n\"stall_limit\":{}", header.stall_limit)?;
        list(out, ",\"stalls\":", &header.stalls, stall)?;
    }
    writeln!(out, "}}")
}

/// The first release knows fewer kinds, and would show calls that were not counted as zero.
fn version(profile: &Profile) -> u64 {
    let drops = profile.header.drops.iter();
    let dropped =
        drops.flat_map(|event| event.path.iter().chain(event.origins.iter().flat_map(|of| &of.place)));
    let mut places = profile.nodes.iter().map(|node| &node.place).chain(dropped);
    let has_new_kind = places.any(|place| matches!(place.kind, Kind::Native | Kind::Other));
    if has_new_kind || profile.nodes.iter().any(|node| node.flags.uncounted) { VERSION } else { 1 }
}

fn section(out: &mut impl Write, header: &Header, node: &Node, totals: &[(u32, Costs)]) -> io::Result<()> {
    match node.parent {
        Some(parent) => write!(out, "{{\"parent\":{parent},")?,
        None => write!(out, "{{\"parent\":null,")?,
    }
    place(out, &node.place)?;
    figures(out, ",", &Subject::new(header, node.flags, &node.own, &node.total))?;
    for flag in Field::all().filter(|field| field.flag(node.flags) == Some(true)) {
        optional(out, flag.name(), Some(true))?;
    }
    write!(out, ",\"by_thread\":{{")?;
    let idle = Figures::default();
    for (position, (thread, total)) in totals.iter().enumerate() {
        let own = node
            .by_thread
            .binary_search_by_key(thread, |part| part.0)
            .map_or(&idle, |index| &node.by_thread[index].1);
        write!(out, "{}\"{thread}\":{{", if position == 0 { "" } else { "," })?;
        figures(out, "", &Subject::new(header, node.flags, own, total).on_one_thread())?;
        write!(out, "}}")?;
    }
    write!(out, "}}}}")
}

fn figures(out: &mut impl Write, separator: &str, row: &Subject<'_>) -> io::Result<()> {
    numbers(out, separator, Field::all().map(|field| (field.name(), field.number(row))))?;
    let Some(latency) = &row.own.latency else { return Ok(()) };
    write!(out, ",\"histogram\":{{\"max_ns\":{}", latency.max_ns)?;
    optional(out, "untimed", Some(latency.untimed).filter(|&untimed| untimed > 0))?;
    write!(out, ",\"buckets\":[")?;
    for (position, (nanos, count)) in latency.bars().enumerate() {
        write!(out, "{}[{nanos},{count}]", if position == 0 { "" } else { "," })?;
    }
    write!(out, "]}}")
}

/// The fields that a drop and a stall share, with the object left open.
fn event(
    out: &mut impl Write,
    at_ns: u64,
    thread: &str,
    time_ns: u64,
    path: &[Arc<Place>],
) -> io::Result<()> {
    write!(out, "{{\"at_ns\":{at_ns},\"thread\":{},\"time_ns\":{time_ns}", Quoted(thread))?;
    list(out, ",\"path\":", path, |out, step| {
        write!(out, "{{")?;
        place(out, step)?;
        write!(out, "}}")
    })
}

fn stall(out: &mut impl Write, stall: &Stall) -> io::Result<()> {
    event(out, stall.at_ns, &stall.thread, stall.time_ns, &stall.path)?;
    optional(out, "thread_index", stall.thread_index)?;
    optional(out, "blocked_ns", stall.blocked_ns)?;
    optional(out, "held_worker", stall.held_worker.then_some(true))?;
    write!(out, "}}")
}

fn drop_event<W: Write>(out: &mut W, measured: Measured, event: &DropEvent) -> io::Result<()> {
    self::event(out, event.at_ns, &event.thread, event.time_ns, &event.path)?;
    optional(out, "thread_index", event.thread_index)?;
    if measured.has(Metric::Frees) {
        write!(out, ",\"frees\":{},\"freed_bytes\":{}", event.frees, event.freed_bytes)?;
    }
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
    let (kind, Place { function, file, line, column, text, timer, .. }) = (Quoted(place.kind_name()), place);
    write!(out, "\"kind\":{kind},\"function\":{},\"file\":{}", Quoted(function), Quoted(file))?;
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
