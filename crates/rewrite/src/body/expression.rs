//! Finds the blocks in an expression: branches, arms, loop bodies, closures and async blocks.
//!
//! When a nested block ends, it "hands back": a guard makes its statement's row current again. That is
//! needed only if the statement has work left to do. An expression `is_last` if nothing of its statement
//! runs after it, so that the next statement's probe follows at once.

use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, Block, Expr, ExprBlock, ExprClosure, ExprIf, ExprMatch, Stmt};

use super::nest::Nest;
use super::{Body, Scope};
use crate::attributes::ungrouped;
use crate::bindings::Class;
use crate::label::{self, Label};
use crate::probes::{self, Probes};
use crate::site::{Kind, RowId, Site};
use crate::{arithmetic, compiler, flow, future};

impl Body<'_> {
    pub(super) fn expression(&mut self, expression: &mut Expr, is_last: bool) {
        let known = self.bindings.len();
        match expression {
            Expr::Group(syn::ExprGroup { expr, .. }) | Expr::Paren(syn::ExprParen { expr, .. }) => {
                self.expression(expr, is_last)
            }
            Expr::Return(syn::ExprReturn { expr: Some(value), .. }) => self.expression(value, true),
            Expr::Block(ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                match flow::is_inline(block) {
                    true => block.stmts.iter_mut().for_each(|tail| self.visit_stmt_mut(tail)),
                    false => self.block(block, !is_last, Vec::new()),
                }
            }
            Expr::If(test) => self.branches(test, is_last),
            Expr::Match(test) => self.arms(test, is_last),
            Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => self.repeat(expression, is_last),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Async(_) => self.async_block(expression),
            Expr::Repeat(array) => self.expression(&mut array.expr, false),
            Expr::Const(_) => {}
            _ => visit_mut::visit_expr_mut(self, expression),
        }
        self.bindings.truncate(known);
    }

    fn repeat(&mut self, repeat: &mut Expr, is_last: bool) {
        let own_slot = self.site.slot(self.row);
        let may_fuse =
            self.nest.is_none() && self.last_nest < Some(own_slot) && self.has_rows() && !self.is_outline();
        let may_fuse = may_fuse && *compiler::CAN_FUSE && arithmetic::is_candidate(repeat, &self.bindings);
        let (body, hands_back, variables) = match repeat {
            Expr::While(syn::ExprWhile { cond, body, .. }) => {
                let only_awaits =
                    body.stmts.is_empty() && flow::contains(cond, |part| matches!(part, Expr::Await(_)));
                self.expression(cond, false);
                // Only a row in the body tells a future that came back to the `.await` from one that is stuck there.
                if only_awaits && self.has_rows() {
                    let (label, variables) =
                        (Label::new("{}", body.brace_token.span.open()), self.bind_condition(cond));
                    return self.branch(body, Kind::Branch, label, true, variables);
                }
                let is_number = |side: &Expr| {
                    matches!(side, Expr::Path(_) | Expr::Lit(_)) && self.bindings.class(side) == Class::Number
                };
                let is_trivial = matches!(ungrouped(cond), Expr::Binary(test) if is_number(&test.left) && is_number(&test.right));
                (body, !(is_last && is_trivial), self.bind_condition(cond))
            }
            Expr::ForLoop(syn::ExprForLoop { pat, expr, body, .. }) => {
                self.expression(expr, false);
                let is_range = flow::is_range(expr);
                // The items are dropped after the hand-back, so on the loop's own line.
                self.bindings.bind(pat, if is_range { Class::Number } else { Class::Unknown });
                (body, !(is_last && is_range), Vec::new())
            }
            Expr::Loop(syn::ExprLoop { body, .. }) => (body, !is_last, Vec::new()),
            _ => return,
        };
        if !may_fuse {
            return self.block(body, hands_back, variables);
        }
        let (first_slot, beside) = (self.site.next_slot(), body.brace_token.span.join());
        (self.nest, self.probes.nest_start) = (Some(Nest::new(own_slot, first_slot)), Some(first_slot));
        self.block(body, hands_back, variables);
        self.probes.nest_start = None;
        if let Some(nest) = self.nest.take().filter(|_| self.site.next_slot() > first_slot) {
            self.last_nest = Some(own_slot);
            nest.finish(self.site.next_slot(), &self.probes, repeat, beside);
        }
    }

    /// Tells the nest, if the walk is in one, that the current row always takes one of these branches.
    fn chooses(&mut self, slots: &[usize]) {
        if let Some(nest) = &mut self.nest {
            nest.chooses(self.site.slot(self.row), slots);
        }
    }

    /// What a branch or an arm starts with.
    fn opening(&self, row: RowId, hands_back: bool, beside: proc_macro2::Span) -> Vec<Stmt> {
        let hand_back = hands_back.then(|| self.probes.hand_back(self.site.slot(self.row), beside));
        hand_back.into_iter().chain([self.probes.begin(self.site.slot(row), quote!(), beside)]).collect()
    }

    fn block(&mut self, block: &mut Block, hands_back: bool, variables: Vec<String>) {
        let count = block.stmts.len();
        self.statements(block, Scope { shares_probe: false, variables });
        if hands_back && block.stmts.len() > count {
            block
                .stmts
                .insert(0, self.probes.hand_back(self.site.slot(self.row), block.brace_token.span.join()));
        }
    }

    /// Gives a block a row of its own, below the current one.
    fn branch(
        &mut self,
        block: &mut Block,
        kind: Kind,
        label: Label,
        hands_back: bool,
        variables: Vec<String>,
    ) {
        let span = label.span;
        let row = self.site.add(self.row, kind, label.through(block.brace_token.span.close()));
        self.within(row, self.levels, |body| body.statements(block, Scope { shares_probe: true, variables }));
        block.stmts.splice(0..0, self.opening(row, hands_back, span));
    }

    /// An `else`, which the grammar makes a block.
    pub(super) fn branch_of(&mut self, otherwise: &mut Expr, label: Label, hands_back: bool) {
        match otherwise {
            Expr::Group(group) => self.branch_of(&mut group.expr, label, hands_back),
            Expr::Block(inner) if self.has_rows() => {
                self.branch(&mut inner.block, Kind::Branch, label, hands_back, Vec::new())
            }
            _ => self.expression(otherwise, !hands_back),
        }
    }

    fn bind_condition(&mut self, condition: &Expr) -> Vec<String> {
        flow::lets(condition)
            .into_iter()
            .flat_map(|test| self.bindings.bind_to(&test.pat, Some(&test.expr)))
            .collect()
    }

    /// The branches of an `else if` chain are siblings.
    fn branches(&mut self, mut test: &mut ExprIf, is_last: bool) {
        let is_generated = label::is_generated(test.if_token.to_token_stream());
        let mut label = Label::new("then", test.then_branch.brace_token.span.join());
        let (known, mut hands_back) = (self.bindings.len(), !is_last);
        let mut slots = Vec::new();
        loop {
            self.expression(&mut test.cond, false);
            hands_back |= flow::lets(&test.cond).iter().any(|test| flow::makes_temporaries(&test.expr));
            let variables = self.bind_condition(&test.cond);
            if self.has_rows() && !is_generated {
                slots.push(self.site.next_slot());
                self.branch(&mut test.then_branch, Kind::Branch, label, hands_back, variables);
            } else {
                self.block(&mut test.then_branch, hands_back, Vec::new());
            }
            self.bindings.truncate(known);
            let Some((keyword, otherwise)) = &mut test.else_branch else { return };
            match &mut **otherwise {
                Expr::If(next) => {
                    let ExprIf { if_token, cond, .. } = &*next;
                    (label, test) = (Label::of(quote!(#keyword #if_token #cond)), next);
                }
                last if is_generated => return self.expression(last, !hands_back),
                last => {
                    if matches!(ungrouped(last), Expr::Block(_)) && self.has_rows() {
                        slots.push(self.site.next_slot());
                        self.chooses(&slots);
                    }
                    return self.branch_of(last, Label::new("else", keyword.span), hands_back);
                }
            }
        }
    }

    fn arms(&mut self, test: &mut ExprMatch, is_last: bool) {
        self.expression(&mut test.expr, false);
        let is_generated = label::is_generated(test.match_token.to_token_stream());
        let hands_back = !is_last || flow::makes_temporaries(&test.expr);
        let mut slots = Vec::new();
        for arm in &mut test.arms {
            let known = self.bindings.len();
            let variables = self.bindings.bind_to(&arm.pat, Some(&test.expr));
            if let syn::Pat::Guard(guarded) = &mut arm.pat {
                self.expression(&mut guarded.guard, false);
            }
            if self.has_rows() && !is_generated {
                slots.push(self.site.next_slot());
                self.arm(arm, hands_back, variables);
            } else if !self.is_skipped(&arm.attrs) {
                self.expression(&mut arm.body, !hands_back);
            }
            self.bindings.truncate(known);
        }
        self.chooses(&slots);
    }

    fn arm(&mut self, arm: &mut Arm, hands_back: bool, variables: Vec<String>) {
        let is_skipped = self.is_skipped(&arm.attrs);
        let Arm { pat, fat_arrow_token, body, .. } = arm;
        if let Some(block) = plain_block(body).filter(|_| !is_skipped) {
            return self.branch(
                block,
                Kind::Arm,
                Label::of(quote!(#pat #fat_arrow_token)),
                hands_back,
                variables,
            );
        }
        let label = Label::of(quote!(#pat #fat_arrow_token #body));
        let span = label.span;
        let row = self.site.add(self.row, Kind::Arm, label);
        if flow::is_explicit_drop(body) {
            self.site.mark_as_drop(row);
        }
        if !is_skipped {
            self.within(row, self.levels - 1, |walker| walker.expression(body, true));
        }
        enclose(body, span).stmts.splice(0..0, self.opening(row, hands_back, span));
    }

    /// A walker for a closure or async block that is defined in the current row.
    fn inner(&mut self, kind: Kind, label: Label) -> Body<'_> {
        let site = Site::new(kind, label, Some(self.site.label(self.row).at.clone()));
        let probes = Probes::new(self.arguments(), matches!(kind, Kind::Async));
        Body::new(site, probes, self.bindings.recent(), self.levels, self.collected)
    }

    fn closure(&mut self, closure: &mut ExprClosure) {
        let has_blocks = flow::has_blocks(closure);
        closure.inputs.iter().for_each(|input| _ = self.bindings.bind_to(input, None));
        let is_written = !label::is_generated(closure.inputs_begin.to_token_stream());
        if !(has_blocks || self.is_outline() || self.arguments().is_counted)
            || !is_written
            || self.levels == 0
            || closure.constness.is_some()
        {
            let was_detached = std::mem::replace(&mut self.is_detached, true);
            self.expression(&mut closure.body, true);
            self.is_detached = was_detached;
            return;
        }
        let ExprClosure { asyncness, capture, inputs_begin, inputs, inputs_end, output, body, .. } =
            &*closure;
        let shown_body = (!has_blocks).then_some(body);
        let label =
            Label::of(quote!(#asyncness #capture #inputs_begin #inputs #inputs_end #output #shown_body))
                .through_last(body.to_token_stream());
        let (span, is_async) = (label.span, asyncness.is_some());
        let mut inner = self.inner(if is_async { Kind::Async } else { Kind::Closure }, label);
        if !has_blocks {
            inner.expression(&mut closure.body, true);
        }
        if plain_block(&mut closure.body).is_none() {
            enclose(&mut closure.body, span);
        }
        let Some(block) = plain_block(&mut closure.body) else { return };
        let computes = arithmetic::computes(&closure.output, block);
        if has_blocks {
            inner.walk(block);
        }
        if inner.is_outline() {
            return inner.collected.outline(inner.site);
        }
        let site = inner.site.finish(inner.probes.arguments);
        if is_async {
            future::wrap_closure(closure, site.0, inner.probes.arguments);
        } else {
            block.stmts.insert(0, inner.probes.enter(site, computes, span));
        }
    }

    fn async_block(&mut self, expression: &mut Expr) {
        let Expr::Async(syn::ExprAsync { async_token, capture, block, .. }) = expression else { return };
        if self.levels > 0 {
            let label = Label::of(quote!(#async_token #capture)).through(block.brace_token.span.close());
            let mut inner = self.inner(Kind::Async, label);
            inner.walk(block);
            if inner.is_outline() {
                return inner.collected.outline(inner.site);
            }
            let (site, _) = inner.site.finish(inner.probes.arguments);
            future::wrap_block(expression, site, inner.probes.arguments);
        }
    }
}

/// The block of `{ … }` without a label, so that statements can go at its start.
fn plain_block(expression: &mut Expr) -> Option<&mut Block> {
    match expression {
        Expr::Group(group) => plain_block(&mut group.expr),
        Expr::Block(ExprBlock { label: None, block, .. }) => Some(block),
        _ => None,
    }
}

/// Puts braces around an arm's or closure's body. They have this crate's edition, so the body's
/// temporaries are dropped as they were: at its end.
fn enclose(body: &mut Expr, beside: proc_macro2::Span) -> &mut Block {
    let tail = Stmt::Expr(std::mem::replace(body, Expr::PLACEHOLDER), None);
    *body = probes::block(vec![tail], beside);
    plain_block(body).expect("it was just made")
}

/// Reaches the operands of any other expression, and stays out of const contexts.
impl VisitMut for Body<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        self.expression(expression, false);
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}
    fn visit_path_mut(&mut self, _: &mut syn::Path) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
