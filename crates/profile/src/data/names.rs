//! The names of native functions.

/// A function's path without generic arguments, closures and traits, whichever way it was mangled:
/// `<alloc::vec::Vec<T> as Clone>::clone` is `alloc::vec::Vec::clone`.
pub fn plain_name(name: &str) -> String {
    let name = name.replace("->", "");
    // The type of an `impl` is in brackets too.
    let (mut plain, mut depth, mut is_type) = (String::new(), 0usize, name.starts_with('<'));
    for (index, character) in name.char_indices() {
        is_type &= !(depth == 1 && (character == '>' || name[index..].starts_with(" as ")));
        match character {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth == usize::from(is_type) => plain.push(character),
            _ => {}
        }
    }
    let parts: Vec<_> = plain.split("::").filter(|part| !part.is_empty() && !part.starts_with('{')).collect();
    if parts.is_empty() { name } else { parts.join("::") }
}
