//! Finishes the system calls that tracing cuts short.
//!
//! A stop wakes a thread as a signal does, and a traced thread is also woken for the signals that it
//! ignores. The kernel restarts most calls by itself. But some, such as `epoll_wait`, fail with `EINTR`,
//! and a transfer that has begun returns its count so far. The thread is made to call again for
//! the rest, and then sees one whole result. A signal with a handler interrupts it as usual.

use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::time::{Duration, Instant};

use nix::libc;
use nix::sys::ptrace;
use nix::unistd::Pid;

use super::control::Event;
use super::status;
use crate::linux::cpu::{self, Call, Registers};
use crate::linux::stack::Memory;

const EINTR: i64 = -libc::EINTR as i64;
/// The kernel's own codes, from `ERESTART_RESTARTBLOCK` to `ERESTARTSYS`.
const RESTARTS: std::ops::RangeInclusive<i64> = -516..=-512;
/// The kernel moves no more in one call.
const LONGEST_TRANSFER: u64 = 0x7fff_f000;

/// One for each thread.
#[derive(Default)]
pub struct Mender {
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
    /// No earlier than the call was made.
    since: Instant,
    is_entered: bool,
}

impl Mender {
    /// Whether the thread must stop at its next system call's start or end.
    pub fn is_busy(&self) -> bool {
        self.unfinished.is_some()
    }

    pub fn saw_asleep(&mut self) {
        self.handled_at = None;
    }

    /// Looks at a stopped thread. `woken_in` tells which call it slept in until the stop, and since when.
    pub fn mend(
        &mut self,
        thread: Pid,
        event: Event,
        registers: &Registers,
        woken_in: impl FnOnce() -> Option<(Call, Instant)>,
    ) {
        let is_mendable = match event {
            // These two come from the transfer itself, which has failed.
            Event::Signal(libc::SIGPIPE | libc::SIGXFSZ) => false,
            Event::Paused | Event::Signal(_) => true,
            _ => false,
        };
        let is_handled = || matches!(event, Event::Signal(signal) if status::has_handler(thread, signal));
        let follows_handler = !cpu::SEES_SIGNAL_RETURN && self.follows_handler(registers, is_handled);
        match self.unfinished.take() {
            Some(mut call) if event == Event::Call && !call.is_entered => {
                call.is_entered = true;
                self.unfinished = Some(call);
            }
            Some(mut call) if event == Event::Call => {
                let goes_on = call.take_result(cpu::result(registers));
                self.go_on(thread, call, goes_on);
            }
            Some(call) => self.go_on(thread, call, is_mendable && !is_handled()),
            None if is_mendable && !follows_handler => {
                self.begin(thread, event, registers, woken_in, is_handled)
            }
            None => {}
        }
    }

    /// Takes on the call that the thread is returning from, if it was cut short.
    fn begin(
        &mut self,
        thread: Pid,
        event: Event,
        registers: &Registers,
        woken_in: impl FnOnce() -> Option<(Call, Instant)>,
        is_handled: impl Fn() -> bool,
    ) {
        let result = cpu::result(registers);
        let ending = (result == EINTR || result > 0).then(|| cpu::ending_call(thread, registers));
        let Some((call, is_whole)) = ending.flatten() else { return };
        let known = usize::from(!is_whole);
        let is_same =
            |seen: &Call| seen.number == call.number && seen.arguments[known..] == call.arguments[known..];
        let seen = woken_in().filter(|(seen, _)| is_same(seen));
        // We may have met a second call like the one seen, and its timeout must not end early.
        let seen =
            seen.map(|(seen, since)| (seen, if event == Event::Paused { Instant::now() } else { since }));
        let Some((call, since)) = seen.or(is_whole.then(|| (call, Instant::now()))) else {
            // It cannot be repeated without its descriptor, but every event loop copes with no events.
            if result == EINTR && cpu::EPOLL_WAITS.contains(&call.number) && !is_handled() {
                let _ = ptrace::setregs(thread, cpu::with_result(registers, 0));
            }
            return;
        };
        let call = Unfinished { call, registers: *registers, result, since, is_entered: false };
        if call.rest(thread).is_some() && !is_handled() {
            self.go_on(thread, Box::new(call), true);
        }
    }

    /// Leaves the call of a stopped thread as it stands, since nobody will be there to finish it.
    pub fn give_up(&mut self, thread: Pid) {
        if let Some(call) = self.unfinished.take() {
            // A plain repeat needs no help to end well.
            let is_repeat = !call.is_entered && call.result == EINTR;
            let registers = match is_repeat {
                true => cpu::calling(&call.registers, call.call),
                false => cpu::with_result(&call.registers, call.result),
            };
            let _ = ptrace::setregs(thread, registers);
        }
    }

    /// Whether the thread may be back from a handler, with the result that the signal rightly caused.
    fn follows_handler(&mut self, registers: &Registers, is_handled: impl Fn() -> bool) -> bool {
        let sp = cpu::context(registers).sp;
        let follows = self.handled_at == Some(sp);
        self.handled_at =
            self.handled_at.filter(|&entered| sp < entered).or_else(|| is_handled().then_some(sp));
        follows
    }

