use std::cell::Cell;

use super::*;
use crate::linux::trace::tracee::Direction;

const HANDLED: i32 = libc::SIGUSR1;
const IGNORED: Event = Event::Signal(libc::SIGCHLD);
/// Where the thread has a list of two buffers: 100 bytes at 0x1000, and 50 at 0x2000.
const BUFFERS: u64 = 0x800;
/// Where it has a `timespec` of two seconds.
const TWO_SECONDS: u64 = BUFFERS + 32;
/// Its reads time out after a second.
const TIMED_SOCKET: u64 = 9;

/// A thread in a call, on a clock that the test moves.
struct Script {
    call: Cell<Call>,
    registers: Cell<Registers>,
    start: Instant,
    is_inlined: bool,
}

impl Tracee for Script {
    fn ending_call(&self, _: &Registers) -> Option<(Call, bool)> {
        Some((self.call.get(), true))
    }

    fn set_registers(&self, registers: Registers) -> bool {
        self.registers.set(registers);
        true
    }

    fn word(&self, address: u64) -> Option<u64> {
        [0x1000, 100, 0x2000, 50, 2, 0].get((address - BUFFERS) as usize / 8).copied()
    }

    fn has_handler(&self, signal: i32) -> bool {
        signal == HANDLED
    }

    fn is_endless(&self, _: u64) -> bool {
        false
    }

    fn is_in_c_library(&self, _: u64) -> bool {
        !self.is_inlined
    }

    fn is_stream(&self, _: u64) -> bool {
        true
    }

    fn socket_timeout(&self, descriptor: u64, direction: Direction) -> Option<Duration> {
        (descriptor == TIMED_SOCKET && direction == Direction::Receive).then_some(Duration::from_secs(1))
    }
}

fn call<const N: usize>(number: i64, given: [u64; N]) -> Call {
    Call { number, arguments: std::array::from_fn(|index| given.get(index).copied().unwrap_or(0)) }
}

/// Just after the instruction that makes a call.
fn after_call() -> Registers {
    // SAFETY: registers are plain numbers, for which any bytes are valid.
    unsafe { std::mem::transmute([1u8; size_of::<Registers>()]) }
}

impl Script {
    /// The thread has been in the call since the clock's start.
    fn in_call(call: Call) -> (Self, CallFinisher) {
        (
            Self {
                call: call.into(),
                registers: after_call().into(),
                start: Instant::now(),
                is_inlined: false,
            },
            CallFinisher::default(),
        )
    }

    fn stop(&self, finisher: &mut CallFinisher, millis: u64, event: Event, result: i64) {
        let (registers, now) =
            (cpu::with_result(&after_call(), result), self.start + Duration::from_millis(millis));
        self.registers.set(registers);
        finisher
            .handle(&Stop { thread: self, event, registers, now }, || Some((self.call.get(), self.start)));
    }

    /// The thread enters the call that it was given, and leaves it.
    fn runs(&self, finisher: &mut CallFinisher, millis: u64, result: i64) {
        assert!(finisher.is_busy());
        self.stop(finisher, millis, Event::Call, -libc::ENOSYS as i64);
        self.stop(finisher, millis, Event::Call, result);
    }

    fn will_call(&self, call: Call) -> bool {
        let sent = cpu::with_result(&after_call(), cpu::result(&self.registers.get()));
        self.registers.get() == cpu::calling(&sent, call)
    }

    fn sees(&self, result: i64) -> bool {
        self.registers.get() == cpu::with_result(&after_call(), result)
    }
}

fn epoll_wait(millis: u64) -> Call {
    call(libc::SYS_epoll_pwait, [3, 0x1000, 1, millis])
}

#[test]
fn a_wait_goes_on_for_what_is_left_of_its_timeout() {
    let (thread, mut finisher) = Script::in_call(epoll_wait(1000));
    thread.stop(&mut finisher, 300, IGNORED, EINTR);
    assert!(thread.will_call(epoll_wait(700)));
    thread.runs(&mut finisher, 800, EINTR);
    assert!(thread.will_call(epoll_wait(200)));
    thread.runs(&mut finisher, 1000, 0);
    assert!(thread.sees(0) && !finisher.is_busy());
}

#[test]
fn a_short_wait_gets_its_whole_timeout_again_but_only_once() {
    let (thread, mut finisher) = Script::in_call(epoll_wait(5));
    thread.stop(&mut finisher, 4, IGNORED, EINTR);
    assert!(thread.will_call(epoll_wait(5)));
    thread.runs(&mut finisher, 7, EINTR);
    assert!(thread.will_call(epoll_wait(2)));
}

