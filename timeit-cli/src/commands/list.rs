//! `cargo timeit list`: the selection, without building anything.

use std::process::ExitCode;

use anyhow::bail;
use timeit_profile::printable;

use crate::messages;
use crate::project::{CargoArguments, Config, Location};
use crate::source::{self, Choice, Selection};

#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    cargo: CargoArguments,
}

impl List {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        let flags = [CargoArguments::RESOLUTION, &["--config", "--target", "-Z"]].concat();
        let (own, program) = self.cargo.split();
        if let Some(word) =
            own.iter().chain(program).find(|word| self.cargo.only(&flags).all(|flag| *word != flag))
        {
            bail!("unexpected argument {word:?}; of Cargo's, `list` takes {}", flags.join(" "));
        }
        let project = self.location.load(&self.cargo)?;
        let crates = self
            .selection
            .crates(&project, || project.dependencies(&self.cargo, &Config::load(&self.cargo)?))?;
        let sources = source::read(&crates, &project.root)?;
        let summary = self.selection.check(&sources)?;
        let mut text = String::new();
        for (source, function, choice) in self.selection.functions(&sources) {
            if choice == Choice::Timed {
                let note = if function.is_annotated { "  (annotated)" } else { "" };
                let location = format!("{}:{}", source.shown.display(), function.line);
                text += &printable(&format!("{location}  {}{}{note}", source.module, function.path));
                text.push('\n');
            }
        }
        messages::print(&text)?;
        messages::progress(summary);
        Ok(ExitCode::SUCCESS)
    }
}
