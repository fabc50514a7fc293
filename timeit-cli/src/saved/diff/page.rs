//! Lays a comparison out as text or as Markdown.

use itertools::Itertools;
use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Padding, Style};
use timeit_core::__private::{excerpt, markdown_text, printable};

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
                record.iter().map(|cell| excerpt(&printable(cell), room - 1)).collect_vec()
            };
            let mut table = records.iter().map(shown).collect::<Builder>().build();
            table.with(Style::empty()).with(Padding::new(0, 2, 0, 0)).with(Alignment::right());
            table.modify(Columns::one(*labels), Alignment::left());
            table.to_string().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
        }
    };
    blocks.iter().map(block).join("\n")
}

pub fn markdown(blocks: &[Block]) -> String {
    let block = |block: &Block| match block {
        Block::Sentence(text) => markdown_text(text) + "\n",
        Block::Table { records, labels } => {
            let mut lines = records
                .iter()
                .map(|record| record.iter().map(|cell| markdown_text(cell)).join(" | "))
                .collect_vec();
            lines.insert(
                1,
                (0..records[0].len()).map(|column| if column == *labels { ":--" } else { "--:" }).join(" | "),
            );
            lines.iter().flat_map(|line| ["| ", line, " |\n"]).collect()
        }
    };
    blocks.iter().map(block).join("\n")
}
