//! Plays the editor. The benchmark uses it too.

use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Editor {
    server: Child,
    input: ChildStdin,
    output: Receiver<Message>,
    /// The server's answer to `initialize`.
    pub greeting: Value,
    /// The method and parameters of all that the server has sent unasked.
    pub heard: Vec<(String, Value)>,
    /// The document that was opened last.
    pub uri: String,
    version: i32,
}

pub fn uri_of(path: &Path) -> String {
    url::Url::from_file_path(path).unwrap().into()
}

pub fn position((line, character): (u32, u32)) -> Value {
    json!({"line": line, "character": character})
}

impl Editor {
    pub fn start(mut command: Command, initialize: Value) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut stdout) =
            (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let (sender, output) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut stdout).unwrap())
                .try_for_each(|message| sender.send(message).ok())
        });
        let mut editor = Self {
            server,
            input,
            output,
            greeting: Value::Null,
            heard: Vec::new(),
            uri: String::new(),
            version: 0,
        };
        editor.greeting = editor.ask("initialize", initialize).unwrap();
        editor.tell("initialized", json!({}));
        editor
    }

    pub fn tell(&mut self, method: &str, parameters: Value) {
        Message::from(Notification::new(method.into(), parameters)).write(&mut self.input).unwrap();
    }

    pub fn ask(&mut self, method: &str, parameters: Value) -> Result<Value, ResponseError> {
        Message::from(Request::new(0.into(), method.into(), parameters)).write(&mut self.input).unwrap();
        loop {
            match self.output.recv_timeout(PATIENCE).expect("the server should answer") {
                Message::Response(response) => return response.response_result,
                Message::Request(request) => self.heard.push((request.method, request.params)),
                Message::Notification(notification) => {
                    self.heard.push((notification.method, notification.params))
                }
            }
        }
    }

    pub fn open(&mut self, path: &Path, text: &str) {
        self.uri = uri_of(path);
        let document = json!({"uri": self.uri, "languageId": "rust", "version": self.version, "text": text});
        self.tell("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn change(&mut self, change: Value) {
        self.version += 1;
        let document = json!({"uri": self.uri, "version": self.version});
        self.tell("textDocument/didChange", json!({"textDocument": document, "contentChanges": [change]}));
    }

    pub fn edit(&mut self, start: (u32, u32), end: (u32, u32), text: &str) {
        self.change(json!({"range": {"start": position(start), "end": position(end)}, "text": text}));
    }

    /// Those of the lines before `end`.
    pub fn hints_before(&mut self, end: u32) -> Vec<Value> {
        let range = json!({"start": position((0, 0)), "end": position((end, 0))});
        let hints =
            self.ask("textDocument/inlayHint", json!({"textDocument": {"uri": self.uri}, "range": range}));
        serde_json::from_value(hints.unwrap()).unwrap()
    }

    /// Says `exit`, and gives the server's exit code.
    pub fn leave(&mut self) -> Option<i32> {
        self.tell("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
