//! The rows of one body, and the static that describes them to the recorder.
//!
//! The layout string is read by `snapshot::layout` in `timeit-core`.

use std::fmt::Write;

use proc_macro2::{Literal, Span, TokenStream};
use quote::quote_spanned;

use crate::arguments::Arguments;
use crate::label::Label;
use crate::source::{Position, SourceFile};

/// The name of the static. A body that has this name in it is timed already.
pub const STATIC_NAME: &str = "__TIMEIT_SITE";

/// What a row times. A layout has these by number, so `snapshot::layout` lists them in the same order.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(
    feature = "outline",
    expect(missing_docs, reason = "a profile's kinds of the same names have them")
)]
pub enum Kind {
    Function,
    Statement,
    Loop,
    Branch,
    Arm,
    Closure,
    Async,
    Drop,
}

#[derive(Clone, Copy)]
pub struct RowId(pub usize);

pub struct Site {
    pub rows: Vec<Row>,
    /// For each slot, whether its runs are drops.
    drops: Vec<u8>,
    /// For a closure or async block: the statement that defines it.
    pub home: Option<Position>,
}

pub struct Row {
    pub parent: Option<RowId>,
    slot: usize,
    pub kind: Kind,
    pub label: Label,
}

impl Site {
    pub const ENTRY: RowId = RowId(0);

    pub fn new(kind: Kind, label: Label, home: Option<Position>) -> Self {
        Self { rows: vec![Row { parent: None, slot: 0, kind, label }], drops: vec![0], home }
    }

    pub fn add(&mut self, parent: RowId, kind: Kind, label: Label) -> RowId {
        self.drops.push(0);
        self.push(parent, self.drops.len() - 1, kind, label)
    }

    /// Adds a row that begins whenever its parent does, so that one probe serves both.
    pub fn add_first(&mut self, parent: RowId, kind: Kind, label: Label) -> RowId {
        self.push(parent, self.slot(parent), kind, label)
    }

    fn push(&mut self, parent: RowId, slot: usize, kind: Kind, label: Label) -> RowId {
        self.rows.push(Row { parent: Some(parent), slot, kind, label });
        RowId(self.rows.len() - 1)
    }

    pub fn slot(&self, row: RowId) -> usize {
        self.rows[row.0].slot
    }

    pub fn next_slot(&self) -> usize {
        self.drops.len()
    }

    pub fn label(&mut self, row: RowId) -> &mut Label {
        &mut self.rows[row.0].label
    }

    pub fn mark_as_drop(&mut self, row: RowId) {
        let slot = self.slot(row);
        self.drops[slot] = 1;
    }

    /// An expression for `&'static CodeSite<N>`, and the length of the layout. The recorder uses that length
    /// as a hint, to pick where among its caller's callees to look for this site first.
    pub fn finish(self, arguments: &Arguments) -> (TokenStream, usize) {
        let (span, layout) = (Span::mixed_site(), self.layout(arguments));
        let private = arguments.private(span);
        let (slots, drops) = (self.drops.len(), Literal::byte_string(&self.drops));
        let name = syn::Ident::new(STATIC_NAME, span);
        let timer = match &arguments.timer {
            Some(timer) => quote_spanned!(span=> #private::Some(&#timer)),
            None => quote_spanned!(span=> #private::None),
        };
        let site = quote_spanned!(span=> {
            enum __TimeitHere {}
            static #name: #private::CodeSite<#slots> =
                #private::code_site(#layout, #drops, #private::module_path!(), #private::type_name::<__TimeitHere>, #timer);
            &#name
        });
        (site, layout.len())
    }

    fn layout(&self, arguments: &Arguments) -> String {
        let clean = |text: &str| text.replace(['\u{1e}', '\u{1f}'], " ");
        let Label { at: entry, span, .. } = &self.rows[0].label;
        let file = SourceFile::of(*span);
        let name = arguments.name.as_ref().map(syn::LitStr::value).unwrap_or_default();
        let mut layout =
            [&entry.file, &file.root, &file.hash, &name].map(|field| clean(field)).join("\u{1f}");
        if let Some(home) = self.home.as_ref().filter(|home| home.file == entry.file) {
            let _ = write!(layout, "\u{1f}{}\u{1f}{}", home.line, home.column);
        }
        for Row { parent, slot, kind, label: Label { text, at, .. } } in &self.rows {
            let parent = parent.map(|parent| parent.0.to_string()).unwrap_or_default();
            let (kind, text, Position { line, column, .. }) = (*kind as u8, clean(text), at);
            let _ = write!(
                layout,
                "\u{1e}{parent}\u{1f}{slot}\u{1f}{kind}\u{1f}{line}\u{1f}{column}\u{1f}{text}"
            );
            if at.file != entry.file {
                let _ = write!(layout, "\u{1f}{}", clean(&at.file));
            }
        }
        layout
    }
}
