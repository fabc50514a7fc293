//! Finds the functions, modules and allocators of one file.

use std::ops::Range;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{AttrStyle, Attribute, Block, Signature, Type};
use timeit_rewrite::parse_any_edition;

use super::body;
use super::tokens::{Tokens, find_word};
use crate::project::folder_of;

const ATTRIBUTE: &str = "timeit_all";

#[derive(Default)]
pub struct Scan {
    /// What is left untimed and why, each to follow the file's name.
    pub problems: Vec<String>,
    /// A function comes before those inside it.
    pub functions: Vec<Function>,
    pub modules: Vec<Module>,
    /// Whether a `mod` item has no file.
    pub lacks_module: bool,
    pub allocators: Vec<Allocator>,
    /// The most folders that a path in one of its strings goes up.
    pub climb: usize,
    /// The names that `extern crate` items declare.
    pub crates: Vec<String>,
}

pub struct Function {
    /// From the file's module: `::inner::Parser::next`.
    pub path: String,
    pub line: usize,
    /// The byte at which an attribute goes.
    pub place: usize,
    /// From its first attribute to its closing brace.
    pub bytes: Range<usize>,
    /// The byte of its opening brace.
    pub brace: usize,
    pub reserve: Option<Reserve>,
    /// The user's own attribute times it already.
    pub is_annotated: bool,
    /// The function that it is declared in.
    pub outer: Option<usize>,
}

/// Why a function is timed only if it is asked for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reserve {
    Short,
    /// It has a foreign ABI and is not exported, so foreign code may call it in any state.
    Callback,
    /// It has the signature of a signal handler, which may interrupt a probe.
    Handler,
    /// It can take no probes, and only a sampler times it: a `const fn`, one in a macro's input, or one
    /// that declares a module in another file.
    Unprobed,
}

/// A file that a `mod` item may stand for.
pub struct Module {
    pub path: String,
    pub file: PathBuf,
    /// Whether its own modules are beside it, as for `mod.rs`.
    pub owns_folder: bool,
}

/// A `#[global_allocator]`.
pub struct Allocator {
    pub name: String,
    /// Of the word `global_allocator`.
    pub word: Range<usize>,
    /// The attribute that has the word, and the item's `cfg`s, each on one line.
    pub attribute: String,
    pub conditions: String,
    pub end: usize,
    /// The user has wrapped it for the probes already.
    pub is_counted: bool,
}

pub fn scan(bytes: &[u8], file: &Path, owns_folder: bool) -> Scan {
    parsed(bytes, file, owns_folder).unwrap_or_else(|problem| Scan {
        problems: vec![format!("is left untimed: {problem}")],
        ..Scan::default()
    })
}

fn parsed(bytes: &[u8], file: &Path, owns_folder: bool) -> Result<Scan, String> {
    let text = std::str::from_utf8(bytes).map_err(|_| "it is not UTF-8")?;
    let describe = |error: syn::Error| format!("cannot parse line {}: {error}", error.span().start().line);
    let (tokens, stream) = Tokens::new(text).map_err(describe)?;
    let syntax: syn::File = parse_any_edition(stream).map_err(describe)?;
    let beside = folder_of(file).to_owned();
    let below = if owns_folder { beside.clone() } else { file.with_extension("") };
    let scope = Scope { beside, below, ..Scope::default() };
    let mut scanner =
        Scanner { tokens, scope, scan: Scan::default(), mentions_timeit: text.contains("timeit") };
    scanner.visit_file(&syntax);
    Ok(Scan { climb: scanner.tokens.climb, ..scanner.scan })
}

#[derive(Clone, Default)]
struct Scope {
    path: String,
    /// Where `#[path]` starts from, and where other modules are.
    beside: PathBuf,
    below: PathBuf,
    function: Option<usize>,
    is_annotated: bool,
    /// Under `#[timeit_all(skip)]`, or in the allocator.
    is_skipped: bool,
    /// In the input of a macro that might not take an attribute.
    is_opaque: bool,
}

struct Scanner<'a> {
    tokens: Tokens<'a>,
    scope: Scope,
    scan: Scan,
    mentions_timeit: bool,
}

