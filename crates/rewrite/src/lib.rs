//! What the timeit profiler takes for a row. Only for its attribute and `cargo timeit`: it changes
//! without notice.
//!
//! `item` finds the functions of an item, `function` gives each a site, and `body` walks the
//! statements and inserts probes before them. The user's own tokens keep their spans. The same walk
//! gives the sampler its rows, through `outline`.

extern crate proc_macro;

mod arguments;
mod arithmetic;
mod attributes;
mod bindings;
mod body;
mod collected;
mod compiler;
mod editions;
mod flow;
mod fragments;
mod function;
mod future;
mod item;
mod label;
#[cfg(feature = "outline")]
pub mod outline;
mod probes;
mod site;
mod source;
mod spans;

use proc_macro2::TokenStream;

use arguments::Arguments;
pub use editions::parse_any_edition;

/// The folder of this crate's manifest.
#[cfg(feature = "__sources")]
pub const MANIFEST_FOLDER: &str = env!("CARGO_MANIFEST_DIR");

/// The item with its probes, or `None` if it is to stay untimed. Markers on statements are left in.
pub fn timed(arguments: TokenStream, item: TokenStream) -> syn::Result<Option<TokenStream>> {
    let arguments: Arguments = syn::parse2(arguments)?;
    let time = |item| {
        item::check(&item, &arguments)?;
        if *compiler::IS_CLIPPY { Ok(None) } else { item::time(item, arguments.clone()).map(Some) }
    };
    match fragments::parse_item(item.clone()) {
        Some(item) => time(item),
        // What does not parse is left for the compiler to explain.
        None => editions::parse_old(&item).map_or(Ok(None), time).map(|timed| timed.map(editions::restored)),
    }
}
