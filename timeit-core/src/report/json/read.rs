//! Reads a saved profile. Fields may come in any order, and unknown ones are skipped.

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::parser::{Parser, Result};
use super::{FLAGS, FORMAT, VERSION};
use crate::Error;
use crate::profile::{
    Builder, Costs, DropEvent, Figures, Flags, Freed, Header, Kind, Measured, Metric, NodeId, Place, Profile,
    SourceFile, Spread,
};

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
        let profile = contents(path).and_then(|text| parse(text.trim_start_matches('\u{feff}')));
        profile.map_err(|problem| Error::new(format!("cannot read {}: {problem}", path.display())))
    }
}

/// Looks at the start first, so that a large file of another kind is refused at once.
fn contents(path: &Path) -> Result<String> {
    let describe = |error: std::io::Error| error.to_string();
    let (file, mut bytes) = (std::fs::File::open(path).map_err(describe)?, Vec::new());
    (&file).take(4096).read_to_end(&mut bytes).map_err(describe)?;
    match bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes).trim_ascii_start() {
        [] if bytes.len() < 4096 => return Err("the file is empty".into()),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err("it is UTF-16; save it as UTF-8".into()),
        [] | [b'{', ..] => {}
        _ => return Err(FOREIGN.into()),
    }
    let size = file.metadata().map_err(describe)?.len();
    if size > SIZE_LIMIT {
        return Err(format!("at {size} bytes it is too large to be a profile"));
    }
    file.take(SIZE_LIMIT).read_to_end(&mut bytes).map_err(describe)?;
    String::from_utf8(bytes).map_err(|error| match error.utf8_error().error_len() {
        None => "the file is cut short".into(),
        Some(_) => format!("it is not UTF-8 at byte {}", error.utf8_error().valid_up_to()),
    })
}

fn parse(text: &str) -> Result<Profile> {
    check_version(text)?;
    let (mut parser, mut reader) = (Parser::new(text), Reader::default());
    let (mut header, mut rows) = (Header::default(), None);
    parser.object(|parser, key| {
        match key {
            "wall_ns" => header.wall_ns = parser.number(key)?,
            "untimed_live_bytes" => header.untimed[Metric::LiveBytes] = parser.number(key)?,
            "untimed_peak_bytes" => header.untimed[Metric::PeakBytes] = parser.number(key)?,
            "drop_limit" => header.drop_limit = parser.number(key)?,
            "files" => header.files = parser.list(file)?,
            "threads" => header.threads = parser.list(thread)?,
            "sections" => rows = Some(parser.list(|parser| reader.section(parser))?),
            "drops" => header.drops = parser.list(|parser| reader.drop_event(parser))?,
            _ => parser.skip()?,
        }
        Ok(())
    })?;
    parser.end()?;
    if header.drop_limit == 0 {
        header.drop_limit = header.drops.len();
    }
    build(header, rows.ok_or("it has no `sections`")?)
}