impl Scanner<'_> {
    fn within(&mut self, name: Option<String>, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        self.scope.path.extend(name.map(|name| format!("::{name}")));
        for attribute in attributes {
            let has = |word| find_word(attribute.to_token_stream(), word).is_some();
            // Under `cfg_attr` it may be absent. If it is there, a second one does nothing.
            self.scope.is_annotated |= is_named(attribute, ATTRIBUTE);
            self.scope.is_skipped |= has(ATTRIBUTE) && has("skip");
        }
        visit(self);
        self.scope = outer;
    }

    fn function(&mut self, whole: Span, attributes: &[Attribute], signature: &Signature, block: &Block) {
        self.within(Some(signature.ident.unraw().to_string()), attributes, |scanner| {
            let Scope { path, function: outer, is_annotated, is_skipped, is_opaque, .. } =
                scanner.scope.clone();
            let has = |word| attributes.iter().any(|one| find_word(one.to_token_stream(), word).is_some());
            if !(is_skipped || has("naked")) {
                let is_unprobed = is_opaque || signature.constness.is_some() || body::has_file_module(block);
                // It goes after the user's attributes, so that their macros get the code as written.
                let is_written = |attribute: &&Attribute| {
                    matches!(attribute.style, AttrStyle::Outer) && !is_named(attribute, "doc")
                };
                let place = match attributes.iter().rfind(is_written) {
                    Some(last) => scanner.tokens.range(last.bracket_token.span.close()).end,
                    None => scanner.tokens.place_before(whole),
                };
                // No timed line calls these, so their cost would have nowhere to go.
                let is_entry = path == "::main"
                    || attributes
                        .iter()
                        .any(|attribute| is_named(attribute, "test") || is_named(attribute, "bench"));
                let is_foreign = signature
                    .abi
                    .as_ref()
                    .is_some_and(|abi| abi.name.as_ref().is_none_or(|name| name.value() != "Rust"));
                let is_exported = has("no_mangle") || has("export_name");
                let reserve = if is_unprobed {
                    Some(Reserve::Unprobed)
                } else if is_foreign && body::may_handle_signals(signature, is_exported) {
                    Some(Reserve::Handler)
                } else if is_foreign && !is_exported {
                    Some(Reserve::Callback)
                } else {
                    (!is_entry && body::is_short(block)).then_some(Reserve::Short)
                };
                let line = signature.fn_token.span.start().line;
                let (bytes, outer) = (scanner.tokens.range(whole), outer.filter(|_| !is_unprobed));
                if !is_unprobed {
                    scanner.scope.function = Some(scanner.scan.functions.len());
                }
                scanner.scan.functions.push(Function {
                    path,
                    line,
                    place,
                    bytes,
                    brace: scanner.tokens.range(block.brace_token.span.open()).start,
                    reserve,
                    is_annotated,
                    outer,
                });
            }
            scanner.visit_block(block);
        });
    }

    /// Looks for items in a macro's input, and in the braces of one such as `cfg_if!`.
    fn macro_input(&mut self, stream: TokenStream) {
        if let Ok(items) = parse_any_edition::<syn::File>(stream.clone()) {
            return self.visit_file(&items);
        }
        for token in stream {
            match token {
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    self.macro_input(group.stream())
                }
                _ => {}
            }
        }
    }

    fn is_counted(&self, allocator: &syn::ItemStatic) -> bool {
        self.mentions_timeit
            && matches!(&*allocator.expr, syn::Expr::Call(call)
                if call.args.len() == 1 && find_word(call.func.to_token_stream(), "Counting").is_some())
    }
}

