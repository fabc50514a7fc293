//! The traced threads, and what is done at each tick and at each of their stops.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace;
use nix::time::{ClockId, clock_gettime};
use nix::unistd::Pid;

use super::control::{self, Event};
use super::denial::refusal_to_attach;
use super::finisher::{CallFinisher, Stop};
use super::observer::Observer;
use super::pace::Pace;
use super::releases::Releases;
use super::running;
use super::shared::{Shared, Summary};
use super::status::{self, Position, State};
use super::tracee::Stopped;
use super::turns::Turns;
use super::verdict::Tick;
use crate::linux::cpu;
use crate::linux::log::Log;
use crate::linux::samples::{Outbox, Sample};

/// How long the threads that were asked to stop are waited for at the end.
const LONGEST_LEAVING: Duration = Duration::from_secs(1);
/// A thread keeps its bursts to itself for this long, in the hope of enough samples of its own.
const SHARING_PERIOD: Duration = Duration::from_secs(1);
/// With more frames than this, a sample may take longer than a tick.
const DEEP_STACK: usize = 2000;
/// A tick that begins later than this had to wait for a processor.
const LATE: Duration = Duration::from_micros(100);

pub struct Tracer {
    threads: HashMap<Pid, Thread>,
    shared: Shared,
    pace: Pace,
    turns: Turns<Pid>,
    releases: Releases,
    /// When the calls that are being finished time out.
    deadlines: BTreeSet<(Instant, Pid)>,
    /// The process that most likely has the next new thread.
    last_spawner: Pid,
    /// The processes that Cargo started.
    adopted: BTreeSet<Pid>,
    save_period: Duration,
    /// On the tracer's clock.
    last_save: Duration,
    last_sharing: Duration,
    /// Whether the tracer has yet to choose its processor for the next tick.
    has_ticked: bool,
    is_leaving: bool,
}

struct Thread {
    process: Pid,
    /// Our own runner has none, nor has a thread whose process is stopped.
    observer: Option<Observer>,
    finisher: CallFinisher,
    /// Its stack pointer at its first stop.
    first_sp: Option<u64>,
    /// Whether its next stop was asked for because a signal may wake it.
    is_signalled: bool,
}

impl Thread {
    fn of(process: Pid) -> Self {
        Self {
            process,
            observer: None,
            finisher: CallFinisher::default(),
            first_sp: None,
            is_signalled: false,
        }
    }
}

impl Tracer {
    /// Call it on the thread that is to trace.
    pub fn new(outbox: Outbox, mut log: Log, save_period: Duration) -> Self {
        if let Err(error) = control::ask_for_prompt_wakeups() {
            log.failure("shorten its time slice", "of the tracer", &error);
        }
        Self {
            threads: HashMap::new(),
            shared: Shared::new(outbox, log),
            pace: Pace::new(Duration::ZERO, Duration::ZERO),
            turns: Turns::new(),
            releases: Releases::default(),
            deadlines: BTreeSet::new(),
            last_spawner: Pid::this(),
            adopted: BTreeSet::new(),
            save_period,
            last_save: Duration::ZERO,
            last_sharing: Duration::ZERO,
            has_ticked: false,
            is_leaving: false,
        }
    }

    /// Traces a runner, which is about to execute `program` or a command that runs it.
    pub fn adopt(&mut self, runner: Pid, program: PathBuf) -> nix::Result<()> {
        control::seize(runner)?;
        self.start_clock();
        self.threads.insert(runner, Thread::of(runner));
        self.adopted.insert(runner);
        self.shared.summary.expected.insert(program);
        Ok(())
    }

    /// Traces the threads of a process that runs already, without stopping them.
    pub fn attach(&mut self, any_thread: Pid) -> Result<(), String> {
        let refusal = |error| refusal_to_attach(error, any_thread);
        let process = status::process_of(any_thread).map_err(|_| refusal(Errno::ESRCH))?;
        self.releases.admit(process, &mut self.shared.summary)?;
        let seized = running::seize_all(process).map_err(refusal)?;
        self.start_clock();
        self.shared.process(process);
        for id in seized {
            let observer = Some(Observer::new(id, process, false, &mut self.shared));
            // It is long past its first frame.
            self.threads.insert(id, Thread { observer, first_sp: Some(0), ..Thread::of(process) });
            self.turns.add(id);
        }
        Ok(())
    }

    fn start_clock(&mut self) {
        if self.threads.is_empty() {
            self.shared.epoch = Instant::now() - self.shared.summary.wall;
            self.pace = Pace::new(self.shared.summary.wall, processor_time());
        }
    }

