//! `cargo timeit list`: the selection, without building anything.

use std::process::ExitCode;

use timeit_core::__private::printable;

use super::select::{Choice, Selection};
use crate::messages;
use crate::project::Location;

#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    location: Location,
}

impl List {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        let project = self.location.load()?;
        let sources = super::read(&project)?;
        let summary = self.selection.check(&sources)?;
        let mut text = String::new();
        for source in sources.values() {
            let Some(place) = source.uses.iter().find(|place| place.can_be_timed()) else { continue };
            for (function, choice) in source.scan.functions.iter().zip(self.selection.choices(source)) {
                if choice == Choice::Timed {
                    let note = if function.is_annotated { "  (annotated)" } else { "" };
                    let location = format!("{}:{}", source.shown.display(), function.line);
                    text += &printable(&format!("{location}  {}{}{note}", place.module, function.path));
                    text.push('\n');
                }
            }
        }
        messages::print(&text)?;
        messages::progress(summary);
        Ok(ExitCode::SUCCESS)
    }
}
