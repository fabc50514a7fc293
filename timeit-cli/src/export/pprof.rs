//! A profile in pprof's gzipped protobuf format.
//!
//! pprof has a frame for each call, not for each row. A row's own costs are one sample, whose stack
//! is the row's line and then the line of each call that led to it.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::SystemTime;

use flate2::Compression;
use flate2::write::GzEncoder;
use indexmap::{IndexMap, IndexSet};
use prost::Message;
use timeit_profile::{Kind, Metric, Profile, Row, header_of, is_called, printable};

/// Every sample repeats its stack, so only this many of the innermost calls are kept.
const MOST_FRAMES: usize = 256;

/// The names and units are those of Go's own profiles, which the stores know.
const SAMPLE_TYPES: [(Metric, &str, &str); 4] = [
    (Metric::Time, "wall", "nanoseconds"),
    (Metric::Allocs, "alloc_objects", "count"),
    (Metric::AllocBytes, "alloc_space", "bytes"),
    (Metric::LiveBytes, "inuse_space", "bytes"),
];

/// Pyroscope files a whole profile as `wall` if it has that sample type, and only otherwise as `memory`.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum PprofPart {
    Time,
    Memory,
}

pub fn write(profile: &Profile, part: Option<PprofPart>, out: &mut dyn Write) -> io::Result<()> {
    let is_wanted = |metric| part.is_none_or(|part| (part == PprofPart::Time) == (metric == Metric::Time));
    let types: Vec<_> = SAMPLE_TYPES
        .into_iter()
        .filter(|kind| is_wanted(kind.0) && profile.total(kind.0).is_some())
        .collect();
    if types.is_empty() {
        return Err(io::Error::other("the profile counted no memory"));
    }
    let mut out = BufWriter::new(GzEncoder::new(out, Compression::fast()));
    let mut tables = Tables::default();
    // For each row: its location, and the row that called its function.
    let mut frames: Vec<(u64, Option<usize>)> = Vec::with_capacity(profile.rows().len());
    for row in profile.rows() {
        let parent = row.parent();
        let caller = match parent {
            Some(parent)
                if !is_called(row.kind())
                    && parent.kind() != Kind::Section
                    && parent.function() == row.function() =>
            {
                frames[parent.index()].1
            }
            _ => parent.map(Row::index),
        };
        frames.push((tables.location(row), caller));
        let value: Vec<_> = types.iter().map(|kind| signed(row.own(kind.0).unwrap_or(0).into())).collect();
        if value.iter().any(|&value| value > 0) {
            let stack = std::iter::successors(Some(row.index()), |&index| frames[index].1);
            let location_id = stack.take(MOST_FRAMES).map(|index| frames[index].0).collect();
            // Protobuf messages merge when joined, so samples need not be held in memory.
            let part = Pprof { sample: vec![Sample { location_id, value }], ..Pprof::default() };
            out.write_all(&part.encode_to_vec())?;
        }
    }
    out.write_all(&tables.finish(profile, &types).encode_to_vec())?;
    out.into_inner()?.finish().map(drop)
}

/// They have no samples, so comments give their calls.
fn fused_rows(profile: &Profile) -> impl Iterator<Item = String> {
    let mut calls = IndexMap::<_, u64>::new();
    for row in profile.rows().filter(|row| row.is_fused()) {
        let sum = calls.entry((row.file(), row.line(), row.column(), row.text())).or_default();
        *sum = sum.saturating_add(row.calls());
    }
    calls
        .into_iter()
        .map(|((file, line, _, text), calls)| format!("fused, {calls} calls: {file}:{line} {text}"))
}

fn signed(number: u128) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

/// An entry's id is its index plus one.
#[derive(Default)]
struct Tables<'a> {
    /// Name and file.
    functions: IndexSet<(&'a str, &'a str)>,
    start_lines: HashMap<usize, u32>,
    /// Index of the function, and line.
    locations: IndexSet<(usize, u32)>,
}

