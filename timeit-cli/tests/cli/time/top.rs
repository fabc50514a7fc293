//! `top` in a pseudo-terminal, whose output an emulator turns into a screen.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ExitStatus};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use timeit_profile::Profile;

use super::{phases, with_phases};
use crate::support::Sandbox;

struct Terminal {
    /// The two ends: ours, and the program's.
    ends: [File; 2],
    emulator: vt100::Parser,
    program: Child,
}

impl Terminal {
    fn start(sandbox: &Sandbox) -> Self {
        let (mut ours, mut theirs) = (0, 0);
        // SAFETY: `openpty` fills in two new descriptors, which are then owned here alone.
        let ends = unsafe {
            assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null(), &size(120, 40)), 0);
            libc::fcntl(ours, libc::F_SETFL, libc::O_NONBLOCK);
            [ours, theirs].map(|end| File::from_raw_fd(end))
        };
        let mut command = sandbox.command("top run.json");
        let end = || ends[1].try_clone().unwrap();
        command.env("TERM", "xterm").stdin(end()).stdout(end()).stderr(end());
        // SAFETY: both calls may be made between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY, 0);
                Ok(())
            })
        };
        let mut terminal =
            Self { program: command.spawn().unwrap(), ends, emulator: vt100::Parser::new(40, 120, 0) };
        terminal.await_text("q quit");
        terminal.until(|it| it.is_taken() == [true; 3]);
        terminal
    }

    fn read(&mut self) {
        let mut bytes = Vec::new();
        let _ = self.ends[0].read_to_end(&mut bytes);
        self.emulator.process(&bytes);
    }

    #[track_caller]
    fn until(&mut self, is_done: impl Fn(&Self) -> bool) -> String {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed().as_secs() < 60, "{}", self.emulator.screen().contents());
            std::thread::sleep(Duration::from_millis(10));
            self.read();
        }
        self.emulator.screen().contents()
    }

    #[track_caller]
    fn await_text(&mut self, text: &str) -> String {
        self.until(|terminal| terminal.emulator.screen().contents().contains(text))
    }

    fn press(&mut self, keys: &str) {
        self.ends[0].write_all(keys.as_bytes()).unwrap();
    }

    fn signal(&self, signal: i32) {
        // SAFETY: it takes no pointer, and the child has not been waited for.
        unsafe { libc::kill(self.program.id() as i32, signal) };
    }

    /// Raw mode, the alternate screen and the hidden cursor.
    fn is_taken(&self) -> [bool; 3] {
        // SAFETY: zeros are a valid `termios`, which the call fills in.
        let modes = unsafe {
            let mut modes: libc::termios = std::mem::zeroed();
            assert_eq!(libc::tcgetattr(self.ends[1].as_raw_fd(), &mut modes), 0);
            modes.c_lflag
        };
        let screen = self.emulator.screen();
        [modes & (libc::ECHO | libc::ICANON) == 0, screen.alternate_screen(), screen.hide_cursor()]
    }

    fn end(mut self) -> ExitStatus {
        self.until(|terminal| terminal.is_taken() == [false; 3]);
        let status = self.program.wait().unwrap();
        self.read();
        assert_eq!(self.is_taken(), [false; 3]);
        status
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.program.kill().and_then(|()| self.program.wait());
    }
}

fn size(columns: u16, rows: u16) -> libc::winsize {
    libc::winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }
}

#[test]
fn it_follows_a_file_and_obeys_its_keys_at_any_size() {
    let sandbox = with_phases();
    let save = |seconds, text: &str| {
        sandbox.write("draft", phases(seconds, 1, text).to_string());
        std::fs::rename(sandbox.path("draft"), sandbox.path("run.json")).unwrap();
    };
    let mut terminal = Terminal::start(&sandbox);
    let screen = terminal.await_text("2 threads");
    assert!(
        screen.contains("from 3.00s to 6.00s") && screen.contains("step();") && !screen.contains("load();"),
        "{screen}"
    );

    for (columns, rows) in [(3, 2), (80, 24)] {
        terminal.emulator.screen_mut().set_size(rows.max(24), columns.max(80));
        // SAFETY: the call only reads the size.
        unsafe { libc::ioctl(terminal.ends[0].as_raw_fd(), libc::TIOCSWINSZ, &size(columns, rows)) };
        terminal.until(|it| {
            it.emulator.screen().rows(0, 80).nth(rows as usize - 1).is_some_and(|row| row.starts_with("↑↓"))
        });
    }
    let screen = terminal.await_text("q quit");
    assert!(screen.contains("step();  app.rs:6") && screen.contains("2 threads"), "{screen}");

    terminal.press("\r");
    terminal.await_text("6 │     step();");
    terminal.press("\x7fs+");
    terminal.await_text("the last 6.00s, by alloc-count");
    terminal.await_text("load();");

    terminal.press(" ");
    terminal.await_text("[paused]");
    save(9, "\x1b[2J\x1b]0;t\x07\u{202e}字");
    std::thread::sleep(Duration::from_millis(600));
    terminal.press("w");
    terminal.await_text("saved the run so far as timeit-top-1.json");
    assert_eq!(Profile::load(sandbox.path("timeit-top-1.json")).unwrap().wall().as_secs(), 6);
    terminal.press(" ");
    terminal.await_text("from 3.00s to 9.00s");
    terminal.await_text(r"\u{1b}[2J\u{1b}]0;t\u{7}\u{202e}字");
    terminal.press("q");
    assert!(terminal.end().success());
}

#[test]
fn it_gives_the_terminal_back_on_every_way_out() {
    let sandbox = with_phases();
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let terminal = Terminal::start(&sandbox);
        terminal.signal(signal);
        assert_eq!(terminal.end().signal(), Some(signal));
    }
    let mut terminal = Terminal::start(&sandbox);
    terminal.press("\x1a");
    let state = format!("/proc/{}/status", terminal.program.id());
    terminal.until(|it| {
        it.is_taken() == [false; 3] && std::fs::read_to_string(&state).unwrap().contains("(stopped)")
    });
    terminal.signal(libc::SIGCONT);
    terminal.await_text("q quit");
    terminal.until(|it| it.is_taken() == [true; 3]);
    terminal.press("\x03");
    assert!(terminal.end().success());
}

#[test]
fn a_pipe_gets_one_screen_and_a_bad_file_an_error() {
    let sandbox = with_phases();
    let screen = sandbox.timeit("top run.json --last 1s").ended_with(0).shows("from 5.00s to 6.00s").stdout;
    assert!(screen.contains("step();  app.rs:6") && !screen.contains(['\x1b', '↑']), "{screen}");
    sandbox.timeit("top run.json --sort peak").ended_with(0).shows("No row has `peak` to sort by");
    sandbox.timeit("top app.rs --once").ended_with(2).says("not a timeit profile");
    sandbox.timeit("top none.json --once").ended_with(2).says("cannot read none.json");
    sandbox.package(".", "[workspace]", "main.rs", "");
    sandbox.timeit("top --once --target-dir target").ended_with(2).says("no run is going on");
}
