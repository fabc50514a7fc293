//! The traced threads, and what is done at each tick and at each of their stops.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use nix::libc;
use nix::sys::ptrace;
use nix::time::{ClockId, clock_gettime};
use nix::unistd::{Pid, geteuid};

use super::control::{self, Event};
use super::finisher::{CallFinisher, Stop};
use super::observer::{Observer, Shared};
use super::pace::Pace;
use crate::linux::cpu;
use crate::linux::samples::Outbox;

/// About this many idle threads are looked at in a tick, in turns.
const IDLE_LOOKS: u64 = 16;
/// How long the threads that were asked to stop are waited for at the end.
const LONGEST_LEAVING: Duration = Duration::from_secs(1);

pub struct Tracer {
    threads: HashMap<Pid, Thread>,
    shared: Shared,
    pace: Pace,
    ticks: u64,
    is_leaving: bool,
    summary: Summary,
}

#[derive(Default)]
pub struct Summary {
    /// How long anything was traced.
    pub wall: Duration,
    /// The programs that were to be run, and whether any of them was.
    pub expected: BTreeSet<PathBuf>,
    pub ran_expected: bool,
    /// The set-user-ID programs that were run, which a tracer keeps from changing their user.
    pub unprivileged: BTreeSet<PathBuf>,
}

#[derive(Default)]
struct Thread {
    /// From the first tick that meets it.
    observer: Option<Observer>,
    finisher: CallFinisher,
    /// It is our own runner, or its process is stopped.
    is_exempt: bool,
    /// Its stack pointer at its first stop.
    first_sp: Option<u64>,
}

impl Tracer {
    pub fn new(outbox: Outbox) -> Self {
        let (shared, pace) = (Shared::new(outbox), Pace::new(0, Instant::now(), Duration::ZERO));
        Self {
            threads: HashMap::new(),
            shared,
            pace,
            ticks: 0,
            is_leaving: false,
            summary: Summary::default(),
        }
    }

    /// Traces a runner, which is about to execute `program` or a command that runs it.
    pub fn adopt(&mut self, runner: Pid, program: PathBuf) -> nix::Result<()> {
        control::seize(runner)?;
        if self.threads.is_empty() {
            self.pace = Pace::new(self.pace.now_ns, Instant::now(), processor_time());
        }
        self.threads.insert(runner, Thread { is_exempt: true, ..Thread::default() });
        self.summary.expected.insert(program);
        Ok(())
    }

    /// Does what is due, and tells how long it is until more is, unless a thread stops.
    pub fn work(&mut self) -> Option<Duration> {
        loop {
            if !self.threads.is_empty() && self.pace.until_tick(Instant::now()).is_zero() {
                self.tick();
            }
            let Some((thread, event)) = control::next_event() else { break };
            self.handle(thread, event);
        }
        (!self.threads.is_empty()).then(|| self.pace.until_tick(Instant::now()))
    }

    fn tick(&mut self) {
        let (start, before_ns) = (Instant::now(), self.pace.now_ns);
        self.pace.tick(start, processor_time());
        self.ticks += 1;
        let now_ns = self.pace.now_ns;
        let observers = self.threads.values().filter_map(|thread| thread.observer.as_ref());
        let period = (observers.filter(|observer| observer.account.is_idle(now_ns)).count() as u64)
            .div_ceil(IDLE_LOOKS);
        for (&id, thread) in self.threads.iter_mut().filter(|(_, thread)| !thread.is_exempt) {
            if thread.observer.is_none() {
                thread.observer = Observer::new(id, before_ns, &mut self.shared);
            }
            let Some(observer) = &mut thread.observer else { continue };
            if observer.account.is_idle(now_ns)
                && !(self.ticks + id.as_raw() as u64).is_multiple_of(period.max(1))
            {
                observer.account.was_skipped = true;
                continue;
            }
            observer.look(now_ns, &mut self.shared);
            if observer.account.is_asleep() && !observer.is_awaited() {
                thread.finisher.saw_asleep();
            }
        }
        self.pace.spent(start.elapsed());
    }