#[test]
fn a_timeout_that_begins_anew_is_ended_at_its_first_deadline() {
    let waits = [
        (call(libc::SYS_read, [TIMED_SOCKET, 0x1000, 1]), 1000, -libc::EAGAIN),
        (call(libc::SYS_rt_sigtimedwait, [0x1000, 0, TWO_SECONDS]), 2000, -libc::EAGAIN),
        (call(libc::SYS_epoll_pwait2, [3, 0x1000, 1, TWO_SECONDS]), 2000, 0),
    ];
    for (call, millis, result) in waits {
        let (thread, mut finisher) = Script::in_call(call);
        thread.stop(&mut finisher, 500, IGNORED, EINTR);
        thread.runs(&mut finisher, millis - 1, EINTR);
        assert!(thread.will_call(call));
        assert_eq!(finisher.deadline(), Some(thread.start + Duration::from_millis(millis)));
        thread.runs(&mut finisher, millis, EINTR);
        assert!(thread.sees(result.into()) && finisher.deadline().is_none());
    }
}

#[test]
fn a_wait_without_a_timeout_has_no_deadline() {
    for call in [epoll_wait(u64::MAX), call(libc::SYS_rt_sigtimedwait, [0x1000, 0, 0])] {
        let (thread, mut finisher) = Script::in_call(call);
        thread.stop(&mut finisher, 500, IGNORED, EINTR);
        assert!(thread.will_call(call) && finisher.deadline().is_none());
    }
}

#[test]
fn a_signal_with_a_handler_interrupts_as_usual() {
    let (thread, mut finisher) = Script::in_call(epoll_wait(1000));
    thread.stop(&mut finisher, 1, Event::Paused, EINTR);
    thread.runs(&mut finisher, 2, EINTR);
    thread.stop(&mut finisher, 2, Event::Signal(HANDLED), 0);
    assert!(thread.sees(EINTR) && !finisher.is_busy());
}

#[test]
fn a_transfer_goes_on_through_its_buffers_and_reports_their_sum() {
    let (thread, mut finisher) = Script::in_call(call(libc::SYS_writev, [4, BUFFERS, 2]));
    thread.stop(&mut finisher, 1, Event::Paused, 60);
    assert!(thread.will_call(call(libc::SYS_write, [4, 0x1000 + 60, 40])));
    thread.runs(&mut finisher, 2, 40);
    assert!(thread.will_call(call(libc::SYS_write, [4, 0x2000, 50])));
    thread.runs(&mut finisher, 3, 50);
    assert!(thread.sees(150) && !finisher.is_busy());
}

#[test]
fn an_error_after_some_bytes_is_left_for_the_next_call() {
    let (thread, mut finisher) = Script::in_call(call(libc::SYS_write, [4, 0x1000, 100]));
    thread.stop(&mut finisher, 1, Event::Paused, 60);
    thread.runs(&mut finisher, 2, -libc::EAGAIN as i64);
    assert!(thread.sees(60) && !finisher.is_busy());
}

#[test]
fn a_short_read_and_a_close_are_left_alone() {
    for (call, result) in [(call(libc::SYS_read, [4, 0x1000, 100]), 60), (call(libc::SYS_close, [4]), EINTR)]
    {
        let (thread, mut finisher) = Script::in_call(call);
        thread.stop(&mut finisher, 1, Event::Paused, result);
        assert!(thread.sees(result) && !finisher.is_busy());
    }
}

#[test]
fn a_transfer_that_is_given_up_reports_the_bytes_so_far() {
    let (thread, mut finisher) = Script::in_call(call(libc::SYS_write, [4, 0x1000, 100]));
    thread.stop(&mut finisher, 1, Event::Paused, 60);
    finisher.give_up(&thread);
    assert!(thread.sees(60) && !finisher.is_busy());
}

#[test]
fn a_wait_that_is_given_up_keeps_its_deadline_or_else_its_registers() {
    for is_inlined in [false, true] {
        let (thread, mut finisher) = Script::in_call(epoll_wait(1000));
        let thread = Script { is_inlined, ..thread };
        thread.stop(&mut finisher, 100, Event::Paused, EINTR);
        thread.runs(&mut finisher, 900, EINTR);
        finisher.give_up(&thread);
        assert!(if is_inlined { thread.sees(0) } else { thread.will_call(epoll_wait(100)) });
        assert!(!finisher.is_busy());
    }
}