    /// The start of its clock, while that runs.
    pub fn epoch(&self) -> Option<Instant> {
        (!self.threads.is_empty()).then_some(self.shared.epoch)
    }

    fn now(&self) -> Duration {
        self.shared.epoch.elapsed()
    }

    /// Does what is due, and tells how long it is until more is, unless a thread stops.
    pub fn work(&mut self) -> Option<Duration> {
        if !self.threads.is_empty() && self.pace.until_tick(self.now()).is_zero() {
            self.tick();
        }
        while let Some((thread, event)) = control::next_event() {
            self.handle(thread, event);
            if !self.threads.is_empty() && self.pace.cannot_wait(self.now()) {
                self.tick();
            }
        }
        self.releases.finish(self.threads.values().map(|thread| thread.process));
        self.follow_next();
        (!self.threads.is_empty()).then(|| self.pace.rest(self.shared.epoch.elapsed()))
    }

    /// Once for each tick, after the followed thread's stop, since it may resume on another processor.
    fn follow_next(&mut self) {
        let (follower, threads) = (&mut self.shared.follower, &self.threads);
        let followed = follower.turn.and_then(|(id, _)| threads.get(&id)?.observer.as_ref());
        if follower.has_failed
            || followed.is_some_and(Observer::is_awaited)
            || !std::mem::take(&mut self.has_ticked)
        {
            return;
        }
        let in_need =
            threads.iter().filter(|(_, it)| it.observer.as_ref().is_some_and(Observer::needs_following));
        if let Err(error) = follower.follow_next(&Vec::from_iter(in_need.map(|(&id, _)| id))) {
            self.shared.log.failure("go to the processor", "of a thread", &error);
        }
    }

    fn tick(&mut self) {
        let (start, due, mean) = (self.now(), self.pace.due(), self.pace.mean());
        self.shared.log.count(if start > due + LATE { "ticks that came late" } else { "ticks on time" });
        let has_room = self.shared.outbox.make_room();
        self.has_ticked = true;
        if self.shared.follower.turn.is_some() {
            self.shared.log.count("ticks on a thread's own processor");
        }
        for (id, period) in if has_room { self.turns.take_due() } else { Vec::new() } {
            let tick = Tick {
                ns: start.as_nanos() as u64,
                due_ns: due.as_nanos() as u64,
                spacing_ns: mean.mul_f64(period).as_nanos() as u64,
            };
            let is_idle = self.look(id, tick);
            self.turns.put_back(id, is_idle);
        }
        self.take_census(start);
        // This comes after the looks, since reading the tracer's own clock may cost it the processor.
        self.pace.tick(start, processor_time());
        self.pace.spent(self.now() - start);
        while let Some(&(_, id)) = self.deadlines.first().filter(|(time, _)| *time <= Instant::now()) {
            self.deadlines.pop_first();
            let _ = ptrace::interrupt(id);
        }
        match has_room {
            true => self.save_if_due(start),
            false => self.shared.log.count("ticks left out while the queue of samples was full"),
        }
    }

    fn take_census(&mut self, now: Duration) {
        let observers = self.threads.values().filter_map(|thread| thread.observer.as_ref());
        let runnable = observers.filter(|observer| observer.is_runnable()).count();
        self.shared.census = self.shared.census.next(now.as_nanos() as u64, runnable as u32);
        for observer in self.threads.values_mut().filter_map(|thread| thread.observer.as_mut()) {
            observer.account.note_census(self.shared.census, observer.is_runnable());
        }
    }

    /// Tells whether the thread is idle, if it is still observed.
    fn look(&mut self, id: Pid, tick: Tick) -> Option<bool> {
        let thread = self.threads.get_mut(&id)?;
        let observer = thread.observer.as_mut()?;
        if observer.look(tick, &mut self.shared) {
            self.pace.saw_burst(Duration::from_nanos(tick.ns));
        }
        if observer.account.is_asleep() && !observer.is_awaited() {
            thread.finisher.saw_asleep();
        }
        Some(observer.account.is_idle())
    }

    fn save_if_due(&mut self, now: Duration) {
        if now - self.last_sharing >= SHARING_PERIOD {
            self.last_sharing = now;
            let observers = self.threads.values_mut().filter_map(|thread| thread.observer.as_mut());
            observers.for_each(|observer| observer.share_bursts(&mut self.shared));
            self.shared.groups.divide(false, &mut self.shared.outbox);
        }
        if now - self.last_save >= self.save_period {
            self.last_save = now;
            let observers = self.threads.values_mut().filter_map(|thread| thread.observer.as_mut());
            observers.for_each(|observer| observer.account.flush(&mut self.shared.outbox));
            self.shared.outbox.ask_to_save(now, self.shared.summary.sampler_time.min(processor_time()));
        }
    }

