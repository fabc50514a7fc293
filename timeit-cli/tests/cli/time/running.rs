//! A real program in two phases, with each method.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use timeit_profile::{Profile, header_of, window};

use crate::support::{Outcome, RUN, Sandbox, functions, target};

/// It goes on until its input ends.
const PROGRAM: &str = r#"use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
static IS_OVER: AtomicBool = AtomicBool::new(false);
fn warm_up() {
    let start = std::time::Instant::now();
    while start.elapsed().as_millis() < 600 { black_box(vec![0u8; 111]); }
}
fn serve() {
    while !IS_OVER.load(Relaxed) { black_box(vec![0u8; 222]); std::thread::yield_now(); }
}
fn main() {
    warm_up();
    let workers = [(); 2].map(|()| std::thread::Builder::new().name("worker".into()).spawn(serve).unwrap());
    println!("{}", std::process::id());
    let _ = std::io::stdin().read_line(&mut String::new());
    IS_OVER.store(true, Relaxed);
    workers.into_iter().for_each(|worker| worker.join().unwrap());
}
"#;

fn project() -> Sandbox {
    let project = Sandbox::building();
    project.package(".", "[workspace]\n[profile.dev]\ndebug = true", "main.rs", PROGRAM);
    project
}

/// Returns once the program serves, with its id.
fn start(mut command: Command) -> (Child, String) {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let id = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    (child, id)
}

/// Under Yama's usual setting, only a program that allows it can be traced by one that is not its ancestor.
fn traceable() -> Command {
    let mut command = Command::new(target().join("debug/app"));
    let allow = || {
        // SAFETY: it takes no pointer. It fails where there is no Yama, and is then not needed.
        unsafe { libc::prctl(libc::PR_SET_PTRACER, libc::PR_SET_PTRACER_ANY) };
        Ok(())
    };
    // SAFETY: the closure only makes a system call.
    unsafe { command.pre_exec(allow) };
    command
}

fn allocs(profile: &Profile, size: &str) -> u64 {
    let rows = profile.rows().filter(|row| row.text().starts_with("black_box") && row.text().contains(size));
    rows.map(|row| row.allocs().unwrap()).sum()
}

#[test]
fn a_run_is_watched_and_then_cut_into_its_phases() {
    let project = project();
    for method in ["--sample", "--probes"] {
        let mut command = project.command(&format!("{RUN} {method}"));
        command.env("TIMEIT_EVERY", "100ms");
        let (run, _) = start(command);
        let is_serving = |_: &u32| {
            std::thread::sleep(Duration::from_millis(300));
            let screen = project.timeit("top --last 200ms").stdout;
            screen.contains("main.rs:9") && !screen.contains("main.rs:6")
        };
        let was_seen = (0..100).any(|attempt| is_serving(&attempt));
        let profile = Outcome::from(run.wait_with_output().unwrap()).ended_with(0).saved(&project);
        assert!(was_seen, "{method}");

        let (header, wall_ns) = (header_of(&profile), profile.wall().as_nanos() as u64);
        let timeline = header.timeline.as_ref().unwrap();
        let workers = timeline.lanes.iter().filter(|&&thread| header.threads[thread as usize] == "worker");
        assert_eq!(workers.count(), 2, "{method}");
        let serving_ns = profile.find("serve").filter_map(|row| row.first()).min().unwrap().as_nanos() as u64;
        let next = timeline.intervals.partition_point(|interval| interval.end_ns < serving_ns);
        let (before, after) = (timeline.start_of(next), timeline.start_of(next + 1).min(wall_ns - 1));
        let [early, rest, late] = [(None, Some(before)), (Some(before), None), (Some(after), None)]
            .map(|(from, to)| window(&profile, from, to).unwrap());
        assert!(allocs(&early, "111") > 0 && allocs(&late, "222") > 0, "{method}");
        assert_eq!((allocs(&early, "222"), allocs(&late, "111")), (0, 0), "{method}");
        assert_eq!(allocs(&early, "111") + allocs(&rest, "111"), allocs(&profile, "111"), "{method}");
        assert_eq!(early.time() + rest.time(), profile.time(), "{method}");
    }
}

