//! Makes the loops of a nest run in chunks of turns. Between two chunks the counts go to the rows, and the
//! nest may gain or lose its probes. So counters can be narrow, and a snapshot is never far behind.
//!
//! Any loop can test for the end of its chunk as a turn begins, but then it is not vectorised:
//!
//! ```text
//! while let P = e { body }     while let P = e { make_room(&nest, FIRST_ROW); body }
//! ```
//!
//! So an innermost loop is enclosed in another, where its syntax allows, and tests between its runs:
//!
//! ```text
//! for x in v { body }          let mut items = Items::new(v);
//!                              'runs: loop {
//!                                  for x in run(&mut items, &nest) { body }
//!                                  if !has_paused(&mut items) { break }
//!                              }
//!
//! while a < b { body }         'runs: loop {
//!                                  let run = Run::new(&nest);
//!                                  while goes_on(&run) && (a < b) { body }
//!                                  if !has_paused(&run) { break }
//!                              }
//! ```

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprForLoop, ExprLoop, ExprWhile, Ident, Lifetime, Stmt};

use crate::attributes::{mentions, ungrouped};
use crate::fragments::Protector;
use crate::probes::{self, Probes};
use crate::{arithmetic, flow};

pub fn body_of(repeat: &mut Expr) -> Option<&mut Block> {
    match repeat {
        Expr::ForLoop(ExprForLoop { body, .. })
        | Expr::While(ExprWhile { body, .. })
        | Expr::Loop(ExprLoop { body, .. }) => Some(body),
        _ => None,
    }
}

/// How a loop is to run.
#[derive(Default)]
pub struct Plan {
    pub is_enclosed: bool,
    /// The number of the row that its body starts with, if it has rows. That row counts its turns.
    pub first_row: Option<usize>,
    /// The statements that make the counters of one run.
    pub run_counters: TokenStream,
    pub counts_in_bytes: bool,
}

/// Whether the expression is an innermost loop that can go inside another with no change in what compiles.
pub fn can_enclose(repeat: &Expr) -> bool {
    let (label, body) = match repeat {
        // A run must know its length, which these iterators do not.
        Expr::ForLoop(ExprForLoop { expr, .. })
            if matches!(ungrouped(expr), Expr::Range(range) if range.end.is_none())
                || mentions(expr.to_token_stream(), &["chars", "char_indices", "filter"]) =>
        {
            return false;
        }
        Expr::ForLoop(ExprForLoop { label, body, .. }) | Expr::Loop(ExprLoop { label, body, .. }) => {
            (label, body)
        }
        // The compiler would see a way out that skips the condition, so that must not initialise a variable.
        Expr::While(ExprWhile { label, cond, body, .. })
            if matches!(ungrouped(cond), Expr::Binary(_))
                && !flow::contains(cond, |part| matches!(part, Expr::Assign(_) | Expr::Let(_))) =>
        {
            (label, body)
        }
        _ => return false,
    };
    label.is_none() && !flow::block_contains(body, flow::is_loop)
}

