//! Lays a comparison out as text or as Markdown.

use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Padding, Style};

use crate::base::text::printable;
use crate::base::units::excerpt;
use crate::report::markdown::markdown_text;

/// The least that is left of a label which is cropped.
const LABEL_ROOM: usize = 40;

pub enum Block {
    Sentence(String),
    /// The first record has the headings. One column, the first or the last, has labels.
    Table {
        records: Vec<Vec<String>>,
        labels: usize,
    },
}

/// Labels are cropped to fit `width`.
pub fn text(blocks: &[Block], width: usize) -> String {
    let block = |block: &Block| match block {
        Block::Sentence(text) => format!("{}\n", printable(text)),
        Block::Table { records, labels } => {
            let widest =
                |column: usize| records.iter().map(|record| record[column].chars().count() + 2).max();
            let room = width.saturating_sub((0..*labels).filter_map(widest).sum()).max(LABEL_ROOM);
            let shown = |record: &Vec<String>| {
                record.iter().map(|cell| excerpt(&printable(cell), room - 1)).collect::<Vec<_>>()
            };
            let mut table = records.iter().map(shown).collect::<Builder>().build();
            table.with(Style::empty()).with(Padding::new(0, 2, 0, 0)).with(Alignment::right());
            table.modify(Columns::one(*labels), Alignment::left());
            table.to_string().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
        }
    };
    blocks.iter().map(block).collect::<Vec<_>>().join("\n")
}

pub fn markdown(blocks: &[Block]) -> String {
    let block = |block: &Block| match block {
        Block::Sentence(text) => markdown_text(text) + "\n",
        Block::Table { records, labels } => {
            let mut lines = records
                .iter()
                .map(|record| record.iter().map(|cell| markdown_text(cell)).collect::<Vec<_>>().join(" | "))
                .collect::<Vec<_>>();
            lines.insert(
                1,
                (0..records[0].len())
                    .map(|column| if column == *labels { ":--" } else { "--:" })
                    .collect::<Vec<_>>()
                    .join(" | "),
            );
            lines.iter().flat_map(|line| ["| ", line, " |\n"]).collect()
        }
    };
    blocks.iter().map(block).collect::<Vec<_>>().join("\n")
}
