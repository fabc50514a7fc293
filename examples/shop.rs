//! A tokio service that warms up for a second, and then now and again forgets to answer. It runs until it is stopped.

use std::time::{Duration, Instant};

use timeit_core::timeit_all;
use tokio::sync::{mpsc, oneshot};

type Question = (u32, oneshot::Sender<u32>);

#[timeit_all]
fn warm_up() {
    work(Duration::from_secs(1));
}

#[timeit_all]
async fn order(item: u32, stock: mpsc::UnboundedSender<Question>) {
    let (reply, answer) = oneshot::channel();
    stock.send((item, reply)).unwrap();
    let count = answer.await.unwrap();
    work(Duration::from_micros(count.into()));
}

/// The fault: questions about what is sold out are put off, and never taken up again.
async fn keep_stock(mut questions: mpsc::UnboundedReceiver<Question>) {
    let mut put_off = Vec::new();
    while let Some((item, reply)) = questions.recv().await {
        match item % 40 {
            0 => put_off.push(reply),
            _ => _ = reply.send(2000),
        }
    }
}

fn work(time: Duration) {
    let start = Instant::now();
    while start.elapsed() < time {}
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    warm_up();
    let (stock, questions) = mpsc::unbounded_channel();
    tokio::spawn(keep_stock(questions));
    for item in 1.. {
        tokio::spawn(order(item, stock.clone()));
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}
