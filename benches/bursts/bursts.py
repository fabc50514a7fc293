#!/usr/bin/env python3
"""The sampled processor time of lines that run in short pieces, in percent of what their own clocks say.

The arguments choose among the loads. It needs Linux and `taskset`.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PROJECT = ROOT / "target/bursts"
LOADS = ["bursts", "pool", "threads", "server"]
MANIFEST = """[package]
name = "bursts"
edition = "2024"
[workspace]
[dependencies]
libc = "0.2"
tokio = { version = "1", features = ["io-util", "net", "rt-multi-thread"] }
"""
CORES = sorted(os.sched_getaffinity(0))
# The cores for the run, and how many busy processes share them.
PLACES = {"two cores": (CORES[:2], 0), "one core": (CORES[:1], 0), "one crowded core": (CORES[:1], 3)}


def running_ns(row: dict[str, Any]) -> int:
    return int(row["time_ns"] - row.get("blocked_ns", 0) - row.get("preempted_ns", 0))


def measure(load: str, cores: list[int], rivals: int) -> str:
    pinned = ["taskset", "-c", ",".join(map(str, cores))]
    command = [str(ROOT / "target/release/cargo-timeit"), "timeit", "run", "--sample", "-o", "profile.json", "--", load]
    crowd = [subprocess.Popen([*pinned, "sh", "-c", "while :; do :; done"]) for _ in range(rivals)]
    try:
        done = subprocess.run([*pinned, *command], cwd=PROJECT, capture_output=True, text=True, check=False)
    finally:
        for process in crowd:
            process.kill()
            process.wait()
    if done.returncode:
        sys.exit(done.stderr)
    *parts, whole = map(int, done.stdout.split())
    rows = json.loads((PROJECT / "profile.json").read_text())["sections"]

    def of(start: str) -> int:
        return sum(running_ns(row) for row in rows if row["text"].startswith(start))

    lines = " ".join(f"{of(f'let part{index}') / own:.0%}" for index, own in enumerate(parts) if own)
    total = sum(running_ns(row) for row in rows if row["parent"] is None)
    return f"lines {lines}, all rows {total / whole:.0%}, no sample {of('[no sample]') / whole:.0%}"


def main() -> None:
    subprocess.run(["cargo", "build", "--release", "--package=timeit-cli"], cwd=ROOT, check=True)
    (PROJECT / "src").mkdir(parents=True, exist_ok=True)
    (PROJECT / "Cargo.toml").write_text(MANIFEST)
    shutil.copy2(HERE / "driver.rs", PROJECT / "src/main.rs")
    for load in sys.argv[1:] or LOADS:
        for place, (cores, rivals) in PLACES.items():
            print(f"{load:<9}{place:<18}{measure(load, cores, rivals)}", flush=True)


if __name__ == "__main__":
    main()
