//! `lsp`, as an editor uses it.

mod client;
mod edits;
mod figures;
mod runs;
mod support;
