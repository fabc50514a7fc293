//! Reads the rows that the attribute lists for a site.
//!
//! A layout is records separated by U+001E, whose fields are separated by U+001F. The first has the
//! file, its root, its hash, a name given by the user, and the line and column of the statement that
//! defines a closure. Each other is a row: parent, slot, kind, line, column, text, and its file if
//! that differs. Rows that share a slot come outermost first.

use std::sync::Arc;

use timeit_profile::{Kind, Place, SourceFile};

use super::names::function_name;
use crate::record::{Site, Source};

const LABEL_WIDTH: usize = 120;
/// A layout has a kind as its number in the rewrite's `Kind`, which has this order.
const KINDS: [Kind; 8] = {
    use Kind::*;
    [Function, Statement, Loop, Branch, Arm, Closure, Async, Drop]
};

pub(super) struct Layout {
    pub rows: Vec<StaticRow>,
    /// For each slot, the innermost of its rows.
    pub innermost: Vec<usize>,
    pub file: SourceFile,
    /// The line and column of the defining statement.
    pub home: Option<(u32, u32)>,
    pub is_overflow: bool,
}

pub(super) struct StaticRow {
    pub parent: Option<usize>,
    pub slot: usize,
    pub place: Arc<Place>,
}

impl Layout {
    pub fn of(site: &Site) -> Self {
        let timer: Option<Arc<str>> = site.timer().map(Arc::from);
        match site.source() {
            Source::Code { layout, module, here } => Self::parse(layout, module, here(), timer, site.slots()),
            Source::Label { text, file, line, column, overflow, .. } => {
                let (file, function) = (Arc::<str>::from(file), "".into());
                let text =
                    text.strip_prefix('\u{1f}').map_or_else(|| text.into(), |source| one_line(source).into());
                let place = Place {
                    kind: Kind::Section,
                    other_kind: None,
                    function,
                    file: file.clone(),
                    line,
                    column,
                    text,
                    timer,
                };
                let rows = vec![StaticRow { parent: None, slot: 0, place: Arc::new(place) }];
                let file = SourceFile { path: file, ..SourceFile::default() };
                Self { rows, innermost: vec![0], file, home: None, is_overflow: overflow }
            }
        }
    }

    fn parse(layout: &str, module: &str, here: &str, timer: Option<Arc<str>>, slots: usize) -> Self {
        let mut records = layout.split('\u{1e}');
        let [path, root, hash, name, home_line, home_column] = fields(records.next().unwrap_or_default());
        let given = |field: &str| (!field.is_empty()).then(|| field.to_owned());
        let file = SourceFile { path: path.into(), root: given(root), hash: given(hash) };
        let function: Arc<str> = function_name(module, here, name).into();
        let (mut rows, mut innermost) = (Vec::new(), vec![0; slots]);
        for record in records {
            let [parent, slot, kind, line, column, text, other_file] = fields(record);
            let place = Place {
                other_kind: None,
                kind: *KINDS.get(kind.parse().unwrap_or(usize::MAX)).unwrap_or(&Kind::Other),
                function: function.clone(),
                file: if other_file.is_empty() { file.path.clone() } else { other_file.into() },
                line: line.parse().unwrap_or(0),
                column: column.parse().unwrap_or(0),
                text: text.into(),
                timer: timer.clone(),
            };
            let slot = slot.parse().unwrap_or(0).min(slots - 1);
            innermost[slot] = rows.len();
            rows.push(StaticRow { parent: parent.parse().ok(), slot, place: Arc::new(place) });
        }
        let home = home_line.parse().ok().zip(home_column.parse().ok());
        Self { rows, innermost, file, home, is_overflow: false }
    }

    /// The indices of a slot's rows and those above them, innermost first.
    pub fn upward(&self, slot: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.innermost[slot]), |&index| self.rows[index].parent)
    }
}

fn fields<const N: usize>(record: &str) -> [&str; N] {
    let mut fields = record.split('\u{1f}');
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}

/// The label of a `timeit!` that has none: its source, which the macro marks with a U+001F.
fn one_line(source: &str) -> String {
    let line = source.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(LABEL_WIDTH) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
