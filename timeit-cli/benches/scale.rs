//! The CPU time and peak memory of commands on large saved profiles, as rows of a Markdown table.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde_json::json;
use wait4::Wait4;

const SIZES: [usize; 2] = [100_000, 1_000_000];
const RUNS: usize = 3;
const COMMANDS: [&str; 7] = [
    "show a.json",
    "show a.json --view hot",
    "show a.json --view callers --brief",
    "show a.json -o out.svg",
    "show a.json -o out.pb.gz",
    "merge a.json b.json -o out.json",
    "diff a.json b.json",
];

/// A tree with four children to a row, and a tenth as many lines of source as rows.
fn write_profile(path: &Path, rows: usize, shift: usize) -> Result<()> {
    let mut times: Vec<usize> = (0..rows).map(|index| 1000 + index % 997 + shift).collect();
    (1..rows).rev().for_each(|index| times[(index - 1) / 4] += times[index]);
    let mut file = BufWriter::new(std::fs::File::create(path)?);
    write!(file, r#"{{"format":"timeit-profile","version":1,"wall_ns":{},"#, times[0])?;
    write!(file, r#""threads":[{{"name":"main"}}],"sections":["#)?;
    for (index, time) in times.into_iter().enumerate() {
        let line = index % (rows / 10);
        let row = json!({
            "parent": index.checked_sub(1).map(|index| index / 4),
            "kind": if line.is_multiple_of(3) { "function" } else { "statement" },
            "function": format!("app::module::function_{}", line / 3),
            "file": format!("src/file_{}.rs", line / 1000), "line": line % 1000 + 1, "column": 5,
            "text": format!("let value = compute({line}, &input);"),
            "calls": 10, "first_ns": index, "time_ns": time, "allocs": time / 100, "alloc_bytes": time,
        });
        writeln!(file, "{}{row}", if index == 0 { "" } else { "," })?;
    }
    write!(file, "]}}")?;
    Ok(file.flush()?)
}

fn measure(command: &str, folder: &Path) -> Result<String> {
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        let mut tool = Command::new(env!("CARGO_BIN_EXE_cargo-timeit"));
        tool.args(command.split(' ')).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null());
        let ended = tool.spawn()?.wait4()?;
        ensure!(ended.status.success(), "`{command}` failed");
        runs.push((ended.rusage.utime + ended.rusage.stime, ended.rusage.maxrss));
    }
    runs.sort();
    Ok(format!("{:.2} s, {} MiB", runs[0].0.as_secs_f64(), runs[0].1 >> 20))
}

fn main() -> Result<()> {
    let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
    for (folder, rows) in folders.iter().zip(SIZES) {
        write_profile(&folder.path().join("a.json"), rows, 0)?;
        write_profile(&folder.path().join("b.json"), rows, 1)?;
        println!("{rows} rows take {} MiB", folder.path().join("a.json").metadata()?.len() >> 20);
    }
    for command in COMMANDS {
        println!(
            "| `{command}` | {} | {} |",
            measure(command, folders[0].path())?,
            measure(command, folders[1].path())?
        );
    }
    Ok(())
}
