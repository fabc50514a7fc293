//! Futures on a real runtime, beside other attributes.

use std::hint::black_box;
use std::time::Duration;

use timeit_core::{Metric, Timer, timed, timeit_all};
use tokio::task::{JoinSet, yield_now};

use crate::{assert_about_or_over, only, outline, part_of};

/// In steps, so that it is suspended for that long even if its thread is held up before one of them.
async fn pause(millis: u64) {
    for _ in 0..millis + 1 {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn tasks_that_change_thread_keep_their_allocations_and_wait() {
    #[timeit_all]
    async fn migrating(size: usize) {
        for _ in 0..20 {
            black_box(vec![1u8; size]);
            yield_now().await;
        }
        pause(20).await;
    }
    (1..=50).map(migrating).collect::<JoinSet<_>>().join_all().await;
    let profile = part_of("migrating");
    let (function, line) = (only(&profile, "migrating"), only(&profile, "black_box(vec![1u8; size]);"));
    assert_eq!((function.calls(), line.calls(), line.alloc_bytes()), (50, 1000, Some(20 * 1275)));
    assert_eq!(line.wait(), Duration::ZERO);
    assert_about_or_over(only(&profile, "pause(20).await;").wait(), 50 * 20);
    assert!(function.wait() >= only(&profile, "pause(20).await;").wait());
}

#[tokio::test]
async fn awaits_in_join_and_select_wait_and_a_cancelled_future_frees_on_its_own_rows() {
    #[timeit_all]
    async fn holding(millis: u64) {
        let held = black_box(vec![0u8; 5000]);
        pause(millis).await;
        black_box(&held);
    }
    #[timeit_all]
    async fn racing() {
        tokio::join!(holding(10), holding(20));
        tokio::select! { () = holding(60_000) => {}, () = pause(30) => {} }
    }
    racing().await;
    let profile = part_of("racing");
    let lines: Vec<_> = only(&profile, "racing").children().collect();
    assert_about_or_over(lines[0].wait(), 20);
    assert_about_or_over(lines[1].wait(), 30);
    let figures = lines.iter().map(|line| {
        let part = line.subtree();
        let finished: u64 = part.find("black_box(&held);").map(|row| row.calls()).sum();
        (only(&part, "holding").calls(), finished, only(&part, "} drop held").total(Metric::FreedBytes))
    });
    assert_eq!(figures.collect::<Vec<_>>(), [(2, 2, Some(10_000)), (1, 0, Some(5000))]);
}

#[tokio::test(flavor = "multi_thread")]
async fn spawned_blocks_and_async_closures_go_under_their_line() {
    #[timeit_all]
    async fn spawning() {
        let task = tokio::spawn(async { pause(10).await });
        task.await.unwrap();
        let twice = async |millis: u64| {
            pause(millis).await;
            pause(millis).await;
        };
        twice(5).await;
    }
    spawning().await;
    let profile = part_of("spawning");
    let (block, closure) = (only(&profile, "async"), only(&profile, "async |millis: u64|"));
    assert!(block.parent().unwrap().text().starts_with("let task ="));
    assert_eq!(
        (block.parent().unwrap().wait(), closure.parent().unwrap().text()),
        (Duration::ZERO, "twice(5).await;")
    );
    assert_about_or_over(block.wait().min(closure.wait()), 10);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_timed_future_is_a_section_on_any_thread() {
    let timer = Timer::new("futures");
    let request = |_| {
        timer.timed("request", async {
            timed("inner", pause(10)).await;
            black_box(vec![0u8; 1 << 20]).len()
        })
    };
    assert_eq!((0..4).map(request).collect::<JoinSet<_>>().join_all().await, [1 << 20; 4]);
    let profile = timer.snapshot();
    assert_eq!(outline(&profile), "request ×4\n");
    assert_eq!(only(&profile, "request").alloc_bytes().unwrap() >> 20, 4);
    assert_about_or_over(only(&profile, "request").wait(), 40);
}

#[tokio::test]
async fn a_guard_in_an_annotated_future_is_closed_while_it_is_suspended() {
    #[timeit_all]
    async fn guarded() {
        let _open = timeit_core::section("across");
        yield_now().await;
        black_box(vec![0u8; 1 << 20]);
    }
    tokio::join!(guarded(), async { black_box(vec![0u8; 8 << 20]).len() });
    assert_eq!(only(&part_of("guarded"), "across").alloc_bytes().unwrap() >> 20, 1);
}

#[track_caller]
fn assert_timed_once(function: &str) {
    let profile = part_of(function);
    let rows: Vec<_> =
        profile.rows().filter(|row| row.depth() < 2).map(|row| (row.text(), row.calls())).collect();
    assert!(rows[0].0.starts_with(&format!("fn {function}(")), "{}", outline(&profile));
    assert_eq!((rows[0].1, rows[1]), (1, ("pause(5).await;", 1)), "{}", outline(&profile));
    assert_about_or_over(only(&profile, "pause(5).await;").wait(), 5);
}

#[test]
fn it_works_on_either_side_of_tokio_main() {
    #[timeit_all]
    #[tokio::main]
    async fn above_main() {
        pause(5).await;
    }
    #[tokio::main]
    #[timeit_all]
    async fn below_main() {
        pause(5).await;
    }
    above_main();
    below_main();
    ["above_main", "below_main"].into_iter().for_each(assert_timed_once);
}

#[timeit_all]
#[tokio::test]
async fn above_tokio_test() {
    pause(5).await;
    assert_timed_once("above_tokio_test");
}

#[tokio::test]
#[timeit_all]
async fn below_tokio_test() {
    pause(5).await;
    assert_timed_once("below_tokio_test");
}

#[tokio::test]
async fn it_works_on_either_side_of_instrument() {
    #[timeit_all]
    #[tracing::instrument]
    async fn above_instrument(id: u32, (a, b): (u8, u8)) {
        pause(5).await;
    }
    #[tracing::instrument]
    #[timeit_all]
    async fn below_instrument(id: u32) {
        pause(5).await;
    }
    above_instrument(1, (2, 3)).await;
    below_instrument(1).await;
    ["above_instrument", "below_instrument"].into_iter().for_each(assert_timed_once);
}

#[tokio::test]
async fn it_works_on_either_side_of_async_trait() {
    #[timeit_all]
    #[async_trait::async_trait]
    trait Service: Sync {
        async fn above_async_trait(&self) {
            pause(5).await;
        }

        async fn below_async_trait(&self, name: &str) -> usize;
    }
    #[async_trait::async_trait]
    #[timeit_all]
    impl Service for u8 {
        async fn below_async_trait(&self, name: &str) -> usize {
            pause(5).await;
            name.len()
        }
    }
    let service: &dyn Service = &0u8;
    service.above_async_trait().await;
    assert_eq!(service.below_async_trait("four").await, 4);
    ["above_async_trait", "below_async_trait"].into_iter().for_each(assert_timed_once);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_timed_future_does_not_borrow_its_label() {
    let (timer, name) = (Timer::new("borrowed labels"), String::from("spawned"));
    let tasks = (tokio::spawn(timed(&name, async { 1 })), tokio::spawn(timer.timed(&name, async { 2 })));
    drop(name);
    assert_eq!((tasks.0.await.unwrap(), tasks.1.await.unwrap()), (1, 2));
    assert_eq!(outline(&timer.snapshot()), "spawned ×1\n");
}

#[test]
fn thousands_of_tasks_may_hold_guards_across_an_await() {
    async fn plain() {
        let _open = timeit_core::section("plain");
        yield_now().await;
    }
    #[timeit_all]
    async fn annotated() {
        let _open = timeit_core::section("annotated");
        yield_now().await;
    }
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let profile = crate::profile_of(|| {
        let tasks = tokio::task::LocalSet::new();
        (0..3000).for_each(|_| _ = (tasks.spawn_local(plain()), tasks.spawn_local(annotated())));
        runtime.block_on(tasks);
        timeit_core::timeit!("after", ());
    });
    let sections = |label| profile.find(label).filter(|row| row.kind() == timeit_core::Kind::Section);
    assert_eq!(
        ["plain", "annotated"].map(|label| sections(label).map(|row| row.calls()).sum::<u64>()),
        [3000; 2]
    );
    assert_eq!(only(&profile, "after").depth(), 0, "every guard has closed its section");
}