/// Rewrites a loop whose body is finished, and leaves any other expression. `guards` go before the loop,
/// but after the expression that a `for` iterates over.
pub fn rewrite(repeat: &mut Expr, plan: Plan, guards: TokenStream, probes: &Probes) {
    let Some(body) = body_of(repeat) else { return };
    let beside = body.brace_token.span.join();
    let (span, private, _) = probes.parts(beside);
    let (nest, runs) = (quote_spanned!(span=> &__timeit_nest), Lifetime::new("'__timeit_runs", span));
    let Plan { is_enclosed, first_row: row, run_counters, counts_in_bytes } = plan;
    if is_enclosed {
        redirect_jumps(body, &runs, beside);
    } else if row.is_some() {
        body.stmts
            .insert(0, probes::statement(quote_spanned!(span=> #private::Nest::make_room(#nest, #row);)));
    }
    Protector.visit_expr_mut(repeat);
    let begin_run = quote_spanned!(span=> let __timeit_run = #private::Run::<_, #row>::new(#nest););
    let goes_on = quote_spanned!(span=> #private::Run::goes_on(&__timeit_run));
    let tokens = match &*repeat {
        Expr::ForLoop(ExprForLoop { label, for_token, pat, in_token, expr, body, .. }) => {
            // The compiler warns of a `for` over an `Option` only in the user's own code, so one such loop stays.
            let users = start_of(expr.to_token_stream()).unwrap_or(span);
            let source = Ident::new("__timeit_source", users);
            let closures = arithmetic::closures_in(expr);
            let for_warnings = quote_spanned!(users=> for _ in #source {});
            let items = quote_spanned!(span=> #private::Items::run(&mut __timeit_items, #nest, #row, #counts_in_bytes));
            let turns = match is_enclosed {
                true => quote_spanned!(span=> if false { #for_warnings } else {
                    let mut __timeit_items = #private::Items::new(#source, #closures);
                    #runs: loop {
                        #run_counters
                        #for_token #pat #in_token #items #body
                        if !#private::Items::has_paused(&mut __timeit_items) { break; }
                    }
                }),
                false => quote_spanned!(span=>
                    #private::Nest::check_iterator(#nest, &#source, #closures);
                    #label #for_token #pat #in_token #source #body
                ),
            };
            quote_spanned!(span=> match #expr { #source => { #guards #turns } })
        }
        Expr::While(ExprWhile { while_token, cond, body, .. }) if is_enclosed => {
            quote_spanned!(span=> #guards #runs: loop {
                #begin_run
                #while_token #goes_on && (#cond) #body
                if !#private::Run::has_paused(&__timeit_run) { break; }
            })
        }
        Expr::Loop(ExprLoop { body, .. }) if is_enclosed => {
            quote_spanned!(span=> #guards #runs: loop { #begin_run while #goes_on #body })
        }
        other => quote_spanned!(span=> #guards #other),
    };
    *repeat = probes::block(vec![Stmt::Expr(Expr::Verbatim(tokens), None)], beside);
}

/// An empty span at the start of the tokens, which is the user's code as much as they are.
fn start_of(tokens: TokenStream) -> Option<Span> {
    let first = tokens.into_iter().next()?.span();
    proc_macro::is_available().then(|| first.unwrap().start().into())
}

/// Sends each `break` of a body without loops to the end of the loop over its runs, and each `continue` to
/// the end of the body. With two ways back to its start, the optimiser would take the loop for two.
fn redirect_jumps(body: &mut Block, runs: &Lifetime, beside: Span) {
    let turn = Lifetime::new("'__timeit_turn", runs.apostrophe);
    let mut jumps = Jumps { runs, turn: &turn, has_continued: false };
    jumps.visit_block_mut(body);
    if jumps.has_continued {
        // The body keeps its own braces, whose edition decides when its last temporaries are dropped.
        Protector.visit_block_mut(body);
        let span = probes::hygienic(beside);
        let labelled = probes::statement(quote_spanned!(span=> #turn: { #body }));
        *body = Block { brace_token: syn::token::Brace(span), stmts: vec![labelled] };
    }
}

struct Jumps<'a> {
    runs: &'a Lifetime,
    turn: &'a Lifetime,
    has_continued: bool,
}

impl VisitMut for Jumps<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        match expression {
            Expr::Break(jump) => _ = jump.label.get_or_insert_with(|| self.runs.clone()),
            Expr::Continue(jump) if jump.label.is_none() => {
                let (break_token, label) =
                    (syn::Token![break](jump.continue_token.span), Some(self.turn.clone()));
                *expression =
                    Expr::Break(syn::ExprBreak { attrs: Vec::new(), break_token, label, expr: None });
                self.has_continued = true;
            }
            _ => {}
        }
    }
}
