//! Walks one body, and gives each statement a row and a probe.
//!
//! ```text
//! let v = make();          let (rows, _exit) = enter(&SITE);  // also begins the first statement
//! for x in &v {            let v = make();
//!     use_it(x);           let _drop = Ending(rows, DROP);    // begins `} drop v` at the brace
//! }                        at(rows, LOOP);
//!                          for x in &v {
//!                              let _back = Ending(rows, LOOP);
//!                              at(rows, USE_IT);
//!                              use_it(x);
//!                          }
//! ```

mod expression;
mod loops;
mod nest;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Block, Expr, Stmt};

use crate::arguments::Arguments;
use crate::attributes::{self, ungrouped};
use crate::bindings::Bindings;
use crate::collected::Collected;
use crate::label::{self, Label};
use crate::probes::Probes;
use crate::site::{Kind, RowId, Site};
use crate::source::Position;
use crate::{flow, item};
use nest::Nest;

pub struct Body<'a> {
    pub site: Site,
    pub probes: Probes<'a>,
    pub bindings: Bindings,
    collected: &'a mut Collected,
    /// The row that the code being walked belongs to.
    row: RowId,
    /// How many more levels of statements get rows.
    levels: u32,
    /// Inside a closure that has no site, where a probe would capture the rows.
    is_detached: bool,
    /// The loop nest that the code is in, if that may be fused.
    nest: Option<Nest>,
    /// The slot of the latest statement with a nest. A second loop in that statement gets none.
    last_nest: Option<usize>,
}

/// How a block begins and ends.
#[derive(Default)]
struct Scope {
    /// Whether the current row began just now, so that the first statement can share its probe.
    shares_probe: bool,
    /// The variables that the block's header binds, and that drop at its brace.
    variables: Vec<String>,
}

impl<'a> Body<'a> {
    pub fn new(
        site: Site,
        probes: Probes<'a>,
        bindings: Bindings,
        levels: u32,
        collected: &'a mut Collected,
    ) -> Self {
        Self {
            site,
            probes,
            bindings,
            collected,
            row: Site::ENTRY,
            levels,
            is_detached: false,
            nest: None,
            last_nest: None,
        }
    }

    /// Walks the body's outermost block.
    pub fn walk(&mut self, block: &mut Block) {
        self.statements(block, Scope { shares_probe: true, ..Scope::default() });
    }

