//! Writes a profile as JSON, with one row on each line.

use std::io::{self, BufWriter, Write};

use super::object::{Object, Quoted, list};
use super::{FORMAT, VERSION, timeline};
use crate::data::{Costs, Event, Figures, Freed, Header, Method, Metric, Node, ORIGINS, Place, Profile};
use crate::report::fields::{Field, Subject};

pub fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let (header, fields, out) =
        (&profile.header, Field::saved(), &mut BufWriter::with_capacity(1 << 16, out));
    write!(out, "{{{}", top_level(header).fields())?;
    let files = header.files.iter().map(|file| {
        let (root, hash) = (file.root.as_deref().map(Quoted), file.hash.as_deref().map(Quoted));
        Object::default().with("path", Quoted(&file.path)).with_some("root", root).with_some("hash", hash)
    });
    write_list(out, "files", files)?;
    write_list(
        out,
        "threads",
        header.threads.iter().map(|name| Object::default().with("name", Quoted(name))),
    )?;
    let rows = profile.nodes.iter().zip(profile.totals_by_thread());
    write_list(out, "sections", rows.map(|(node, totals)| section(header, &fields, node, &totals)))?;
    write_list(out, "drops", header.drops.iter().map(|it| event(it, header.measured.has(Metric::Frees))))?;
    if header.stall_limit > 0 {
        write_list(out, "stalls", header.stalls.iter().map(|stall| event(stall, false)))?;
    }
    if let Some(axis) = &header.timeline {
        timeline::write(axis, &profile.nodes, out)?;
    }
    writeln!(out, "}}")?;
    out.flush()
}

fn write_list(out: &mut impl Write, name: &str, items: impl Iterator<Item = Object>) -> io::Result<()> {
    write!(out, ",\n\"{name}\":[")?;
    for (index, item) in items.enumerate() {
        write!(out, "{}\n{item}", if index == 0 { "" } else { "," })?;
    }
    write!(out, "]")
}

fn top_level(header: &Header) -> Object {
    let top = Object::default()
        .with("format", Quoted(FORMAT))
        .with("version", VERSION)
        .with("wall_ns", header.wall_ns)
        .with_some("start_unix_ns", header.start_unix_ns)
        .with_some("from_ns", header.window.as_ref().map(|window| window.start))
        .with_some("to_ns", header.window.as_ref().map(|window| window.end))
        .with_some("method", (header.method != Method::Probes).then(|| Quoted(header.method.word())))
        .with_some("counting_ns", Some(header.counting_ns).filter(|&nanos| nanos > 0))
        .with_some("sampler_ns", Some(header.sampler_ns).filter(|&nanos| nanos > 0))
        .with_flag("out_of_memory", header.out_of_memory)
        .with("drop_limit", header.drop_limit)
        .with_some("stall_limit", Some(header.stall_limit).filter(|&limit| limit > 0));
    let origins = ORIGINS.into_iter().filter(|&metric| header.measured.has(metric));
    origins.fold(top, |top, metric| top.with(format_args!("untimed_{metric}"), header.untimed[metric]))
}

/// `totals` are those of each thread.
fn section(header: &Header, fields: &[Field], node: &Node, totals: &[(u32, Costs)]) -> Object {
    let parent =
        Object::default().with("parent", node.parent.map_or("null".into(), |parent| parent.to_string()));
    let row =
        figures(place(parent, &node.place), fields, Subject::new(header, node.flags, &node.own, &node.total));
    let row = fields
        .iter()
        .fold(row, |row, field| row.with_flag(field.name(), field.flag(node.flags) == Some(true)));
    let idle = Figures::default();
    let by_thread = totals.iter().fold(Object::default(), |parts, (thread, total)| {
        let own = node
            .by_thread
            .binary_search_by_key(thread, |part| part.0)
            .map_or(&idle, |at| &node.by_thread[at].1);
        let part = Subject::new(header, node.flags, own, total).on_one_thread();
        parts.with(thread, figures(Object::default(), fields, part))
    });
    row.with("by_thread", by_thread)
}

fn figures(object: Object, fields: &[Field], row: Subject<'_>) -> Object {
    let histogram = row.own.latency.as_ref().map(|latency| {
        Object::default()
            .with("max_ns", latency.max_ns)
            .with_some("untimed", Some(latency.untimed).filter(|&untimed| untimed > 0))
            .with("buckets", list(latency.bars().map(|(nanos, count)| list([nanos, count]))))
    });
    let object =
        fields.iter().fold(object, |object, field| object.with_some(field.name(), field.number(&row)));
    object.with_some("histogram", histogram)
}

fn event(event: &Event, has_frees: bool) -> Object {
    let origin = |origin: &Freed| {
        let freed = Object::default().with("frees", origin.frees).with("freed_bytes", origin.freed_bytes);
        origin.place.iter().fold(freed, |freed, line| place(freed, line))
    };
    Object::default()
        .with("at_ns", event.at_ns)
        .with("thread", Quoted(&event.thread))
        .with("time_ns", event.time_ns)
        .with("path", list(event.path.iter().map(|step| place(Object::default(), step))))
        .with_some("thread_index", event.thread_index)
        .with_some("blocked_ns", event.blocked_ns)
        .with_some("preempted_ns", event.preempted_ns)
        .with_flag("held_worker", event.held_worker)
        .with_some("frees", has_frees.then_some(event.frees))
        .with_some("freed_bytes", has_frees.then_some(event.freed_bytes))
        .with_some("origins", (!event.origins.is_empty()).then(|| list(event.origins.iter().map(origin))))
}

fn place(object: Object, place: &Place) -> Object {
    object
        .with("kind", Quoted(place.kind_name()))
        .with("function", Quoted(&place.function))
        .with("file", Quoted(&place.file))
        .with("line", place.line)
        .with("column", place.column)
        .with("text", Quoted(&place.text))
        .with_some("timer", place.timer.as_deref().map(Quoted))
}