/// A pass of its own, since a newer file may fail to parse before its version is reached.
fn check_version(text: &str) -> Result<()> {
    let (mut format, mut version) = (None, None);
    let scan = Parser::new(text).object(|parser, key| {
        match key {
            "format" => {
                format = Some(
                    parser
                        .string()
                        .map_err(|error| if error.contains("cut short") { error } else { FOREIGN.into() })?,
                )
            }
            "version" => version = Some(parser.number::<u64>(key)),
            _ => parser.skip()?,
        }
        // Both are known: stop reading.
        if format.is_some() && version.is_some() { Err(String::new()) } else { Ok(()) }
    });
    match (format, version.transpose(), scan) {
        (Some(format), ..) if format != FORMAT => Err(FOREIGN.into()),
        (Some(_), Ok(Some(VERSION)), _) => Ok(()),
        (Some(_), Ok(Some(newer @ 2..)), _) => Err(format!(
            "it has format version {newer}, and this release reads up to {VERSION}; update timeit"
        )),
        (Some(_), Err(problem), _) => Err(problem),
        (.., Err(problem)) if !problem.is_empty() => Err(problem),
        (Some(_), ..) => Err("it has no valid `version`".into()),
        (None, ..) => Err(FOREIGN.into()),
    }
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

struct SavedRow {
    parent: Option<u64>,
    place: Arc<Place>,
    flags: Flags,
    figures: Saved,
    by_thread: Vec<(u32, Saved)>,
}

/// Figures whose costs still include the children's.
#[derive(Default)]
struct Saved {
    figures: Figures,
    measured: Measured,
    self_ns: Option<u64>,
}

impl Saved {
    /// Reads the field if it is a figure, and skips it otherwise. `spread` has the standard deviation in `squares`.
    fn read(&mut self, parser: &mut Parser<'_>, key: &str) -> Result<()> {
        let figures = &mut self.figures;
        match key {
            "calls" => figures.calls = parser.number(key)?,
            "first_ns" => figures.first_ns = Some(parser.number(key)?),
            "self_ns" => self.self_ns = Some(parser.number(key)?),
            "wait_ns" => figures.wait_ns = parser.number(key)?,
            "min_ns" => figures.spread.get_or_insert_default().min = parser.number(key)?,
            "max_ns" => figures.spread.get_or_insert_default().max = parser.number(key)?,
            "std_ns" => figures.spread.get_or_insert_default().squares = parser.number::<u64>(key)? as f64,
            "mean_ns" => figures.spread.get_or_insert_default().mean = parser.number::<u64>(key)? as f64,
            "finished" => figures.spread.get_or_insert_default().count = parser.number(key)?,
            _ => match Metric::ALL.iter().find(|metric| metric.word() == key) {
                Some(&metric) => {
                    (figures.costs[metric], self.measured) =
                        (parser.number(key)?, self.measured.with(&[metric]))
                }
                None => parser.skip()?,
            },
        }
        Ok(())
    }

    fn complete(&mut self) {
        let Figures { calls, costs, spread, .. } = &mut self.figures;
        if let Some(spread) = spread.as_deref_mut() {
            let (count, mean) = match spread.count {
                0 => (1.max(*calls), crate::profile::fraction(costs[Metric::Time], *calls)),
                count => (count, spread.mean),
            };
            *spread = Spread { count, mean, squares: spread.squares.powi(2) * count as f64, ..*spread };
        }
    }

    fn own(mut self) -> Figures {
        self.figures.costs[Metric::Time] = self.self_ns.unwrap_or(self.figures.costs[Metric::Time]);
        self.figures
    }
}

/// Function, file, line and column.
type Position = (Arc<str>, Arc<str>, u32, u32);

/// Shares the strings and places that repeat.
#[derive(Default)]
struct Reader {
    strings: HashSet<Arc<str>>,
    places: HashSet<(Arc<Place>, Position)>,
}

impl Reader {
    fn string(&mut self, text: &str) -> Arc<str> {
        self.strings.get(text).cloned().unwrap_or_else(|| {
            let shared = Arc::<str>::from(text);
            self.strings.insert(shared.clone());
            shared
        })
    }

    /// Reads an object that may hold a place, and hands its other fields to `other`.
    fn placed<'a>(
        &mut self,
        parser: &mut Parser<'a>,
        mut other: impl FnMut(&mut Parser<'a>, &str) -> Result<()>,
    ) -> Result<Option<Arc<Place>>> {
        let (mut kind, mut line, mut column) = (None, 0, 0);
        let [mut function, mut file, mut text, mut timer] = [const { None }; 4];
        parser.object(|parser, key| {
            match key {
                "kind" => {
                    kind = Some(
                        parser
                            .string()?
                            .parse::<Kind>()
                            .or_else(|error| parser.fail(format_args!("{error},")))?,
                    )
                }
                "function" => function = Some(self.string(&parser.string()?)),
                "file" => file = Some(self.string(&parser.string()?)),
                "text" => text = Some(self.string(&parser.string()?)),
                "timer" => timer = Some(self.string(&parser.string()?)),
                "line" => line = parser.number(key)?,
                "column" => column = parser.number(key)?,
                _ => other(parser, key)?,
            }
            Ok(())
        })?;
        let (Some(kind), Some(text)) = (kind, text) else { return Ok(None) };
        let (function, file) = (function.unwrap_or_default(), file.unwrap_or_default());
        let place = Arc::new(Place {
            kind,
            function: function.clone(),
            file: file.clone(),
            line,
            column,
            text,
            timer,
        });
        // Equal sections may still differ in where they are.
        let key = (place, (function, file, line, column));
        Ok(Some(self.places.get(&key).map(|known| known.0.clone()).unwrap_or_else(|| {
            self.places.insert(key.clone());
            key.0
        })))
    }

    fn section(&mut self, parser: &mut Parser<'_>) -> Result<SavedRow> {
        let (mut parent, mut flags, mut figures, mut by_thread) =
            (None, Flags::default(), Saved::default(), Vec::new());
        let place =
            self.placed(parser, |parser, key| match (key, FLAGS.iter().find(|flag| flag.0 == key)) {
                ("parent", _) => parser.number(key).map(|index| parent = Some(index)),
                ("by_thread", _) => parser.object(|parser, index| {
                    let index = index.parse().or_else(|_| {
                        parser.fail(format_args!("`by_thread` has the key {index:.40?}, which is no index,"))
                    })?;
                    let mut part = Saved::default();
                    parser.object(|parser, key| part.read(parser, key))?;
                    part.complete();
                    by_thread.reserve_exact(usize::from(by_thread.is_empty()));
                    by_thread.push((index, part));
                    Ok(())
                }),
                (_, Some((_, flag))) => parser.flag(key).map(|is_set| *flag(&mut flags) = is_set),
                _ => figures.read(parser, key),
            })?;
        let Some(place) = place else { return parser.fail("a section lacks its `kind` or `text`") };
        figures.complete();
        by_thread.sort_by_key(|part| part.0);
        Ok(SavedRow { parent, place, flags, figures, by_thread })
    }

    fn drop_event(&mut self, parser: &mut Parser<'_>) -> Result<DropEvent> {
        let mut event = DropEvent::default();
        parser.object(|parser, key| {
            match key {
                "at_ns" => event.at_ns = parser.number(key)?,
                "time_ns" => event.time_ns = parser.number(key)?,
                "frees" => event.frees = parser.number(key)?,
                "freed_bytes" => event.freed_bytes = parser.number(key)?,
                "thread" => event.thread = parser.string()?.into(),
                "path" => {
                    event.path = parser
                        .list(|parser| self.placed(parser, |parser, _| parser.skip()))?
                        .into_iter()
                        .flatten()
                        .collect()
                }
                "origins" => event.origins = parser.list(|parser| self.origin(parser))?,
                _ => parser.skip()?,
            }
            Ok(())
        })?;
        if event.path.is_empty() { parser.fail("a drop has no `path`") } else { Ok(event) }
    }

    fn origin(&mut self, parser: &mut Parser<'_>) -> Result<Freed> {
        let mut freed = Freed::default();
        let place = self.placed(parser, |parser, key| match key {
            "frees" => parser.number(key).map(|frees| freed.frees = frees),
            "freed_bytes" => parser.number(key).map(|bytes| freed.freed_bytes = bytes),
            _ => parser.skip(),
        })?;
        Ok(Freed { place, ..freed })
    }
}

fn build(mut header: Header, mut rows: Vec<SavedRow>) -> Result<Profile> {
    header.measured =
        rows.iter().map(|row| row.figures.measured).reduce(Measured::shared_with).unwrap_or_default();
    // In this order a row still holds its totals when they are taken from its parent.
    for index in 0..rows.len() {
        let (earlier, [row, ..]) = rows.split_at_mut(index) else { continue };
        if let Some((thread, _)) = row.by_thread.last().filter(|part| part.0 as usize >= header.threads.len())
        {
            return Err(format!("section {index} names thread {thread}, which is not in `threads`"));
        }
        let Some(parent) = row.parent else { continue };
        let Some(parent) = usize::try_from(parent).ok().and_then(|parent| earlier.get_mut(parent)) else {
            return Err(format!("section {index} has the parent {parent}, which is not an earlier section"));
        };
        parent.figures.figures.costs.subtract(&row.figures.figures.costs);
        for (thread, part) in &row.by_thread {
            if let Ok(position) = parent.by_thread.binary_search_by_key(thread, |part| part.0) {
                parent.by_thread[position].1.figures.costs.subtract(&part.figures.costs);
            }
        }
    }
    let has_one_thread = header.threads.len() == 1;
    let (mut builder, mut ids) = (Builder::new(header), Vec::<NodeId>::with_capacity(rows.len()));
    for row in rows {
        let id = builder.child(row.parent.map(|parent| ids[parent as usize]), &row.place, row.flags);
        let own = row.figures.own();
        if row.by_thread.is_empty() && has_one_thread {
            builder.add(id, 0, &own);
        } else {
            builder.node(id).own.add(&own);
        }
        let is_idle = |part: &Figures| part.calls == 0 && part.wait_ns == 0 && part.costs == Costs::default();
        for (thread, part) in row
            .by_thread
            .into_iter()
            .map(|(thread, part)| (thread, part.own()))
            .filter(|part| !is_idle(&part.1))
        {
            crate::profile::thread_entry(&mut builder.node(id).by_thread, thread).add(&part);
        }
        ids.push(id);
    }
    Ok(builder.finish())
}
