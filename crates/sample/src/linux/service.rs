//! The sampler's process: one thread traces, and another makes rows of what it finds.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{Read, Write};
use std::mem::take;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::ExitCode;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, anyhow, ensure};
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::socket::{getsockopt, sockopt};
use nix::unistd::{Pid, geteuid};
use timeit_profile::UNSAMPLED;

use super::allocations::Allocations;
use super::fold::Folder;
use super::intervals::Intervals;
use super::link::{self, Answer};
use super::log::Log;
use super::samples::{Allocated, Batch, Outbox};
use super::trace::{self, Tracer};
use crate::orders::Orders;
use crate::refusal::impossible;

/// The parser recurses, and generated code can nest deeply.
const FOLDING_STACK: usize = 128 << 20;
/// Each save has the tracer go through all threads.
const SHORTEST_SAVE_PERIOD: Duration = Duration::from_millis(50);
/// The tables of a counting program can grow by megabytes in this time, until they are told about its functions.
const LONGEST_WAIT_FOR_BATCH: Duration = Duration::from_millis(20);
/// Saving takes at most one part in this many of the time.
const SAVING_PARTS: u32 = 5;

/// `None` unless this program was started as a sampler.
pub fn help(words: &[OsString]) -> Option<Result<ExitCode>> {
    (words.first()? == link::FLAG).then(|| serve().map(|()| ExitCode::SUCCESS))
}

fn serve() -> Result<()> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line)?;
    let orders = serde_json::from_str(&line).context("the sampler is not meant to be started by hand")?;
    let Orders { code, attaches, counts_allocations, profile: file, save_period, log } = orders;
    let intervals = Arc::new(Intervals::new(counts_allocations));
    let mut log = Log::create(&log);
    let inputs = Inputs::open().and_then(|inputs| try_tracing().map(|()| inputs));
    let problem = inputs.as_ref().err().map(|error| format!("{error:#}"));
    problem.iter().for_each(|problem| log.note(problem));
    answer(&problem.map_or(Ok(()), Err))?;
    let Ok(inputs) = inputs else { return Ok(()) };

    let (start, (outbox, batches)) = (SystemTime::now(), Outbox::new());
    let ((epoch_sender, epochs), keeper) = (mpsc::channel(), intervals.clone());
    std::thread::Builder::new().spawn(move || keeper.keep(&epochs))?;
    // The kernel lets go of the programs when their tracing thread ends, before the slow part begins.
    let tracing = std::thread::spawn(move || {
        let mut tracer = Tracer::new(outbox, log, save_period.max(SHORTEST_SAVE_PERIOD));
        inputs.trace_until_closed(&mut tracer, epoch_sender);
        tracer.leave()
    });
    let folding = std::thread::Builder::new().stack_size(FOLDING_STACK).spawn(move || {
        let (mut folder, mut next_save) = (Folder::new(code, attaches), Instant::now());
        for Batch { samples, save_at, sampler_time } in or_empty(&batches) {
            let due_save = save_at.filter(|_| Instant::now() >= next_save);
            let mut unclaimed = intervals.lock();
            if let Some(Ok(allocations)) = &mut unclaimed.allocations {
                allocations.tell_functions(|frame| folder.function_at(frame));
            }
            let allocated = due_save.map(|_| unclaimed.take_allocations()).unwrap_or_default();
            let (ends_ns, has_allocations) = (take(&mut unclaimed.ends_ns), unclaimed.has_allocations());
            drop(unclaimed);
            folder.add(samples, ends_ns);
            let now = Instant::now();
            add_allocations(allocated, &intervals, &mut folder);
            if save_at.is_some() {
                folder.catch_up(sampler_time);
            }
            if let Some(wall) = due_save {
                // If this fails, so does the last save, which says why.
                let _ = folder.profile(start, wall, has_allocations).save(&file);
                next_save = now + now.elapsed() * SAVING_PARTS;
            }
        }
        let (traced, rest) = tracing.join().ok()?;
        let allocated = intervals.lock().take_allocations();
        folder.add(rest, take(&mut intervals.lock().ends_ns));
        add_allocations(allocated, &intervals, &mut folder);
        folder.catch_up(traced.sampler_time);
        let gap = intervals.lock().allocations.as_ref().and_then(|read| gap_in(read, &traced, &folder));
        let profile = folder.profile(start, traced.wall, counts_allocations && gap.is_none());
        let warnings = warnings(&traced, !folder.met_selected.is_empty())
            .inspect_err(|_| _ = std::fs::remove_file(&file));
        let gap = gap
            .filter(|_| !traced.expected.is_empty())
            .map(|cause| format!("allocations are left out: {cause}"));
        Some(warnings.and_then(|mut warnings| {
            warnings.extend(gap.into_iter().chain(folder.mismatches()));
            profile
                .save(&file)
                .map(|()| (warnings, traced.was_told_to_stop))
                .map_err(|error| error.to_string())
        }))
    })?;
    let outcome = folding.join().ok().flatten().context("the sampler failed")?;
    // If the command has died, there is nobody to tell.
    let _ = answer(&outcome);
    Ok(())
}

/// The batches, with empty ones between them whenever none comes for a while.
fn or_empty(batches: &Receiver<Batch>) -> impl Iterator<Item = Batch> {
    std::iter::from_fn(|| match batches.recv_timeout(LONGEST_WAIT_FOR_BATCH) {
        Err(RecvTimeoutError::Disconnected) => None,
        batch => Some(batch.unwrap_or_default()),
    })
}

