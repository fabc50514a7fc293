//! The time of a debug build of one long function, with and without the attribute.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 3;
const HELPERS: &str = "fn main() { long(3, &mut vec![]); }
fn step(x: u64, n: u64) -> u64 { x ^ n }
fn name(x: u64) -> String { x.to_string() }";

/// Everyday statements. Few variables are in scope at once, or the plain build would be quadratic too.
fn source(statements: usize, attribute: &str) -> String {
    let five = |n: usize| {
        format!(
            "x = step(x, {n});\nif x % 3 == 0 {{\nlet text = name(x);\nout.push(text);\n}} else {{\nx ^= 1;\n}}\n"
        )
    };
    let body: String = (0..statements / 5).map(five).collect();
    format!("{HELPERS}\n{attribute}\nfn long(mut x: u64, out: &mut Vec<String>) -> u64 {{\n{body}x\n}}\n")
}

fn seconds_to_build(package: &Path, source: &str) -> f64 {
    std::fs::write(package.join("src/main.rs"), source).unwrap();
    let start = Instant::now();
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--quiet", "--target-dir=target"])
        .env("CARGO_INCREMENTAL", "0")
        .current_dir(package);
    assert!(cargo.status().unwrap().success());
    start.elapsed().as_secs_f64()
}

pub fn report() {
    let package = tempfile::tempdir().unwrap();
    let core = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../timeit-core");
    let manifest = format!(
        "[package]\nname = 'long'\nedition = '2024'\n[workspace]\n[dependencies]\ntimeit-core.path = {core:?}"
    );
    std::fs::write(package.path().join("Cargo.toml"), manifest).unwrap();
    std::fs::create_dir(package.path().join("src")).unwrap();
    seconds_to_build(package.path(), "fn main() {}");
    for statements in [500, 5000] {
        let sources = ["", "#[timeit_core::timeit_all]"].map(|attribute| source(statements, attribute));
        let rounds =
            (0..ROUNDS).map(|_| sources.each_ref().map(|source| seconds_to_build(package.path(), source)));
        let [plain, timed] = rounds.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1])]).unwrap();
        println!(
            "A debug build of {statements} statements: {plain:.2} s plain, {timed:.2} s timed ({:.1}×)",
            timed / plain
        );
    }
}
