//! Finds the row that a position in the selected code belongs to.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use timeit_profile::{Kind, SourceFile, source_text};
use timeit_rewrite::outline::{self, Point};

use super::debug_info::Function as Frame;
use super::places::{Place, PlaceId, Places, Step};
use crate::code::{Code, File, Function};

pub struct Sources {
    code: Code,
    /// By the path in the debug info.
    found: HashMap<String, Option<usize>>,
    /// By index into the code's files, for those that were met.
    opened: HashMap<usize, Opened>,
}

struct Opened {
    line_starts: Vec<usize>,
    /// By index into the file's functions. `None` if it does not parse.
    outlines: HashMap<usize, Option<Outline>>,
}

struct Outline {
    /// The function's own comes first. A closure comes after those inside it.
    bodies: Vec<Vec<Row>>,
    is_async: bool,
}

struct Row {
    extent: Range<Point>,
    place: PlaceId,
}

impl Sources {
    pub fn new(code: Code) -> Self {
        Self { code, found: HashMap::new(), opened: HashMap::new() }
    }

    /// `None` if the frame is not of selected code.
    pub fn step(&mut self, frame: &Frame, places: &mut Places) -> Option<Step> {
        let index = self.file_of(frame)?;
        let file = &self.code.files[index];
        let opened = self.opened.entry(index).or_insert_with(|| Opened::new(&file.text));
        let is_closure = frame.own_name.starts_with('{');
        // Code that the optimiser merged from several lines has none.
        let line = if frame.line == 0 { frame.first_line } else { frame.line };
        let bytes = opened.line(line)?;
        let byte = frame
            .column
            .checked_sub(1)
            .filter(|_| frame.line != 0)
            .map(|column| bytes.start + column as usize);
        let bytes = byte.map_or(bytes, |byte| byte..byte + 1);
        let (number, function) = file.functions.iter().enumerate().rfind(|(_, function)| {
            let is_named = is_closure || function.name.rsplit("::").next() == Some(&frame.own_name);
            function.bytes.start < bytes.end && bytes.start < function.bytes.end && is_named
        })?;
        if !function.is_selected {
            return None;
        }
        let point = byte.and_then(|byte| opened.point(&file.text, byte));
        let start = opened.point(&file.text, function.bytes.start)?;
        let outline = || Outline::new(file, function, start, self.code.depth, places);
        Some(opened.outlines.entry(number).or_insert_with(outline).as_ref()?.step(frame, point))
    }

    fn file_of(&mut self, frame: &Frame) -> Option<usize> {
        let Code { root, files, .. } = &self.code;
        let find = || match dunce::canonicalize(root.join(&frame.file)) {
            Ok(path) => files.iter().position(|file| file.path == path),
            // The project remaps its paths, and all that is left is their end.
            Err(_) => {
                let is_meant = |file: &File| {
                    Path::new(&frame.file).ends_with(&file.shown)
                        && !["/rustc/", "/rust/deps/"].iter().any(|start| frame.file.starts_with(start))
                        && frame.name.contains(&format!("{}::", file.crate_name))
                };
                (0..files.len())
                    .filter(|&index| is_meant(&files[index]))
                    .max_by_key(|&index| files[index].shown.len())
            }
        };
        if let Some(found) = self.found.get(&frame.file) {
            return *found;
        }
        let found = find();
        self.found.insert(frame.file.clone(), found);
        found
    }

    /// The files that rows are in.
    pub fn files(&self) -> Vec<SourceFile> {
        let files = self.code.files.iter().enumerate().filter(|(index, _)| self.opened.contains_key(index));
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
                rows.push(Row { extent: start..in_file(row.end), place });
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
        Some(Self { bodies, is_async: item.sig.asyncness.is_some() })
    }

    fn step(&self, frame: &Frame, point: Option<Point>) -> Step {
        let step = |body: &[Row], point: Option<Point>, is_call| {
            let row = row_at(body, point);
            let later_line = point.is_some_and(|(line, _)| line > row.extent.start.0).then_some(frame.line);
            Step::Selected {
                body: body[0].place,
                row: row.place,
                is_call,
                later_line: later_line.filter(|&line| line != 0),
            }
        };
        let (function, closures) = (&self.bodies[0], &self.bodies[1..]);
        if !frame.own_name.starts_with('{') {
            // The statements of an `async fn` are in its future. `#[tokio::main]` waits for that at the last one.
            return step(function, point.filter(|_| !self.is_async), true);
        }
        if frame.own_name.starts_with("{async_fn") {
            return step(function, point, true);
        }
        let has_point = |body: &&Vec<Row>| point.is_none_or(|point| body[0].extent.contains(&point));
        let mut declared = closures
            .iter()
            .filter(has_point)
            .filter(|body| body[0].extent.start.0 == frame.first_line as usize);
        // Without a position, two closures on one line cannot be told apart.
        if let Some(body) = declared.next().filter(|_| point.is_some() || declared.next().is_none()) {
            return step(body, point, true);
        }
        let point = point.or_else(|| {
            let mut rows = self.bodies.iter().flatten();
            rows.rfind(|row| row.extent.start.0 == frame.first_line as usize)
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
