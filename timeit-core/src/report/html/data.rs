//! What the page's script reads, as `script/data.js` describes it.
//!
//! Figures go in columns and each place stands once, so a large profile is small and parses quickly.

use std::collections::HashMap;
use std::fmt::{self, Display, Write as _};
use std::hash::Hash;
use std::io::{self, Write};

use super::paths;
use crate::profile::{DropEvent, Figures, Flags, Freed, Node, Place, Profile};
use crate::report::fields::{Field, Subject};
use crate::report::json::Quoted;
use crate::report::table::Table;
use crate::report::{findings, source, summary, views};
use crate::text::printable;

pub(super) fn write(table: &Table<'_>, out: &mut impl Write) -> io::Result<()> {
    let (profile, header) = (table.profile, &table.profile.header);
    let title = Text(table.title.as_deref().unwrap_or("timeit"));
    write!(out, "{{\"title\":{title},\"wall_ns\":{},\"drop_limit\":{}", header.wall_ns, header.drop_limit)?;
    let notes: Vec<_> = summary::slowdown(profile).into_iter().chain(summary::caveats(profile)).collect();
    write!(out, ",\"notes\":{}", List(notes.iter().map(|note| Text(note))))?;
    write!(out, ",\"threads\":{}", List(header.threads.iter().map(|name| Text(name))))?;

    let findings = findings::of(profile);
    let mut places = Places::default();
    rows(profile, &mut places, out)?;
    parts(profile, out)?;
    let mut finding = |place, text| format!("{{\"place\":{},\"text\":{}}}", places.number(place), Text(text));
    write!(
        out,
        ",\n\"findings\":{}",
        List(findings.iter().map(|found| finding(&found.place, &found.text)).collect::<Vec<_>>().iter())
    )?;
    let drops: Vec<_> = header.drops.iter().map(|event| drop_event(event, &mut places)).collect();
    write!(out, ",\n\"drops\":{}", List(drops.iter()))?;
    places.write(profile, out)?;
    write!(out, "}}")
}

fn rows<'a>(profile: &'a Profile, places: &mut Places<'a>, out: &mut impl Write) -> io::Result<()> {
    let nodes = profile.nodes.iter();
    let parents = nodes.clone().map(|node| node.parent.map_or(-1, i64::from));
    let numbers: Vec<_> = nodes.clone().map(|node| places.number(&node.place)).collect();
    let flags = |node: &Node| {
        u8::from(node.flags.sampled)
            | u8::from(node.flags.recursive) << 1
            | u8::from(node.flags.overflow) << 2
    };
    write!(out, ",\n\"rows\":{{\"parent\":{},\"place\":{}", List(parents), List(numbers.iter()))?;
    write!(out, ",\"flags\":{}", List(nodes.clone().map(flags)))?;
    figures(
        nodes.map(|node| Subject::new(&profile.header, Flags::default(), &node.own, &node.own.costs)),
        out,
    )?;
    write!(out, "}}")
}

/// What each thread added to each row. With one thread that is the rows again.
fn parts<'a>(profile: &'a Profile, out: &mut impl Write) -> io::Result<()> {
    if profile.header.threads.len() < 2 {
        return Ok(());
    }
    let rows = profile.nodes.iter().enumerate();
    let parts =
        rows.flat_map(|(row, node)| node.by_thread.iter().map(move |(thread, own)| (row, thread, own)));
    write!(out, ",\n\"parts\":{{\"row\":{}", List(parts.clone().map(|part| part.0)))?;
    write!(out, ",\"thread\":{}", List(parts.clone().map(|part| part.1)))?;
    let subject = |(_, _, own): (_, _, &'a Figures)| {
        Subject::new(&profile.header, Flags::default(), own, &own.costs).on_one_thread()
    };
    figures(parts.map(subject), out)?;
    write!(out, "}}")
}

/// A column for each figure that some row has. Costs are the rows' own, and the script sums them.
fn figures<'a>(rows: impl Iterator<Item = Subject<'a>> + Clone, out: &mut impl Write) -> io::Result<()> {
    let fields = Field::all().filter(|field| !matches!(field.name(), "self_ns" | "mean_ns"));
    let column = |field: Field| (field.name(), rows.clone().map(|row| field.number(&row)).collect());
    let mut columns: Vec<(&str, Vec<Option<u64>>)> = fields.map(column).collect();
    columns.retain(|(_, values)| values.iter().any(Option::is_some));
    write!(out, ",\"figures\":{{")?;
    for (index, (name, values)) in columns.iter().enumerate() {
        let values = values.iter().map(|value| value.map_or(-1, i128::from));
        write!(out, "{}\n\"{name}\":{}", if index == 0 { "" } else { "," }, List(values))?;
    }
    write!(out, "}}")
}

