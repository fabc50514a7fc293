//! Each finding of probes is raised by a program with its fault, and not once the advice is followed.
#![cfg(target_os = "linux")]

use std::fmt::Write;
use std::hint::black_box;
use std::time::Duration;

use timeit_core::{Profile, timeit_all};

use crate::{profile_of, sleep};

fn findings(profile: &Profile) -> String {
    profile.to_string().lines().filter(|line| line.starts_with("- ")).collect::<Vec<_>>().join("\n")
}

/// `run` is told whether to follow the advice.
#[track_caller]
fn assert_cured(run: impl Fn(bool) -> Profile, finding: &str, details: &[&str]) {
    let (before, after) = (findings(&run(false)), findings(&run(true)));
    let is_expected = |line: &str| line.contains(finding) && details.iter().all(|part| line.contains(part));
    assert!(before.lines().any(is_expected) && before.contains("saves at most"), "{before}");
    assert!(!after.contains(finding), "{after}");
}

fn compute(millis: u64) {
    let used = || rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    let start = used();
    while Duration::try_from(used() - start).unwrap() < Duration::from_millis(millis) {}
}

fn profile_of_task<T>(task: impl Future<Output = T>) -> Profile {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    profile_of(|| runtime.block_on(task))
}

#[test]
fn a_buffer_that_grows_is_cured_by_reserving() {
    #[timeit_all]
    fn fill(is_fixed: bool) {
        let mut bytes = Vec::<u8>::with_capacity(if is_fixed { 20_000 << 6 } else { 1 });
        for size in 1..20_000 {
            bytes.reserve_exact(size << 6);
        }
    }
    assert_cured(
        |is_fixed| profile_of(|| fill(is_fixed)),
        "reallocates",
        &["reserve_exact", "with_capacity"],
    );
}

#[test]
fn appending_a_formatted_string_is_cured_by_writing() {
    #[timeit_all]
    fn render(is_fixed: bool) {
        let (mut page, cell) = (String::with_capacity(1 << 20), black_box("a cell of some length"));
        for _ in 0..10_000 {
            match is_fixed {
                false => page += &format!("{cell}{cell}{cell}"),
                true => write!(page, "{cell}{cell}{cell}").unwrap(),
            }
        }
    }
    assert_cured(|is_fixed| profile_of(|| render(is_fixed)), "allocat", &["page += ", "`write!`"]);
    assert!(!findings(&profile_of(|| render(false))).contains("reserve"));
}

#[test]
fn temporaries_are_cured_by_borrowing() {
    #[timeit_all]
    fn check(name: &str, is_fixed: bool) {
        for _ in 0..20_000 {
            black_box(if is_fixed { name.len() } else { black_box(name.to_owned()).len() });
        }
    }
    assert_cured(|is_fixed| profile_of(|| check("name", is_fixed)), "temporary allocations", &["borrow"]);
}

#[test]
fn computing_in_a_poll_is_cured_by_spawn_blocking() {
    async fn hash() {
        compute(25);
    }
    #[timeit_all]
    async fn login(is_fixed: bool) {
        match is_fixed {
            false => hash().await,
            true => tokio::task::spawn_blocking(|| compute(25)).await.unwrap(),
        }
    }
    assert_cured(
        |is_fixed| profile_of_task(login(is_fixed)),
        "held an async worker",
        &["hash().await", "spawn_blocking"],
    );
}

#[test]
fn a_wait_in_a_poll_is_named_and_gets_no_remedy() {
    #[timeit_all]
    async fn serve() {
        sleep(30);
    }
    let found = findings(&profile_of_task(serve()));
    assert!(
        found.contains("`sleep(30)` held an async worker") && !found.contains("spawn_blocking"),
        "{found}"
    );
}

#[test]
fn a_slow_tail_names_the_await_or_the_line_that_has_its_time() {
    #[timeit_all]
    async fn handle(db: &tokio::sync::Mutex<()>, is_cold: bool) {
        tokio::task::yield_now().await;
        drop(db.lock().await);
        compute(if is_cold { 15 } else { 0 });
    }
    let serve = |is_held: bool, is_cold: bool| async move {
        let db = tokio::sync::Mutex::new(());
        for request in 0..100 {
            let (is_slow, guard) = (request % 20 == 7, db.lock().await);
            let holder = async {
                if is_slow && is_held {
                    tokio::time::sleep(Duration::from_millis(60)).await;
                }
                drop(guard);
            };
            tokio::join!(holder, handle(&db, is_slow && is_cold));
        }
    };
    assert_cured(
        |is_fixed| profile_of_task(serve(!is_fixed, false)),
        "has a p99",
        &["`drop(db.lock().await)`"],
    );
    let found = findings(&profile_of_task(serve(false, true)));
    assert!(found.contains("has a p99") && found.contains("`compute(if is_cold"), "{found}");
}

#[test]
fn a_tail_of_sleeps_is_no_finding() {
    #[timeit_all]
    fn poll(turn: u32) {
        sleep(if turn % 20 == 7 { 10 } else { 0 });
    }
    assert_eq!(findings(&profile_of(|| (0..100).for_each(poll))), "");
}

/// Origins are chosen at the start, so it runs itself.
#[test]
fn a_log_that_holds_the_memory_is_cured_by_a_bound() {
    #[timeit_all]
    fn remember(most: usize) -> Vec<String> {
        let mut log = Vec::with_capacity(1000);
        for _ in 0..1000 {
            log.push("entry".repeat(400));
            log.truncate(most);
        }
        log
    }
    if let Ok(most) = std::env::var("MOST_ENTRIES") {
        let _log = remember(most.parse().unwrap());
        return println!("{}", findings(&timeit_core::snapshot()));
    }
    let holds = |most| {
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        test.args(["a_log_that_holds", "--nocapture"])
            .env("TIMEIT_MEMORY", "origins")
            .env("MOST_ENTRIES", most);
        String::from_utf8(test.output().unwrap().stdout).unwrap().contains("of the live memory")
    };
    assert_eq!(["1000", "10"].map(holds), [true, false]);
}
