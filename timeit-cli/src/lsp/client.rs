//! The editor at the other end: what it can do, and how it is told things.

use anyhow::Result;
use gen_lsp_types as lsp;
use lsp_server::{Connection, Message, Notification, Request};
use serde_json::Value;

use super::encoding::Encoding;

pub struct Client {
    pub connection: Connection,
    pub abilities: Abilities,
    requests_sent: i32,
}

#[derive(Clone, Copy)]
pub struct Abilities {
    pub encoding: Encoding,
    pub reads_markdown: bool,
    pub shows_lenses: bool,
    refreshes_hints: bool,
    refreshes_lenses: bool,
}

impl Abilities {
    /// Each is read by itself, so that a capability of a later protocol cannot fail the rest.
    fn of(capabilities: &Value) -> Self {
        let list = |path: &str| capabilities.pointer(path).and_then(Value::as_array);
        let is_set = |path: &str| capabilities.pointer(path) == Some(&Value::Bool(true));
        let mut encodings = list("/general/positionEncodings").into_iter().flatten();
        Self {
            encoding: encodings.find_map(|name| Encoding::named(name.as_str()?)).unwrap_or(Encoding::Utf16),
            reads_markdown: list("/textDocument/hover/contentFormat")
                .is_some_and(|all| all.contains(&"markdown".into())),
            shows_lenses: capabilities.pointer("/textDocument/codeLens").is_some_and(Value::is_object),
            refreshes_hints: is_set("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: is_set("/workspace/codeLens/refreshSupport"),
        }
    }
}

impl Client {
    /// Answers `initialize`, and gives its parameters too.
    pub fn greet(connection: Connection) -> Result<(Self, Value)> {
        let (id, parameters) = connection.initialize_start()?;
        let abilities = Abilities::of(&parameters["capabilities"]);
        let server_info =
            lsp::ServerInfo { name: "timeit".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
        let result = lsp::InitializeResult {
            capabilities: capabilities(abilities.encoding),
            server_info: Some(server_info),
        };
        connection.initialize_finish(id, serde_json::to_value(result)?)?;
        Ok((Self { connection, abilities, requests_sent: 0 }, parameters))
    }

    pub fn send(&self, message: impl Into<Message>) {
        // If the editor has gone, the next read says so.
        let _ = self.connection.sender.send(message.into());
    }

    pub fn notify<N: lsp::Notification>(&self, parameters: N::Params) {
        self.send(Notification::new(N::METHOD.into(), parameters));
    }

    pub fn tell(&self, kind: lsp::MessageType, text: &str) {
        let message = format!("timeit: {}", timeit_profile::printable(text));
        self.notify::<lsp::ShowMessageNotification>(lsp::ShowMessageParams { kind, message });
    }

    /// Has the editor ask for hints and lenses again.
    pub fn refresh(&mut self) {
        if self.abilities.refreshes_hints {
            self.request::<lsp::InlayHintRefreshRequest>();
        }
        if self.abilities.refreshes_lenses {
            self.request::<lsp::CodeLensRefreshRequest>();
        }
    }

    fn request<R: lsp::Request<Params = ()>>(&mut self) {
        self.requests_sent = self.requests_sent.wrapping_add(1);
        self.send(Request::new(self.requests_sent.into(), R::METHOD.into(), ()));
    }
}

fn capabilities(encoding: Encoding) -> lsp::ServerCapabilities {
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::Incremental),
        ..Default::default()
    };
    let folders = lsp::WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(true.into()),
    };
    lsp::ServerCapabilities {
        position_encoding: Some(encoding.kind()),
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        code_lens_provider: Some(Default::default()),
        inlay_hint_provider: Some(
            lsp::InlayHintOptions { resolve_provider: Some(true), ..Default::default() }.into(),
        ),
        workspace: Some(lsp::WorkspaceOptions { workspace_folders: Some(folders), ..Default::default() }),
        ..Default::default()
    }
}
