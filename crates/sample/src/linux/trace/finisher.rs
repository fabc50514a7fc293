//! Finishes the system calls that tracing cuts short.
//!
//! A stop wakes a thread as a signal does, and a traced thread is also woken for the signals that it
//! ignores. The kernel restarts most calls by itself. But some, such as `epoll_wait`, fail with `EINTR`,
//! and a transfer that has begun returns its count so far. The thread is made to call again for
//! the rest, and then sees one whole result. A signal with a handler interrupts it as usual.

use std::time::{Duration, Instant};

use nix::libc;

use super::control::Event;
use super::timeouts::{Timeout, timeout_of};
use super::tracee::Tracee;
use crate::linux::cpu::{self, Call, Registers};

const EINTR: i64 = -libc::EINTR as i64;
/// The kernel's own codes, from `ERESTART_RESTARTBLOCK` to `ERESTARTSYS`.
const RESTARTS: std::ops::RangeInclusive<i64> = -516..=-512;
/// The kernel moves no more in one call.
const LONGEST_TRANSFER: u64 = 0x7fff_f000;

/// A thread can end one wait and begin the next between two looks, so a wait that is first cut short gets at
/// least this much of its timeout again. A short one, where that is likeliest, then never ends early.
const LEAST_REPEAT: Duration = Duration::from_millis(20);

/// A thread that waits for us.
pub struct Stop<'a> {
    pub thread: &'a dyn Tracee,
    pub event: Event,
    pub registers: Registers,
    pub now: Instant,
}

impl Stop<'_> {
    fn is_handled(&self) -> bool {
        matches!(self.event, Event::Signal(signal) if self.thread.has_handler(signal))
    }
}

/// One for each thread.
#[derive(Default)]
pub struct CallFinisher {
    unfinished: Option<Box<Unfinished>>,
    /// The stack pointer at which a handler was last entered, until the thread is seen to have moved on.
    handled_at: Option<u64>,
}

struct Unfinished {
    call: Call,
    /// As they were when the call was first cut short.
    registers: Registers,
    /// What the program sees if the call ends now: `EINTR`, or the bytes so far.
    result: i64,
    /// No earlier than the call was made, or last moved bytes.
    since: Instant,
    /// Known once the call has failed with `EINTR`. A transfer without one is restarted by the kernel.
    timeout: Option<Timeout>,
    is_entered: bool,
}

impl CallFinisher {
    /// Whether the thread must stop at its next system call's start or end.
    pub fn is_busy(&self) -> bool {
        self.unfinished.is_some()
    }

    /// When the thread must be stopped, since the call that it repeats has begun its timeout anew.
    pub fn deadline(&self) -> Option<Instant> {
        self.unfinished.as_ref()?.deadline()
    }

    pub fn saw_asleep(&mut self) {
        self.handled_at = None;
    }

    /// `woken_in` tells which call the thread slept in until the stop, and since when.
    pub fn handle(&mut self, stop: &Stop, woken_in: impl FnOnce() -> Option<(Call, Instant)>) {
        let event = stop.event;
        let may_go_on = match event {
            // These two come from the transfer itself, which has failed.
            Event::Signal(libc::SIGPIPE | libc::SIGXFSZ) => false,
            Event::Paused | Event::Signal(_) => true,
            _ => false,
        };
        let follows_handler = !cpu::SEES_SIGNAL_RETURN && self.follows_handler(stop);
        match self.unfinished.take() {
            Some(mut call) if event == Event::Call && !call.is_entered => {
                call.is_entered = true;
                self.unfinished = Some(call);
            }
            Some(mut call) if event == Event::Call => {
                let goes_on = call.take_result(stop);
                self.go_on(stop, call, goes_on);
            }
            Some(call) => self.go_on(stop, call, may_go_on && !stop.is_handled()),
            None if may_go_on && !follows_handler => self.begin(stop, woken_in),
            None => {}
        }
    }

    /// Takes on the call that the thread is returning from, if it was cut short.
    fn begin(&mut self, stop: &Stop, woken_in: impl FnOnce() -> Option<(Call, Instant)>) {
        let &Stop { thread, ref registers, now, .. } = stop;
        let result = cpu::result(registers);
        let ending = (result == EINTR || result > 0).then(|| thread.ending_call(registers));
        let Some((call, is_whole)) = ending.flatten() else { return };
        let known = usize::from(!is_whole);
        let is_same =
            |seen: &Call| seen.number == call.number && seen.arguments[known..] == call.arguments[known..];
        let seen = woken_in().filter(|(seen, _)| is_same(seen));
        let Some((call, since)) = seen.or(is_whole.then_some((call, now))) else {
            // It cannot be repeated without its descriptor, but every event loop copes with no events.
            if result == EINTR && cpu::EPOLL_WAITS.contains(&call.number) && !stop.is_handled() {
                thread.set_registers(cpu::with_result(registers, 0));
            }
            return;
        };
        let mut call =
            Unfinished { call, registers: *registers, result, since: now, timeout: None, is_entered: false };
        if call.rest(stop).is_none() || stop.is_handled() {
            return;
        }
        call.timeout = (result == EINTR).then(|| timeout_of(thread, call.call)).flatten();
        if let Some(Timeout { length, .. }) = call.timeout {
            call.since = now - (now - since).min(length.saturating_sub(LEAST_REPEAT));
        }
        self.go_on(stop, Box::new(call), true);
    }

