//! Samples one thread, and decides how much time each sample stands for.
//!
//! A look at a thread stands for the time since the last. So a thread that lives for a tenth of a tick
//! is met one time in ten, and then counts for a whole tick.

use std::collections::HashMap;
use std::time::Instant;

use nix::sys::ptrace;
use nix::unistd::Pid;
use timeit_core::__private::Samples;

use super::names::{self, Names};
use super::status::{self, Clocks, State, Status};
use super::stretch::Stretch;
use crate::linux::cpu::{Call, Context};
use crate::linux::samples::{Outbox, Sample, ThreadEntry};
use crate::linux::stack::{AddressSpace, Memory, Stack, Unwinder};

/// A thread that was not seen running for this long may be looked at less often.
const IDLE_NS: u64 = 100_000_000;

/// A thread that has run for longer since it slept has done more than wake.
const WAKING_NS: u64 = 200_000;

/// A stack pointer further from its thread's root than this may be in another stack.
const LONGEST_COPY: u64 = 1 << 20;
/// An epilogue's unwind rule may read the registers that it has popped.
const RED_ZONE: u64 = 128;

/// What the watches of all threads share.
pub struct Shared {
    pub spaces: HashMap<Pid, AddressSpace>,
    pub outbox: Outbox,
    unwinder: Unwinder,
    names: Names,
}

impl Shared {
    pub fn new(outbox: Outbox) -> Self {
        Self { spaces: HashMap::new(), outbox, unwinder: Unwinder::default(), names: Names::default() }
    }
}

/// Times are on the tracer's clock.
pub struct Watch {
    thread: Pid,
    pub process: Pid,
    status: Status,
    entry: ThreadEntry,
    looks: u64,
    /// The time before this is in samples, and the clocks are as they were then.
    counted_ns: u64,
    clocks: Option<Clocks>,
    last_ran_ns: Option<u64>,
    /// Whether a tick has passed it over since the last look.
    was_skipped: bool,
    /// The time that it ran between rare looks, which goes to its next running sample.
    unplaced: Clocks,
    sleep: Option<Sleep>,
    stretch: Stretch,
    /// What it was doing when it was asked to stop.
    awaited: Option<State>,
    last_stop: Option<Context>,
    last_call: Option<(Call, Instant, Clocks)>,
    /// Where its stack last had its root.
    top: u64,
}

/// A stopped thread's stack. Copying it is quicker than unwinding it, once its extent is known.
pub enum Capture {
    Copy(Memory, Context),
    Stack(Stack),
}

struct Sleep {
    stack: Stack,
    weight: Samples,
    /// When it was first and last seen, which its true length exceeds.
    seen: (Instant, Instant),
}

impl Watch {
    /// `since_ns` is the tick before the first look.
    pub fn new(thread: Pid, since_ns: u64, shared: &mut Shared) -> Option<Self> {
        let (process, status) = (status::process_of(thread)?, Status::open(thread)?);
        Some(Self {
            thread,
            process,
            clocks: status.clocks(),
            status,
            entry: shared.names.claim(&names::name_of(thread, process)),
            looks: 0,
            counted_ns: since_ns,
            last_ran_ns: None,
            was_skipped: false,
            unplaced: Clocks::default(),
            sleep: None,
            stretch: Stretch::default(),
            awaited: None,
            last_stop: None,
            last_call: None,
            top: 0,
        })
    }

    pub fn is_awaited(&self) -> bool {
        self.awaited.is_some()
    }

    pub fn is_asleep(&self) -> bool {
        self.sleep.is_some()
    }

    pub fn is_idle(&self, now_ns: u64) -> bool {
        self.is_asleep() && self.last_ran_ns.is_none_or(|ran| now_ns - ran > IDLE_NS)
    }

    pub fn is_running(&self) -> bool {
        matches!(self.status.state(), State::Running)
    }

    pub fn skip(&mut self) {
        self.was_skipped = true;
    }

