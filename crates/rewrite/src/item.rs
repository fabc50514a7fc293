//! Finds the functions in an annotated item.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Error, ImplItem, Item, ItemMod, Path, Result, TraitItem, parse_quote_spanned};

use crate::arguments::Arguments;
use crate::attributes::{self, NAME};
use crate::collected::Collected;
use crate::fragments::Protector;
use crate::function::Function;

const PLACES: &str =
    "put `#[timeit_all]` on a function, a method, an `impl` block, a trait or an inline module";

/// Rejects an item that cannot be timed.
pub fn check(item: &Item, arguments: &Arguments) -> Result<()> {
    let refuse = |span: Span, message: &str| Err(Error::new(span, message));
    match (item, &arguments.name) {
        _ if arguments.skip || arguments.is_inherited => Ok(()),
        (Item::Fn(function), _) => {
            match (function.sig.constness, function.attrs.iter().find(|a| attributes::is_naked(a))) {
                (Some(keyword), _) => {
                    refuse(keyword.span, "a `const fn` cannot be timed; remove `const`, or time its caller")
                }
                (_, Some(naked)) => {
                    Err(Error::new_spanned(naked, "a naked function cannot be timed; time its caller"))
                }
                _ => Ok(()),
            }
        }
        (Item::Impl(_) | Item::Trait(_) | Item::Mod(_), Some(name)) => {
            refuse(name.span(), "`name` names one function; put it on that function")
        }
        (Item::Mod(ItemMod { content: None, mod_token, .. }), _) => refuse(
            mod_token.span,
            "a module in another file cannot be timed from here; annotate the items in it",
        ),
        (Item::Impl(_) | Item::Trait(_) | Item::Mod(_), None) => Ok(()),
        (Item::Struct(syn::ItemStruct { struct_token, .. }), _) => {
            refuse(struct_token.span, &format!("a struct has no code to time; {PLACES}"))
        }
        (Item::Enum(syn::ItemEnum { enum_token, .. }), _) => {
            refuse(enum_token.span, &format!("an enum has no code to time; {PLACES}"))
        }
        _ => refuse(Span::call_site(), &format!("this item has no body to time; {PLACES}")),
    }
}

pub fn time(mut item: Item, mut arguments: Arguments) -> Result<TokenStream> {
    if let Some(attributes) = attributes_of(&mut item) {
        take_inherited(attributes, &mut arguments);
    }
    let (mut collected, mut aliases) = (Collected::default(), TokenStream::new());
    if let Item::Mod(module) = &item {
        aliases = alias_paths(module, &mut arguments);
    }
    if !arguments.skip {
        time_contents(&mut item, &arguments, &mut collected);
    }
    Protector.visit_item_mut(&mut item);
    match collected.errors.into_iter().next() {
        Some(error) => Err(error),
        None => Ok(quote!(#aliases #item)),
    }
}

/// Times an item inside an annotated module or function.
pub fn time_nested(item: &mut Item, outer: &Arguments, collected: &mut Collected) {
    let arguments = Arguments { name: None, ..outer.clone() };
    if attributes_of(item).is_some_and(|attributes| !pass_down(attributes, &arguments)) {
        time_contents(item, &arguments, collected);
    }
}

fn time_contents(item: &mut Item, arguments: &Arguments, collected: &mut Collected) {
    let mut time_method = |method: Function<'_>| {
        if !pass_down(method.attributes, arguments) {
            method.time(arguments, collected);
        }
    };
    match item {
        Item::Fn(syn::ItemFn { attrs, sig, block, .. }) => {
            Function { attributes: attrs, signature: sig, block }.time(arguments, collected)
        }
        Item::Impl(block) => {
            for member in &mut block.items {
                if let ImplItem::Fn(syn::ImplItemFn { attrs, sig, block, .. }) = member {
                    time_method(Function { attributes: attrs, signature: sig, block });
                }
            }
        }
        Item::Trait(block) => {
            for member in &mut block.items {
                if let TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(block), .. }) = member {
                    time_method(Function { attributes: attrs, signature: sig, block });
                }
            }
        }
        Item::Mod(ItemMod { content: Some((_, items)), .. }) => {
            let inside = Arguments {
                timer: from_inside(&arguments.timer),
                core: from_inside(&arguments.core),
                ..arguments.clone()
            };
            items.iter_mut().for_each(|item| time_nested(item, &inside, collected));
        }
        _ => {}
    }
}

fn attributes_of(item: &mut Item) -> Option<&mut Vec<Attribute>> {
    match item {
        Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Impl(syn::ItemImpl { attrs, .. })
        | Item::Trait(syn::ItemTrait { attrs, .. })
        | Item::Mod(ItemMod { attrs, content: Some(_), .. }) => Some(attrs),
        _ => None,
    }
}

/// An item with an attribute of its own is left to that one, whose import would otherwise be
/// unused. This adds the outer arguments for it to find, and tells whether it did.
fn pass_down(attributes: &mut Vec<Attribute>, outer: &Arguments) -> bool {
    let has_own = attributes.iter().any(attributes::is_ours);
    if has_own {
        attributes.push(Arguments { is_inherited: true, ..outer.clone() }.to_attribute());
    }
    has_own
}

fn take_inherited(attributes: &mut Vec<Attribute>, arguments: &mut Arguments) {
    attributes.retain(|attribute| {
        let outer = attributes::is_named(attribute, NAME).then(|| Arguments::of(attribute).ok()).flatten();
        outer.filter(|outer| outer.is_inherited).map(|outer| arguments.default_to(outer)).is_none()
    });
}

fn is_absolute(path: &Path) -> bool {
    path.leading_colon.is_some()
        || path.segments.first().is_some_and(|first| first.ident == "crate" || first.ident == "$crate")
}

/// The arguments' paths are resolved beside the module. Imports there give them names that
/// `super::` reaches, whether they start with a crate or a local item.
fn alias_paths(module: &ItemMod, arguments: &mut Arguments) -> TokenStream {
    let span = Span::mixed_site();
    let mut imports = TokenStream::new();
    for (path, role) in [(&mut arguments.timer, "timer"), (&mut arguments.core, "core")] {
        if let Some(path) = path.as_mut().filter(|path| !is_absolute(path)) {
            let alias = format_ident!("__timeit_{role}_{}", module.ident, span = span);
            imports.extend(quote_spanned!(span=> use #path as #alias;));
            *path = alias.into();
        }
    }
    imports
}

fn from_inside(path: &Option<Path>) -> Option<Path> {
    let path = path.as_ref()?;
    let rest =
        path.segments.iter().skip_while(|segment| segment.ident == "self").map(ToTokens::to_token_stream);
    Some(if is_absolute(path) {
        path.clone()
    } else {
        parse_quote_spanned!(Span::mixed_site()=> super #(::#rest)*)
    })
}