    /// Leaves the call of a stopped thread as it stands, since nobody will be there to finish it.
    pub fn give_up(&mut self, thread: &dyn Tracee) {
        let Some(call) = self.unfinished.take() else { return };
        let is_shortened = call.timeout.is_some() && cpu::EPOLL_WAITS.contains(&call.call.number);
        let result = match call.result {
            result if call.is_entered || result != EINTR => result,
            // Nobody would put the timeout's register back, and inlined code may rely on it. So the wait ends early.
            _ if is_shortened && !thread.is_in_c_library(cpu::context(&call.registers).pc) => 0,
            // The repeat is set up already, and needs no help to end well.
            _ => return,
        };
        thread.set_registers(cpu::with_result(&call.registers, result));
    }

    /// Whether the thread may be back from a handler, with the result that the signal rightly caused.
    fn follows_handler(&mut self, stop: &Stop) -> bool {
        let sp = cpu::context(&stop.registers).sp;
        let follows = self.handled_at == Some(sp);
        self.handled_at =
            self.handled_at.filter(|&entered| sp < entered).or_else(|| stop.is_handled().then_some(sp));
        follows
    }

    fn go_on(&mut self, stop: &Stop, mut call: Box<Unfinished>, is_wanted: bool) {
        let is_over = is_wanted && call.deadline().is_some_and(|deadline| deadline <= stop.now);
        if let Some(timeout) = call.timeout.filter(|_| is_over && call.result == EINTR) {
            call.result = timeout.result;
        }
        let rest = (is_wanted && !is_over).then(|| call.rest(stop)).flatten();
        let registers = match rest {
            Some(rest) => cpu::calling(&call.registers, rest),
            None => cpu::with_result(&call.registers, call.result),
        };
        call.is_entered = false;
        if stop.thread.set_registers(registers) && rest.is_some() {
            self.unfinished = Some(call);
        }
    }
}

impl Unfinished {
    fn deadline(&self) -> Option<Instant> {
        self.since.checked_add(self.timeout?.length)
    }

    /// Adds the result of the call for the rest, and tells whether there may be more to do.
    fn take_result(&mut self, stop: &Stop) -> bool {
        let result = cpu::result(&stop.registers);
        if result == EINTR && self.timeout.is_none() {
            self.timeout = timeout_of(stop.thread, self.call);
        }
        if result == EINTR || RESTARTS.contains(&result) {
            return true;
        }
        // A second `connect` only waits for the first, and has its own word for running out of time.
        let is_connecting = self.call.number == libc::SYS_connect && result == -libc::EALREADY as i64;
        let result = if is_connecting { -libc::EINPROGRESS as i64 } else { result };
        self.since = stop.now;
        // As in the kernel, an error after some bytes is left for the next call to meet.
        self.result = if self.result == EINTR { result } else { self.result + result.max(0) };
        result > 0
    }

    /// The call that does what is left, if anything is.
    fn rest(&self, stop: &Stop) -> Option<Call> {
        let mut call = self.call;
        if self.result != EINTR {
            return rest_of_transfer(stop.thread, call, u64::try_from(self.result).ok()?);
        }
        // This timeout is in a register, and so can be shortened. The others are ended at their deadline.
        if let Some(deadline) = self.deadline().filter(|_| cpu::EPOLL_WAITS.contains(&call.number)) {
            call.arguments[3] = (deadline - stop.now).as_nanos().div_ceil(1_000_000) as u64;
        }
        // The descriptor is closed whatever the result.
        (call.number != libc::SYS_close).then_some(call)
    }
}

/// For the calls that end early only on an error or a signal: one that moves the next bytes after `done`.
fn rest_of_transfer(thread: &dyn Tracee, Call { number, arguments }: Call, done: u64) -> Option<Call> {
    let [descriptor, second, third, fourth, ..] = arguments;
    let waits_for_all = |flags: u64| flags as i32 & (libc::MSG_WAITALL | libc::MSG_PEEK) == libc::MSG_WAITALL;
    let rest = |start: u64, length: u64| (done < length).then(|| (start + done, length - done));
    let in_message = || {
        let list = second + std::mem::offset_of!(libc::msghdr, msg_iov) as u64;
        rest_of_buffers(thread, thread.word(list)?, thread.word(list + 8)?, done)
    };
    let (number, (start, length), flags) = match number {
        _ if done >= LONGEST_TRANSFER => return None,
        libc::SYS_getrandom => {
            let (start, length) = rest(arguments[0], second)?;
            return Some(Call { number, arguments: [start, length, third, 0, 0, 0] });
        }
        libc::SYS_write => (number, rest(second, third)?, 0),
        libc::SYS_read if done < third && thread.is_endless(descriptor) => (number, rest(second, third)?, 0),
        libc::SYS_sendto => (number, rest(second, third)?, fourth),
        libc::SYS_recvfrom if waits_for_all(fourth) && thread.is_stream(descriptor) => {
            (number, rest(second, third)?, fourth)
        }
        libc::SYS_writev => (libc::SYS_write, rest_of_buffers(thread, second, third, done)?, 0),
        libc::SYS_sendmsg => (libc::SYS_sendto, in_message()?, third),
        _ => return None,
    };
    Some(Call { number, arguments: [descriptor, start, length, flags, 0, 0] })
}

/// What is left of the first unfinished buffer in a list of `iovec`s.
fn rest_of_buffers(thread: &dyn Tracee, list: u64, count: u64, mut done: u64) -> Option<(u64, u64)> {
    for entry in (0..count).map(|index| list + index * size_of::<libc::iovec>() as u64) {
        let (start, length) = (thread.word(entry)?, thread.word(entry + 8)?);
        if done < length {
            return Some((start + done, length - done));
        }
        done -= length;
    }
    None
}

#[cfg(test)]
mod tests;
