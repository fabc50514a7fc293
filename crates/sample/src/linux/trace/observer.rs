//! Finds out where one thread is: it reads a sleeping one where it lies, and stops a running one.

use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::ptrace;
use nix::unistd::Pid;

use super::account::{Account, Moment};
use super::following::Slips;
use super::names;
use super::shared::Shared;
use super::status::{self, Clocks, Position, State, Status};
use super::timeouts::timeout_of;
use super::tracee::Stopped;
use super::verdict::{Judge, Tick, Verdict, WAKING_NS};
use crate::linux::cpu::{self, Call, Context, Registers};
use crate::linux::samples::{MAIN, UNNAMED};
use crate::linux::stack::{Memory, Stack};

/// A stack pointer further from its thread's root than this may be in another stack.
const LONGEST_COPY: u64 = 1 << 20;
/// An epilogue's unwind rule may read the registers that it has popped.
const RED_ZONE: u64 = 128;

pub struct Observer {
    thread: Pid,
    process: Pid,
    status: Status,
    pub account: Account,
    judge: Judge,
    slips: Slips,
    looks: u64,
    awaited: Option<Request>,
    last_stop: Option<(Context, Option<Clocks>)>,
    last_call: Option<(Call, Instant, Clocks)>,
    /// Its clocks when it was first met. While it keeps them, it sleeps since an unknown time.
    first_clocks: Option<Clocks>,
    /// Where its stack last had its root.
    top: u64,
}

/// A request to stop, and what the thread was doing then.
#[derive(Clone, Copy)]
struct Request {
    state: State,
    tick: Tick,
    look: Moment,
}

/// What had to be taken while the thread was stopped.
pub struct Capture {
    request: Request,
    stop: Moment,
    held_ns: u64,
    verdict: Verdict,
    call: Option<Call>,
    stack: Unwinding,
}

/// Copying a stack is quicker than unwinding it, once its extent is known.
enum Unwinding {
    Later(Memory, Box<Context>),
    Done(Option<Stack>),
}

impl Observer {
    /// All the time of a new thread counts. Of another, only that from now on does.
    pub fn new(thread: Pid, process: Pid, is_new: bool, shared: &mut Shared) -> Self {
        let mut status = Status::of(thread);
        let clocks = if is_new { Some(Clocks::default()) } else { status.clocks().ok() };
        let entry = shared.names.claim(if thread == process { MAIN } else { UNNAMED }, thread, process);
        let account = Account::new(entry, Moment { ns: shared.now_ns(), clocks });
        let (judge, slips, awaited, last_stop, last_call) = Default::default();
        Self {
            thread,
            process,
            status,
            account,
            judge,
            slips,
            looks: 0,
            awaited,
            last_stop,
            last_call,
            first_clocks: clocks,
            top: 0,
        }
    }

    pub fn is_awaited(&self) -> bool {
        self.awaited.is_some()
    }

    pub fn is_awaited_running(&self) -> bool {
        matches!(self.awaited, Some(Request { state: State::Running, .. }))
    }

    /// One that mostly sleeps wakes on whichever processor is free, so it cannot be followed.
    pub fn needs_following(&self) -> bool {
        self.slips.needs_following() && !self.account.is_idle()
    }

    /// Whether it was on a processor or waiting for one, when it was last looked at.
    pub fn is_runnable(&self) -> bool {
        self.awaited.map_or(!self.account.is_asleep(), |request| matches!(request.state, State::Running))
    }

    /// A thread of which nothing can be learnt is taken to be running, so that it is stopped and asked.
    pub fn state(&mut self, shared: &mut Shared) -> State {
        let mut log = |action, error| shared.log.failure(action, self.thread, &error);
        let exact = self.status.state().map_err(|error| log("read its system call", error));
        let public =
            exact.or_else(|()| self.status.public_state().map_err(|error| log("read its state", error)));
        public.unwrap_or(State::Running)
    }

    fn now(&mut self, shared: &mut Shared) -> Moment {
        let clocks =
            self.status.clocks().map_err(|error| shared.log.failure("read its clocks", self.thread, &error));
        Moment { clocks: clocks.ok(), ns: shared.now_ns() }
    }

    /// Of a stopped thread: the call that it has just been woken in, and when it was first seen there.
    pub fn woken_in(&mut self) -> Option<(Call, Instant)> {
        let (call, since, before) = self.last_call?;
        let spent = self.status.clocks().ok()?.since(before);
        (spent.turns == 1 && spent.running_ns < WAKING_NS).then_some((call, since))
    }

    /// Of a stopped thread: forgets the sleep that it was seen in, if that was only its wait for us.
    pub fn discount_stop(&mut self) {
        if self.account.is_asleep() {
            self.account.forget_sleep(self.status.clocks().ok());
        }
    }

