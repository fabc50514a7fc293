//! The crate's one error type.

use std::fmt;

/// Why a word could not be parsed, or a profile read or written.
///
/// The message is one line that names the cause, and the file if there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::report::printable(&self.0))
    }
}

impl std::error::Error for Error {}
