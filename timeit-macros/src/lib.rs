//! The attribute of the timeit profiler. Depend on `timeit-core`, which re-exports and documents it.

mod awaits;
#[cfg(feature = "enabled")]
mod rewrite;
mod strip;

use proc_macro::TokenStream;

#[cfg(feature = "enabled")]
#[expect(missing_docs, reason = "documented where it is re-exported")]
#[proc_macro_attribute]
pub fn timeit_all(arguments: TokenStream, item: TokenStream) -> TokenStream {
    rewrite::expand(arguments, item)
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

/// Expands to the folder of this crate's manifest.
#[cfg(feature = "__sources")]
#[proc_macro]
pub fn manifest_folder(_: TokenStream) -> TokenStream {
    proc_macro::TokenTree::from(proc_macro::Literal::string(env!("CARGO_MANIFEST_DIR"))).into()
}
