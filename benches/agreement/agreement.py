#!/usr/bin/env python3
"""How much `cargo timeit` slows each driver in this folder, and how well its profile agrees with `perf`'s.

A driver is a main.rs that names a published crate in a `//! crate:` line, or none, and prints the
seconds of its quickest round. The crate is copied into the workspace, so that it is timed.

`perf` samples the plain program. Both profiles are folded onto the functions of at least 8 lines, and
onto their statements. Agreement is the sum over those of the smaller of the two shares: 100 is identical.
It needs Linux, `perf` and `llvm-symbolizer`.
"""

import bisect
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

UNIT_LINES = 8
HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SCRATCH = ROOT / "target/agreement"
METHODS = ["--sample", "--no-allocs", "--probes"]
Place = tuple[str, int]
Row = dict[str, Any]


def run(command: list[str | Path], cwd: Path, stdin: str | None = None, **env: str) -> str:
    clean = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("TIMEIT") and name != "CARGO_TARGET_DIR"
    }
    done = subprocess.run(
        command, cwd=cwd, env=clean | env, input=stdin, capture_output=True, text=True, errors="replace", check=False
    )
    if done.returncode:
        sys.exit(f"{done.stderr[-1500:]}\n{' '.join(map(str, command[:3]))} failed")
    return done.stdout


def workspace(driver: Path) -> Path:
    source, folder = driver.read_text(), SCRATCH / driver.stem
    main = folder / "src/main.rs"
    if main.exists() and main.read_text() == source and (folder / "ready").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    main.parent.mkdir(parents=True)
    main.write_text(source)
    head = '[package]\nname = "driver"\nversion = "0.0.0"\nedition = "2021"\n[workspace]\n[dependencies]\n'
    (folder / "Cargo.toml").write_text(head)
    for name, version in re.findall(r"^//! crate: (.+)@(.+)$", source, re.MULTILINE):
        (folder / "Cargo.toml").write_text(f'{head}{name} = "={version}"\n')
        packages = json.loads(run(["cargo", "metadata", "--format-version=1"], folder))["packages"]
        original = next(Path(p["manifest_path"]).parent for p in packages if p["name"] == name)
        shutil.copytree(original, folder / "member", copy_function=shutil.copy)
        manifest = folder / "member/Cargo.toml"
        manifest.write_text(
            re.sub(r"(?ms)^\[(dev-dependencies|\[bench\]|\[example\]|\[test\]).*?(?=^\[|\Z)", "", manifest.read_text())
        )
        (folder / "Cargo.toml").write_text(f'{head}{name} = {{ path = "member" }}\n')
    (folder / "ready").touch()
    return folder


def units_of(folder: Path) -> dict[Place, Place]:
    """From each line of a long enough function to that function's first. Relies on rustfmt's layout."""
    units: dict[Place, Place] = {}
    for file in [*folder.glob("src/*.rs"), *folder.glob("member/src/**/*.rs")]:
        name, lines = str(file.relative_to(folder)), file.read_text().splitlines()
        for first, text in enumerate(lines, 1):
            if start := re.match(r"(\s*)(pub(\(.*?\))? )?(unsafe )?fn .*[^;}]$", text):
                last = next((n for n in range(first, len(lines) + 1) if lines[n - 1] == start[1] + "}"), first)
                if last - first + 1 >= UNIT_LINES:
                    units |= {(name, line): (name, first) for line in range(first, last + 1)}
    return units


def sampled(folder: Path, units: dict[Place, Place]) -> Counter[Place]:
    """Samples of the plain program, by the innermost line of the stack that lies in a unit."""
    program, data = folder / "reference/release/driver", folder / "perf.data"
    run(
        ["perf", "record", "-q", "-e", "cpu-clock", "-F", "4999", "--call-graph", "dwarf,8192", "-o", data, program],
        folder,
    )
    script = run(["perf", "script", "-i", data, "--no-inline", "-F", "ip,dso"], folder)
    data.unlink()
    stacks = [
        [line.split()[0] for line in stack.splitlines() if str(program) in line] for stack in script.split("\n\n")
    ]
    addresses = "".join(f"0x{address}\n" for address in {address for stack in stacks for address in stack})
    places = {}
    for text in run(["llvm-symbolizer", "--output-style=JSON", f"--obj={program}"], folder, addresses).splitlines():
        entry = json.loads(text)
        frames = [(os.path.relpath(f["FileName"] or "/", folder), f["Line"] or f["StartLine"]) for f in entry["Symbol"]]
        places[entry["Address"][2:]] = next((frame for frame in frames if frame in units), None)
    return Counter(place for stack in stacks if (place := next(filter(None, map(places.get, stack)), None)))


def reported(sections: list[Row], units: dict[Place, Place]) -> Counter[Place]:
    """Self time of a saved profile, by the innermost row that lies in a unit."""
    places: list[Place | None] = []
    times: Counter[Place] = Counter()
    for row in sections:
        place = (row["file"], row["line"])
        places.append(place if place in units else None if row["parent"] is None else places[row["parent"]])
        if unit := places[-1]:
            times[unit] += row["self_ns"]
    return times


def agreement(a: Counter[Place], b: Counter[Place], unit_of: Callable[[Place], Place]) -> float:
    def shares(weights: Counter[Place]) -> dict[Place, float]:
        folded: dict[Place, float] = {}
        for place, weight in weights.items():
            folded[unit_of(place)] = folded.get(unit_of(place), 0) + 100 * weight / weights.total()
        return folded

    others = shares(b)
    return sum(min(share, others.get(unit, 0)) for unit, share in shares(a).items())


def measure(folder: Path, units: dict[Place, Place], truth: Counter[Place], flag: str) -> str:
    timed: list[str | Path] = [ROOT / "target/release/cargo-timeit", "run", "--output=profile.json", *flag.split()]
    rounds = [(run([folder / "reference/release/driver"], folder), run(timed, folder)) for _ in range(3)]
    slowdown = min(float(seconds) for _, seconds in rounds) / min(float(seconds) for seconds, _ in rounds)
    sections = json.loads((folder / "profile.json").read_text())["sections"]
    # Perf's lines go to the statement that starts at or before them. A fused statement is part of its loop.
    rows = {(row["file"], row["line"]) for row in sections if not row.get("fused")}
    starts = sorted(rows & units.keys() | set(units.values()))
    shown = reported(sections, units)
    by_function = agreement(truth, shown, units.__getitem__)
    by_line = agreement(truth, shown, lambda place: starts[bisect.bisect_right(starts, place) - 1])
    return f"{slowdown:.2f}x, {by_function:.0f} by function, {by_line:.0f} by line"


def main() -> None:
    run(["cargo", "build", "--release", "--package=timeit-cli"], ROOT)
    for driver in [Path(name) for name in sys.argv[1:]] or sorted(HERE.glob("*.rs")):
        folder = workspace(driver)
        units = units_of(folder)
        build: list[str | Path] = ["cargo", "build", "--release", "--target-dir=reference"]
        run(build, folder, CARGO_PROFILE_RELEASE_DEBUG="1", RUSTFLAGS="-Clink-arg=-Wl,--no-rosegment")
        truth = sampled(folder, units) + sampled(folder, units)
        for flag in METHODS:
            print(f"{driver.stem:<9}{flag:<13}{measure(folder, units, truth, flag)}", flush=True)


if __name__ == "__main__":
    main()
