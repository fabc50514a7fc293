//! Shortens absolute source paths, since a page is passed around and a path names its user's folders.

/// The folders of a package that hold its sources.
const SOURCE_FOLDERS: [&str; 4] = ["src", "tests", "examples", "benches"];

/// A file outside the workspace has an absolute path, and is shown from its package's folder on.
pub(super) fn shown(path: &str) -> String {
    // The profile may come from another system, so `Path` cannot tell.
    if !matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..]) {
        return path.into();
    }
    let parts: Vec<_> = path.split(['/', '\\']).skip(1).filter(|part| !part.is_empty()).collect();
    let last = |folder| parts.iter().rposition(|part| *part == folder);
    // A package is never the home folder, which is the second part.
    let source = SOURCE_FOLDERS.into_iter().filter_map(last).max();
    let start = match source {
        Some(source @ ..3) => source,
        Some(source) => source - 1,
        None => parts.len().saturating_sub(1),
    };
    format!("…/{}", parts[start..].join("/"))
}

#[cfg(test)]
mod tests {
    use super::shown;

    #[test]
    fn a_relative_path_stays() {
        assert_eq!(shown("app/src/main.rs"), "app/src/main.rs");
    }

    #[test]
    fn an_absolute_path_starts_at_its_package() {
        let registry = "/home/user/.cargo/registry/src/index/itoa-1.0.0/src/lib.rs";
        assert_eq!(shown(registry), "…/itoa-1.0.0/src/lib.rs");
        assert_eq!(shown(r"C:\Users\user\mesh\tests\big\main.rs"), "…/mesh/tests/big/main.rs");
    }

    #[test]
    fn the_home_folder_is_not_taken_for_a_package() {
        assert_eq!(shown("/home/user/src/main.rs"), "…/src/main.rs");
        assert_eq!(shown("/home/user/main.rs"), "…/main.rs");
        assert_eq!(shown("/"), "…/");
    }
}
