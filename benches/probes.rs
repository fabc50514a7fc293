//! What a statement, a call, a poll, an allocation and a labelled section cost, beside one `Instant::now()`.

mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use timeit_core::{timeit, timeit_all};

const ROUNDS: u32 = 1000;
const ITERATIONS: u64 = 20_000;

macro_rules! plain_and_timed {
    ($plain:ident, $timed:ident, $parameters:tt $body:block) => {
        #[inline(never)]
        fn $plain $parameters $body
        #[timeit_all]
        #[inline(never)]
        fn $timed $parameters $body
    };
}

plain_and_timed!(plain_statements, timed_statements, (count: u64) {
    for i in 0..count {
        black_box(i);
        black_box(i);
        black_box(i);
        black_box(i);
    }
});

plain_and_timed!(plain_callee, timed_callee, (i: u64) {
    black_box(i);
});

/// Each poll but the last suspends it.
#[timeit_all]
async fn suspending(count: u64) {
    for _ in 1..count {
        let mut has_waited = false;
        std::future::poll_fn(|_| {
            if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }
}

fn poll_to_the_end(future: impl Future) {
    let (mut future, mut context) = (std::pin::pin!(future), Context::from_waker(Waker::noop()));
    while black_box(future.as_mut()).poll(&mut context).is_pending() {}
}

fn churn(count: u64, alloc: impl Fn(Layout) -> *mut u8, free: impl Fn(*mut u8, Layout)) {
    let layout = Layout::new::<[u64; 4]>();
    (0..count).for_each(|_| free(black_box(alloc(layout)), layout));
}

/// A function that opens a guard stays on the slow path, so this is not the one that all run under.
#[timeit_all(depth = 0)]
fn guards(count: u64) {
    (0..count).for_each(|_| drop(timeit_core::section(black_box("guard"))));
}

#[timeit_all]
fn under_a_line<const N: usize>(contenders: [&dyn Fn(u64); N]) -> [f64; N] {
    support::race(ROUNDS, ITERATIONS, contenders)
}

fn main() {
    timeit_core::report_at_exit(false);
    let [clock, statements, no_statements, call, no_call, counted, uncounted, literal, guard, poll, brief] =
        under_a_line([
            &|count| (0..count).for_each(|_| _ = black_box(Instant::now())),
            &timed_statements,
            &plain_statements,
            &|count| (0..count).for_each(timed_callee),
            &|count| (0..count).for_each(plain_callee),
            // SAFETY: each block is freed once, with its layout, by the allocator that made it.
            &|count| unsafe { churn(count, |l| std::alloc::alloc(l), |p, l| std::alloc::dealloc(p, l)) },
            // SAFETY: as above.
            &|count| unsafe { churn(count, |l| System.alloc(l), |p, l| System.dealloc(p, l)) },
            &|count| (0..count).for_each(|i| _ = timeit!("literal", black_box(i))),
            &guards,
            &|count| poll_to_the_end(suspending(count)),
            &|count| (0..count / 2).for_each(|_| poll_to_the_end(suspending(2))),
        ]);

    println!("{:<32} {:>7} {:>15}", "", "ns", "Instant::now()s");
    for (name, nanos) in [
        ("statement", (statements - no_statements) / 4.0),
        ("call", call - no_call),
        ("allocation and its free", counted - uncounted),
        ("timeit! with a literal label", literal),
        ("section() with a run-time label", guard),
        ("poll of a long-lived future", poll),
        ("poll of one that waits once", brief),
        ("Instant::now()", clock),
    ] {
        println!("{name:<32} {nanos:>7.2} {:>15.3}", nanos / clock);
    }

    let profile = timeit_core::snapshot();
    for name in ["timed_callee", "literal", "guard"] {
        let calls = profile.find(name).map(|row| row.calls()).sum::<u64>();
        assert!(profile.is_empty() || calls == u64::from(ROUNDS) * ITERATIONS, "{name} has {calls} calls");
    }
}
