//! Reads a saved profile. Fields may come in any order, and unknown ones are skipped.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::parser::{Parser, Result};
use super::rows::{Reader, build};
use super::{FORMAT, VERSION, timeline};
use crate::base::error::{Error, ErrorKind};
use crate::data::{Header, Method, Metric, Profile, SourceFile};
use crate::report::fields::Field;

/// Several times the size of the largest profile that a program can record.
const SIZE_LIMIT: u64 = 8 << 30;
const FOREIGN: &str = "it is not a timeit profile";

impl Profile {
    /// Reads a profile that this release or an earlier one saved as JSON.
    ///
    /// # Errors
    /// If the file cannot be read, is not a profile, is damaged, or has a newer format.
    pub fn load(path: impl AsRef<Path>) -> std::result::Result<Self, Error> {
        let path = path.as_ref();
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
        let profile = opened.map_err(Error::io).and_then(|(size, file)| read(file, size));
        profile.map_err(|error| error.within(format_args!("cannot read {}", path.display())))
    }

    /// Reads a profile to the end of `reader`, as [`load`](Self::load) does from a file.
    ///
    /// # Errors
    /// If `reader` fails, or gives no profile, a damaged one, or one of a newer format.
    pub fn from_reader(reader: impl Read) -> std::result::Result<Self, Error> {
        read(reader, 0).map_err(|error| error.within("cannot read the profile"))
    }
}

fn invalid(problem: impl Into<String>) -> Error {
    Error::of_kind(ErrorKind::InvalidProfile, problem.into())
}

/// `size` is 0 if it is not known.
fn read(mut reader: impl Read, size: u64) -> std::result::Result<Profile, Error> {
    let text = contents(&mut reader, size)?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    match version(text).map_err(invalid)? {
        ..=VERSION => parse(text).map_err(invalid),
        newer => Err(Error::of_kind(
            ErrorKind::NewerFormat,
            format!("it has format version {newer}, and this release reads up to {VERSION}; update timeit"),
        )),
    }
}

/// Looks at the start first, so that a large file of another kind is refused at once.
fn contents(reader: &mut dyn Read, size: u64) -> std::result::Result<String, Error> {
    let mut bytes = Vec::new();
    reader.take(4096).read_to_end(&mut bytes).map_err(Error::io)?;
    match bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes).trim_ascii_start() {
        [] if bytes.len() < 4096 => return Err(invalid("the file is empty")),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err(invalid("it is UTF-16; save it as UTF-8")),
        [] | [b'{', ..] => {}
        _ => return Err(invalid(FOREIGN)),
    }
    if size <= SIZE_LIMIT {
        reader.take(SIZE_LIMIT).read_to_end(&mut bytes).map_err(Error::io)?;
    }
    if size.max(bytes.len() as u64) > SIZE_LIMIT {
        return Err(invalid(format!("at over {} GiB it is too large to be a profile", SIZE_LIMIT >> 30)));
    }
    String::from_utf8(bytes).map_err(|error| match error.utf8_error().error_len() {
        None => invalid("the file is cut short"),
        Some(_) => invalid(format!("it is not UTF-8 at byte {}", error.utf8_error().valid_up_to())),
    })
}

fn parse(text: &str) -> Result<Profile> {
    let (mut parser, mut reader) = (Parser::new(text), Reader::default());
    let (mut header, mut rows, fields) = (Header::default(), None, Field::saved());
    let mut slices = Vec::new();
    parser.object(|parser, key| {
        match key {
            "from_ns" => header.window.get_or_insert_default().start = parser.number(key)?,
            "to_ns" => header.window.get_or_insert_default().end = parser.number(key)?,
            "timeline" => header.timeline = Some(timeline::read(parser, &mut slices)?),
            "wall_ns" => header.wall_ns = parser.number(key)?,
            "start_unix_ns" => header.start_unix_ns = Some(parser.number(key)?),
            "method" => header.method = parser.string()?.parse().unwrap_or(Method::Mixed),
            "counting_ns" => header.counting_ns = parser.number(key)?,
            "sampler_ns" => header.sampler_ns = parser.number(key)?,
            "out_of_memory" => header.out_of_memory = parser.flag(key)?,
            "stall_limit" => header.stall_limit = parser.number(key)?,
            "stalls" => header.stalls = parser.list(|parser| reader.event(parser, "stall"))?,
            "untimed_live_bytes" => header.untimed[Metric::LiveBytes] = parser.number(key)?,
            "untimed_peak_bytes" => header.untimed[Metric::PeakBytes] = parser.number(key)?,
            "drop_limit" => header.drop_limit = parser.number(key)?,
            "files" => header.files = parser.list(file)?,
            "threads" => header.threads = parser.list(thread)?,
            "sections" => rows = Some(parser.list(|parser| reader.section(parser, &fields))?),
            "drops" => header.drops = parser.list(|parser| reader.event(parser, "drop"))?,
            _ => parser.skip()?,
        }
        Ok(())
    })?;
    parser.end()?;
    if header.drop_limit == 0 {
        header.drop_limit = header.drops.len();
    }
    header.stall_limit = header.stall_limit.max(header.stalls.len());
    let lanes = header.timeline.iter().flat_map(|timeline| &timeline.lanes);
    if let Some(thread) = lanes.max().filter(|&&thread| thread as usize >= header.threads.len()) {
        return Err(format!("a lane names thread {thread}, which is not in `threads`"));
    }
    build(header, rows.ok_or("it has no `sections`")?, slices)
}

/// A pass of its own, since a newer file may fail to parse before its version is reached.
fn version(text: &str) -> Result<u64> {
    let mut format = Parser::at_field(text, "format")?.ok_or(FOREIGN)?;
    if !format.is_string(FORMAT)? {
        return Err(FOREIGN.into());
    }
    let version = Parser::at_field(text, "version")?.map(|mut field| field.number("version")).transpose()?;
    version.filter(|&version| version > 0).ok_or("it has no valid `version`".into())
}

fn file(parser: &mut Parser<'_>) -> Result<SourceFile> {
    let mut file = SourceFile::default();
    parser.object(|parser, key| {
        match key {
            "path" => file.path = parser.string()?.into(),
            "root" => file.root = Some(parser.string()?.into()),
            "hash" => file.hash = Some(parser.string()?.into()),
            _ => parser.skip()?,
        }
        Ok(())
    })?;
    Ok(file)
}

fn thread(parser: &mut Parser<'_>) -> Result<String> {
    let mut name = String::from("(unnamed)");
    parser.object(|parser, key| {
        if key == "name" { parser.string().map(|given| name = given.into()) } else { parser.skip() }
    })?;
    Ok(name)
}
