//! A little of all that a page shows: shared callees, recursion, threads, waits, labels and drops.

use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::thread::{Builder, sleep};
use std::time::Duration;

use timeit_core::{timeit, timeit_all};

#[timeit_all]
fn main() {
    let words = load(300);
    let worker = Builder::new().name("worker".into()).spawn(work).unwrap();
    black_box(checksum(200_000));
    black_box(depth(6));
    for round in 1..=3 {
        timeit!("round", sleep(Duration::from_millis(round)));
    }
    block_on(fetch());
    std::mem::forget(buffer(3000));
    worker.join().unwrap();
    black_box(words.len());
}

#[timeit_all]
fn load(count: usize) -> Vec<Vec<u8>> {
    let mut words = Vec::with_capacity(count);
    for _ in 0..count {
        words.push(buffer(1152));
    }
    words
}

#[timeit_all]
fn work() {
    let scratch = buffer(2_000_000);
    sleep(Duration::from_millis(5));
    black_box(&scratch);
}

#[timeit_all]
fn buffer(size: usize) -> Vec<u8> {
    black_box(vec![1; size])
}

#[timeit_all]
fn checksum(count: u64) -> u64 {
    let mut sum = 0u64;
    for step in 0..count {
        sum = black_box(sum.wrapping_mul(31) ^ step);
    }
    sum
}

#[timeit_all]
fn depth(levels: u32) -> u32 {
    if levels == 0 { 0 } else { 1 + depth(levels - 1) }
}

#[timeit_all]
async fn fetch() {
    let mut polls = 0;
    let reply = std::future::poll_fn(|_| {
        polls += 1;
        if polls < 3 { Poll::Pending } else { Poll::Ready(()) }
    });
    reply.await;
}

fn block_on(future: impl Future<Output = ()>) {
    let mut future = pin!(future);
    while future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
        sleep(Duration::from_millis(10));
    }
}