    fn handle(&mut self, id: Pid, event: Event) {
        match event {
            Event::Ended => return self.reap(id),
            Event::Executed if !self.executed(id) => return,
            _ if self.releases.takes(id, event) => return,
            Event::Signal(libc::SIGINT | libc::SIGTERM | libc::SIGQUIT) => self.note_request_to_stop(id),
            _ => {}
        }
        let start = self.now();
        let is_first_stop = !self.threads.contains_key(&id);
        if is_first_stop {
            let process = if event == Event::Executed { id } else { self.process_of(id) };
            self.threads.insert(id, Thread::of(process));
            self.shared.process(process);
            if process == id && event != Event::Executed {
                self.releases.forked(id);
            }
        }
        let has_signal = self.threads.len() > 1 && control::has_shared_signal(id);
        let Some(thread) = self.threads.get_mut(&id) else { return };
        let process = thread.process;
        if event == Event::Spawned {
            self.last_spawner = process;
        }
        if thread.observer.is_none() && (is_first_stop || event == Event::Paused) {
            let is_new = is_first_stop && event != Event::Executed;
            thread.observer = Some(Observer::new(id, process, is_new, &mut self.shared));
            self.turns.add(id);
        }
        let stopped = Stopped { id, process, memory: self.shared.memory(process, id) };
        let (mut capture, mut is_new, deadline) = (None, false, thread.finisher.deadline());
        // It fails only if the thread was killed, which is an event.
        if let Ok(registers) = ptrace::getregs(id) {
            let (observer, sp) = (&mut thread.observer, cpu::context(&registers).sp);
            is_new = *thread.first_sp.get_or_insert(sp) == sp;
            let is_signalled = std::mem::take(&mut thread.is_signalled) || event != Event::Paused;
            let was_running = observer.as_ref().is_some_and(Observer::is_awaited_running);
            if let Some(observer) = observer {
                if matches!(event, Event::Spawned | Event::Signal(_)) {
                    observer.discount_stop();
                }
                capture = observer.capture(&registers, &mut self.shared);
            }
            let stop = Stop { thread: &stopped, event, registers, now: self.shared.epoch + start };
            thread.finisher.handle(&stop, || {
                let (call, since) = observer.as_mut()?.woken_in()?;
                // A sample may have met a second call like the one seen, and its timeout must not end early.
                let is_second = was_running && !is_signalled && !control::has_shared_signal(id);
                Some((call, if is_second { stop.now } else { since }))
            });
        }
        let is_released = self.releases.includes(process);
        let is_leaving = self.is_leaving || is_released;
        if is_leaving && event != Event::Call {
            thread.finisher.give_up(&stopped);
        }
        if deadline != thread.finisher.deadline() {
            deadline.map(|time| self.deadlines.remove(&(time, id)));
            self.deadlines.extend(thread.finisher.deadline().map(|time| (time, id)));
        }
        let to_call = thread.finisher.is_busy();
        if has_signal {
            self.stop_threads(process, |other, state| other != id && matches!(state, State::Running));
        }
        if is_leaving && to_call {
            let _ = ptrace::interrupt(id);
        } else if is_released {
            self.forget(id);
            return control::detach(id, event);
        }
        let held = self.now() - start;
        control::resume(id, event, to_call);

        let Some(thread) = self.threads.get_mut(&id) else { return };
        if let (Some(capture), Some(observer)) = (capture, &mut thread.observer) {
            self.pace.held(held, start + held);
            let frames = observer.count_stop(capture, is_new, &mut self.shared);
            let spent = self.shared.epoch.elapsed() - start;
            self.pace.spent(spent);
            if frames > DEEP_STACK {
                self.pace.repay((spent, held), start + spent, processor_time());
            }
        }
        if let Some(observer) = thread.observer.take_if(|_| event == Event::Suspended) {
            observer.end(&mut self.shared);
        }
    }

    /// Programs and tests also stop their own children, and signal themselves, which is not the user's wish.
    fn note_request_to_stop(&mut self, id: Pid) {
        let is_program = self.threads.get(&id).is_some_and(|thread| self.adopted.contains(&thread.process));
        let is_from_outside = control::sender(id).is_some_and(|sender| !self.threads.contains_key(&sender));
        self.shared.summary.was_told_to_stop |= is_program && is_from_outside;
    }

    fn process_of(&mut self, thread: Pid) -> Pid {
        if control::is_thread_of(thread, self.last_spawner) {
            return self.last_spawner;
        }
        let process = status::process_of(thread);
        process
            .inspect_err(|error| self.shared.log.failure("find its process", thread, error))
            .unwrap_or(thread)
    }

