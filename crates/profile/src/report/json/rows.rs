//! Reads the rows and events of a saved profile, and makes a tree of the rows.

use std::collections::HashSet;
use std::sync::Arc;

use super::parser::{Parser, Result};
use crate::data::{
    Builder, Costs, Event, Figures, Freed, Header, Histogram, Kind, Measured, Metric, NodeId, Place, Profile,
    Slice, Spread, fraction, thread_entry,
};
use crate::report::fields::{Field, Loaded};

pub(super) struct SavedRow {
    parent: Option<u64>,
    place: Arc<Place>,
    fields: Loaded,
    by_thread: Vec<(u32, Loaded)>,
}

/// Reads the field if it is a figure or a flag, and skips it otherwise.
fn field(all: &[Field], row: &mut Loaded, parser: &mut Parser<'_>, key: &str) -> Result<()> {
    match all.iter().copied().find(|field| field.name() == key) {
        Some(Field::Figure(_, _, keep)) => keep(row, parser.number(key)?),
        Some(Field::Flag(_, flag)) => *flag(&mut row.flags) = parser.flag(key)?,
        Some(Field::Metric(metric)) => {
            (row.figures.costs[metric], row.measured) = (parser.number(key)?, row.measured.with(&[metric]));
        }
        None if key == "histogram" => row.figures.latency = Some(histogram(parser)?.into()),
        None => parser.skip()?,
    }
    Ok(())
}

fn histogram(parser: &mut Parser<'_>) -> Result<Histogram> {
    let (mut histogram, mut max_ns) = (Histogram::default(), None);
    parser.object(|parser, key| {
        match key {
            "max_ns" => max_ns = Some(parser.number(key)?),
            "untimed" => histogram.untimed = parser.number(key)?,
            "buckets" => {
                parser.list(|parser| match parser.list(|parser| parser.number(key))?[..] {
                    [nanos, count] => {
                        histogram.add(nanos, count);
                        Ok(())
                    }
                    _ => parser.fail("a bucket is not a duration and a count"),
                })?;
            }
            _ => parser.skip()?,
        }
        Ok(())
    })?;
    histogram.max_ns = max_ns.or(histogram.bars().last().map(|bar| bar.0)).unwrap_or(0);
    Ok(histogram)
}

/// Fills in the spread, while the row still has its total time.
fn complete(row: &mut Loaded) {
    let Figures { calls, costs, spread, waiting, .. } = &mut row.figures;
    waiting.take_if(|waiting| waiting.count == 0);
    if let Some(spread) = spread.as_deref_mut() {
        let (count, mean) = match spread.count {
            0 => (1.max(*calls), fraction(costs[Metric::Time], *calls)),
            count => (count, spread.mean),
        };
        let squares = (row.std_ns as f64).powi(2) * count as f64;
        *spread = Spread { count, mean, squares, min: spread.min, max: row.max_ns };
    }
}

fn own(mut row: Loaded) -> Figures {
    row.figures.costs[Metric::Time] = row.self_ns.unwrap_or(row.figures.costs[Metric::Time]);
    row.figures
}

/// Function, file, line and column.
type Position = (Arc<str>, Arc<str>, u32, u32);

