//! Work in short pieces. Each line that is named `partN` adds up its own processor time, and that is printed at the end.

use std::hint::black_box;
use std::io::{Read, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

/// About 100 µs of work.
const STEPS: u64 = 70_000;
static OWN_NS: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];

fn clock_ns(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it fills in `time`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

#[inline(never)]
fn work(part: usize, steps: u64) -> u64 {
    let start = clock_ns(libc::CLOCK_THREAD_CPUTIME_ID);
    let result = (0..black_box(steps)).fold(black_box(3u64), |x, _| x.wrapping_mul(x | 1).rotate_left(7));
    black_box(result);
    OWN_NS[part].fetch_add(clock_ns(libc::CLOCK_THREAD_CPUTIME_ID) - start, Relaxed)
}

#[inline(never)]
fn job() {
    let part0 = work(0, STEPS);
    let part1 = work(1, STEPS);
    black_box((part0, part1));
}

fn bursts() {
    for _ in 0..5000 {
        job();
        thread::sleep(Duration::from_micros(300));
    }
}

fn pool() {
    let (done, results) = mpsc::channel();
    let start_worker = |_| {
        let ((sender, jobs), done) = (mpsc::channel(), done.clone());
        thread::spawn(move || jobs.into_iter().for_each(|()| done.send(job()).unwrap()));
        sender
    };
    let workers: Vec<_> = (0..600).map(start_worker).collect();
    for worker in workers.iter().cycle().step_by(7).take(20_000) {
        worker.send(()).unwrap();
        results.recv().unwrap();
    }
}

async fn serve(mut stream: tokio::net::TcpStream) {
    let mut request = [0];
    while stream.read(&mut request).await.unwrap() == 1 {
        if request == [0] {
            job();
        } else {
            let part2 = work(2, 8 * STEPS);
            black_box(part2);
        }
        stream.write_all(&request).await.unwrap();
    }
}

/// About 500 requests a second, of which one in five is for the long handler.
fn server() {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_io().build().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let mut client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    runtime.spawn(async move { serve(listener.accept().await.unwrap().0).await });
    for index in 0..4000 {
        client.write_all(&[u8::from(index % 5 == 0)]).unwrap();
        client.read_exact(&mut [0]).unwrap();
        thread::sleep(Duration::from_micros(1500));
    }
}

fn main() {
    let start = clock_ns(libc::CLOCK_PROCESS_CPUTIME_ID);
    match &*std::env::args().nth(1).unwrap() {
        "bursts" => bursts(),
        "pool" => pool(),
        "threads" => (0..5000).for_each(|_| thread::spawn(job).join().unwrap()),
        _ => server(),
    }
    OWN_NS.iter().for_each(|own| print!("{} ", own.load(Relaxed)));
    println!("{}", clock_ns(libc::CLOCK_PROCESS_CPUTIME_ID) - start);
}