impl<'a> Tables<'a> {
    fn location(&mut self, row: Row<'a>) -> u64 {
        let name = if row.kind() == Kind::Section { row.text() } else { row.function() };
        let (function, _) = self.functions.insert_full((name, row.file()));
        if row.kind() == Kind::Function {
            self.start_lines.insert(function, row.line());
        }
        self.locations.insert_full((function, row.line())).0 as u64 + 1
    }

    fn finish(self, profile: &Profile, types: &[(Metric, &str, &str)]) -> Pprof {
        let files = header_of(profile).files.iter();
        let roots: HashMap<_, _> =
            files.filter_map(|file| Some((&*file.path, Path::new(file.root.as_ref()?)))).collect();
        let mut strings = IndexSet::from([String::new()]);
        let mut string = |text: &str| strings.insert_full(printable(text).into()).0 as i64;
        let function = self.functions.iter().enumerate().map(|(index, &(name, file))| Function {
            id: index as u64 + 1,
            name: string(name),
            filename: string(&roots.get(file).map_or(file.into(), |root| root.join(file)).to_string_lossy()),
            start_line: self.start_lines.get(&index).map_or(0, |&line| line.into()),
        });
        let function = function.collect();
        let location = self.locations.iter().zip(1..).map(|(&(function, line), id)| Location {
            id,
            mapping_id: 1,
            line: vec![Line { function_id: function as u64 + 1, line: line.into() }],
        });
        let sample_type: Vec<_> = types
            .iter()
            .map(|&(_, name, unit)| ValueType { name: string(name), unit: string(unit) })
            .collect();
        let is_memory = types[0].0 != Metric::Time;
        let period_type = if is_memory {
            ValueType { name: string("space"), unit: string("bytes") }
        } else {
            sample_type[0]
        };
        let comment = fused_rows(profile).map(|comment| string(&comment)).collect();
        let start = profile.start().and_then(|start| start.duration_since(SystemTime::UNIX_EPOCH).ok());
        Pprof {
            sample: Vec::new(),
            // It tells readers that there is nothing left to look up in a binary.
            mapping: vec![Mapping {
                id: 1,
                has_functions: true,
                has_filenames: true,
                has_line_numbers: true,
            }],
            location: location.collect(),
            function,
            string_table: strings.into_iter().collect(),
            // Zero is how the format leaves a field out.
            time_nanos: start.map_or(0, |start| signed(start.as_nanos())),
            duration_nanos: signed(profile.wall().as_nanos()),
            period_type: Some(period_type),
            comment,
            period: 1,
            default_sample_type: sample_type[usize::from(is_memory && types.len() > 1)].name,
            sample_type,
        }
    }
}

/// The fields that are used here, under their numbers in pprof's schema. Strings are indices into
/// `string_table`.
#[derive(Message)]
struct Pprof {
    #[prost(message, repeated, tag = "1")]
    sample_type: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    sample: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    mapping: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    location: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    function: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    string_table: Vec<String>,
    #[prost(int64, tag = "9")]
    time_nanos: i64,
    #[prost(int64, tag = "10")]
    duration_nanos: i64,
    #[prost(message, optional, tag = "11")]
    period_type: Option<ValueType>,
    #[prost(int64, tag = "12")]
    period: i64,
    #[prost(int64, repeated, tag = "13")]
    comment: Vec<i64>,
    #[prost(int64, tag = "14")]
    default_sample_type: i64,
}

#[derive(Clone, Copy, Message)]
struct ValueType {
    #[prost(int64, tag = "1")]
    name: i64,
    #[prost(int64, tag = "2")]
    unit: i64,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    location_id: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    value: Vec<i64>,
}

#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(bool, tag = "7")]
    has_functions: bool,
    #[prost(bool, tag = "8")]
    has_filenames: bool,
    #[prost(bool, tag = "9")]
    has_line_numbers: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    mapping_id: u64,
    #[prost(message, repeated, tag = "4")]
    line: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function_id: u64,
    #[prost(int64, tag = "2")]
    line: i64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "2")]
    name: i64,
    #[prost(int64, tag = "4")]
    filename: i64,
    #[prost(int64, tag = "5")]
    start_line: i64,
}
