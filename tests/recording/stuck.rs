//! Futures that are suspended when a snapshot is taken. They are polled by hand, as any executor might.

use std::future::{pending, poll_fn};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use serde_json::Value;
use timeit_core::{Format, Profile, timeit_all};

use crate::{assert_about_or_over, only, part_of, profile_of, sleep};

fn poll(future: &mut Pin<Box<impl Future>>) -> bool {
    future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready()
}

async fn yield_once() -> bool {
    let mut has_yielded = false;
    poll_fn(|_| if std::mem::replace(&mut has_yielded, true) { Poll::Ready(true) } else { Poll::Pending })
        .await
}

fn saved_rows(profile: &Profile) -> Vec<Value> {
    let mut bytes = Vec::new();
    profile.table().write(Format::Json, &mut bytes).unwrap();
    serde_json::from_value(serde_json::from_slice::<Value>(&bytes).unwrap()["sections"].take()).unwrap()
}

/// The count, the oldest wait and the longest finished one, as they are saved.
fn waiting(profile: &Profile, text: &str) -> (u64, Option<Duration>, Option<Duration>) {
    let row = &saved_rows(profile)[only(profile, text).index()];
    let time = |name| row.get(name).map(|nanos: &Value| Duration::from_nanos(nanos.as_u64().unwrap()));
    (row["waiting"].as_u64().unwrap(), time("oldest_wait_ns"), time("longest_wait_ns"))
}

#[test]
fn futures_count_while_they_wait_wherever_they_are_polled_or_cancelled() {
    #[timeit_all]
    async fn forgotten() {
        yield_once().await;
        pending::<()>().await;
    }
    const LINE: &str = "pending::<()>().await;";
    let mut tasks: Vec<_> = (0..300).map(|_| Box::pin(forgotten())).collect();
    assert!(!tasks.iter_mut().any(poll));
    // The thread that leaves them there is gone by the snapshot.
    std::thread::scope(|threads| threads.spawn(|| assert!(!tasks.iter_mut().any(poll))).join()).unwrap();
    sleep(30);
    let profile = part_of("forgotten");
    assert_eq!((waiting(&profile, LINE).0, waiting(&profile, "yield_once().await;")), (300, (0, None, None)));
    assert_about_or_over(only(&profile, LINE).wait(), 300 * 30);
    assert_about_or_over(only(&profile, "forgotten").wait(), 300 * 30);

    let cancelled = tasks.split_off(10);
    std::thread::spawn(|| drop(cancelled)).join().unwrap();
    // A poll that does not get past the `.await` leaves the age as it is.
    assert!(!tasks.iter_mut().any(poll));
    let (count, oldest, finished) = waiting(&part_of("forgotten"), LINE);
    assert_eq!((count, finished), (10, None));
    assert_about_or_over(oldest.unwrap(), 30);
    drop(tasks);
    assert_eq!(waiting(&part_of("forgotten"), LINE), (0, None, None));
}

#[test]
fn a_future_that_comes_back_to_its_await_begins_a_new_wait() {
    #[timeit_all]
    async fn in_the_body() {
        loop {
            yield_once().await;
        }
    }
    #[timeit_all]
    async fn in_the_head() {
        while yield_once().await {
            std::hint::black_box(1);
        }
    }
    #[timeit_all]
    async fn with_no_body() {
        while yield_once().await.then_some(()).is_some() {}
    }
    let (mut body, mut head) = (Box::pin(in_the_body()), Box::pin(in_the_head()));
    let mut bare = Box::pin(with_no_body());
    let mut last_poll = None;
    let profile = profile_of(|| {
        for _ in 0..2 {
            sleep(30);
            last_poll = Some(std::time::Instant::now());
            assert!(!poll(&mut body) && !poll(&mut head) && !poll(&mut bare));
        }
    });
    let age = last_poll.unwrap().elapsed();
    for line in [
        "yield_once().await;",
        "while yield_once().await",
        "while yield_once().await.then_some(()).is_some()",
    ] {
        let (count, oldest, finished) = waiting(&profile, line);
        assert!(count == 1 && oldest.unwrap() < age + Duration::from_millis(20), "{line} {oldest:?}");
        assert_about_or_over(finished.unwrap(), 30);
    }
}

#[test]
fn futures_that_got_past_at_once_are_waits_that_ended() {
    #[timeit_all]
    async fn locks(is_free: bool) {
        poll_fn(|_| if is_free { Poll::Ready(()) } else { Poll::Pending }).await;
    }
    let mut stuck = Box::pin(locks(false));
    let profile =
        profile_of(|| assert!((0..10).all(|_| poll(&mut Box::pin(locks(true)))) && !poll(&mut stuck)));
    let line = profile.rows().find(|row| row.text().starts_with("poll_fn")).unwrap().text();
    let (count, _, finished) = waiting(&profile, line);
    assert_eq!((count, finished), (1, Some(Duration::ZERO)));
}

#[test]
fn a_wait_that_ended_under_another_caller_counts_for_the_line() {
    #[timeit_all]
    async fn shared() {
        assert!(yield_once().await, "shared");
    }
    #[timeit_all]
    async fn other_caller() {
        shared().await;
    }
    let (mut ended, mut waits) = (Box::pin(other_caller()), Box::pin(shared()));
    let profile = profile_of(|| {
        assert!(!poll(&mut ended));
        sleep(30);
        assert!(poll(&mut ended) && !poll(&mut waits));
    });
    let longest = saved_rows(&profile).iter().filter_map(|row| row["longest_wait_ns"].as_u64()).max();
    assert_about_or_over(Duration::from_nanos(longest.unwrap()), 30);
}