    fn handle(&mut self, id: Pid, event: Event) {
        match event {
            Event::Ended => return self.forget(id),
            Event::Executed => self.executed(id),
            _ => {}
        }
        let start = Instant::now();
        let thread = self.threads.entry(id).or_default();
        let (mut capture, mut is_new) = (None, false);
        if let Ok(registers) = ptrace::getregs(id) {
            let (observer, at) = (&mut thread.observer, cpu::context(&registers));
            is_new = *thread.first_sp.get_or_insert(at.sp) == at.sp;
            let stop = Stop { thread: &id, event, registers, now: start };
            thread.finisher.handle(&stop, || observer.as_ref()?.woken_in());
            if let Some(observer) =
                observer.as_mut().filter(|_| matches!(event, Event::Spawned | Event::Signal(_)))
            {
                observer.discount_stop();
            }
            capture = observer.as_mut().and_then(|observer| observer.capture(at, &mut self.shared));
        }
        if self.is_leaving && event != Event::Call {
            thread.finisher.give_up(&id);
        }
        let (to_call, process) =
            (thread.finisher.is_busy(), thread.observer.as_ref().map(|observer| observer.process));
        if matches!(event, Event::Paused | Event::Suspended) {
            thread.is_exempt = event == Event::Suspended;
        }
        if let Some(process) = process.filter(|_| self.threads.len() > 1 && control::has_shared_signal(id)) {
            self.stop_woken(process, id);
        }
        if self.is_leaving && to_call {
            let _ = ptrace::interrupt(id);
        }
        control::resume(id, event, to_call);

        let Some(thread) = self.threads.get_mut(&id) else { return };
        if let (Some(capture), Some(observer)) = (capture, &mut thread.observer) {
            self.pace.held(start, Instant::now());
            observer.count_stop(capture, is_new, self.pace.now_ns, &mut self.shared);
            self.pace.spent(start.elapsed());
        }
        if let Some(observer) = thread.observer.take_if(|_| event == Event::Suspended) {
            observer.end(self.pace.now_ns, &mut self.shared);
        }
    }

    /// A thread that resumes takes any signal that waits for its process. The one that was woken for
    /// that signal would then fail with `EINTR` and not stop, so it is asked to.
    fn stop_woken(&self, process: Pid, resuming: Pid) {
        for (&id, thread) in self.threads.iter().filter(|(id, _)| **id != resuming) {
            if thread
                .observer
                .as_ref()
                .is_some_and(|observer| observer.process == process && observer.is_running())
            {
                let _ = ptrace::interrupt(id);
            }
        }
    }

    fn executed(&mut self, id: Pid) {
        // Whichever thread executes takes the id of the process.
        if let Ok(former) = ptrace::getevent(id) {
            self.forget(Pid::from_raw(former as i32));
        }
        self.forget(id);
        let link = PathBuf::from(format!("/proc/{id}/exe"));
        let (Ok(program), Ok(file)) = (link.read_link(), link.metadata()) else { return };
        self.summary.ran_expected |= self.summary.expected.contains(&program);
        if file.mode() & libc::S_ISUID != 0 && !geteuid().is_root() && file.uid() != geteuid().as_raw() {
            self.summary.unprivileged.insert(program);
        }
    }

    fn forget(&mut self, id: Pid) {
        if let Some(observer) = self.threads.remove(&id).and_then(|thread| thread.observer) {
            observer.end(self.pace.now_ns, &mut self.shared);
        }
        self.shared.spaces.remove(&id);
    }

    /// Leaves no thread in the middle of a stop or a call that is being finished.
    /// The kernel lets go of them all when the tracing thread ends.
    pub fn leave(mut self) -> Summary {
        self.is_leaving = true;
        for (&id, _) in self.threads.iter().filter(|(_, thread)| thread.finisher.is_busy()) {
            let _ = ptrace::interrupt(id);
        }
        let is_held = |thread: &Thread| {
            thread.finisher.is_busy() || thread.observer.as_ref().is_some_and(Observer::is_awaited)
        };
        let start = Instant::now();
        while self.threads.values().any(is_held) && start.elapsed() < LONGEST_LEAVING {
            match control::next_event() {
                Some((thread, event)) => self.handle(thread, event),
                None => std::thread::sleep(Duration::from_micros(200)),
            }
        }
        self.threads.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.forget(id));
        self.shared.outbox.flush();
        Summary { wall: Duration::from_nanos(self.pace.now_ns), ..self.summary }
    }
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).map_or(Duration::ZERO, Duration::from)
}
