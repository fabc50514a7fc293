//! Finds the row that a position in the selected code belongs to.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use timeit_profile::{Kind, SourceFile, source_text};
use timeit_rewrite::outline::{self, Point};

use super::debug_info::{Function as Frame, Position};
use super::files::{Found, Paths};
use super::places::{Place, PlaceId, Places, Step};
use crate::code::{Code, File, Function};

pub struct Sources {
    code: Code,
    paths: Paths,
    /// By index into the code's files, for those that were met.
    opened: HashMap<usize, Opened>,
    /// Whether the program may have been built from other source, and the files in which that has shown.
    is_in_doubt: bool,
    mismatched: BTreeSet<usize>,
}

struct Opened {
    line_starts: Vec<usize>,
    /// By index into the file's functions. `None` if it does not parse.
    outlines: HashMap<usize, Option<Outline>>,
}

struct Outline {
    /// The function's own comes first. A closure comes after those inside it.
    bodies: Vec<Vec<Row>>,
    /// In an `async fn`: where its last statement starts.
    async_tail: Option<Point>,
}

struct Row {
    extent: Range<Point>,
    place: PlaceId,
    kind: Kind,
}

impl Row {
    fn is_statement(&self) -> bool {
        matches!(self.kind, Kind::Statement | Kind::Loop)
    }
}

/// A position in one of the code's files.
struct Spot {
    file: Found,
    /// One byte, or the whole line if the column is not known.
    bytes: Range<usize>,
    byte: Option<usize>,
}

impl Sources {
    pub fn new(code: Code, is_in_doubt: bool) -> Self {
        Self {
            code,
            paths: Paths::default(),
            opened: HashMap::new(),
            is_in_doubt,
            mismatched: BTreeSet::new(),
        }
    }

    pub fn mismatched(&self) -> Vec<&str> {
        self.mismatched.iter().map(|&index| &*self.code.files[index].shown).collect()
    }

    /// Whether the file has functions of the frame's name, and none of them where the frame's is declared.
    fn has_moved(&self, frame: &Frame, declared: &Spot) -> bool {
        let functions = self.code.files[declared.file.index].functions.iter();
        let mut namesakes =
            functions.filter(|it| it.name.rsplit("::").next() == Some(&frame.own_name)).peekable();
        namesakes.peek().is_some()
            && !namesakes.any(|it| it.bytes.start < declared.bytes.end && declared.bytes.start <= it.brace)
    }

    /// `None` if the frame is not of selected code. `crate_name` gives the frame's, which takes some time.
    pub fn step(
        &mut self,
        frame: &Frame,
        mut crate_name: impl FnMut() -> Option<String>,
        places: &mut Places,
    ) -> Option<Step> {
        let [at, declared] =
            [&frame.at, &frame.declared].map(|position| self.spot(position, &mut crate_name));
        if let Some(declared) = declared.as_ref().filter(|it| self.is_in_doubt && self.has_moved(frame, it)) {
            self.mismatched.insert(declared.file.index);
            return None;
        }
        let (spot, number) = self.function_of(frame, at.as_ref(), declared.as_ref())?;
        let (file, opened) = (&self.code.files[spot.file.index], self.opened.get_mut(&spot.file.index)?);
        let function = Some(&file.functions[number]).filter(|function| function.is_selected)?;
        let point = spot.byte.and_then(|byte| opened.point(&file.text, byte));
        let is_wrapper = spot.byte.is_some_and(|byte| byte <= function.brace);
        let start = opened.point(&file.text, function.bytes.start)?;
        let outline = || Outline::new(file, function, start, self.code.depth, places);
        Some(opened.outlines.entry(number).or_insert_with(outline).as_ref()?.step(frame, point, is_wrapper))
    }

    fn spot(&mut self, position: &Position, crate_name: impl FnOnce() -> Option<String>) -> Option<Spot> {
        let files = &self.code.files;
        let file = (position.line != 0).then(|| self.paths.find(&position.file, files, crate_name))??;
        let opened = self.opened.entry(file.index).or_insert_with(|| Opened::new(&files[file.index].text));
        let line = opened.line(position.line)?;
        let byte = position.column.checked_sub(1).map(|column| line.start + column as usize);
        Some(Spot { file, bytes: byte.map_or(line, |byte| byte..byte + 1), byte })
    }

