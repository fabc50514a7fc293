#!/usr/bin/env python3
"""Prints the CPU time and peak memory of commands on large saved profiles. Usage: scale.py CARGO_TIMEIT"""
import json
import os
import subprocess
import sys
import tempfile

SIZES = [100_000, 1_000_000]
COMMANDS = [
    "show a.json --max-depth 1",
    "show a.json",
    "show a.json --view hot",
    "show a.json --view callers --brief",
    "show a.json -o out.svg",
    "show a.json -o out.pb.gz",
    "merge a.json b.json -o out.json",
    "diff a.json b.json",
]


def write_profile(path, rows, shift):
    """A tree with four children a row, in which every tenth row is a new line of source."""
    times = [1000 + index % 997 + shift for index in range(rows)]
    for index in range(rows - 1, 0, -1):
        times[(index - 1) // 4] += times[index]
    with open(path, "w") as file:
        file.write(f'{{"format": "timeit-profile", "version": 1, "wall_ns": {times[0]}, "threads": [{{"name": "main"}}], "sections": [')
        for index, time in enumerate(times):
            line = index % (rows // 10)
            row = {
                "parent": (index - 1) // 4 if index else None,
                "kind": "statement" if line % 3 else "function",
                "function": f"app::module::function_{line // 3}",
                "file": f"src/file_{line // 1000}.rs", "line": line % 1000 + 1, "column": 5,
                "text": f"let value = compute({line}, &input);",
                "calls": 10, "first_ns": index, "time_ns": time, "allocs": time // 100, "alloc_bytes": time,
            }
            file.write(("," if index else "") + json.dumps(row) + "\n")
        file.write("]}")


def measure(program, command, folder):
    child = subprocess.Popen([program, *command.split()], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"`{command}` failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    cells = {command: [] for command in ["file size", *COMMANDS]}
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            for shift, name in enumerate(["a.json", "b.json"]):
                write_profile(os.path.join(folder, name), rows, shift)
            cells["file size"].append(f"{os.path.getsize(os.path.join(folder, 'a.json')) / 2**20:.0f} MiB")
            for command in COMMANDS:
                seconds, mebibytes = min(measure(os.path.abspath(sys.argv[1]), command, folder) for _ in range(3))
                cells[command].append(f"{seconds:.2f} s, {mebibytes:.0f} MiB")
    for command, figures in cells.items():
        print(f"| `{command}` |", " | ".join(figures), "|")