    /// Of a stopped thread: the call that it has just been woken in, and when it was first seen there.
    pub fn woken_in(&self) -> Option<(Call, Instant)> {
        let ((call, since, before), now) = (self.last_call?, self.status.clocks()?);
        let ran_ns = now.running_ns.saturating_sub(before.running_ns);
        (now.turns == before.turns + 1 && ran_ns < WAKING_NS).then_some((call, since))
    }

    /// Of a stopped thread: forgets the sleep that it was seen in, if that was only its wait for us.
    pub fn discount_stop(&mut self) {
        if self.is_asleep() && self.clocks.is_some() && self.status.clocks() == self.clocks {
            self.sleep = None;
        }
    }

    /// Samples a sleeping thread where it lies, and asks a running one to stop.
    pub fn look(&mut self, now_ns: u64, shared: &mut Shared) {
        if self.is_awaited() {
            return;
        }
        self.looks += 1;
        if self.looks > 1 && self.looks.is_power_of_two() {
            self.follow_name(shared);
        }
        let clocks = self.status.clocks();
        if self.is_asleep() && clocks.is_some() && clocks == self.clocks {
            return self.count(None, self.clocks, true, now_ns, shared);
        }
        shared.spaces.entry(self.process).or_default().refresh(self.thread);
        let state = self.status.state();
        match state {
            State::Gone => return self.counted_ns = now_ns,
            State::Running => {}
            State::Asleep { sp, pc, call } => {
                self.last_call = call.zip(clocks).map(|(call, clocks)| (call, Instant::now(), clocks));
                let stack = self.sleeping_stack(pc, sp, shared);
                // If it has woken, its stack changed while it was read.
                let has_slept = self.status.clocks() == clocks && !self.is_running();
                if has_slept && stack.is_some() {
                    return self.count(stack, clocks, true, now_ns, shared);
                }
            }
        }
        self.awaited = ptrace::interrupt(self.thread).is_ok().then_some(state);
    }

    /// `None` if only its registers can tell.
    fn sleeping_stack(&self, pc: u64, sp: u64, shared: &mut Shared) -> Option<Stack> {
        let stopped_here = self.last_stop.filter(|stop| is_same_call(*stop, pc, sp));
        let stack =
            self.unwind(Context { pc, sp, fp: None, lr: stopped_here.and_then(|stop| stop.lr) }, shared);
        if stack.has_root { Some(stack) } else { stopped_here.map(|stop| self.unwind(stop, shared)) }
    }

    fn unwind(&self, from: Context, shared: &mut Shared) -> Stack {
        self.unwind_in(Memory::of(self.thread), from, shared)
    }

    fn unwind_in(&self, memory: Memory, from: Context, shared: &mut Shared) -> Stack {
        shared.unwinder.unwind(memory, shared.spaces.entry(self.process).or_default(), from)
    }

    /// Takes no more than must be taken while the thread is stopped, if a sample was asked for.
    pub fn capture(&mut self, at: Context, shared: &mut Shared) -> Option<Capture> {
        self.awaited?;
        self.last_stop = Some(at);
        Some(match self.top.checked_sub(at.sp).filter(|length| *length <= LONGEST_COPY) {
            Some(_) => {
                Capture::Copy(Memory::copied(self.thread, at.sp.saturating_sub(RED_ZONE)..self.top + 16), at)
            }
            None => Capture::Stack(self.unwind(at, shared)),
        })
    }

    /// Counts a capture, once the thread is on its way again.
    pub fn count_stop(&mut self, capture: Capture, is_new: bool, now_ns: u64, shared: &mut Shared) {
        let clocks = self.status.clocks();
        let mut stack = match capture {
            Capture::Copy(memory, at) => self.unwind_in(memory, at, shared),
            Capture::Stack(stack) => stack,
        };
        if stack.has_root {
            self.top = stack.top;
        } else if is_new {
            // No unwind table covers a thread's first instructions, which are no line's time.
            stack = Stack { has_root: true, ..Stack::default() };
        }
        let was_asleep = matches!((self.awaited.take(), self.last_stop), (Some(State::Asleep { pc, sp, .. }), Some(stop)) if is_same_call(stop, pc, sp));
        self.count(Some(stack), clocks, was_asleep, now_ns, shared);
    }