impl Visit<'_> for Scanner<'_> {
    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.function(item.span(), &item.attrs, &item.sig, &item.block);
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.function(item.span(), &item.attrs, &item.sig, &item.block);
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        if let Some(block) = &item.default {
            self.function(item.span(), &item.attrs, &item.sig, block);
        }
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        self.within(Some(type_name(&item.self_ty)), &item.attrs, |scanner| {
            let implemented = item.trait_.as_ref().and_then(|(path, _)| path.segments.last());
            scanner.scope.is_skipped |= implemented.is_some_and(|name| name.ident == "GlobalAlloc");
            visit::visit_item_impl(scanner, item);
        });
    }

    fn visit_item_trait(&mut self, item: &syn::ItemTrait) {
        self.within(Some(item.ident.unraw().to_string()), &item.attrs, |scanner| {
            visit::visit_item_trait(scanner, item)
        });
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let name = item.ident.unraw().to_string();
        self.within(Some(name.clone()), &item.attrs, |scanner| {
            let Scope { path, beside, below, .. } = &mut scanner.scope;
            let given = item.attrs.iter().flat_map(|attribute| given_paths(attribute.meta.to_token_stream()));
            let mut given = given.map(|given| beside.join(given));
            if item.content.is_some() {
                let folder = given.next().unwrap_or_else(|| below.join(&name));
                (*beside, *below) = (folder.clone(), folder);
                return visit::visit_item_mod(scanner, item);
            }
            let mut files: Vec<_> = given.map(|file| (file, true)).collect();
            if !item.attrs.iter().any(|attribute| is_named(attribute, "path")) {
                files.extend([
                    (below.join(format!("{name}.rs")), false),
                    (below.join(&name).join("mod.rs"), true),
                ]);
            }
            scanner.scan.lacks_module |= !files.iter().any(|(file, _)| file.exists());
            let modules =
                files.into_iter().map(|(file, owns_folder)| Module { path: path.clone(), file, owns_folder });
            scanner.scan.modules.extend(modules);
        });
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        let Some(name) = item.mac.path.segments.last().filter(|_| item.ident.is_none()) else { return };
        self.within(None, &[], |scanner| {
            scanner.scope.is_opaque |= name.ident != "cfg_if" && name.ident != "cfg_select";
            scanner.macro_input(item.mac.tokens.clone());
        });
    }

    fn visit_item_extern_crate(&mut self, item: &syn::ItemExternCrate) {
        if self.scope.path.is_empty() {
            self.scan.crates.push(item.rename.as_ref().map_or(&item.ident, |(_, name)| name).to_string());
        }
    }

    fn visit_item_static(&mut self, item: &syn::ItemStatic) {
        let mut attributes = item.attrs.iter();
        let found = attributes.find_map(|attribute| {
            Some((attribute, find_word(attribute.to_token_stream(), "global_allocator")?))
        });
        if let Some((attribute, word)) = found.filter(|_| !self.scope.is_opaque) {
            let conditions = item.attrs.iter().filter(|attribute| is_named(attribute, "cfg"));
            self.scan.allocators.push(Allocator {
                name: item.ident.to_string(),
                word: self.tokens.range(word),
                attribute: attribute.to_token_stream().to_string(),
                conditions: conditions.map(|attribute| attribute.to_token_stream().to_string()).collect(),
                end: self.tokens.range(item.semi_token.span).end,
                is_counted: self.is_counted(item),
            });
        }
        visit::visit_item_static(self, item);
    }
}

fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|segment| segment.ident == name)
}

/// Each `path = "…"`, also inside `cfg_attr`.
fn given_paths(meta: TokenStream) -> Vec<String> {
    let tokens: Vec<_> = meta.into_iter().collect();
    let metas = tokens.split(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ','));
    let paths = metas.flat_map(|meta| match meta {
        [TokenTree::Ident(name), TokenTree::Group(list)] if name == "cfg_attr" => given_paths(list.stream()),
        [TokenTree::Ident(name), _, value] if name == "path" => {
            syn::parse2::<syn::LitStr>(value.to_token_stream()).iter().map(syn::LitStr::value).collect()
        }
        _ => Vec::new(),
    });
    paths.collect()
}

/// Without its module and arguments.
fn type_name(of: &Type) -> String {
    match of {
        Type::Path(path) => {
            path.path.segments.last().map(|last| last.ident.unraw().to_string()).unwrap_or_default()
        }
        Type::Reference(reference) => type_name(&reference.elem),
        _ => of.to_token_stream().to_string(),
    }
}