    fn arguments(&self) -> &'a Arguments {
        self.probes.arguments
    }

    /// Runs `walk` with `row` as the current row, and that many more levels below it.
    fn within(&mut self, row: RowId, levels: u32, walk: impl FnOnce(&mut Self)) {
        let outer = (std::mem::replace(&mut self.row, row), std::mem::replace(&mut self.levels, levels));
        walk(self);
        (self.row, self.levels) = outer;
    }

    fn is_outline(&self) -> bool {
        self.collected.outlines.is_some()
    }

    fn has_rows(&self) -> bool {
        self.levels > 0 && !self.is_detached
    }

    fn statements(&mut self, block: &mut Block, mut scope: Scope) {
        let known = self.bindings.len();
        let brace = block.brace_token.span.join();
        let mut drops =
            Drops { row: None, names: Vec::new(), unguarded: std::mem::take(&mut scope.variables), brace };
        let (mut is_reachable, mut follows_generated) = (true, false);
        let mut last_probe = scope.shares_probe.then_some(self.row);
        let value = flow::first_possible_value(&block.stmts);
        let last = value.or(block.stmts.iter().rposition(|statement| !matches!(statement, Stmt::Item(_))));
        for (index, mut statement) in std::mem::take(&mut block.stmts).into_iter().enumerate() {
            if let (Stmt::Item(nested), false) = (&mut statement, self.is_outline()) {
                item::time_nested(nested, self.arguments(), self.collected);
            }
            if matches!(&statement, Stmt::Item(_) | Stmt::Expr(Expr::Verbatim(_), _)) || !is_reachable {
                block.stmts.push(statement);
                continue;
            }
            let (attributes, tokens) = attributes::split_off(statement.to_token_stream());
            let (conditions, allows) =
                (attributes::conditions(&attributes), attributes::for_unreachable(&attributes, "allow"));
            // `#[expect(unreachable_code)]` is met only if no probe comes first and takes the warning.
            let expects_warning = !attributes::for_unreachable(&attributes, "expect").is_empty();
            let is_bare_block =
                matches!(&statement, Stmt::Expr(inner, _) if matches!(ungrouped(inner), Expr::Block(_)));
            let is_generated = follows_generated && is_bare_block || label::is_generated(tokens.clone());
            let is_skipped = self.is_skipped(&attributes);
            if !expects_warning && (drops.is_guard_due() && Some(index) < last || Some(index) == last) {
                self.guard(block, last_probe, &mut drops, allows.clone());
            }
            let (mut row, mut levels) = (self.row, self.levels);
            if self.has_rows() && !is_generated && !expects_warning {
                let (kind, label) = describe(&statement, tokens);
                if scope.shares_probe && conditions.is_empty() {
                    row = self.site.add_first(row, kind, label);
                } else {
                    let span = label.span;
                    row = self.site.add(row, kind, label);
                    self.follows(row, last_probe.replace(row));
                    block.stmts.push(self.probes.begin(
                        self.site.slot(row),
                        quote!(#conditions #allows),
                        span,
                    ));
                }
                if matches!(&statement, Stmt::Expr(call, _) if flow::is_explicit_drop(call)) {
                    self.site.mark_as_drop(row);
                }
            }
            if !is_generated {
                levels = levels.saturating_sub(1);
            }
            if !is_skipped {
                self.within(row, levels, |body| body.statement(&mut statement));
            }
            if let Stmt::Local(local) = &statement {
                let names = self.bindings.bind_to(&local.pat, local.init.as_ref().map(|init| &*init.expr));
                drops.unguarded.extend(names.into_iter().filter(|_| !is_generated));
            }
            is_reachable = !(conditions.is_empty() && flow::diverges(&statement));
            (scope.shares_probe, follows_generated) = (false, is_generated);
            block.stmts.push(statement);
        }
        let can_append = matches!(
            block.stmts.iter().rfind(|last| !matches!(last, Stmt::Item(_))),
            None | Some(Stmt::Local(_))
        );
        if is_reachable && can_append && value.is_none() {
            self.guard(block, last_probe, &mut drops, TokenStream::new());
        }
        if let Some(row) = drops.row {
            self.site.label(row).text = drops.text();
        }
        self.bindings.truncate(known);
    }

    fn statement(&mut self, statement: &mut Stmt) {
        match statement {
            Stmt::Local(local) => {
                let Some(init) = &mut local.init else { return };
                self.expression(&mut init.expr, init.diverge.is_none());
                if let Some((keyword, otherwise)) = &mut init.diverge {
                    self.branch_of(otherwise, Label::new("else", keyword.span), false);
                }
            }
            Stmt::Expr(expression, _) => self.expression(expression, true),
            Stmt::Item(_) | Stmt::Macro(_) => {}
        }
    }

    /// Tells the nest, if the walk is in one, that a row comes after the one with the block's last probe.
    fn follows(&mut self, row: RowId, last_probe: Option<RowId>) {
        if let (Some(nest), Some(earlier)) = (&mut self.nest, last_probe) {
            nest.follows(self.site.slot(row), self.site.slot(earlier));
        }
    }

    /// Puts the drop guard behind the variables declared since it was last placed.
    fn guard(
        &mut self,
        block: &mut Block,
        last_probe: Option<RowId>,
        drops: &mut Drops,
        attributes: TokenStream,
    ) {
        if drops.unguarded.is_empty() || !self.has_rows() {
            return;
        }
        drops.names.append(&mut drops.unguarded);
        if drops.row.is_some() {
            return block.stmts.push(self.probes.move_drop_guard(attributes, drops.brace));
        }
        let label = Label { at: Position::last(drops.brace), ..Label::new("", drops.brace) };
        let row = *drops.row.insert(self.site.add(self.row, Kind::Drop, label));
        self.site.mark_as_drop(row);
        self.follows(row, last_probe);
        block.stmts.push(self.probes.drop_guard(self.site.slot(row), attributes, drops.brace));
    }

    /// Whether a statement or arm has `#[timeit_all(skip)]`. The marker is stripped at the end.
    fn is_skipped(&mut self, attributes: &[Attribute]) -> bool {
        let mut is_skipped = false;
        for marker in attributes.iter().filter(|attribute| attributes::is_ours(attribute)) {
            if attributes::is_named(marker, "cfg_attr") {
                is_skipped |= attributes::mentions(marker.to_token_stream(), &["skip"]);
                continue;
            }
            match Arguments::of(marker) {
                Ok(Arguments { skip, depth: None, name: None, timer: None, .. }) => is_skipped |= skip,
                Ok(_) => self.collected.errors.push(syn::Error::new_spanned(
                    marker,
                    "on a statement, only `skip` applies; put the other arguments on the function",
                )),
                Err(error) => self.collected.errors.push(error),
            }
        }
        is_skipped
    }
}

/// The row for the drops at a scope's closing brace, and the variables that it stands for.
struct Drops {
    row: Option<RowId>,
    names: Vec<String>,
    /// Variables that would now be dropped before the guard.
    unguarded: Vec<String>,
    brace: proc_macro2::Span,
}

impl Drops {
    /// Each move of the guard nests one more scope, and thousands overflow the compiler's stack.
    /// So in a very long block, an early exit drops the latest few variables on its own line.
    fn is_guard_due(&self) -> bool {
        self.names.len() < 100 || self.unguarded.len() >= 50
    }

    fn text(&self) -> String {
        const SHOWN: usize = 8;
        let mut names: Vec<&str> = Vec::new();
        for name in &self.names {
            if names.len() <= SHOWN && !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        names.iter_mut().skip(SHOWN).for_each(|name| *name = "…");
        format!("}} drop {}", names.join(", "))
    }
}

/// A statement's kind and label. A compound statement shows only its header.
fn describe(statement: &Stmt, tokens: TokenStream) -> (Kind, Label) {
    let Stmt::Expr(expression, _) = statement else { return (Kind::Statement, Label::of(tokens)) };
    let (kind, header) = match ungrouped(expression) {
        Expr::ForLoop(syn::ExprForLoop { label, for_token, pat, in_token, expr, .. }) => {
            (Kind::Loop, quote!(#label #for_token #pat #in_token #expr))
        }
        Expr::While(syn::ExprWhile { label, while_token, cond, .. }) => {
            (Kind::Loop, quote!(#label #while_token #cond))
        }
        Expr::Loop(syn::ExprLoop { label, loop_token, .. }) => (Kind::Loop, quote!(#label #loop_token)),
        Expr::If(syn::ExprIf { if_token, cond, .. }) => (Kind::Statement, quote!(#if_token #cond)),
        Expr::Match(syn::ExprMatch { match_token, expr, .. }) => {
            (Kind::Statement, quote!(#match_token #expr))
        }
        _ => return (Kind::Statement, Label::of(tokens)),
    };
    (kind, Label::of(header).through_last(tokens))
}
