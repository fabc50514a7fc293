//! Tells which functions of a text a profile's names stand for.

use std::borrow::Cow;
use std::sync::Arc;

use super::code::Code;
use crate::base::hash::QuickMap;

/// Functions with one path, such as the `fmt` of two traits, count as one, as they do in `diff`. The first of them
/// stands for all.
pub(super) struct Names {
    /// For each of the profile's names, its function if the text has it.
    functions: Vec<Option<usize>>,
    /// For each function of the text, the first with its path.
    firsts: Vec<usize>,
    is_named: Vec<bool>,
}

impl Names {
    pub fn new(names: &[Arc<str>], code: &Code) -> Self {
        let mut by_path = QuickMap::with_capacity_and_hasher(code.functions.len(), Default::default());
        let firsts: Vec<usize> = (code.functions.iter().zip(0..))
            .map(|(function, index)| *by_path.entry(&*function.path).or_insert(index))
            .collect();
        // A name also has the file's own module, which the text does not tell.
        let find = |name: &Arc<str>| {
            let name = plain(name);
            let mut rest = &*name;
            loop {
                if let Some(&function) = by_path.get(rest) {
                    return Some(function);
                }
                rest = rest.split_once("::").filter(|(module, _)| !module.starts_with(char::is_uppercase))?.1;
            }
        };
        let functions: Vec<_> = names.iter().map(find).collect();
        let mut is_named = vec![false; firsts.len()];
        functions.iter().flatten().for_each(|&function| is_named[function] = true);
        Self { functions, firsts, is_named }
    }

    pub fn function_named(&self, name: usize) -> Option<usize> {
        self.functions[name]
    }

    pub fn function_at(&self, code: &Code, line: usize) -> Option<usize> {
        Some(self.firsts[code.lines[line].function?])
    }

    /// Whether the profile has a name for it.
    pub fn is_named(&self, function: usize) -> bool {
        self.is_named[function]
    }

    /// Whether no other function of the text has its path.
    pub fn unique_functions(&self) -> Vec<bool> {
        let mut is_unique = vec![true; self.firsts.len()];
        self.firsts.iter().enumerate().for_each(|(index, &first)| is_unique[first] &= index == first);
        is_unique
    }
}

/// With only the last word of each part: `app::&mut Map<u8>::r#type` is `app::Map::type`.
fn plain(name: &str) -> Cow<'_, str> {
    if !name.contains(['<', '&', ' ', '#']) {
        return name.into();
    }
    let (mut outside, mut depth) = (String::new(), 0usize);
    for character in name.replace("->", "").chars() {
        match character {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth == 0 => outside.push(character),
            _ => {}
        }
    }
    let words = outside.split("::").filter_map(|part| part.trim().rsplit(['&', ' ', '#']).next());
    words.collect::<Vec<_>>().join("::").into()
}
