//! Takes the editor's messages one by one, and passes on what the watchers load.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use gen_lsp_types::{self as lsp, LspNotificationMethod, LspRequestMethod, Uri};
use itertools::Itertools;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value};
use timeit_profile::margin::Margin;

use super::answers::{self, HotLine};
use super::client::Client;
use super::document::{Document, Figures};
use super::paths;
use super::runs::{Problem, Watcher};
use super::settings::Settings;
use crate::messages;
use crate::project::Location;

const HOTTEST_LINES: &str = "timeit/hottestLines";
const MOST_HOT_LINES: usize = 30;
/// How long the server sleeps before it asks the watchers for news.
const TICK: Duration = Duration::from_millis(200);
/// Messages wait this long for a first load, since some editors ask for hints only once. After that they are
/// answered without figures, so that a huge profile does not hold up the hovers of other servers.
const FIRST_LOAD: Duration = Duration::from_secs(5);

pub struct Server {
    client: Client,
    location: Location,
    settings: Settings,
    /// As the editor spells them.
    folders: Vec<PathBuf>,
    watchers: Vec<Watcher>,
    first_load_deadline: Instant,
    /// Those that the user was told of, and that still hold.
    problems: Vec<Problem>,
    documents: HashMap<Uri, Document>,
    is_shut_down: bool,
}

impl Server {
    /// `parameters` are those of `initialize`.
    pub fn new(client: Client, location: Location, parameters: &Value) -> Self {
        let path_of = |uri: &Value| paths::path_of(uri.as_str()?);
        let listed = parameters["workspaceFolders"].as_array().into_iter().flatten();
        let mut folders: Vec<_> = listed.filter_map(|folder| path_of(&folder["uri"])).collect();
        if folders.is_empty() {
            folders.extend(path_of(&parameters["rootUri"]).or_else(|| std::env::current_dir().ok()));
        }
        let mut server = Self {
            client,
            location,
            settings: Settings::default(),
            folders,
            watchers: Vec::new(),
            first_load_deadline: Instant::now(),
            problems: Vec::new(),
            documents: HashMap::new(),
            is_shut_down: false,
        };
        server.settings = server.settings_with(&parameters["initializationOptions"]);
        server.watch();
        server
    }

    /// Returns when the editor says `exit` or goes away, with whether it said `shutdown` first.
    pub fn serve(mut self) -> bool {
        loop {
            let message = self.client.connection.receiver.recv_timeout(TICK);
            match message {
                Ok(Message::Request(request)) => {
                    self.take_news(self.first_load_deadline);
                    let response = self.respond(request);
                    self.client.send(response);
                }
                Ok(Message::Notification(notification)) if notification.method == "exit" => break,
                Ok(Message::Notification(notification)) => {
                    let method = notification.method.clone();
                    if let Err(error) = self.heed(notification) {
                        messages::warn(format_args!("cannot read the editor's {method}: {error}"));
                    }
                }
                Ok(Message::Response(_)) => {}
                Err(error) if error.is_timeout() => self.take_news(Instant::now()),
                Err(_) => break,
            }
        }
        self.is_shut_down
    }

    fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        let (abilities, min_share) = (self.client.abilities, self.settings.min_share);
        let answer = match LspRequestMethod::from(&*method) {
            _ if self.is_shut_down => {
                return Response::new_err(
                    id,
                    ErrorCode::InvalidRequest as i32,
                    "the server is shut down".into(),
                );
            }
            LspRequestMethod::Shutdown => {
                self.is_shut_down = true;
                self.watchers.clear();
                Ok(Value::Null)
            }
            LspRequestMethod::TextDocumentInlayHint => answer(params, |asked: lsp::InlayHintParams| {
                let figures = self.figures(&asked.text_document.uri);
                figures
                    .map(|figures| answers::hints(&figures, &asked, min_share, abilities))
                    .unwrap_or_default()
            }),
            LspRequestMethod::InlayHintResolve => answer(params, |hint: lsp::InlayHint| {
                let figures = hint.data.as_ref().and_then(|uri| self.figures(&uri.as_str()?.into()));
                let details =
                    figures.and_then(|figures| answers::details(&figures, hint.position.line, abilities));
                lsp::InlayHint { tooltip: details.map(Into::into), ..hint }
            }),
            LspRequestMethod::TextDocumentHover => {
                answer(params, |asked: lsp::TextDocumentPositionParams| {
                    let details = answers::details(
                        &self.figures(&asked.text_document.uri)?,
                        asked.position.line,
                        abilities,
                    )?;
                    Some(lsp::Hover { contents: details.into(), range: None })
                })
            }
            LspRequestMethod::TextDocumentCodeLens => answer(params, |asked: lsp::CodeLensParams| {
                self.figures(&asked.text_document.uri)
                    .map(|figures| answers::lenses(&figures))
                    .unwrap_or_default()
            }),
            _ if method == HOTTEST_LINES => serde_json::to_value(self.hottest_lines()),
            _ => {
                return Response::new_err(
                    id,
                    ErrorCode::MethodNotFound as i32,
                    format!("there is no method {method}"),
                );
            }
        };
        match answer {
            Ok(answer) => Response { id, response_result: Ok(answer) },
            Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
        }
    }

    fn heed(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        match LspNotificationMethod::from(&*method) {
            LspNotificationMethod::TextDocumentDidOpen => self.open(from_value(params)?),
            LspNotificationMethod::TextDocumentDidChange => self.change(from_value(params)?),
            LspNotificationMethod::TextDocumentDidClose => self.close(from_value(params)?),
            LspNotificationMethod::WorkspaceDidChangeConfiguration => self.configure(&params["settings"]),
            LspNotificationMethod::WorkspaceDidChangeWorkspaceFolders => {
                self.change_folders(from_value(params)?)
            }
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, opened: lsp::DidOpenTextDocumentParams) {
        let lsp::TextDocumentItem { uri, version, text, .. } = opened.text_document;
        let Some(path) = paths::path_of(uri.as_ref()) else { return };
        let mut document = Document::new(paths::real(&path), version, &text, self.client.abilities.encoding);
        document.show(margin_of(&self.watchers, &document.path));
        self.documents.insert(uri.clone(), document);
        self.publish(&uri);
    }

    fn change(&mut self, changed: lsp::DidChangeTextDocumentParams) {
        use lsp::TextDocumentContentChangeEvent::*;
        let uri = changed.text_document.text_document_identifier.uri;
        let Some(document) = self.documents.get_mut(&uri) else { return };
        document.version = changed.text_document.version;
        for change in changed.content_changes {
            match change {
                TextDocumentContentChangePartial(part) => document.edit(Some(part.range), &part.text),
                TextDocumentContentChangeWholeDocument(whole) => document.edit(None, &whole.text),
            }
        }
        self.publish(&uri);
    }

    fn close(&mut self, closed: lsp::DidCloseTextDocumentParams) {
        let uri = closed.text_document.uri;
        self.documents.get_mut(&uri).into_iter().for_each(|document| document.show(None));
        self.publish(&uri);
        self.documents.remove(&uri);
    }

    /// Settings that cannot be read stay as they are.
    fn settings_with(&self, given: &Value) -> Settings {
        self.settings.with(given).unwrap_or_else(|error| {
            self.client.tell(lsp::MessageType::Warning, &error.to_string());
            self.settings.clone()
        })
    }

    fn configure(&mut self, given: &Value) {
        let settings = self.settings_with(given);
        let old = std::mem::replace(&mut self.settings, settings);
        if old.profile != self.settings.profile {
            self.watch();
        }
        if old != self.settings {
            self.show_anew();
        }
    }

    fn change_folders(&mut self, changed: lsp::DidChangeWorkspaceFoldersParams) {
        let [added, removed] = [changed.event.added, changed.event.removed].map(|folders| {
            folders.iter().filter_map(|folder| paths::path_of(folder.uri.as_ref())).collect_vec()
        });
        self.folders.retain(|folder| !removed.contains(folder));
        self.folders.extend(added);
        self.watch();
        self.show_anew();
    }

    /// Watches each folder that is in a project. A named profile, or the lack of any project, is the first folder's.
    fn watch(&mut self) {
        let is_in_project =
            |folder: &&PathBuf| folder.ancestors().any(|above| above.join("Cargo.toml").is_file());
        let mut folders = self.folders.iter().filter(is_in_project).collect_vec();
        if folders.is_empty() || self.settings.profile.is_some() {
            folders = self.folders.iter().take(1).collect();
        }
        let start = |folder: &PathBuf| {
            Watcher::start(paths::real(folder), self.location.clone(), self.settings.profile.clone())
        };
        self.watchers = folders.into_iter().map(start).collect();
        self.first_load_deadline = Instant::now() + FIRST_LOAD;
    }

    fn take_news(&mut self, deadline: Instant) {
        let news = self.watchers.iter_mut().map(|watcher| watcher.receive(deadline)).collect_vec();
        if !news.contains(&true) {
            return;
        }
        let outcomes = self.watchers.iter().filter_map(|watcher| watcher.outcome.as_ref());
        let problems =
            outcomes.filter_map(|outcome| outcome.as_ref().err()).unique_by(|problem| &problem.text);
        let problems = problems.cloned().collect_vec();
        for problem in problems.iter().filter(|problem| !self.problems.contains(problem)) {
            let kind = if problem.is_fault { lsp::MessageType::Warning } else { lsp::MessageType::Info };
            self.client.tell(kind, &problem.text);
        }
        self.problems = problems;
        self.show_anew();
    }

    fn show_anew(&mut self) {
        for document in self.documents.values_mut() {
            document.show(margin_of(&self.watchers, &document.path));
        }
        self.documents.keys().cloned().collect_vec().iter().for_each(|uri| self.publish(uri));
        self.client.refresh();
    }

    /// Sends the document's findings, if they are not those that the editor has.
    fn publish(&mut self, uri: &Uri) {
        let Some(document) = self.documents.get_mut(uri) else { return };
        let is_wanted = !self.settings.is_hidden && document.has_findings();
        let figures = if is_wanted { document.figures() } else { None };
        let diagnostics = figures.map(|figures| answers::diagnostics(&figures)).unwrap_or_default();
        if diagnostics != document.published {
            document.published.clone_from(&diagnostics);
            let parameters = lsp::PublishDiagnosticsParams {
                uri: uri.clone(),
                version: Some(document.version),
                diagnostics,
            };
            self.client.notify::<lsp::PublishDiagnosticsNotification>(parameters);
        }
    }

    fn figures(&mut self, uri: &Uri) -> Option<Figures<'_>> {
        self.documents.get_mut(uri).filter(|_| !self.settings.is_hidden)?.figures()
    }

    /// Where they are now: in the editor's text of a file, or else in the one on disk.
    fn hottest_lines(&mut self) -> Vec<HotLine> {
        let runs = self.watchers.iter().filter_map(|watcher| watcher.outcome.as_ref()?.as_ref().ok());
        let files = runs.flatten().map(|(path, margin)| (margin.hottest_share(), path, margin));
        // A file that is known by two paths is listed once, and in the editor's folders if it is there.
        let folders = self.folders.iter().map(|folder| paths::real(folder)).collect_vec();
        let is_outside = |path: &Path| !folders.iter().any(|folder| path.starts_with(folder));
        let files = files.filter(|(_, path, _)| path.is_file());
        let files =
            files.sorted_by(|a, b| b.0.total_cmp(&a.0).then_with(|| is_outside(a.1).cmp(&is_outside(b.1))));
        let mut lines: Vec<HotLine> = Vec::new();
        for (share, path, margin) in files.unique_by(|(.., margin)| Arc::as_ptr(margin)) {
            if lines.get(MOST_HOT_LINES - 1).is_some_and(|last| last.share >= share) {
                break;
            }
            let mut closed;
            let (uri, document) = match self.documents.iter_mut().find(|(_, document)| document.path == *path)
            {
                Some((uri, document)) => (uri.clone(), document),
                None => {
                    let Some((uri, text)) = paths::uri_of(path, &self.folders).zip(paths::text_of(path))
                    else {
                        continue;
                    };
                    closed = Document::new(path.clone(), 0, &text, self.client.abilities.encoding);
                    closed.show(Some(margin));
                    (uri, &mut closed)
                }
            };
            lines.extend(document.figures().iter().flat_map(|figures| answers::hot_lines(figures, &uri)));
            answers::keep_hottest(&mut lines, MOST_HOT_LINES);
        }
        lines
    }
}

/// A file may be in the runs of several folders, and then that of its own counts.
fn margin_of<'a>(watchers: &'a [Watcher], path: &Path) -> Option<&'a Arc<Margin>> {
    let (around, others): (Vec<_>, Vec<_>) =
        watchers.iter().partition(|watcher| path.starts_with(&watcher.folder));
    around.into_iter().chain(others).find_map(|watcher| watcher.outcome.as_ref()?.as_ref().ok()?.get(path))
}

fn answer<P: DeserializeOwned, A: Serialize>(
    parameters: Value,
    give: impl FnOnce(P) -> A,
) -> serde_json::Result<Value> {
    serde_json::to_value(give(from_value(parameters)?))
}
