//! A run over time: windows, the trace, `top` and `attach`.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod running;
mod saved;
#[cfg(target_os = "linux")]
mod top;

use serde_json::{Value, json};

use crate::support::{SOURCE, Sandbox, row};

const SECOND: u64 = 1_000_000_000;

/// A run of `SOURCE` with an interval for each second. `load();` has the first two, and allocates `warm_up_bytes` in each.
/// Then two threads of one name are in `step`.
fn phases(seconds: u64, warm_up_bytes: u64, step: &str) -> Value {
    let stepping = 2 * (seconds - 2);
    let mut rows = vec![
        row(None, "app::main", 1, "fn main()", 2000 + stepping * 1000),
        row(Some(0), "app::main", 2, "load();", 2000),
        row(Some(0), "app::main", 3, "solve();", stepping * 1000),
        row(Some(2), "app::solve", 5, "fn solve()", stepping * 1000),
        row(Some(3), "app::solve", 6, step, stepping * 1000),
    ];
    let (early, late) = (2 * warm_up_bytes, stepping * 100);
    rows.iter_mut()
        .zip([early + late, early, late, late, late])
        .for_each(|(row, bytes)| row["alloc_bytes"] = bytes.into());
    let slices = (0..seconds).flat_map(|second| match second {
        ..2 => vec![[1, second, 0, 1, SECOND, 1000, warm_up_bytes]],
        _ => vec![[4, second, 0, 1, SECOND, 1000, 100], [4, second, 1, 1, SECOND, 1000, 100]],
    });
    json!({
        "format": "timeit-profile", "version": 3, "wall_ns": seconds * SECOND, "threads": [{"name": "worker"}], "sections": rows,
        "files": [{"path": "app.rs", "hash": timeit_profile::source_text::hash(SOURCE)}],
        "timeline": {
            "intervals": Vec::from_iter((1..=seconds).map(|end| json!({"end_ns": end * SECOND, "heap_bytes": end}))),
            "lanes": [0, 0], "figures": ["calls", "time_ns", "allocs", "alloc_bytes"], "slices": Vec::from_iter(slices),
        },
    })
}

/// With `app.rs`, and `run.json` of six seconds.
fn with_phases() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app.rs", SOURCE);
    sandbox.write("run.json", phases(6, 5000, "step();").to_string());
    sandbox
}
