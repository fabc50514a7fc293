//! A small tokio service with three faults: a blocking call, a contended lock and a leak.
//!
//! The default report names the first two, and with `TIMEIT_MEMORY=origins` the third. An argument sets
//! the number of requests.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use timeit_core::timeit_all;
use tokio::task::JoinSet;

const CLIENTS: usize = 4;

static TEMPLATES: Mutex<()> = Mutex::new(());
static SENT: Mutex<Vec<String>> = Mutex::new(Vec::new());

#[timeit_all]
async fn handle(request: usize) -> usize {
    tokio::time::sleep(Duration::from_millis(1)).await;
    if request % 50 == 49 {
        read_settings();
    }
    let templates = TEMPLATES.lock();
    let page = render(request);
    drop(templates);
    remember(page.clone());
    page.len()
}

/// Stands for a slow disk.
fn read_settings() {
    std::thread::sleep(Duration::from_millis(40));
}

/// Stands for a millisecond of work.
fn render(request: usize) -> String {
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(1) {}
    format!("{request:>8000}")
}

fn remember(page: String) {
    SENT.lock().unwrap().push(page);
}

fn serve(requests: usize) -> usize {
    let client = |first| async move {
        let mut bytes = 0;
        for request in (first..requests).step_by(CLIENTS) {
            bytes += handle(request).await;
        }
        bytes
    };
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(CLIENTS).enable_time().build();
    runtime
        .unwrap()
        .block_on(async { (0..CLIENTS).map(client).collect::<JoinSet<_>>().join_all().await.iter().sum() })
}

fn main() {
    let requests = std::env::args().nth(1).map_or(400, |count| count.parse().expect("a number of requests"));
    println!("sent {} bytes", serve(requests));
}

/// It runs itself as the service, to read the report at exit.
#[test]
fn the_default_report_names_the_faults() {
    if std::env::var_os("SERVE").is_some() {
        serve(400);
        return;
    }
    let findings = |memory| {
        let mut service = std::process::Command::new(std::env::current_exe().unwrap());
        let output = service.env_clear().env("SERVE", "1").env("TIMEIT_MEMORY", memory).output().unwrap();
        String::from_utf8(output.stderr).unwrap().replace("\n  ", " ")
    };
    let (plain, with_origins) = (findings("counts"), findings("origins"));
    for report in [&plain, &with_origins] {
        assert!(report.contains("`read_settings()` held an async worker for"), "{report}");
        let lock = report.lines().find(|line| line.contains("`let templates = TEMPLATES.lock()`"));
        assert!(lock.is_some_and(|line| line.contains("is blocked for")), "{report}");
    }
    let leak = "`remember(page.clone())` holds";
    assert!(with_origins.contains(leak) && !plain.contains(leak), "{with_origins}");
}
