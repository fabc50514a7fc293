//! Names a function by its module, its type and itself: `app::Parser::next`.
//!
//! An attribute on a method does not see the `impl`. The compiler's name for a type declared in the
//! body does, in one of several forms.

/// `here` is that type's name. `given` replaces the function's own name unless it is empty.
pub(super) fn function_name(module: &str, here: &str, given: &str) -> String {
    let mut segments = split_outside_brackets(here, "::");
    segments.pop();
    segments.retain(|segment| !segment.starts_with("{{") && *segment != "_");
    let mut parts: Vec<String> = match segments.iter().rposition(|segment| segment.starts_with('<')) {
        Some(index) => {
            let rest = segments[index + 1..].iter().map(|segment| short_type(segment));
            [module.to_owned(), short_type(implementor(segments[index]))].into_iter().chain(rest).collect()
        }
        None => segments.iter().map(|segment| short_type(segment)).collect(),
    };
    if let (Some(last), false) = (parts.last_mut(), given.is_empty()) {
        given.clone_into(last);
    }
    parts.join("::")
}

/// `T` in `<T as Trait>`, `<impl Trait for T>`, `<impl T>` or `<T>`.
fn implementor(segment: &str) -> &str {
    let inner = segment.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).unwrap_or(segment);
    match inner.strip_prefix("impl ") {
        Some(rest) => split_outside_brackets(rest, " for ").pop().unwrap_or(rest),
        None => split_outside_brackets(inner, " as ")[0],
    }
}

/// Without the paths of its types, and without arguments that say nothing, as in `Map<'_, _, _>`.
fn short_type(name: &str) -> String {
    let mut short = String::new();
    for (index, piece) in name.split("::").enumerate() {
        if index > 0 {
            short.truncate(short.trim_end_matches(|c: char| c.is_alphanumeric() || "_{}".contains(c)).len());
        }
        short.push_str(piece);
    }
    match short.split_once('<') {
        Some((bare, arguments)) if arguments.chars().all(|c| "'_, >".contains(c)) => bare.to_owned(),
        _ => short,
    }
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0i32);
    for (index, character) in text.char_indices() {
        match character {
            '<' | '(' | '[' => depth += 1,
            '>' if text[..index].ends_with('-') => {}
            '>' | ')' | ']' => depth -= 1,
            _ if depth == 0 && index >= start && text[index..].starts_with(separator) => {
                parts.push(&text[start..index]);
                start = index + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use super::function_name;

    #[test]
    fn every_form_gives_module_type_and_function() {
        for (here, expected) in [
            ("app::m::foo::Here", "app::m::foo"),
            ("app::m::foo::{{closure}}::inner::Here", "app::m::foo::inner"),
            ("app::m::Parser<'_, _>::next::Here", "app::m::Parser::next"),
            ("app::m::Wrap<alloc::string::String>::get::Here", "app::m::Wrap<String>::get"),
            ("<app::Parser<_> as core::iter::Iterator>::next::Here", "app::m::Parser::next"),
            ("app::m::<impl app::Parser>::next::Here", "app::m::Parser::next"),
            ("app::m::<impl core::ops::Add<app::A> for &[app::B]>::add::Here", "app::m::&[B]::add"),
            ("<fn() -> u8 as app::Run>::run::Here", "app::m::fn() -> u8::run"),
        ] {
            assert_eq!(function_name("app::m", here, ""), expected);
        }
        assert_eq!(function_name("app", "app::Parser::next::Here", "advance"), "app::Parser::advance");
    }
}
