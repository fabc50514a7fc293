//! Begins and ends the chunks in which a loop nest runs: adds their counts to the rows, and tells the nest's trial.

use super::record::{Mode, Record};
use crate::record::sys::Handle;
use crate::record::tree::{Count, LoopFigures, Row, Stage, Trial};

/// A nest as the attribute describes it.
pub struct NestLayout {
    /// The slot of the outermost loop's own row.
    pub own_slot: usize,
    /// The slots of the rows inside it follow one another from this one.
    pub first_slot: usize,
    /// Two bytes for each of those rows, each of which is the number of another, or else past the last.
    /// The first is an earlier row whose calls are added to this row's counter, to give this row's calls.
    /// The second is a row from whose counter this row's is first taken away.
    pub formulas: &'static [u8],
}

/// How the next turns of a nest's loops run.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Chunk {
    pub most_turns: u16,
    pub is_probed: bool,
}

impl Chunk {
    /// A snapshot misses no more than about this many turns of a fused loop that is still running.
    pub const MOST_TURNS: u16 = 32_768;
    /// A nest on trial changes between probed and fused after this many.
    const TRIAL_TURNS: u16 = 1024;
    pub const FUSED: Self = Self { most_turns: Self::MOST_TURNS, is_probed: false };
    const PROBED: Self = Self { most_turns: Self::MOST_TURNS, is_probed: true };
}

#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum ChunkEnd {
    UsedUp,
    /// A loop is about to use an iterator that may run any code.
    ForeignIterator,
    /// The outermost loop has ended.
    Exit,
}

impl Record {
    /// Begins a chunk of the nest whose outermost loop is in `own`.
    pub fn begin_chunk(&self, own: Handle<Row>) -> Chunk {
        let Some(trial) = own.detail.trial().or_else(|| self.begin_trial(own)) else { return Chunk::PROBED };
        let stage = trial.stage();
        let is_probed = !matches!(stage, Stage::TimingFused | Stage::Fused);
        if !is_probed && self.current() != own {
            self.switch(own);
        }
        if matches!(stage, Stage::TimingProbed | Stage::TimingFused) {
            // While streaks are held back, probes cost many times what they will.
            trial.start_clock(Some(self.clock().now()).filter(|&now| self.streak.may_begin(now)));
        }
        let is_decided = matches!(stage, Stage::Fused | Stage::NeverFused);
        Chunk { most_turns: if is_decided { Chunk::MOST_TURNS } else { Chunk::TRIAL_TURNS }, is_probed }
    }

    #[cold]
    fn begin_trial(&self, own: Handle<Row>) -> Option<Handle<Trial>> {
        let mut tree = self.tree.try_borrow_mut().ok().filter(|_| self.services.heartbeat().is_allowed())?;
        let clock = self.clock();
        let trial = tree.keep_trial(Trial::new(clock.rough_ticks(1_000_000), clock.reading_ticks()))?;
        own.detail.set_trial(trial);
        Some(trial)
    }

    /// Ends a chunk, and begins the next unless the loop has ended.
    ///
    /// A recursive call may run the same nest, and move its trial on. So whether the chunk's calls are
    /// counted already depends only on whether it `was_probed`.
    #[inline(always)]
    pub fn end_chunk(
        &self,
        own: Handle<Row>,
        layout: &NestLayout,
        was_probed: bool,
        counters: &mut [u16],
        end: ChunkEnd,
    ) -> Chunk {
        let trial = own.detail.trial().filter(|trial| trial.stage() != Stage::NeverFused);
        if was_probed && trial.is_none() {
            return Chunk::PROBED;
        }
        let frame = own.frame();
        let rows = frame.rows.get(layout.first_slot..layout.first_slot + counters.len()).unwrap_or_default();
        let statements = turn_into_calls(counters, layout.formulas);
        if !was_probed {
            self.add_fused_calls(rows, counters);
            if end != ChunkEnd::Exit {
                // This charges the time so far, by which the nest is watched.
                self.switch(own);
            }
        }
        if let Some(trial) = trial {
            match trial.stage() {
                _ if end == ChunkEnd::ForeignIterator => trial.give_up(),
                Stage::Fused => trial.watch(statements, figures_of(&own)),
                Stage::Waiting => trial.wait(statements, || rows.iter().all(|row| row.calls() > 0)),
                // A recursive call has moved the trial on since this chunk began.
                stage if (stage == Stage::TimingProbed) != was_probed => {}
                _ => {
                    trial.time(statements, self.clock().now(), figures_of(&own));
                    if !rows.iter().all(Row::is_clean) {
                        trial.give_up();
                    }
                }
            }
            if (trial.stage() == Stage::Fused) != own.detail.fuses().get() {
                set_fused(&own, rows, trial.stage() == Stage::Fused);
            }
        }
        if end == ChunkEnd::Exit { Chunk::PROBED } else { self.begin_chunk(own) }
    }

    #[inline(always)]
    fn add_fused_calls(&self, rows: &[Row], calls: &[u16]) {
        for (row, &calls) in rows.iter().zip(calls) {
            if row.detail.is_fresh() && calls > 0 {
                row.note_first_run(self.clock().now(), self.mode == Mode::Recording);
            }
            row.add_calls(calls.into());
            row.detail.add(Count::FusedCalls, calls.into());
        }
    }
}

/// Replaces each counter by its row's calls. Returns their sum, and one for the loop's own row.
#[inline(always)]
fn turn_into_calls(counters: &mut [u16], formulas: &[u8]) -> u64 {
    let (formulas, _) = formulas.as_chunks();
    for (row, &[_, sibling]) in formulas.iter().enumerate() {
        if let Ok([own, sibling]) = counters.get_disjoint_mut([row, sibling.into()]) {
            *sibling = sibling.wrapping_sub(*own);
        }
    }
    for (row, &[base, _]) in formulas.iter().enumerate() {
        if let Ok([own, base]) = counters.get_disjoint_mut([row, base.into()]) {
            *own = own.wrapping_add(*base);
        }
    }
    counters.iter().fold(1, |sum, &calls| sum + u64::from(calls))
}

#[inline(always)]
fn figures_of(own: &Row) -> LoopFigures {
    let [ticks, blocked_nanos] = [Count::Ticks, Count::BlockedNanos].map(|count| own.detail.get(count));
    LoopFigures { ticks, blocked_nanos, is_clean: own.is_clean() }
}

#[cold]
fn set_fused(own: &Row, rows: &[Row], is_fused: bool) {
    if is_fused {
        // Its runs are about to get long, which is when a reading is cheap and an estimate is coarse.
        own.turn_exact();
    }
    own.detail.fuses().set(is_fused);
    rows.iter().for_each(|row| row.detail.is_fused().set(is_fused));
}