    /// Tells whether the thread has begun or ended a sleep since the last look.
    pub fn look(&mut self, mut tick: Tick, shared: &mut Shared) -> bool {
        if self.is_awaited() {
            return false;
        }
        let look = self.now(shared);
        if self.account.is_in_same_sleep(look.clocks) {
            self.account.add_same_sleep(tick.ns);
            return false;
        }
        // It has had no processor since its last sample.
        if look.clocks.is_some() && self.last_stop.is_some_and(|(_, clocks)| clocks == look.clocks) {
            return false;
        }
        let (state, was_asleep) = (self.state(shared), self.account.is_asleep());
        if let (State::Running, true, Some((followed, turns))) =
            (state, self.needs_following(), shared.follower.turn)
        {
            if followed != self.thread {
                return was_asleep;
            }
            tick.spacing_ns *= turns as u64;
        }
        self.sample(Request { state, tick, look }, shared);
        was_asleep || matches!(state, State::Asleep(_))
    }

    /// Samples a sleeping thread where it lies, and asks a running one to stop.
    fn sample(&mut self, request: Request, shared: &mut Shared) {
        let Request { state, look, .. } = request;
        match state {
            State::Gone => return self.account.close(look, &mut shared.outbox),
            State::Running | State::Asleep(None) => {}
            State::Asleep(Some(position)) => {
                let call = position.call.zip(look.clocks);
                self.last_call = call.map(|(call, clocks)| (call, Instant::now(), clocks));
                let stack = self.sleeping_stack(position, shared);
                let stack = stack.or_else(|| self.stack_of_older_wait(position, look, shared));
                let stack = stack.map(|stack| Stack { call: position.call, ..stack });
                let now = self.now(shared);
                // If it has woken, its stack changed while it was read.
                if now.clocks != look.clocks {
                    return shared.log.count("sleeps that ended while they were read");
                }
                if stack.is_some() {
                    shared.log.count("sleeps read in place");
                    self.follow_name(shared);
                    return self.account.add_sleep(stack, now, &mut shared.outbox);
                }
            }
        }
        match ptrace::interrupt(self.thread) {
            Ok(()) => self.awaited = Some(request),
            Err(Errno::ESRCH) => {}
            Err(error) => shared.log.failure("stop it", self.thread, &error.into()),
        }
    }

    /// `None` if only its registers can tell.
    fn sleeping_stack(&self, Position { pc, sp, .. }: Position, shared: &mut Shared) -> Option<Stack> {
        let stopped_here = self.last_stop.map(|(stop, _)| stop).filter(|stop| is_same_call(*stop, pc, sp));
        let from = Context::bare(pc, sp).with_link_of(stopped_here);
        let stack = self.unwind(None, from, shared).filter(|stack| stack.has_root);
        stack.or_else(|| self.unwind(None, stopped_here?, shared))
    }

    /// What can be had of the stack without a stop, if that would start a timeout anew whose rest is not known.
    fn stack_of_older_wait(&self, at: Position, look: Moment, shared: &mut Shared) -> Option<Stack> {
        let call = at.call.filter(|_| look.clocks.is_some() && look.clocks == self.first_clocks)?;
        let (id, process) = (self.thread, self.process);
        timeout_of(&Stopped { id, process, memory: shared.memory(process, id) }, call)?;
        self.unwind(None, Context::bare(at.pc, at.sp), shared)
    }

    /// Reads the stack as it is now, unless there is a copy. `None` if the process does not allow that.
    fn unwind(&self, copy: Option<Memory>, from: Context, shared: &mut Shared) -> Option<Stack> {
        let memory = copy.unwrap_or_else(|| shared.memory(self.process, self.thread));
        let process = shared.processes.get_mut(&self.process)?;
        let (stack, name) = (shared.unwinder.unwind(memory, &mut process.space, from), process.name.clone());
        if !stack.has_root
            && let Some(error) = shared.memory(self.process, self.thread).denial(from.sp)
        {
            shared.log.failure("read its memory", self.thread, &error);
            shared.summary.unreadable.entry(name).or_insert_with(|| error.to_string());
            return None;
        }
        Some(stack)
    }

