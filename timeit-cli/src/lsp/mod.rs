//! `cargo timeit lsp`: a language server that shows a run's figures beside the source.
//!
//! `runs` watches for runs and `document` follows the editor's texts. `server` takes the editor's messages, and
//! `answers` puts the figures into the protocol's terms. What is said, and of which line, is up to the profile crate.

mod answers;
mod client;
mod document;
mod encoding;
mod paths;
mod runs;
mod server;
mod settings;

use std::process::ExitCode;

use anyhow::{Context, Result};
use lsp_server::Connection;

use crate::project::Location;
use client::Client;
use server::Server;

#[derive(clap::Args)]
pub struct Lsp {
    /// Some clients add this. There is no other way to connect.
    #[arg(long = "stdio", hide = true)]
    _stdio: bool,
    #[command(flatten)]
    location: Location,
}

impl Lsp {
    pub fn execute(self) -> Result<ExitCode> {
        let (connection, threads) = Connection::stdio();
        let (client, parameters) = Client::greet(connection).context("cannot talk to the editor")?;
        let was_shut_down = Server::new(client, self.location, &parameters).serve();
        threads.join().context("cannot talk to the editor")?;
        // The protocol asks for 1 after an `exit` that no `shutdown` came before.
        Ok(u8::from(!was_shut_down).into())
    }
}