/// Shares the strings and places that repeat.
#[derive(Default)]
pub(super) struct Reader {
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
                "kind" => kind = Some(parser.string()?),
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
        let known = Kind::from_word(&kind);
        let place =
            Place::new(known.unwrap_or(Kind::Other), function.clone(), file.clone(), (line, column), text);
        let place =
            Arc::new(Place { other_kind: known.is_none().then(|| self.string(&kind)), timer, ..place });
        // Equal sections may still differ in where they are.
        let key = (place, (function, file, line, column));
        Ok(Some(self.places.get(&key).map(|known| known.0.clone()).unwrap_or_else(|| {
            self.places.insert(key.clone());
            key.0
        })))
    }

    /// `all` is from `Field::saved`.
    pub fn section(&mut self, parser: &mut Parser<'_>, all: &[Field]) -> Result<SavedRow> {
        let (mut parent, mut fields, mut by_thread) = (None, Loaded::default(), Vec::new());
        let place = self.placed(parser, |parser, key| match key {
            "parent" => parser.number(key).map(|index| parent = Some(index)),
            "by_thread" => parser.object(|parser, index| {
                let index = index.parse().or_else(|_| {
                    parser.fail(format_args!("`by_thread` has the key {index:.40?}, which is no index,"))
                })?;
                let mut part = Loaded::default();
                parser.object(|parser, key| field(all, &mut part, parser, key))?;
                complete(&mut part);
                by_thread.reserve_exact(usize::from(by_thread.is_empty()));
                by_thread.push((index, part));
                Ok(())
            }),
            _ => field(all, &mut fields, parser, key),
        })?;
        let Some(place) = place else { return parser.fail("a section lacks its `kind` or `text`") };
        complete(&mut fields);
        fields.flags.uncounted = !fields.has_calls;
        by_thread.sort_by_key(|part| part.0);
        Ok(SavedRow { parent, place, fields, by_thread })
    }

    /// `what` is `drop` or `stall`.
    pub fn event(&mut self, parser: &mut Parser<'_>, what: &str) -> Result<Event> {
        let mut event = Event::default();
        parser.object(|parser, key| {
            match key {
                "at_ns" => event.at_ns = parser.number(key)?,
                "time_ns" => event.time_ns = parser.number(key)?,
                "blocked_ns" => event.blocked_ns = Some(parser.number(key)?),
                "preempted_ns" => event.preempted_ns = Some(parser.number(key)?),
                "held_worker" => event.held_worker = parser.flag(key)?,
                "frees" => event.frees = parser.number(key)?,
                "freed_bytes" => event.freed_bytes = parser.number(key)?,
                "thread" => event.thread = parser.string()?.into(),
                "thread_index" => event.thread_index = Some(parser.number(key)?),
                "path" => {
                    let steps = parser.list(|parser| self.placed(parser, |parser, _| parser.skip()))?;
                    event.path = steps.into_iter().flatten().collect();
                }
                "origins" => event.origins = parser.list(|parser| self.origin(parser))?,
                _ => parser.skip()?,
            }
            Ok(())
        })?;
        if event.path.is_empty() { parser.fail(format_args!("a {what} has no `path`")) } else { Ok(event) }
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

pub(super) fn build(
    mut header: Header,
    mut rows: Vec<SavedRow>,
    slices: Vec<(usize, Slice)>,
) -> Result<Profile> {
    header.counts_waiting = rows.iter().any(|row| row.fields.counts_waiting);
    // A row without calls may lack the memory figures that the others have.
    let shared = |is_counted: bool| {
        let alike = rows.iter().filter(|row| row.fields.has_calls || !is_counted);
        alike.map(|row| row.fields.measured).reduce(Measured::shared_with).unwrap_or_default()
    };
    header.measured = shared(false).with_memory_of(shared(true));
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
        parent.fields.figures.costs.subtract(&row.fields.figures.costs);
        for (thread, part) in &row.by_thread {
            if let Ok(position) = parent.by_thread.binary_search_by_key(thread, |part| part.0) {
                parent.by_thread[position].1.figures.costs.subtract(&part.figures.costs);
            }
        }
    }
    let has_one_thread = header.threads.len() == 1;
    let (mut builder, mut ids) = (Builder::new(header), Vec::<NodeId>::with_capacity(rows.len()));
    for row in rows {
        let id = builder.child(row.parent.map(|parent| ids[parent as usize]), &row.place, row.fields.flags);
        let own = own(row.fields);
        if row.by_thread.is_empty() && has_one_thread {
            builder.add(id, 0, &own);
        } else {
            builder.node(id).own.add(&own);
        }
        let is_idle = |part: &Figures| {
            part.calls == 0
                && part.wait_ns == 0
                && part.costs == Costs::default()
                && part.latency.is_none()
                && part.waiting.is_none()
        };
        for (thread, part) in row
            .by_thread
            .into_iter()
            .map(|(thread, part)| (thread, self::own(part)))
            .filter(|part| !is_idle(&part.1))
        {
            thread_entry(&mut builder.node(id).by_thread, thread).add(&part);
        }
        ids.push(id);
    }
    for (section, slice) in slices {
        let id = ids
            .get(section)
            .ok_or_else(|| format!("a slice names section {section}, which is not in `sections`"))?;
        builder.add_slice(*id, slice);
    }
    Ok(builder.finish())
}