    /// The index of the frame's function in the source, and which of its two spots is in that.
    ///
    /// It is the function of that name around the spot. Failing that, an attribute macro may have moved the body
    /// into a function of another name, which is not declared inside the body as a nested function is.
    fn function_of<'a>(
        &self,
        frame: &Frame,
        at: Option<&'a Spot>,
        declared: Option<&'a Spot>,
    ) -> Option<(&'a Spot, usize)> {
        let around = |spot: &'a Spot| {
            let functions = self.code.files[spot.file.index].functions.iter().enumerate().rev();
            // The compiler puts a function's return just after its closing brace.
            functions.filter(|(_, it)| it.bytes.start < spot.bytes.end && spot.bytes.start <= it.bytes.end)
        };
        let own_name = |function: &Function| function.name.rsplit("::").next().unwrap_or_default().to_owned();
        // In a file that is only likely to be the right one, a position alone proves nothing.
        let may_hold = |spot: &Spot, function: &Function| {
            !spot.file.is_likely && !self.is_in_doubt || frame.name.contains(&own_name(function))
        };
        let by_name = |spot: &'a Spot| {
            let (number, _) = around(spot).find(|(_, function)| match frame.own_name.starts_with('{') {
                true => may_hold(spot, function),
                false => own_name(function) == frame.own_name,
            })?;
            Some((spot, number))
        };
        let moved = |spot: &'a Spot| {
            let (number, function) = around(spot).next()?;
            let is_nested = declared.is_some_and(|declared| {
                declared.file.index == spot.file.index
                    && (function.brace + 1..function.bytes.end).contains(&declared.bytes.start)
            });
            (!is_nested && may_hold(spot, function)).then_some((spot, number))
        };
        let spots = || at.into_iter().chain(declared);
        spots().find_map(by_name).or_else(|| spots().find_map(moved))
    }

    /// The files that rows are in.
    pub fn files(&self) -> Vec<SourceFile> {
        let files =
            self.code.files.iter().enumerate().filter(|(index, _)| {
                self.opened.get(index).is_some_and(|opened| !opened.outlines.is_empty())
            });
        let describe = |(_, file): (usize, &File)| SourceFile {
            path: file.shown.as_str().into(),
            root: Some(self.code.root.to_string_lossy().into()),
            hash: Some(source_text::hash(&file.text)),
        };
        files.map(describe).collect()
    }
}

impl Opened {
    fn new(text: &str) -> Self {
        // The compiler does not count a byte order mark.
        let first = text.len() - text.trim_start_matches('\u{feff}').len();
        let later = text.match_indices('\n').map(|(index, _)| index + 1);
        Self {
            line_starts: [first].into_iter().chain(later).chain([text.len()]).collect(),
            outlines: HashMap::new(),
        }
    }

    fn line(&self, line: u32) -> Option<Range<usize>> {
        let index = line.checked_sub(1)? as usize;
        Some(*self.line_starts.get(index)?..*self.line_starts.get(index + 1)?)
    }

    fn point(&self, text: &str, byte: usize) -> Option<Point> {
        let line = self.line_starts.partition_point(|&start| start <= byte);
        Some((line, text.get(self.line_starts[line.checked_sub(1)?]..byte)?.chars().count() + 1))
    }
}

