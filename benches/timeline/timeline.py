#!/usr/bin/env python3
"""The file and the peak memory of a run of 20 s, as multiples of those of a run of 2 s. It needs Linux."""

import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PROJECT = ROOT / "target/timeline"
MANIFEST = '[package]\nname = "timeline"\nedition = "2024"\n[workspace]\n'


def sizes(method: str, seconds: int, threads: int) -> tuple[int, int]:
    command = [str(ROOT / "target/release/cargo-timeit"), "run", method, "-o", "profile.json"]
    done = subprocess.run(
        [*command, "--", str(seconds), str(threads)], cwd=PROJECT, capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(done.stderr)
    return (PROJECT / "profile.json").stat().st_size, int(done.stdout)


def main() -> None:
    subprocess.run(["cargo", "build", "--release", "--package=timeit-cli"], cwd=ROOT, check=True)
    (PROJECT / "src").mkdir(parents=True, exist_ok=True)
    (PROJECT / "Cargo.toml").write_text(MANIFEST)
    shutil.copy2(HERE / "driver.rs", PROJECT / "src/main.rs")
    for threads in (0, 500):
        for method in ("--sample", "--probes"):
            short, long = sizes(method, 2, threads), sizes(method, 20, threads)
            file, memory = (more / less for less, more in zip(short, long, strict=True))
            print(f"{threads:>3} more threads  {method}  file {file:.2f}x, memory {memory:.2f}x", flush=True)


if __name__ == "__main__":
    main()
