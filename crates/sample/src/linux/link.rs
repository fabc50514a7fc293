//! How the command and its runners talk to the sampler.
//!
//! The command writes its orders to its input, and closes that to end it. So it also ends if the
//! command dies. It answers on its output, and saves the profile in a file. A runner asks to be traced through a socket.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use rustix::process::{PTracer, Pid, set_ptracer};
use serde::de::DeserializeOwned;
use timeit_profile::Profile;

use crate::orders::Orders;
use crate::refusal::impossible;

/// The first argument of the sampler's process.
pub const FLAG: &str = "--timeit-sampler";

/// A line of the sampler's output, as JSON: first whether it can trace, and at the end what it noticed.
pub type Answer<T> = Result<T, String>;

pub fn address(sampler: u32) -> std::io::Result<SocketAddr> {
    SocketAddr::from_abstract_name(format!("timeit-sampler-{sampler}"))
}

/// Another process of this program, which serves as a sampler.
pub fn command() -> std::io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(FLAG).stdin(Stdio::piped()).stdout(Stdio::piped());
    Ok(command)
}

/// A sampler that waits for programs.
pub struct Sampler {
    process: Child,
    output: BufReader<ChildStdout>,
    profile: PathBuf,
}

impl Sampler {
    /// Fails at once if this system does not let it trace.
    pub fn start(orders: &Orders) -> Result<Self> {
        // In a group of its own it gets no signal from the terminal, which the program could not take
        // while its tracer was stopped.
        let spawned = command().and_then(|mut command| command.process_group(0).spawn());
        let mut process = spawned.context("cannot start the sampler")?;
        let output = BufReader::new(process.stdout.take().context("the sampler has no output")?);
        let mut input = process.stdin.as_ref().context("the sampler has no input")?;
        writeln!(input, "{}", serde_json::to_string(orders)?).context("cannot write to the sampler")?;
        let mut sampler = Self { process, output, profile: orders.profile.clone() };
        sampler.answer::<()>().map_err(impossible)?;
        Ok(sampler)
    }

    /// What [`enlist`] needs.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Has it trace a process that runs already.
    pub fn attach(&self, process: u32) -> Result<()> {
        ask_to_trace(self.id(), process, Path::new(""))
    }

    /// Lets go of any program that still runs. With the profile comes whether one was told to stop by a signal.
    pub fn finish(mut self, warnings: &mut Vec<String>) -> Result<(Profile, bool)> {
        drop(self.process.stdin.take());
        let (problems, was_told_to_stop) = self.answer::<(Vec<String>, bool)>()?;
        warnings.extend(problems);
        let profile = Profile::load(&self.profile).context("cannot read the sampler's profile");
        self.process.wait()?;
        Ok((profile?, was_told_to_stop))
    }

    fn answer<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        ensure!(line.ends_with('\n'), "the sampler ended with {}", self.process.wait()?);
        serde_json::from_str::<Answer<T>>(&line)?.map_err(|problem| anyhow!(problem))
    }
}

/// Has the sampler trace this process, which is about to become `program` or a command that runs it.
pub fn enlist(sampler: u32, program: &Path) -> Result<()> {
    // By default, Yama lets only an ancestor trace. Without Yama this fails, and is not needed.
    let _ = Pid::from_raw(sampler as i32).map(|sampler| set_ptracer(PTracer::ProcessID(sampler)));
    ask_to_trace(sampler, std::process::id(), &program.canonicalize().context("cannot find the program")?)
}

/// `program` is empty unless the process is about to execute it.
fn ask_to_trace(sampler: u32, process: u32, program: &Path) -> Result<()> {
    let ask = || {
        let mut stream = UnixStream::connect_addr(&address(sampler)?)?;
        // gVisor does not tell which process is at the other end of a socket.
        stream.write_all(&process.to_ne_bytes())?;
        stream.write_all(program.as_os_str().as_bytes())?;
        stream.shutdown(std::net::Shutdown::Write)?;
        let mut problem = String::new();
        stream.read_to_string(&mut problem).map(|_| problem)
    };
    let problem = ask().context("cannot reach the sampler")?;
    ensure!(problem.is_empty(), impossible(problem));
    Ok(())
}