    /// Takes no more than must be taken while the thread is stopped, if a sample was asked for.
    pub fn capture(&mut self, registers: &Registers, shared: &mut Shared) -> Option<Capture> {
        let request = self.awaited.take()?;
        let (thread, at, stop) = (self.thread, cpu::context(registers), self.now(shared));
        self.last_stop = Some((at, stop.clocks));
        let call = || cpu::ending_call(thread, registers).map(|(call, _)| call.number);
        let verdict = match request.state {
            State::Asleep(Some(Position { pc, sp, .. })) if is_same_call(at, pc, sp) => Verdict::Waiting,
            State::Asleep(None) if call().is_some() => Verdict::Waiting,
            State::Asleep(_) | State::Gone => Verdict::Preempted,
            State::Running => {
                self.judge.slept_in =
                    self.last_call.filter(|_| self.account.has_slept()).map(|(call, ..)| call.number);
                let preemptions = || status::preemptions(thread).ok();
                let is_remote = request.look.clocks.zip(stop.clocks).is_some_and(|(a, b)| a.turns == b.turns);
                let can_follow = !self.account.is_idle() && !shared.follower.has_failed;
                match self.judge.verdict(request.tick, (request.look, stop), call, preemptions) {
                    Verdict::Running if can_follow && !self.slips.admit(is_remote, call().is_some()) => {
                        Verdict::Preempted
                    }
                    verdict => verdict,
                }
            }
        };
        shared.log.count(match verdict {
            Verdict::Running => "stops of a running thread",
            Verdict::Waiting => "stops of a waiting thread",
            Verdict::Preempted => "stops that gave no sample",
        });
        let stack = match self.top.checked_sub(at.sp) {
            _ if verdict == Verdict::Preempted => return None,
            Some(..=LONGEST_COPY) if !shared.process(self.process).space.has_unloaded() => {
                let memory = shared.memory(self.process, thread);
                Unwinding::Later(memory.with_copy(at.sp.saturating_sub(RED_ZONE)..self.top + 16), at.into())
            }
            _ => Unwinding::Done(self.unwind(None, at, shared)),
        };
        let call = cpu::ending_call(thread, registers).map(|(call, _)| call);
        Some(Capture { request, stop, held_ns: shared.now_ns() - stop.ns, verdict, call, stack })
    }

    /// Counts a capture, once the thread is on its way again. `is_new` if it has not left its first frame.
    /// Returns the number of frames.
    pub fn count_stop(&mut self, capture: Capture, is_new: bool, shared: &mut Shared) -> usize {
        let Capture { request, stop, held_ns, verdict, call, stack } = capture;
        let mut stack = match stack {
            Unwinding::Later(memory, at) => self.unwind(Some(memory), *at, shared),
            Unwinding::Done(stack) => stack,
        };
        match &mut stack {
            Some(stack) if stack.has_root => self.top = stack.top,
            // No unwind table covers a thread's first instructions.
            Some(stack) if is_new => *stack = outside_any_function(),
            _ => {}
        }
        let stack = stack.map(|stack| Stack { call, ..stack });
        self.follow_name(shared);
        shared.summary.lacks_clocks |= stop.clocks.is_none();
        let (outbox, frames) = (&mut shared.outbox, stack.as_ref().map_or(0, |stack| stack.frames.len()));
        if verdict == Verdict::Waiting && matches!(request.state, State::Running) {
            self.account.note_stopping((request.look, stop));
        }
        match verdict {
            Verdict::Waiting => self.account.add_sleep(stack, stop, outbox),
            _ => self.account.add_running(stack, (request.look, stop), request.tick.spacing_ns, outbox),
        }
        self.account.note_held(held_ns);
        // The census of its tick came before this sleep was known.
        self.account.note_census(shared.census, matches!(request.state, State::Running));
        shared.summary.sampler_time += Duration::from_nanos(shared.now_ns().saturating_sub(request.tick.ns));
        frames
    }

    /// A thread names itself, so it may have been met before it did.
    fn follow_name(&mut self, shared: &mut Shared) {
        self.looks += 1;
        if !self.looks.is_power_of_two() {
            return;
        }
        let name = names::name_of(self.thread, self.process, &shared.process(self.process).name);
        if let Some(name) = name.filter(|name| **name != *self.account.entry.name) {
            let entry = shared.names.claim(&name, self.thread, self.process);
            shared.names.release(std::mem::replace(&mut self.account.entry, entry));
        }
    }

    /// Lets the samples of threads like this one place its bursts, if it has too few itself.
    pub fn share_bursts(&mut self, shared: &mut Shared) {
        let program = shared.process(self.process).name.clone();
        shared.groups.adopt(&mut self.account.bursts, &program, &self.account.entry, &mut shared.outbox);
    }

    /// The clocks of an ended thread can be read until it is reaped.
    pub fn end(mut self, shared: &mut Shared) {
        let now = self.now(shared);
        self.follow_name(shared);
        // A thread that did not stop when asked was on its way out, and freeing its memory can take long.
        if let Some(Request { state: State::Running, tick, look }) = self.awaited
            && self.judge.verdict(tick, (look, now), || Some(nix::libc::SYS_exit), || None)
                == Verdict::Running
        {
            let stack = Some(outside_any_function());
            self.account.add_running(stack, (look, now), tick.spacing_ns, &mut shared.outbox);
        }
        self.account.close(now, &mut shared.outbox);
        self.share_bursts(shared);
        shared.names.release(self.account.entry);
    }
}

fn outside_any_function() -> Stack {
    Stack { has_root: true, ..Stack::default() }
}

/// A call that is to be restarted may have stepped back to its instruction.
fn is_same_call(stop: Context, pc: u64, sp: u64) -> bool {
    stop.sp == sp && pc.wrapping_sub(stop.pc) <= 4
}