impl Outline {
    fn new(
        file: &File,
        function: &Function,
        start: Point,
        depth: Option<u32>,
        places: &mut Places,
    ) -> Option<Self> {
        let item: syn::ImplItemFn =
            timeit_rewrite::parse_any_edition(file.text[function.bytes.clone()].parse().ok()?).ok()?;
        let in_file = |(line, column): Point| {
            (line + start.0 - 1, if line == 1 { column + start.1 - 1 } else { column })
        };
        let (mut bodies, [name, shown]) = (Vec::new(), [&*function.name, &*file.shown].map(Arc::<str>::from));
        for body in outline::bodies(&item.sig, item.block, depth) {
            let mut rows: Vec<Row> = Vec::new();
            for row in body {
                let (kind, start) = (saved_kind(row.kind), in_file(row.start));
                let position = (start.0 as u32, start.1 as u32);
                let saved =
                    timeit_profile::Place::new(kind, name.clone(), shown.clone(), position, row.text.into());
                let place = places
                    .add(Place { saved: saved.into(), parent: row.parent.map(|parent| rows[parent].place) });
                rows.push(Row { extent: start..in_file(row.end), place, kind });
            }
            bodies.push(rows);
        }
        bodies[1..].sort_by_key(|body| std::cmp::Reverse(body[0].extent.start));
        for (index, closure) in bodies.iter().enumerate().skip(1) {
            let start = closure[0].extent.start;
            let around = bodies[index + 1..].iter().find(|body| body[0].extent.contains(&start));
            places
                .set_parent(closure[0].place, Some(row_at(around.unwrap_or(&bodies[0]), Some(start)).place));
        }
        let function = &bodies[0];
        let statements = function
            .iter()
            .filter(|row| row.is_statement() && places[row.place].parent == Some(function[0].place));
        let async_tail = item.sig.asyncness.and(statements.map(|row| row.extent.start).max());
        Some(Self { bodies, async_tail })
    }

    /// `is_wrapper` if the frame is at the function's attributes or signature, where a macro puts what it adds.
    fn step(&self, frame: &Frame, point: Option<Point>, is_wrapper: bool) -> Step {
        let step = |body: &[Row], point: Option<Point>, is_call| {
            let row = row_at(body, point);
            let later_line =
                point.map(|(line, _)| line as u32).filter(|&line| line > row.extent.start.0 as u32);
            let end = body[0].extent.end;
            let is_at_end = point == Some(end) || point == Some(before(end)) && row.kind == Kind::Drop;
            let closing_line = is_at_end.then_some(end.0 as u32);
            Step::Selected { body: body[0].place, row: row.place, is_call, later_line, closing_line }
        };
        let (function, closures) = (&self.bodies[0], &self.bodies[1..]);
        if !frame.own_name.starts_with('{') {
            // The statements of an `async fn` are in its future, unless a macro has made it an ordinary function.
            // `#[tokio::main]` waits for the future at the first or last token of the last statement.
            let may_be_waiting = |point| {
                let row = row_at(function, Some(point));
                self.async_tail
                    .is_some_and(|tail| point >= tail && !(row.is_statement() && row.extent.start > tail))
            };
            return step(function, point.filter(|&point| !may_be_waiting(point)), !is_wrapper);
        }
        if frame.own_name.starts_with("{async_fn") {
            return step(function, point, !is_wrapper);
        }
        let has_point = |body: &&Vec<Row>| {
            point.is_none_or(|point| (body[0].extent.start..=body[0].extent.end).contains(&point))
        };
        let mut declared = closures
            .iter()
            .filter(has_point)
            .filter(|body| body[0].extent.start.0 == frame.declared.line as usize);
        // Without a position, two closures on one line cannot be told apart.
        if let Some(body) = declared.next().filter(|_| point.is_some() || declared.next().is_none()) {
            return step(body, point, true);
        }
        let point = point.or_else(|| {
            let mut rows = self.bodies.iter().flatten();
            rows.rfind(|row| row.extent.start.0 == frame.declared.line as usize)
                .map(|row| before(row.extent.start))
        });
        let around = closures.iter().find(|body| point.is_some_and(|point| body[0].extent.contains(&point)));
        step(around.unwrap_or(function), point, false)
    }
}

fn saved_kind(kind: outline::Kind) -> Kind {
    match kind {
        outline::Kind::Function => Kind::Function,
        outline::Kind::Statement => Kind::Statement,
        outline::Kind::Loop => Kind::Loop,
        outline::Kind::Branch => Kind::Branch,
        outline::Kind::Arm => Kind::Arm,
        outline::Kind::Closure => Kind::Closure,
        outline::Kind::Async => Kind::Async,
        outline::Kind::Drop => Kind::Drop,
    }
}

fn before((line, column): Point) -> Point {
    (line, column - 1)
}

/// The innermost row of a body that has the point, or else the body itself.
fn row_at(body: &[Row], point: Option<Point>) -> &Row {
    let around = body.iter().filter(|row| point.is_some_and(|point| row.extent.contains(&point)));
    around.max_by_key(|row| row.extent.start).unwrap_or(&body[0])
}
