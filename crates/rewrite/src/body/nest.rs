//! Lets a nest, which is a loop with the loops inside it, run without probes and still count every row.
//!
//! ```text
//! for x in v {             { let nest = Nest::new(rows, …);   // reads the flag; adds the counts when dropped
//!     let y = f(x);          for x in v {
//!     if y > 0 {                 {
//!         a();                       add(0, +1); at(&nest, LET);  add(1, +1);
//!     } else {                       let y = f(x);
//!         b();                       add(1, -1); at(&nest, IF);   add(2, +1);
//!     }                              if y > 0 { add(2, -1); add(3, +1); at(&nest, A); a(); }
//! }                                  else     { add(2, -1);             at(&nest, B); b(); }
//!                                }
//!                                if is_probed(&nest) { lap(&nest); continue; }
//!                          } }
//! ```
//!
//! `at` tests the flag, so the optimiser makes a version of the loop without it. The `continue` gives
//! the flag's change a way round of its own, so that a loop can move to that version while it runs.
//!
//! A counter that goes up before a statement and down after it costs nothing, and is left with how
//! often the statement did not end. So only the first row of a block needs a real counter, and the
//! last branch of a choice none.

use proc_macro2::Span;
use syn::{Block, Expr, Stmt};

use super::turns;
use crate::probes::{self, Probes};

/// How one slot's calls follow from the counters. `record::thread::nest` in `timeit-core` reads these.
#[derive(Clone, Copy, Default)]
struct Formula {
    counter: usize,
    /// If there is one, the calls are that slot's less the counter. Otherwise they are the counter.
    base: Option<usize>,
    /// The counter that its calls are added to, before a later slot reads that.
    feeds: Option<usize>,
}

pub struct Nest {
    /// The slot of the loop's own row. Those inside it follow one another from `first`.
    own_slot: usize,
    first: usize,
    formulas: Vec<Formula>,
    counters: usize,
    /// The slot of the statement that is being walked, and the counters to raise before it.
    statement: Option<(usize, Vec<usize>)>,
}

/// The slot that began last in a block, and the index of the statement after its probe.
pub type LastProbe = Option<(usize, usize)>;

/// The branches of an `if` that has an `else`, or the arms of a `match`.
#[derive(Clone, Copy, Default)]
pub struct Choice {
    /// The counter of how often none of them began, and the slot of their statement.
    shared: Option<(usize, usize)>,
    is_at_last: bool,
}

impl Choice {
    pub fn at_last(self, is_at_last: bool) -> Self {
        Self { is_at_last, ..self }
    }
}

impl Nest {
    pub fn new(own_slot: usize, first: usize) -> Self {
        Self { own_slot, first, formulas: Vec::new(), counters: 0, statement: None }
    }

    fn counter(&mut self) -> usize {
        self.counters += 1;
        self.counters - 1
    }

    fn define(&mut self, slot: usize, formula: Formula) {
        self.formulas.resize(self.formulas.len().max(slot - self.first + 1), Formula::default());
        self.formulas[slot - self.first] = formula;
    }

    /// Counts a slot that begins after the statements so far.
    pub fn count_next(
        &mut self,
        probes: &Probes,
        block: &mut Block,
        last_probe: &mut LastProbe,
        slot: usize,
        beside: Span,
    ) {
        let counter = self.counter();
        self.define(slot, Formula { counter, base: last_probe.map(|(earlier, _)| earlier), feeds: None });
        if let Some((_, index)) = *last_probe {
            block.stmts.insert(index, probes.count("raise", counter, beside));
        }
        block.stmts.push(probes.count(
            if last_probe.is_some() { "lower" } else { "raise_at_start" },
            counter,
            beside,
        ));
        *last_probe = Some((slot, block.stmts.len() + 1));
    }

    /// Returns what to hand to [`end_statement`](Self::end_statement). One without a row has no slot.
    pub fn begin_statement(&mut self, slot: Option<usize>) -> Option<(usize, Vec<usize>)> {
        std::mem::replace(&mut self.statement, slot.map(|slot| (slot, Vec::new())))
    }

    /// Returns what goes before the statement.
    pub fn end_statement(
        &mut self,
        probes: &Probes,
        outer: Option<(usize, Vec<usize>)>,
        beside: Span,
    ) -> Vec<Stmt> {
        let counters =
            std::mem::replace(&mut self.statement, outer).into_iter().flat_map(|(_, counters)| counters);
        counters.map(|counter| probes.count("raise", counter, beside)).collect()
    }

    pub fn choice(&mut self) -> Choice {
        let Some((slot, counters)) = &mut self.statement else { return Choice::default() };
        counters.push(self.counters);
        let slot = *slot;
        Choice { shared: Some((self.counter(), slot)), is_at_last: false }
    }

    /// Returns what goes at the start of the branch.
    pub fn count_branch(&mut self, probes: &Probes, choice: Choice, slot: usize, beside: Span) -> Vec<Stmt> {
        let shared = choice.shared.map(|(counter, _)| counter);
        let own = (!choice.is_at_last || shared.is_none()).then(|| self.counter());
        let formula = match own {
            Some(counter) => Formula { counter, base: None, feeds: shared },
            None => Formula { counter: shared.unwrap_or(0), base: choice.shared.map(|it| it.1), feeds: None },
        };
        self.define(slot, formula);
        let changes = [shared.map(|counter| ("lower", counter)), own.map(|counter| ("raise", counter))];
        changes.into_iter().flatten().map(|(change, counter)| probes.count(change, counter, beside)).collect()
    }

    /// Puts the loop, which has its probes, in a block with its guards. Its body `may_end` unless it always jumps.
    pub fn finish(self, probes: &Probes, repeat: &mut Expr, may_end: bool, beside: Span) {
        let (Expr::ForLoop(syn::ExprForLoop { body, .. })
        | Expr::While(syn::ExprWhile { body, .. })
        | Expr::Loop(syn::ExprLoop { body, .. })) = repeat
        else {
            return;
        };
        let label = turns::end_with(body, may_end, probes.end_turn(beside), beside);
        let table = |Formula { counter, base, feeds }| {
            [counter, base.map_or(0, |base| base - self.first + 1), feeds.map_or(0, |counter| counter + 1)]
        };
        let table: Vec<u8> = self.formulas.iter().copied().flat_map(table).map(|index| index as u8).collect();
        let inner = self.first..self.first + self.formulas.len();
        let guard = probes.nest(self.own_slot, inner, self.counters, &table, beside);
        let tail = Stmt::Expr(std::mem::replace(repeat, Expr::PLACEHOLDER), None);
        *repeat = probes::block(Some(label), vec![guard, tail], beside);
    }

    pub fn is_empty(&self) -> bool {
        self.formulas.is_empty()
    }
}
