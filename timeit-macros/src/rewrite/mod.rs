//! Times an item. `item` finds its functions, `function` gives each a site, and `body` walks the
//! statements and inserts probes before them. The user's own tokens keep their spans.

mod arguments;
mod attributes;
mod bindings;
mod body;
mod flow;
mod fragments;
mod function;
mod future;
mod item;
mod label;
mod probes;
mod site;
mod source;

use proc_macro::TokenStream;

use crate::strip;
use arguments::Arguments;

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    match timed(arguments.clone(), item.clone()) {
        Ok(Some(timed)) => strip::markers(timed.into()),
        Ok(None) => strip::untimed(arguments, item),
        Err(error) => [error.into_compile_error().into(), strip::markers(item)].into_iter().collect(),
    }
}

fn timed(arguments: TokenStream, item: TokenStream) -> syn::Result<Option<proc_macro2::TokenStream>> {
    let arguments: Arguments = syn::parse(arguments)?;
    // What does not parse is left for the compiler to explain.
    let Some(item) = fragments::parse_item(item.into()) else { return Ok(None) };
    item::check(&item, &arguments)?;
    if is_clippy() { Ok(None) } else { item::time(item, arguments).map(Some) }
}

/// Clippy runs nothing, and many of its lints count or compare statements, so it gets the plain code.
fn is_clippy() -> bool {
    std::env::current_exe().is_ok_and(|path| path.file_stem().is_some_and(|name| name == "clippy-driver"))
}
