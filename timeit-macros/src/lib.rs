//! The attribute of the timeit profiler. Depend on `timeit-core`, which re-exports and documents it.

mod awaits;
mod strip;

use proc_macro::TokenStream;

#[cfg(feature = "enabled")]
#[expect(missing_docs, reason = "documented where it is re-exported")]
#[proc_macro_attribute]
pub fn timeit_all(arguments: TokenStream, item: TokenStream) -> TokenStream {
    match timeit_rewrite::timed(arguments.clone().into(), item.clone().into()) {
        Ok(Some(timed)) => strip::markers(timed.into()),
        Ok(None) => strip::untimed(arguments, item),
        Err(error) => [error.into_compile_error().into(), strip::markers(item)].into_iter().collect(),
    }
}

#[expect(missing_docs, reason = "documented where it is re-exported")]
#[proc_macro_attribute]
pub fn timeit_all_off(arguments: TokenStream, item: TokenStream) -> TokenStream {
    strip::untimed(arguments, item)
}

/// Expands to an error if the expression awaits, and otherwise to nothing.
#[proc_macro]
pub fn forbid_await(expression: TokenStream) -> TokenStream {
    awaits::forbid(expression)
}

/// Expands to an array of the folders of this crate's manifest and that of `timeit-rewrite`.
#[cfg(feature = "__sources")]
#[proc_macro]
pub fn manifest_folders(_: TokenStream) -> TokenStream {
    format!("{:?}", [env!("CARGO_MANIFEST_DIR"), timeit_rewrite::MANIFEST_FOLDER]).parse().unwrap_or_default()
}