#[test]
fn attach_samples_a_plain_program_and_leaves_it_running() {
    let project = project();
    Outcome::of(project.program("cargo", "build").env("CARGO_PROFILE_DEV_DEBUG", "true")).ended_with(0);
    let (program, id) = start(traceable());
    let attach = format!("attach {id} --for 300ms");
    let profile = project.timeit(&attach).ended_with(0).never_says("warning").saved(&project);
    assert_eq!(functions(&profile), ["app::main", "app::serve"]);
    let reading = profile.at("main.rs:15").next().unwrap().time();
    assert!(reading > Duration::from_millis(200) && reading <= profile.wall(), "{reading:?}");

    let elsewhere = Sandbox::new();
    let mut until_stopped =
        elsewhere.command(&format!("attach {id} -o p.json")).stderr(Stdio::piped()).spawn().unwrap();
    let said = BufReader::new(until_stopped.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(said.contains("until Ctrl-C"), "{said}");
    project.timeit(&attach).ended_with(2).says("traces it already");
    // SAFETY: it takes no pointer, and the child has not been waited for.
    unsafe { libc::kill(until_stopped.id() as i32, libc::SIGINT) };
    Outcome::from(until_stopped.wait_with_output().unwrap()).ended_with(0).says("only native rows");
    assert!(elsewhere.read("p.json").contains("app::serve"));

    // First the lines move unnoticed by the file's time, as when a program is copied to another checkout.
    project.write("src/main.rs", format!("\n\n\n\n{PROGRAM}"));
    let file = std::fs::File::options().write(true).open(project.path("src/main.rs")).unwrap();
    for (modified, warning) in [
        (std::time::UNIX_EPOCH, "not where the program has them"),
        (std::time::SystemTime::now(), "has changed since"),
    ] {
        file.set_modified(modified).unwrap();
        assert_eq!(functions(&project.timeit(&attach).ended_with(0).says(warning).saved(&project)), [""; 0]);
    }

    assert!(std::fs::read_to_string(format!("/proc/{id}/status")).unwrap().contains("TracerPid:\t0\n"));
    assert!(program.wait_with_output().unwrap().status.success());
    project.timeit(&attach).ended_with(2).says("no such process");
}

/// It prints its id once it waits for its input, with a timeout of ten minutes.
const WAITS: &str = r#"unsafe extern "C" {
    fn epoll_create1(flags: i32) -> i32;
    fn epoll_ctl(poller: i32, operation: i32, file: i32, event: *const [u64; 2]) -> i32;
    fn epoll_wait(poller: i32, events: *mut [u64; 2], most: i32, millis: i32) -> i32;
}
fn main() {
    let (id, poller) = (std::process::id(), unsafe { epoll_create1(0) });
    assert_eq!(unsafe { epoll_ctl(poller, 1, 0, &[1, 0]) }, 0);
    std::thread::spawn(move || {
        let is_waiting = || std::fs::read_to_string("/proc/self/syscall").unwrap().contains("0x927c0 ");
        while !is_waiting() { std::thread::yield_now(); }
        println!("{id}");
    });
    assert_eq!(unsafe { epoll_wait(poller, &mut [0; 2], 1, 0x927c0) }, 1);
}
"#;

#[test]
fn attach_does_not_start_a_running_timeout_again() {
    let project = Sandbox::building();
    project.package(".", "[workspace]", "main.rs", WAITS);
    // With frame pointers, a whole stack takes registers that only a stop would give.
    let mut build = project.program("cargo", "rustc -- -Cforce-frame-pointers=yes");
    Outcome::of(&mut build).ended_with(0);
    let (program, id) = start(traceable());
    let turns = || {
        std::thread::sleep(Duration::from_millis(100));
        let clocks = std::fs::read_to_string(format!("/proc/{id}/schedstat")).unwrap();
        clocks.split_whitespace().last().unwrap().to_owned()
    };
    let before = turns();
    Sandbox::new()
        .timeit(&format!("attach {id} --for 300ms"))
        .ended_with(0)
        .never_says("nothing was sampled");
    assert_eq!(turns(), before, "it was woken");
    assert!(program.wait_with_output().unwrap().status.success());
}