fn drop_event<'a>(event: &'a DropEvent, places: &mut Places<'a>) -> String {
    let DropEvent { at_ns, thread, path, time_ns, frees, freed_bytes, origins, .. } = event;
    let path: Vec<_> = path.iter().map(|place| places.number(place)).collect();
    let origin = |Freed { place, frees, freed_bytes }: &'a Freed| {
        let place = place.as_ref().map_or(-1, |place| places.number(place) as i64);
        format!("{{\"place\":{place},\"frees\":{frees},\"freed_bytes\":{freed_bytes}}}")
    };
    let origins: Vec<_> = origins.iter().map(origin).collect();
    format!(
        "{{\"at_ns\":{at_ns},\"time_ns\":{time_ns},\"frees\":{frees},\"freed_bytes\":{freed_bytes},\
         \"thread\":{},\"call_path\":{},\"path\":{},\"origins\":{}}}",
        Text(thread),
        Text(&views::call_path(&event.path)),
        List(path.iter()),
        List(origins.iter())
    )
}

/// Equal labels may stand on different lines, so the position is a part of the key.
#[derive(Default)]
struct Places<'a>(Numbered<(&'a Place, &'a str, &'a str, u32)>);

impl<'a> Places<'a> {
    fn number(&mut self, place: &'a Place) -> usize {
        self.0.number((place, &place.function, &place.file, place.line))
    }

    fn write(&self, profile: &Profile, out: &mut impl Write) -> io::Result<()> {
        let (mut identities, mut functions, mut files) =
            (Numbered::default(), Numbered::default(), Numbered::default());
        write!(out, ",\n\"places\":[")?;
        for (index, &(place, function, file, line)) in self.0.keys.iter().enumerate() {
            let Place { kind, column, text, .. } = place;
            let (identity, function, file) =
                (identities.number(place), functions.number(function), files.number(file));
            let separator = if index == 0 { "" } else { "," };
            write!(
                out,
                "{separator}\n[{identity},\"{kind}\",{function},{file},{line},{column},{}",
                Text(text)
            )?;
            match place.title() {
                title if *title == **text => write!(out, "]")?,
                title => write!(out, ",{}]", Text(&title))?,
            }
        }
        write!(out, "],\n\"functions\":{}", List(functions.keys.iter().map(|name| Text(name))))?;
        write!(out, ",\n\"files\":{}", List(files.keys.iter().map(|path| source_file(profile, path))))
    }
}

fn source_file(profile: &Profile, path: &str) -> String {
    let contents = match source::read(profile, path) {
        Ok(lines) => {
            let lines: Vec<_> = lines.iter().map(|line| line.replace('\t', "    ")).collect();
            format!("\"lines\":{}", List(lines.iter().map(|line| Text(line))))
        }
        Err(problem) => format!("\"problem\":\"{problem}\""),
    };
    format!("\n{{\"path\":{},{contents}}}", Text(&paths::shown(path)))
}

/// Numbers keys in the order in which they are first seen.
struct Numbered<K> {
    keys: Vec<K>,
    numbers: HashMap<K, usize>,
}

impl<K> Default for Numbered<K> {
    fn default() -> Self {
        Self { keys: Vec::new(), numbers: HashMap::new() }
    }
}

impl<K: Copy + Eq + Hash> Numbered<K> {
    fn number(&mut self, key: K) -> usize {
        *self.numbers.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.keys.len() - 1
        })
    }
}

/// Users' text as a JSON string. It has no `<`, so nothing in it can end the script element.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Quoted(&printable(self.0)).to_string().replace('<', "\\u003c"))
    }
}

struct List<I>(I);

impl<I: Iterator<Item: Display> + Clone> Display for List<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('[')?;
        for (index, item) in self.0.clone().enumerate() {
            if index > 0 {
                f.write_char(',')?;
            }
            item.fmt(f)?;
        }
        f.write_char(']')
    }
}
