//! Lets go of the processes that tracing would break, and says what is missing for that.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::libc;
use nix::sys::ptrace;
use nix::unistd::Pid;

use super::control::{self, Event};
use super::programs::{self, Conflict, Programs};
use super::shared::{Shared, Summary};
use super::status;
use crate::linux::cpu::{self, Call};

/// A debugger waits this long at most for us to let go of its target.
const LONGEST_HOLD: Duration = Duration::from_secs(2);
const REMEDY: &str = "`--probes` traces nothing";
const TRACES: &str =
    "uses ptrace, so its child processes were not sampled, and nothing else could trace it meanwhile";

#[derive(Default)]
pub struct Releases {
    programs: Programs,
    /// Each of their threads is let go at its next stop.
    processes: HashSet<Pid>,
    /// Those that are sampled, but may want to trace their children.
    parents: HashSet<Pid>,
    restarts: HashMap<Pid, Restart>,
    /// They are stopped until no thread of `processes` is left.
    debuggers: Vec<(Pid, Instant)>,
}

/// A process that is to execute its program again, untraced, in place of its first system call.
struct Restart {
    call: Call,
    /// Whether it has left the `execve` that we saw.
    has_begun: bool,
}

impl Releases {
    /// Looks at a process that has just executed a program, and tells whether it is to be sampled.
    /// If not, it is resumed from here.
    pub fn executed(&mut self, id: Pid, shared: &mut Shared) -> bool {
        let (link, name) = (PathBuf::from(format!("/proc/{id}/exe")), shared.process(id).name.clone());
        let (program, file) = match link.read_link().and_then(|program| Ok((program, link.metadata()?))) {
            Ok(found) => found,
            Err(error) => {
                shared.log.failure("find its program", id, &error);
                let warning = format!(
                    "`{name}` cannot be read; if it is set-user-ID, it gained no privileges. {REMEDY}"
                );
                shared.summary.warnings.insert(warning);
                return true;
            }
        };
        shared.log.note(format_args!("process {id} runs {}", program.display()));
        shared.summary.executed.insert(id.as_raw() as u32);
        let is_expected = shared.summary.expected.contains(&program);
        shared.summary.ran_expected |= is_expected;
        let Some(conflict) = self.programs.conflict(id, &link, &file) else { return true };
        let (is_sampled, warning) = match conflict {
            Conflict::Privileges => match repeat_of_exec(id, (file.dev(), file.ino()), shared) {
                Some(call) => {
                    self.restarts.insert(id, Restart { call, has_begun: false });
                    control::resume(id, Event::Executed, true);
                    (false, "was not sampled, since a traced program gains no privileges".into())
                }
                None => (true, format!("gained no privileges, since it was traced. {REMEDY}")),
            },
            Conflict::LeakCheck => {
                control::detach(id, Event::Executed);
                (false, format!("was not sampled, since LeakSanitizer fails in a traced process. {REMEDY}"))
            }
            Conflict::Tracing if is_expected => {
                self.parents.insert(id);
                (true, format!("{TRACES}. {REMEDY}"))
            }
            Conflict::Tracing => {
                self.hold_debugger(id, shared);
                (false, "traces programs itself, so neither it nor what it started was sampled".into())
            }
        };
        shared.summary.warnings.insert(format!("`{name}` {warning}"));
        if !is_sampled {
            shared.processes.remove(&id);
        }
        is_sampled
    }

    /// Looks at a process that runs already, before it is traced. An error says why it must not be.
    pub fn admit(&mut self, id: Pid, summary: &mut Summary) -> Result<(), String> {
        match programs::by_symbols(format!("/proc/{id}/exe").as_ref()) {
            Some(Conflict::LeakCheck) => {
                return Err("it has LeakSanitizer, which fails in a traced process".into());
            }
            Some(_) => {
                self.parents.insert(id);
                summary.warnings.insert(format!("the program {TRACES}"));
            }
            None => {}
        }
        Ok(())
    }

    /// A debugger that is to attach has its target's id among its arguments.
    fn hold_debugger(&mut self, id: Pid, shared: &mut Shared) {
        let words = std::fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
        let numbers = words
            .split(|byte| !byte.is_ascii_digit())
            .filter_map(|word| str::from_utf8(word).ok()?.parse().ok());
        for target in numbers.map(Pid::from_raw).filter(|&target| target != id) {
            if let Some(process) = shared.processes.get(&target) {
                let warning = format!(
                    "`{}` was sampled only until a debugger was started for it. {REMEDY}",
                    process.name
                );
                shared.summary.warnings.insert(warning);
                self.processes.insert(target);
            }
        }
        self.debuggers.push((id, Instant::now()));
    }

    /// Call it at the first stop of a process that was forked.
    pub fn forked(&mut self, id: Pid) {
        if !self.parents.is_empty()
            && status::parent_of(id).is_ok_and(|parent| self.parents.contains(&parent))
        {
            self.processes.insert(id);
        }
    }

    pub fn includes(&self, process: Pid) -> bool {
        self.processes.contains(&process)
    }

    /// Forgets a process that has ended, or is about to be looked at anew.
    pub fn forget(&mut self, id: Pid) {
        self.processes.remove(&id);
        self.parents.remove(&id);
        self.restarts.remove(&id);
    }

    /// Lets the debuggers start once their targets are free. `traced` has the process of each thread.
    pub fn finish(&mut self, traced: impl Iterator<Item = Pid>) {
        if self.processes.is_empty() && self.debuggers.is_empty() {
            return;
        }
        self.processes = traced.filter(|process| self.processes.contains(process)).collect();
        let is_due =
            |(_, since): &mut (Pid, Instant)| self.processes.is_empty() || since.elapsed() > LONGEST_HOLD;
        self.debuggers.extract_if(.., is_due).for_each(|(id, _)| control::detach(id, Event::Executed));
    }

    /// Takes the stop if it is of a process on its way to executing its program again.
    pub fn takes(&mut self, id: Pid, event: Event) -> bool {
        let Some(restart) = self.restarts.get_mut(&id) else { return false };
        if event == Event::Call && std::mem::replace(&mut restart.has_begun, true) {
            if let Ok(registers) = ptrace::getregs(id) {
                cpu::replace_call(id, &registers, restart.call);
            }
            self.restarts.remove(&id);
            control::detach(id, event);
        } else {
            control::resume(id, event, true);
        }
        true
    }
}

/// The kernel has left the path, the arguments and the environment on the new stack. There is no such call
/// if the path is a script's, or no longer leads to the file with this device and inode.
fn repeat_of_exec(id: Pid, file: (u64, u64), shared: &mut Shared) -> Option<Call> {
    let vector = std::fs::read(format!("/proc/{id}/auxv")).ok()?;
    let words: Vec<_> = vector.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect();
    let &[_, path] = words.as_chunks().0.iter().find(|[key, _]| *key == libc::AT_EXECFN)?;
    let mut memory = shared.memory(id, id);
    let text = memory.bytes(path, libc::PATH_MAX as usize);
    let text = OsStr::from_bytes(text.split(|&byte| byte == 0).next()?);
    let found = Path::new(&format!("/proc/{id}/cwd")).join(text).metadata().ok()?;
    let count = cpu::context(&ptrace::getregs(id).ok()?).sp;
    let (arguments, environment) = (count + 8, count + 8 * (memory.word(count)? + 2));
    let call = Call { number: libc::SYS_execve, arguments: [path, arguments, environment, 0, 0, 0] };
    ((found.dev(), found.ino()) == file).then_some(call)
}
