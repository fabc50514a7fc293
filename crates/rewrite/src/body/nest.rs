//! Lets a nest, which is a loop with the loops inside it, run without probes and still count every row.
//!
//! ```text
//! for x in v {             { let nest = Nest::new(rows, …);   // adds its counts to the rows when dropped
//!     let y = f(x);          for x in v {                     // in chunks: see `loops`
//!     if y > 0 {                 count(LET, 1); count(IF, -1); at(&nest, LET);
//!         a();                   let y = f(x);
//!     } else {                   count(IF, 1); count(A, -1); at(&nest, IF);
//!         b();                   if y > 0 { count(A, 1); at(&nest, A); a(); }
//!     }                          else     { count(A, 1); count(B, 1); at(&nest, B); b(); }
//! }                        } }
//! ```
//!
//! The counters are local variables, and `at` is a probe only if the nest's flag says so. The optimiser makes
//! a version of the loop for each state of that flag.
//!
//! A counter that goes down and then up again in each turn costs nothing, and is left with how often its row
//! was not reached. So only the first row of a block needs a real counter, and one branch of a choice none.

use proc_macro2::{Literal, Span};
use quote::{format_ident, quote_spanned};
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, Stmt};

use super::loops::{self, Plan};
use crate::flow;
use crate::probes::{self, Probes};

/// How a row's calls follow from the counters. `record::thread::nest` in `timeit-core` reads these.
#[derive(Clone, Default)]
struct Formula {
    /// A row whose probe lowers this row's counter, so that its calls must be added back.
    base: Option<usize>,
    /// A row whose counter this row's probe raises too, so that this row's calls must be taken off it.
    sibling: Option<usize>,
    /// The variable that counts for it during a run of its loop, if the nest's own counter does not.
    run_counter: Option<Ident>,
}

pub struct Nest {
    /// The slot of the outermost loop's own row. Those inside it follow one another from `first_slot`.
    own_slot: usize,
    first_slot: usize,
    /// By a row's number in the nest, which is its slot less the first. Rows past the end have the default.
    formulas: Vec<Formula>,
}

impl Nest {
    pub fn new(own_slot: usize, first_slot: usize) -> Self {
        Self { own_slot, first_slot, formulas: Vec::new() }
    }

    fn formula(&mut self, slot: usize) -> &mut Formula {
        let row = slot - self.first_slot;
        self.formulas.resize(self.formulas.len().max(row + 1), Formula::default());
        &mut self.formulas[row]
    }

    /// Notes that the row in `slot` usually runs once after each run of the one in `earlier`. The counts
    /// are right even if it does not.
    pub fn follows(&mut self, slot: usize, earlier: usize) {
        self.formula(slot).base = earlier.checked_sub(self.first_slot);
    }

    /// Notes that one of the `branches` usually runs for each run of the statement in `slot`.
    pub fn chooses(&mut self, slot: usize, branches: &[usize]) {
        let [first, others @ ..] = branches else { return };
        self.follows(*first, slot);
        for &other in others {
            self.formula(other).sibling = Some(first - self.first_slot);
        }
    }

    /// Finishes a loop that has been walked, and whose rows end before `end_slot`.
    pub fn finish(mut self, end_slot: usize, probes: &Probes, repeat: &mut Expr, beside: Span) {
        self.formulas.resize(end_slot - self.first_slot, Formula::default());
        let mut finisher = Finisher { formulas: &mut self.formulas, probes };
        let plan = finisher.plan(repeat);
        if let Some(body) = loops::body_of(repeat) {
            finisher.visit_block_mut(body);
        }
        let byte = |row: Option<usize>| row.map_or(u8::MAX, |row| row as u8);
        let formulas: Vec<u8> =
            self.formulas.iter().flat_map(|it| [byte(it.base), byte(it.sibling)]).collect();
        let (Self { own_slot, first_slot, .. }, count) = (&self, self.formulas.len());
        let ((span, private, rows), formulas) = (probes.parts(beside), Literal::byte_string(&formulas));
        let guards = quote_spanned!(span=>
            let __timeit_nest_exit = #private::NestExit::<#count>::new(
                #rows,
                &#private::NestLayout { own_slot: #own_slot, first_slot: #first_slot, formulas: #formulas },
            );
            let __timeit_nest = #private::Nest::new(#rows, &__timeit_nest_exit);
        );
        loops::rewrite(repeat, plan, guards, probes);
    }
}

