//! The attribute's arguments.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Ident, LitInt, LitStr, Path, Result, Token, parse_quote};

const CHOICES: &str = "`depth = 1`, `skip`, `name = \"label\"`, `timer = TIMER` or `crate = path`";
const NAME_FORM: &str = "a string, as in `name = \"solve\"`";
const TIMER_FORM: &str = "the path of a static `Timer`, as in `timer = SOLVER`";
const CRATE_FORM: &str = "the path of `timeit_core`, as in `crate = deps::timeit_core`";

#[derive(Clone, Default)]
pub struct Arguments {
    pub depth: Option<u32>,
    pub skip: bool,
    pub name: Option<LitStr>,
    pub timer: Option<Path>,
    pub core: Option<Path>,
    /// Marks an attribute that an enclosing item passed down or `cargo timeit` inserted. Its arguments are
    /// only defaults, and it leaves alone what it cannot time.
    pub is_inherited: bool,
    /// Set by `cargo timeit` for a run whose times are not used. Closures without braces then get rows too.
    pub is_counted: bool,
}

impl Parse for Arguments {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut arguments = Self::default();
        while !input.is_empty() {
            let key = Ident::parse_any(input)
                .map_err(|error| Error::new(error.span(), format!("expected {CHOICES}")))?;
            let is_repeated = match key.to_string().as_str() {
                "skip" => std::mem::replace(&mut arguments.skip, true),
                "__inherited" => std::mem::replace(&mut arguments.is_inherited, true),
                "__counted" => std::mem::replace(&mut arguments.is_counted, true),
                "depth" => {
                    let number = |input: ParseStream| input.parse::<LitInt>()?.base10_parse();
                    set(&mut arguments.depth, input, &key, "a whole number, as in `depth = 1`", number)?
                }
                "name" => set(&mut arguments.name, input, &key, NAME_FORM, <LitStr as Parse>::parse)?,
                "timer" => set(&mut arguments.timer, input, &key, TIMER_FORM, Path::parse)?,
                "crate" => set(&mut arguments.core, input, &key, CRATE_FORM, Path::parse)?,
                _ => return Err(Error::new(key.span(), format!("unknown argument `{key}`; use {CHOICES}"))),
            };
            if is_repeated {
                return Err(Error::new(key.span(), format!("`{key}` is given twice; remove one")));
            }
            if !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
                return Err(input.error(format!("expected `,` after the `{key}` argument")));
            }
        }
        Ok(arguments)
    }
}

/// Parses `= value` into `argument`, and tells whether that had a value already.
fn set<T>(
    argument: &mut Option<T>,
    input: ParseStream,
    key: &Ident,
    wanted: &str,
    parse: impl Fn(ParseStream) -> Result<T>,
) -> Result<bool> {
    let message = format!("`{key}` takes {wanted}");
    input.parse::<Token![=]>().map_err(|_| Error::new(key.span(), &message))?;
    let span = if input.is_empty() { key.span() } else { input.span() };
    Ok(argument.replace(parse(input).map_err(|_| Error::new(span, message))?).is_some())
}

impl Arguments {
    pub fn of(attribute: &Attribute) -> Result<Self> {
        if matches!(attribute.meta, syn::Meta::Path(_)) {
            Ok(Self::default())
        } else {
            attribute.parse_args()
        }
    }

    pub fn default_to(&mut self, outer: Self) {
        self.depth = self.depth.or(outer.depth);
        self.timer = self.timer.take().or(outer.timer);
        self.core = self.core.take().or(outer.core);
        self.is_counted |= outer.is_counted;
    }

    /// The path of `timeit_core`.
    fn core(&self, span: Span) -> TokenStream {
        self.core.as_ref().map_or_else(|| quote_spanned!(span=> ::timeit_core), |path| quote!(#path))
    }

    /// The path of the module that generated code calls.
    pub fn private(&self, span: Span) -> TokenStream {
        let core = self.core(span);
        quote_spanned!(span=> #core::__private)
    }

    /// The attribute again, to be expanded later.
    pub fn to_attribute(&self) -> Attribute {
        let core = self.core(Span::mixed_site());
        let depth = self.depth.map(proc_macro2::Literal::u32_unsuffixed).into_iter();
        let (name, timer, path) = (self.name.iter(), self.timer.iter(), self.core.iter());
        let counted = self.is_counted.then(|| quote!(__counted,));
        let inherited = self.is_inherited.then(|| quote!(__inherited));
        parse_quote!(#[#core::timeit_all(#(depth = #depth,)* #(name = #name,)* #(timer = #timer,)* #(crate = #path,)* #counted #inherited)])
    }
}
