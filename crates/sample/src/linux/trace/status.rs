//! What `/proc` shows of a thread, without stopping it.

use std::fs::File;
use std::os::unix::fs::FileExt;

use nix::unistd::Pid;

use crate::linux::cpu::Call;

/// Its files stay open, since they are read a thousand times a second.
pub struct Status {
    syscall: File,
    /// A kernel may be built without it.
    schedstat: Option<File>,
}

#[derive(Clone, Copy)]
pub enum State {
    /// On a processor, or waiting for one.
    Running,
    Asleep {
        sp: u64,
        pc: u64,
        /// It may also wait for a page.
        call: Option<Call>,
    },
    Gone,
}

/// The scheduler's totals, which are exact whenever the thread is off the processor.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Clocks {
    pub running_ns: u64,
    /// Ready to run, and waiting for a processor.
    pub queued_ns: u64,
    /// How often it was given one.
    pub turns: u64,
}

impl Status {
    pub fn open(thread: Pid) -> Option<Self> {
        let open = |file| File::open(path(thread, file)).ok();
        Some(Self { syscall: open("syscall")?, schedstat: open("schedstat") })
    }

    pub fn state(&self) -> State {
        let state = with_line(&self.syscall, |line| {
            if line == "running" {
                return Some(State::Running);
            }
            let (number, rest) = line.split_once(' ')?;
            let words = rest.split(' ').map(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok());
            let words: Vec<_> = words.collect::<Option<_>>()?;
            let (arguments, &[sp, pc]) = words.split_last_chunk()?;
            let call = arguments.try_into().ok().zip(number.parse().ok());
            let call = call.map(|(arguments, number)| Call { number, arguments });
            (sp != 0).then_some(State::Asleep { sp, pc, call })
        });
        state.unwrap_or(State::Gone)
    }

    pub fn clocks(&self) -> Option<Clocks> {
        with_line(self.schedstat.as_ref()?, |line| {
            let mut numbers = line.split(' ').map(|word| word.parse().ok());
            let (running_ns, queued_ns, turns) = (numbers.next()??, numbers.next()??, numbers.next()??);
            (turns > 0).then_some(Clocks { running_ns, queued_ns, turns })
        })
    }
}

fn with_line<T>(file: &File, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let mut line = [0; 256];
    let length = file.read_at(&mut line, 0).ok()?;
    parse(str::from_utf8(&line[..length]).ok()?.trim_end())
}

fn path(thread: Pid, file: &str) -> String {
    format!("/proc/{thread}/task/{thread}/{file}")
}

fn text(thread: Pid, file: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&std::fs::read(path(thread, file)).ok()?).into())
}

pub fn field(thread: Pid, name: &str) -> Option<String> {
    text(thread, "status")?.lines().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
}

pub fn process_of(thread: Pid) -> Option<Pid> {
    field(thread, "Tgid:")?.parse().ok().map(Pid::from_raw)
}

/// Whether this process has a tracer.
pub fn is_traced() -> bool {
    field(Pid::this(), "TracerPid:").is_some_and(|tracer| tracer != "0")
}

/// At most 15 bytes. A thread that was given none has that of the one that made it.
pub fn name(thread: Pid) -> Option<String> {
    Some(text(thread, "comm")?.trim_end_matches('\n').into())
}
