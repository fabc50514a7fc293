//! Between the editor's addresses and files, which may be reached through links.

use std::path::{Path, PathBuf};

use gen_lsp_types::Uri;
use url::Url;

use crate::project::normalized;

/// No source file is larger, and a profile from elsewhere may name any file.
const SIZE_LIMIT: u64 = 32 << 20;

/// `None` for what is no file, such as an unsaved text or an old revision.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

/// The address of a real path, by way of one of the editor's folders if it is inside, since to the editor another
/// spelling is another file.
pub fn uri_of(path: &Path, folders: &[PathBuf]) -> Option<Uri> {
    let spelled = folders.iter().find_map(|folder| Some(folder.join(path.strip_prefix(real(folder)).ok()?)));
    Some(Url::from_file_path(spelled.as_deref().unwrap_or(path)).ok()?.as_str().into())
}

/// With its links resolved, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    let resolved = |start: &Path| Some(dunce::canonicalize(start).ok()?.join(path.strip_prefix(start).ok()?));
    normalized(&path.ancestors().find_map(resolved).unwrap_or_else(|| path.into()))
}

pub fn text_of(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= SIZE_LIMIT)?;
    std::fs::read_to_string(path).ok()
}