    fn go_on(&mut self, thread: Pid, mut call: Box<Unfinished>, is_wanted: bool) {
        let rest = is_wanted.then(|| call.rest(thread)).flatten();
        let registers = match rest {
            Some(rest) => cpu::calling(&call.registers, rest),
            None => cpu::with_result(&call.registers, call.result),
        };
        call.is_entered = false;
        if ptrace::setregs(thread, registers).is_ok() && rest.is_some() {
            self.unfinished = Some(call);
        }
    }
}

impl Unfinished {
    /// Adds the result of the call for the rest, and tells whether there may be more to do.
    fn take_result(&mut self, result: i64) -> bool {
        if result == EINTR || RESTARTS.contains(&result) {
            return true;
        }
        // As in the kernel, an error after some bytes is left for the next call to meet.
        self.result = if self.result == EINTR { result } else { self.result + result.max(0) };
        result > 0
    }

    /// The call that does what is left, if anything is.
    fn rest(&self, thread: Pid) -> Option<Call> {
        let mut call = self.call;
        if self.result != EINTR {
            return rest_of_transfer(thread, call, u64::try_from(self.result).ok()?);
        }
        let timeout = u64::try_from(call.arguments[3] as i32).map(Duration::from_millis);
        if let (true, Ok(timeout)) = (cpu::EPOLL_WAITS.contains(&call.number), timeout) {
            call.arguments[3] =
                timeout.saturating_sub(self.since.elapsed()).as_nanos().div_ceil(1_000_000) as u64;
        }
        // The descriptor is closed whatever the result.
        (call.number != libc::SYS_close).then_some(call)
    }
}

/// For the calls that end early only on an error or a signal: one that moves the next bytes after `done`.
fn rest_of_transfer(thread: Pid, Call { number, arguments }: Call, done: u64) -> Option<Call> {
    let [descriptor, second, third, fourth, ..] = arguments;
    let waits_for_all = |flags: u64| flags as i32 & (libc::MSG_WAITALL | libc::MSG_PEEK) == libc::MSG_WAITALL;
    let rest = |start: u64, length: u64| (done < length).then(|| (start + done, length - done));
    let in_message = || {
        let (mut memory, list) =
            (Memory::of(thread), second + std::mem::offset_of!(libc::msghdr, msg_iov) as u64);
        rest_of_buffers(thread, memory.word(list)?, memory.word(list + 8)?, done)
    };
    let (number, (start, length), flags) = match number {
        _ if done >= LONGEST_TRANSFER => return None,
        libc::SYS_getrandom => {
            let (start, length) = rest(arguments[0], second)?;
            return Some(Call { number, arguments: [start, length, third, 0, 0, 0] });
        }
        libc::SYS_write => (number, rest(second, third)?, 0),
        libc::SYS_read if done < third && is_endless(thread, descriptor) => (number, rest(second, third)?, 0),
        libc::SYS_sendto => (number, rest(second, third)?, fourth),
        libc::SYS_recvfrom if waits_for_all(fourth) && is_stream(thread, descriptor) => {
            (number, rest(second, third)?, fourth)
        }
        libc::SYS_writev => (libc::SYS_write, rest_of_buffers(thread, second, third, done)?, 0),
        libc::SYS_sendmsg => (libc::SYS_sendto, in_message()?, third),
        _ => return None,
    };
    Some(Call { number, arguments: [descriptor, start, length, flags, 0, 0] })
}

/// What is left of the first unfinished buffer in a list of `iovec`s.
fn rest_of_buffers(thread: Pid, list: u64, count: u64, mut done: u64) -> Option<(u64, u64)> {
    let mut memory = Memory::of(thread);
    for entry in (0..count).map(|index| list + index * size_of::<libc::iovec>() as u64) {
        let (start, length) = (memory.word(entry)?, memory.word(entry + 8)?);
        if done < length {
            return Some((start + done, length - done));
        }
        done -= length;
    }
    None
}

/// Whether it is one of the memory devices, such as `/dev/zero` and `/dev/urandom`, which fill any buffer.
fn is_endless(thread: Pid, descriptor: u64) -> bool {
    let file = std::fs::metadata(format!("/proc/{thread}/fd/{descriptor}"));
    file.is_ok_and(|file| file.file_type().is_char_device() && libc::major(file.rdev()) == 1)
}

/// Whether it is a socket without message boundaries. Others ignore `MSG_WAITALL`.
fn is_stream(thread: Pid, descriptor: u64) -> bool {
    let mut name = [0; 32];
    let socket = format!("/proc/{thread}/fd/{descriptor}");
    let length = rustix::fs::getxattr(socket, "system.sockprotoname", &mut name).unwrap_or(0);
    name[..length].starts_with(b"TCP") || name[..length].starts_with(b"UNIX-STREAM")
}