/// Writes out the probes that the walk has only marked, now that the formulas are known, and the inner loops.
struct Finisher<'a> {
    formulas: &'a mut [Formula],
    probes: &'a Probes<'a>,
}

impl Finisher<'_> {
    /// Decides how a loop will run, while its body still has marks and loops.
    fn plan(&mut self, repeat: &mut Expr) -> Plan {
        let (is_enclosed, is_for) = (loops::can_enclose(repeat), matches!(repeat, Expr::ForLoop(_)));
        let Some(body) = loops::body_of(repeat) else { return Plan::default() };
        let mut marks = MarkedRows(Vec::new());
        marks.visit_block(body);
        let Some((&first, later)) = marks.0.split_first() else { return Plan::default() };
        let mut plan = Plan { is_enclosed, first_row: Some(first), ..Plan::default() };
        // The first row's count follows from the length of the run. Any other row without a base is a branch.
        if is_enclosed && is_for && later.iter().any(|&row| self.formulas[row].base.is_none()) {
            // Bytes keep the full width of a loop's vectors. But they would also tempt the optimiser to
            // vectorise a loop that must then store lane by lane, which is slower than the plain one.
            plan.counts_in_bytes = !flow::stores_in_some_turns(body);
            let (span, private, _) = self.probes.parts(body.brace_token.span.join());
            let number = Ident::new(if plan.counts_in_bytes { "u8" } else { "u64" }, span);
            for &row in later {
                let sign: i16 = if self.formulas[row].base.is_some() { -1 } else { 1 };
                let name = self.formulas[row]
                    .run_counter
                    .insert(format_ident!("__timeit_counter_{row}", span = span));
                plan.run_counters.extend(quote_spanned!(span=>
                    let #name = #private::RunCounter::<#private::#number, _, #row, #sign>::new(&__timeit_nest);
                ));
            }
        }
        plan
    }
}

struct MarkedRows(Vec<usize>);

impl Visit<'_> for MarkedRows {
    fn visit_stmt(&mut self, statement: &Stmt) {
        self.0.extend(probes::marked_row(statement).map(|(row, _)| row));
        syn::visit::visit_stmt(self, statement);
    }
}

impl VisitMut for Finisher<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        for statement in &mut block.stmts {
            let Some((row, beside)) = probes::marked_row(statement) else { continue };
            let (span, private, _) = self.probes.parts(beside);
            let lowered = (0..self.formulas.len()).filter(|&later| self.formulas[later].base == Some(row));
            let raised = self.formulas[row].sibling.into_iter().chain([row]);
            let changes = raised.map(|row| (row, 1i16)).chain(lowered.map(|row| (row, -1)));
            let counts = changes.map(|(row, change)| match &self.formulas[row].run_counter {
                Some(name) => quote_spanned!(span=> #private::RunCounter::count(&#name, #change);),
                None => quote_spanned!(span=> #private::Nest::count(&__timeit_nest, #row, #change);),
            });
            *statement = probes::statement(
                quote_spanned!(span=> #(#counts)* #private::Body::at(&__timeit_nest, #row);),
            );
        }
    }

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        let plan = self.plan(expression);
        match expression {
            // Closures and constants cannot use the nest's variable, and have no rows in it.
            Expr::Closure(_) | Expr::Const(_) => return,
            Expr::Repeat(array) => self.visit_expr_mut(&mut array.expr),
            _ => visit_mut::visit_expr_mut(self, expression),
        }
        loops::rewrite(expression, plan, proc_macro2::TokenStream::new(), self.probes);
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
}
