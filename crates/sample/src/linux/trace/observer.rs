//! Finds out where one thread is: it reads a sleeping one where it lies, and stops a running one.

use std::collections::HashMap;
use std::time::Instant;

use nix::sys::ptrace;
use nix::unistd::Pid;

use super::account::Account;
use super::names::{self, Names};
use super::status::{self, Clocks, State, Status};
use crate::linux::cpu::{Call, Context};
use crate::linux::samples::Outbox;
use crate::linux::stack::{AddressSpace, Memory, Stack, Unwinder};

/// A thread that has run for longer since it slept has done more than wake.
const WAKING_NS: u64 = 200_000;

/// A stack pointer further from its thread's root than this may be in another stack.
const LONGEST_COPY: u64 = 1 << 20;
/// An epilogue's unwind rule may read the registers that it has popped.
const RED_ZONE: u64 = 128;

/// What the observers of all threads share.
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
pub struct Observer {
    thread: Pid,
    pub process: Pid,
    status: Status,
    pub account: Account,
    looks: u64,
    /// What it was doing when it was asked to stop.
    awaited: Option<State>,
    last_stop: Option<Context>,
    last_call: Option<(Call, Instant, Clocks)>,
    /// Where its stack last had its root.
    top: u64,
}

/// A stopped thread's stack. Copying it is quicker than unwinding it, once its extent is known.
pub enum Capture {
    Copy(Memory, Box<Context>),
    Stack(Stack),
}

impl Observer {
    /// `since_ns` is the tick before the first look.
    pub fn new(thread: Pid, since_ns: u64, shared: &mut Shared) -> Option<Self> {
        let (process, status) = (status::process_of(thread)?, Status::open(thread)?);
        let account =
            Account::new(shared.names.claim(&names::name_of(thread, process)), since_ns, status.clocks());
        let (awaited, last_stop, last_call) = (None, None, None);
        Some(Self { thread, process, status, account, looks: 0, awaited, last_stop, last_call, top: 0 })
    }

    pub fn is_awaited(&self) -> bool {
        self.awaited.is_some()
    }

    pub fn is_running(&self) -> bool {
        matches!(self.status.state(), State::Running)
    }

    /// Of a stopped thread: the call that it has just been woken in, and when it was first seen there.
    pub fn woken_in(&self) -> Option<(Call, Instant)> {
        let ((call, since, before), now) = (self.last_call?, self.status.clocks()?);
        let ran_ns = now.running_ns.saturating_sub(before.running_ns);
        (now.turns == before.turns + 1 && ran_ns < WAKING_NS).then_some((call, since))
    }

    /// Of a stopped thread: forgets the sleep that it was seen in, if that was only its wait for us.
    pub fn discount_stop(&mut self) {
        self.account.forget_sleep(self.status.clocks());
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
        if self.account.is_in_same_sleep(clocks) {
            return self.account.add_same_sleep(now_ns, Instant::now());
        }
        let state = self.status.state();
        match state {
            State::Gone => return self.account.counted_ns = now_ns,
            State::Running => {}
            State::Asleep { sp, pc, call } => {
                self.last_call = call.zip(clocks).map(|(call, clocks)| (call, Instant::now(), clocks));
                let stack = self.sleeping_stack(pc, sp, shared);
                // If it has woken, its stack changed while it was read.
                let has_slept = self.status.clocks() == clocks && !self.is_running();
                if let Some(stack) = stack.filter(|_| has_slept) {
                    return self.account.add(
                        (stack, true, clocks),
                        now_ns,
                        Instant::now(),
                        &mut shared.outbox,
                    );
                }
            }
        }
        self.awaited = ptrace::interrupt(self.thread).is_ok().then_some(state);
    }

    /// `None` if only its registers can tell.
    fn sleeping_stack(&self, pc: u64, sp: u64, shared: &mut Shared) -> Option<Stack> {
        let stopped_here = self.last_stop.filter(|stop| is_same_call(*stop, pc, sp));
        let stack = self.unwind(None, Context::bare(pc, sp).with_link_of(stopped_here), shared);
        if stack.has_root { Some(stack) } else { stopped_here.map(|stop| self.unwind(None, stop, shared)) }
    }

    /// Reads the stack as it is now, unless there is a copy.
    fn unwind(&self, copy: Option<Memory>, from: Context, shared: &mut Shared) -> Stack {
        let memory = copy.unwrap_or_else(|| Memory::of(self.thread));
        shared.unwinder.unwind(memory, shared.spaces.entry(self.process).or_default(), from)
    }

    /// Takes no more than must be taken while the thread is stopped, if a sample was asked for.
    pub fn capture(&mut self, at: Context, shared: &mut Shared) -> Option<Capture> {
        self.awaited?;
        self.last_stop = Some(at);
        let may_unload = shared.spaces.get(&self.process).is_some_and(AddressSpace::has_unloaded);
        if may_unload || self.top.checked_sub(at.sp).is_none_or(|length| length > LONGEST_COPY) {
            return Some(Capture::Stack(self.unwind(None, at, shared)));
        }
        Some(Capture::Copy(
            Memory::copied(self.thread, at.sp.saturating_sub(RED_ZONE)..self.top + 16),
            at.into(),
        ))
    }

    /// Counts a capture, once the thread is on its way again.
    pub fn count_stop(&mut self, capture: Capture, is_new: bool, now_ns: u64, shared: &mut Shared) {
        let clocks = self.status.clocks();
        let mut stack = match capture {
            Capture::Copy(memory, at) => self.unwind(Some(memory), *at, shared),
            Capture::Stack(stack) => stack,
        };
        if stack.has_root {
            self.top = stack.top;
        } else if is_new {
            // No unwind table covers a thread's first instructions, which are no line's time.
            stack = Stack { has_root: true, ..Stack::default() };
        }
        let was_asleep = matches!((self.awaited.take(), self.last_stop), (Some(State::Asleep { pc, sp, .. }), Some(stop)) if is_same_call(stop, pc, sp));
        self.account.add((stack, was_asleep, clocks), now_ns, Instant::now(), &mut shared.outbox);
    }

    /// A thread names itself, so it may have been met before it did.
    fn follow_name(&mut self, shared: &mut Shared) {
        let name = names::name_of(self.thread, self.process);
        if *name != *self.account.entry.name {
            let entry = shared.names.claim(&name);
            shared.names.release(std::mem::replace(&mut self.account.entry, entry));
        }
    }

    pub fn end(mut self, now_ns: u64, shared: &mut Shared) {
        self.account.end(now_ns, &mut shared.outbox);
        shared.names.release(self.account.entry);
    }
}

/// A call that is to be restarted may have stepped back to its instruction.
fn is_same_call(stop: Context, pc: u64, sp: u64) -> bool {
    stop.sp == sp && pc.wrapping_sub(stop.pc) <= 4
}
