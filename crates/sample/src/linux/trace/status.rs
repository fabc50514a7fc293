//! What `/proc` shows of a thread, without stopping it.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;

use nix::libc;
use nix::unistd::Pid;
use procfs_core::FromRead;

use crate::linux::cpu::Call;
use crate::linux::files;

/// Its files stay open, since they are read a thousand times a second.
pub struct Status {
    syscall: Line,
    schedstat: Line,
    stat: Line,
}

#[derive(Clone, Copy)]
pub enum State {
    /// On a processor, or waiting for one.
    Running,
    /// Where, if the kernel tells.
    Asleep(Option<Position>),
    Gone,
}

#[derive(Clone, Copy)]
pub struct Position {
    pub sp: u64,
    pub pc: u64,
    /// It may also wait for a page.
    pub call: Option<Call>,
}

/// The scheduler's totals, which are exact whenever the thread is off the processor.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Clocks {
    pub running_ns: u64,
    /// Ready to run, and waiting for a processor. A wait is added when it ends.
    pub queued_ns: u64,
    /// How often it was given one.
    pub turns: u64,
}

impl Clocks {
    pub fn since(self, earlier: Self) -> Self {
        Self {
            running_ns: self.running_ns.saturating_sub(earlier.running_ns),
            queued_ns: self.queued_ns.saturating_sub(earlier.queued_ns),
            turns: self.turns.saturating_sub(earlier.turns),
        }
    }
}

impl Status {
    pub fn of(thread: Pid) -> Self {
        let line = |name| Line { thread, name, kept: None };
        Self { syscall: line("syscall"), schedstat: line("schedstat"), stat: line("stat") }
    }

    /// It fails in a program that forbids dumps, and in a sandbox that lacks the file.
    pub fn state(&mut self) -> io::Result<State> {
        self.syscall.parse(|line| {
            if line == "running" {
                return Some(State::Running);
            }
            let (number, rest) = line.split_once(' ')?;
            let words = rest.split(' ').map(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok());
            let words: Vec<_> = words.collect::<Option<_>>()?;
            let (arguments, &[sp, pc]) = words.split_last_chunk()?;
            let call = arguments.try_into().ok().zip(number.parse().ok());
            let call = call.map(|(arguments, number)| Call { number, arguments });
            Some(if sp == 0 { State::Gone } else { State::Asleep(Some(Position { sp, pc, call })) })
        })
    }

    /// What anyone may know of any thread.
    pub fn public_state(&mut self) -> io::Result<State> {
        let state = self.stat.parse(|line| match line.rsplit_once(") ")?.1.chars().next()? {
            'R' => Some(State::Running),
            'Z' | 'X' => Some(State::Gone),
            _ => Some(State::Asleep(None)),
        });
        state.or_else(
            |error| if error.raw_os_error() == Some(libc::ESRCH) { Ok(State::Gone) } else { Err(error) },
        )
    }

    /// A kernel that keeps none lacks the file, or shows zeros.
    pub fn clocks(&mut self) -> io::Result<Clocks> {
        self.schedstat.parse(|line| {
            let mut numbers = line.split(' ').map(|word| word.parse().ok());
            let (running_ns, queued_ns, turns) = (numbers.next()??, numbers.next()??, numbers.next()??);
            (turns > 0).then_some(Clocks { running_ns, queued_ns, turns })
        })
    }
}

/// A file of one line. Past the limit on open files, it is opened for each reading.
struct Line {
    thread: Pid,
    name: &'static str,
    kept: Option<File>,
}

impl Line {
    fn parse<T>(&mut self, parse: impl FnOnce(&str) -> Option<T>) -> io::Result<T> {
        let file = self.kept.take().map_or_else(|| File::open(path(self.thread, self.name)), Ok)?;
        let mut line = [0; 256];
        let length = file.read_at(&mut line, 0);
        self.kept = Some(file).filter(files::may_keep);
        parse(String::from_utf8_lossy(&line[..length?]).trim_end()).ok_or(ErrorKind::InvalidData.into())
    }
}

/// The short path is quicker to open, but its `stat` adds up all threads of the process.
fn path(thread: Pid, file: &str) -> String {
    if file == "stat" {
        format!("/proc/{thread}/task/{thread}/stat")
    } else {
        format!("/proc/{thread}/{file}")
    }
}

fn text(thread: Pid, file: &str) -> io::Result<String> {
    let mut bytes = [0; 4096];
    let (mut file, mut text) = (File::open(path(thread, file))?, String::new());
    loop {
        // `/proc` fills the buffer if it can, so a short read is the last.
        let length = io::Read::read(&mut file, &mut bytes)?;
        text += &String::from_utf8_lossy(&bytes[..length]);
        if length < bytes.len() {
            return Ok(text);
        }
    }
}

fn field<T>(thread: Pid, name: &str, parse: impl FnOnce(&str) -> Option<T>) -> io::Result<T> {
    let text = text(thread, "status")?;
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    value.and_then(|value| parse(value.trim())).ok_or(ErrorKind::InvalidData.into())
}

pub fn process_of(thread: Pid) -> io::Result<Pid> {
    field(thread, "Tgid", |id| id.parse().ok().map(Pid::from_raw))
}

pub fn parent_of(process: Pid) -> io::Result<Pid> {
    field(process, "PPid", |id| id.parse().ok().map(Pid::from_raw))
}

/// The one that it is on or was on last, and whether it has a real-time policy.
pub fn processor_of(thread: Pid) -> io::Result<(usize, bool)> {
    let stat = procfs_core::process::Stat::from_read(text(thread, "stat")?.as_bytes()).ok();
    let found = stat.and_then(|stat| Some((stat.processor?.try_into().ok()?, stat.priority < 0)));
    found.ok_or(ErrorKind::InvalidData.into())
}

pub fn preemptions(thread: Pid) -> io::Result<u64> {
    field(thread, "nonvoluntary_ctxt_switches", |count| count.parse().ok())
}

/// `name` is `Uid` or `Gid`.
pub fn effective_id(thread: Pid, name: &str) -> io::Result<u32> {
    field(thread, name, |ids| ids.split_whitespace().nth(1)?.parse().ok())
}

pub fn has_capabilities(thread: Pid) -> bool {
    field(thread, "CapPrm", |mask| u64::from_str_radix(mask, 16).ok()).is_ok_and(|mask| mask != 0)
}

pub fn has_handler(thread: Pid, signal: i32) -> bool {
    let caught = field(thread, "SigCgt", |mask| u64::from_str_radix(mask, 16).ok());
    caught.map_or(true, |caught| caught >> (signal - 1) & 1 == 1)
}

pub fn tracer_of(thread: Pid) -> Option<Pid> {
    field(thread, "TracerPid", |id| id.parse().ok().filter(|&id| id != 0).map(Pid::from_raw)).ok()
}

pub fn tracer_of_any_thread(process: Pid) -> Option<Pid> {
    threads_of(process).into_iter().find_map(tracer_of)
}

/// None if the process has ended.
pub fn threads_of(process: Pid) -> Vec<Pid> {
    let entries = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok().map(Pid::from_raw)).collect()
}

/// At most 15 bytes. A thread that was given none has that of the one that made it.
pub fn name(thread: Pid) -> io::Result<String> {
    Ok(text(thread, "comm")?.trim_end_matches('\n').into())
}
