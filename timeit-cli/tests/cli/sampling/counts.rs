//! The second run of `--counts`, and how its rows meet the sampled ones.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::only;
use crate::support::{Outcome, Sandbox};

/// Its functions begin where a spliced attribute moves their columns.
const MAIN: &str = r#"fn busy(millis: u128) -> u128 { let start = std::time::Instant::now(); while start.elapsed().as_millis() < millis {} millis }
#[inline(never)] fn twins() { keep(busy(30)); keep(busy(30)); keep(0); } fn keep(value: u128) { std::hint::black_box(value); }

extern "C" {
    fn signal(signal: i32, handler: extern "C" fn(i32)) -> usize;
    fn raise(signal: i32) -> i32;
}

extern "C" fn handler(_: i32) {
    keep(busy(31));
}

static IS_OVER: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);

extern "C" fn stop(_: i32) {
    IS_OVER.store(true, std::sync::atomic::Ordering::SeqCst);
}

fn main() {
    println!("started");
    twins();
    let worker = std::thread::Builder::new().name("a-worker-with-a-long-name".into());
    worker.spawn(|| (0..9).find(|step| busy(10) > 0 && *step == 3)).unwrap().join().unwrap();
    unsafe { (signal(2, handler), signal(15, stop), raise(2)) };
    if std::env::args().len() > 1 {
        println!("{}", std::process::id());
        while !IS_OVER.load(std::sync::atomic::Ordering::SeqCst) { keep(busy(1)); }
    }
}
"#;

#[test]
fn counts_join_the_sampled_rows_and_a_request_to_stop_is_final() {
    let project = Sandbox::building();
    project.package(".", "", "main.rs", MAIN);
    project.write(".cargo/config.toml", "build.rustflags = ['--remap-path-prefix=src=/elsewhere/src']");
    let (outcome, profile) = project.profile("run --sample --counts --profile dev");
    assert_eq!(outcome.stdout, "started\nstarted\n");

    let twins = only(&profile, "fn twins()");
    let rows: Vec<_> =
        twins.children().map(|row| (row.column(), row.calls(), !row.time().is_zero())).collect();
    assert_eq!(
        (twins.calls(), twins.column(), &rows[..2], rows.len()),
        (1, 18, &[(31, 1, true), (47, 1, true)][..], 3)
    );
    assert!(profile.rows().all(|row| !row.file().contains("elsewhere")), "{}", profile.table());
    assert_eq!(only(&profile, "|step| busy(10) > 0 && *step == 3").calls(), 4);
    let workers = profile.threads().map(|(name, _)| name).filter(|name| name.starts_with("a-worker"));
    assert_eq!(workers.collect::<Vec<_>>(), ["a-worker-with-a-long-name"]);
    assert!(!only(&profile, "fn handler(_: i32)").is_counted());

    for is_to_program in [false, true] {
        let mut command = project.command("run --sample --counts --profile dev -- serve");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let program = lines.nth(1).unwrap().parse().unwrap();
        // SAFETY: it takes no pointer, and both processes run until they get the signal.
        unsafe { libc::kill(if is_to_program { program } else { child.id() as i32 }, libc::SIGTERM) };
        let restart = lines.next();
        if restart.is_some() {
            // SAFETY: as above.
            unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
        }
        let outcome = Outcome::from(child.wait_with_output().unwrap());
        assert_eq!(restart, None);
        outcome.ended_with(0).says("told to stop");
    }
}
