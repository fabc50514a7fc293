//! How much `cargo timeit` slows a published crate, with its default selection and with every function.

use std::path::Path;
use std::process::Command;

const PASSES: usize = 7;

/// Each crate with its version, a set-up, and the work of one round.
const DRIVERS: [[&str; 4]; 2] = [
    [
        "regex-syntax",
        "0.8.12",
        r#"let patterns = [
            r"^(?P<user>[a-z0-9._%+-]+)@(?P<host>[a-z0-9.-]+\.[a-z]{2,})$",
            r"([0-9]{4})-([0-9]{2})-([0-9]{2})[T ]([0-9]{2}):([0-9]{2})(?::([0-9]{2}))?",
            r"(?i)get|post|put|delete|patch|(?:head|options)+?",
            r"((a|b)*c(d(e|f{1,3})?)+)*[^x-z]",
        ].repeat(1000);"#,
        "patterns.iter().map(|pattern| regex_syntax::parse(pattern).unwrap()).map(std::hint::black_box).count()",
    ],
    // Nearly all of its work is in functions of one or two lines, called for each byte.
    [
        "roxmltree",
        "0.21.3",
        r#"let text = format!("<r>{}</r>", "<item id='12' name='abc def'>text &amp; more<b/></item>".repeat(10_000));"#,
        "roxmltree::Document::parse(&text).unwrap().descendants().count()",
    ],
];

fn output(program: &Path, arguments: &[&str], folder: &Path) -> String {
    let output = Command::new(program)
        .args(arguments)
        .env_remove("CARGO_TARGET_DIR")
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A package that prints the seconds of its quickest round, with a copy of the crate as a member.
fn write_workspace(folder: &Path, [name, version, set_up, work]: [&str; 4]) {
    let manifest = |source: String| {
        let text = format!(
            "[package]\nname = 'driver'\nedition = '2024'\n[workspace]\n[dependencies]\n{name}.{source}"
        );
        std::fs::write(folder.join("Cargo.toml"), text).unwrap();
    };
    let main = format!(
        "fn main() {{ {set_up}
            let round = |_| {{ let start = std::time::Instant::now(); std::hint::black_box({work}); start.elapsed() }};
            print!(\"{{}}\", (0..9).map(round).min().unwrap().as_secs_f64());
        }}"
    );
    std::fs::create_dir(folder.join("src")).unwrap();
    std::fs::write(folder.join("src/main.rs"), main).unwrap();
    manifest(format!("version = '={version}'"));
    output(Path::new(env!("CARGO")), &["vendor", "--respect-source-config"], folder);
    manifest(format!("path = 'vendor/{name}'"));
}

pub fn report() {
    let (cargo, root) = (Path::new(env!("CARGO")), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    output(cargo, &["build", "--release", "--package=timeit-cli"], &root);
    let tool = root.join("target/release/cargo-timeit");
    for driver in DRIVERS {
        let runs = [
            (cargo, &["run", "--release"][..]),
            (&tool, &["timeit", "run"]),
            (&tool, &["timeit", "run", "--all"]),
        ];
        // A folder each, so that taking turns rebuilds nothing.
        let folders = runs.map(|_| tempfile::tempdir().unwrap());
        folders.iter().for_each(|folder| write_workspace(folder.path(), driver));
        let mut best = [f64::MAX; 3];
        for index in (0..3).cycle().take(3 * PASSES) {
            let (program, arguments) = runs[index];
            best[index] = best[index].min(output(program, arguments, folders[index].path()).parse().unwrap());
        }
        let [default, all] = [best[1] / best[0], best[2] / best[0]];
        println!(
            "{}: {default:.1}× its plain time with the default selection, {all:.1}× with every function",
            driver[0]
        );
    }
}