    /// Keeps a signal from ending a wait unseen.
    ///
    /// The kernel wakes one thread for a signal to its process, but any thread that resumes from a stop
    /// takes it. The one that was woken would then fail with `EINTR` and not stop, unless it is asked to.
    fn stop_threads(&mut self, process: Pid, is_meant: impl Fn(Pid, State) -> bool) {
        for (&id, thread) in self.threads.iter_mut().filter(|(_, thread)| thread.process == process) {
            if let Some(observer) = &mut thread.observer
                && is_meant(id, observer.state(&mut self.shared))
            {
                thread.is_signalled = ptrace::interrupt(id).is_ok();
            }
        }
    }

    /// A process's parent gets its `SIGCHLD` when we reap it, and is woken for that even if it ignores it.
    /// Threads that are just resuming could take the signal from the one that is woken, so they are stopped
    /// first, as are the waits that never restart by themselves.
    fn reap(&mut self, id: Pid) {
        let is_process = self.threads.get(&id).is_none_or(|thread| thread.process == id);
        self.forget(id);
        self.releases.forget(id);
        let has_threads = |parent: &Pid| self.threads.values().filter(|it| it.process == *parent).count() > 1;
        let parent = is_process.then(|| status::parent_of(id).ok()).flatten();
        let Some(parent) =
            parent.filter(|parent| has_threads(parent) && !status::has_handler(*parent, libc::SIGCHLD))
        else {
            control::reap(id);
            return;
        };
        self.stop_threads(parent, |_, state| match state {
            State::Asleep(Some(Position { call: Some(call), .. })) => cpu::EPOLL_WAITS.contains(&call.number),
            _ => matches!(state, State::Running),
        });
        control::reap(id);
        self.stop_threads(parent, |_, state| matches!(state, State::Running));
    }

    /// Tells whether the process is still to be sampled.
    fn executed(&mut self, id: Pid) -> bool {
        // Whichever thread executes takes the id of the process.
        if let Ok(former) = ptrace::getevent(id) {
            self.forget(Pid::from_raw(former as i32));
        }
        self.forget(id);
        self.shared.processes.remove(&id);
        self.releases.forget(id);
        let is_sampled = self.releases.executed(id, &mut self.shared);
        for (&id, _) in self.threads.iter().filter(|(_, thread)| self.releases.includes(thread.process)) {
            let _ = ptrace::interrupt(id);
        }
        is_sampled
    }

    fn forget(&mut self, id: Pid) {
        let Some(thread) = self.threads.remove(&id) else { return };
        thread.finisher.deadline().map(|time| self.deadlines.remove(&(time, id)));
        if let Some(observer) = thread.observer {
            observer.end(&mut self.shared);
        }
        // The threads of a process that is let go leave in any order.
        let is_last = || !self.threads.values().any(|other| other.process == thread.process);
        if (id == thread.process || self.releases.includes(thread.process)) && is_last() {
            self.shared.processes.remove(&thread.process);
        }
        self.shared.summary.wall = self.now();
        self.pace.saw_burst(self.shared.summary.wall);
    }

    /// Leaves no thread in the middle of a stop or of a call that is being finished, and returns the samples
    /// that were not sent. The kernel lets go of all threads when the tracing thread ends.
    pub fn leave(mut self) -> (Summary, Vec<Sample>) {
        self.is_leaving = true;
        for (&id, _) in self.threads.iter().filter(|(_, thread)| thread.finisher.is_busy()) {
            let _ = ptrace::interrupt(id);
        }
        let is_held = |thread: &Thread| {
            thread.finisher.is_busy()
                || thread.is_signalled
                || thread.observer.as_ref().is_some_and(Observer::is_awaited)
        };
        let start = Instant::now();
        while self.threads.values().any(is_held) && start.elapsed() < LONGEST_LEAVING {
            match control::next_event() {
                Some((thread, event)) => self.handle(thread, event),
                None => std::thread::sleep(Duration::from_micros(200)),
            }
        }
        self.threads.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.forget(id));
        let Shared { mut outbox, mut groups, mut log, mut summary, .. } = self.shared;
        // On a busy machine most of a stop is the wait for a processor, which is not our doing.
        summary.sampler_time = summary.sampler_time.min(processor_time());
        groups.divide(true, &mut outbox);
        log.note(format_args!("traced for {:?}, which took the tracer {:?}", summary.wall, processor_time()));
        log.write_totals();
        (summary, outbox.close())
    }
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).map_or(Duration::ZERO, Duration::from)
}