    /// Without a stack, the thread is still in the same sleep.
    fn count(
        &mut self,
        stack: Option<Stack>,
        clocks: Option<Clocks>,
        is_asleep: bool,
        now_ns: u64,
        shared: &mut Shared,
    ) {
        let (first_ns, mut time_ns) = (Some(self.counted_ns), now_ns - self.counted_ns);
        self.counted_ns = now_ns;
        let (before, after) = (std::mem::replace(&mut self.clocks, clocks), clocks);
        let spent = |clock: fn(Clocks) -> u64| {
            before.zip(after).map_or(0, |(a, b)| clock(b).saturating_sub(clock(a)))
        };
        let mut queued_ns = spent(|clocks| clocks.queued_ns).min(time_ns);
        let running_ns = spent(|clocks| clocks.running_ns).min(time_ns - queued_ns);
        // Between rare looks, the state at the end says little. The scheduler knows how the time was split.
        if std::mem::take(&mut self.was_skipped) && clocks.is_some() {
            self.unplaced.running_ns += running_ns;
            self.unplaced.queued_ns += queued_ns;
            self.prolong_sleep(time_ns - running_ns - queued_ns);
            (time_ns, queued_ns) = (0, 0);
        }
        let (weight, now) = (Samples { count: 1, first_ns, ..Samples::default() }, Instant::now());
        let Some(stack) = stack else {
            if let Some(sleep) = &mut self.sleep {
                (sleep.weight.count, sleep.seen.1) = (sleep.weight.count + 1, now);
            }
            return self.prolong_sleep(time_ns);
        };
        // The wait for a processor after a sleep does belong where the sleep was.
        let is_steady = self.sleep.is_none() && before.is_some();
        self.end_sleep(shared);
        if is_asleep {
            self.stretch.end(&mut shared.outbox);
            self.sleep = Some(Sleep { stack, weight, seen: (now, now) });
            return self.prolong_sleep(time_ns);
        }
        let unplaced = std::mem::take(&mut self.unplaced);
        let weight = Samples {
            time_ns: time_ns + unplaced.running_ns + unplaced.queued_ns,
            blocked_ns: queued_ns + unplaced.queued_ns,
            ..weight
        };
        self.last_ran_ns = Some(now_ns);
        let sample = Sample { thread: self.entry.clone(), stack, weight, is_sleep: false };
        match is_steady {
            true => self.stretch.push(sample, running_ns, &mut shared.outbox),
            false => shared.outbox.push(sample),
        }
    }

    fn prolong_sleep(&mut self, time_ns: u64) {
        if let Some(Sleep { weight, .. }) = &mut self.sleep {
            weight.time_ns += time_ns;
            weight.blocked_ns += time_ns;
        }
    }

    fn end_sleep(&mut self, shared: &mut Shared) {
        if let Some(Sleep { stack, mut weight, seen }) = self.sleep.take() {
            let unbroken_ns = ((seen.1 - seen.0).as_nanos() as u64).min(weight.time_ns);
            weight.longest_ns = Some(unbroken_ns).filter(|&time| time > 0);
            shared.outbox.push(Sample { thread: self.entry.clone(), stack, weight, is_sleep: true });
        }
    }

    /// A thread names itself, so it may have been met before it did.
    fn follow_name(&mut self, shared: &mut Shared) {
        let name = names::name_of(self.thread, self.process);
        if *name != *self.entry.name {
            let entry = shared.names.claim(&name);
            shared.names.release(std::mem::replace(&mut self.entry, entry));
        }
    }

    /// Ends the watch. A sleeper that was passed over has slept until now, for all that is known.
    pub fn end(mut self, now_ns: u64, shared: &mut Shared) {
        if self.was_skipped {
            self.prolong_sleep(now_ns - self.counted_ns);
        }
        self.end_sleep(shared);
        self.stretch.end(&mut shared.outbox);
        shared.names.release(self.entry);
    }
}

/// A call that is to be restarted may have stepped back to its instruction.
fn is_same_call(stop: Context, pc: u64, sp: u64) -> bool {
    stop.sp == sp && pc.wrapping_sub(stop.pc) <= 4
}
