//! The crate's one error type.

use std::borrow::Cow;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::{fmt, io};

use crate::base::text::printable;

/// Why a word could not be parsed, or a profile read or written.
///
/// The message is one line that names the cause, and the file if there is one. Errors are equal if their
/// kinds and messages are.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: Cow<'static, str>,
    /// It is only ever read, so no panic can leave it half changed.
    source: Option<Arc<AssertUnwindSafe<io::Error>>>,
}

/// What went wrong, for callers that treat errors differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A word, a file's extension or a row's path names nothing that exists.
    InvalidInput,
    /// Reading or writing failed. The error's `source` is the [`io::Error`].
    Io,
    /// What was read is not a profile, or is damaged.
    InvalidProfile,
    /// The profile has the format of a later release.
    NewerFormat,
    /// There was not enough memory to make the report.
    OutOfMemory,
}

impl Error {
    pub(crate) fn new(message: impl Into<Cow<'static, str>>) -> Self {
        Self::of_kind(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn of_kind(kind: ErrorKind, message: impl Into<Cow<'static, str>>) -> Self {
        Self { kind, message: message.into(), source: None }
    }

    pub(crate) fn io(source: io::Error) -> Self {
        Self {
            kind: ErrorKind::Io,
            message: source.to_string().into(),
            source: Some(AssertUnwindSafe(source).into()),
        }
    }

    /// Puts what could not be done before the cause.
    pub(crate) fn within(self, action: impl fmt::Display) -> Self {
        Self { message: format!("{action}: {}", self.message).into(), ..self }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, &self.message) == (other.kind, &other.message)
    }
}

impl Eq for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.message))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.source.as_ref()?.0)
    }
}