/// The lock is held for one path at a time, since making a row of it may take long.
fn add_allocations(allocated: BTreeMap<u32, Allocated>, intervals: &Intervals, folder: &mut Folder) {
    for (record, allocated) in allocated {
        let frames = intervals.lock().allocations.iter_mut().flatten().map(|read| read.path(record)).next();
        folder.add_allocations(&frames.unwrap_or_default(), allocated);
    }
}

/// Why the counts of allocations are not whole, if they are not.
fn gap_in(allocations: &Result<Allocations>, traced: &trace::Summary, folder: &Folder) -> Option<String> {
    let is_uncounted =
        |read: &Allocations, process| traced.executed.contains(process) && !read.processes.contains(process);
    match allocations {
        Err(error) => Some(format!("there is no memory to share with the program ({error})")),
        Ok(read) if read.is_bypassed() || folder.met_selected.iter().any(|it| is_uncounted(read, it)) => Some(
            "a process did not count them, as happens if a macro installs its allocator, or if it starts as another user or in a sandbox".into(),
        ),
        Ok(read) if read.lost() > 0 => Some(format!("{} of them could not be counted, for want of memory or in a signal handler", read.lost())),
        Ok(_) => None,
    }
}

fn warnings(traced: &trace::Summary, met_selected: bool) -> Answer<Vec<String>> {
    if !traced.expected.is_empty() && !traced.ran_expected && !met_selected && traced.unreadable.is_empty() {
        let cause = "the runner did not execute the program on this machine, as an emulator does not";
        return Err(impossible(cause).to_string());
    }
    let unreadable = traced.unreadable.iter().map(|(program, error)| {
        format!(
            "a process of `{program}` forbids dumps, or a sandbox hides its memory ({error}). \
             Its waits are missing, and its processor time is in the row {UNSAMPLED}"
        )
    });
    let clocks = "this kernel or sandbox does not tell how long threads run. \
                  Preemption counts as processor time, and short bursts of work may be missing";
    Ok(traced
        .warnings
        .iter()
        .cloned()
        .chain(unreadable)
        .chain(traced.lacks_clocks.then(|| clocks.into()))
        .collect())
}

fn answer<T: serde::Serialize>(answer: &Answer<T>) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{}", serde_json::to_string(answer)?)?)
}

/// Finds out before the build whether tracing is allowed, on a child that waits for its input.
fn try_tracing() -> Result<()> {
    let mut child = link::command()?.spawn().context("cannot start a process")?;
    let seized = trace::seize(Pid::from_raw(child.id() as i32));
    child.kill()?;
    child.wait()?;
    seized.map_err(|error| anyhow!(trace::refusal(error)))
}

/// What the tracing thread waits for, beside its next tick.
struct Inputs {
    signals: SignalFd,
    listener: UnixListener,
}

impl Inputs {
    fn open() -> Result<Self> {
        let signals = SigSet::from_iter([Signal::SIGCHLD, Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP]);
        signals.thread_block()?;
        let listener = UnixListener::bind_addr(&link::address(std::process::id())?);
        let signals = SignalFd::with_flags(&signals, SfdFlags::SFD_CLOEXEC)?;
        ensure!(std::fs::exists("/proc/self/task")?, "/proc is not mounted");
        Ok(Self { signals, listener: listener.context("cannot open a socket")? })
    }

    /// Returns when the input is closed. The signals that stop a program only wake it: the program may
    /// have been sent them too, and has its last steps to take.
    fn trace_until_closed(&self, tracer: &mut Tracer, epochs: mpsc::Sender<Option<Instant>>) {
        let (input, mut epoch) = (std::io::stdin(), None);
        loop {
            let timeout = tracer.work().map(Into::into);
            if std::mem::replace(&mut epoch, tracer.epoch()) != epoch {
                let _ = epochs.send(epoch);
            }
            let files = [self.signals.as_fd(), self.listener.as_fd(), input.as_fd()];
            let mut files = files.map(|file| PollFd::new(file, PollFlags::POLLIN));
            let _ = ppoll(&mut files, timeout, None);
            let [has_signal, has_runner, is_closed] = files.map(|file| file.any() == Some(true));
            if has_signal {
                let _ = self.signals.read_signal();
            }
            if has_runner && let Ok((mut stream, _)) = self.listener.accept() {
                let problem = admit(&mut stream, tracer).err().map(|error| format!("{error:#}"));
                let _ = stream.write_all(problem.unwrap_or_default().as_bytes());
            }
            if is_closed {
                return;
            }
        }
    }
}

fn admit(stream: &mut UnixStream, tracer: &mut Tracer) -> Result<()> {
    let runner = getsockopt(stream, sockopt::PeerCredentials)?;
    ensure!(runner.uid() == geteuid().as_raw(), "the program runs as another user");
    let (mut id, mut program) = ([0; 4], Vec::new());
    stream.set_read_timeout(Some(Duration::from_secs(10)))?;
    stream.read_exact(&mut id)?;
    stream.read_to_end(&mut program)?;
    let process = Pid::from_raw(i32::from_ne_bytes(id));
    let outcome = match program.is_empty() {
        true => tracer.attach(process),
        false => tracer.adopt(process, OsString::from_vec(program).into()).map_err(trace::refusal),
    };
    outcome.map_err(|cause| anyhow!(cause))
}
