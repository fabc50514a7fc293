//! Random arithmetic loop nests, optimised: each row's calls equal counters that the plain program keeps.
//!
//! Some of their iterators call the loop's own function, reset or disable the timer, or end the program.

use std::collections::BTreeMap;
use std::fmt::Write;

use timeit_core::{Kind, Profile};

use crate::toolchain::{OPTIMISED, fixture, plain};

const FUNCTIONS: usize = 24;

/// Each line is a counter and then the statement that it counts. `x` is the state of a random number.
struct Generator {
    random: fastrand::Rng,
    source: String,
    /// Whether the current function may have iterators that re-enter it, reset or exit.
    has_foreign_iterators: bool,
}

impl Generator {
    fn line(&mut self, text: &str) {
        let number = self.source.lines().count() + 1;
        let text = text.replace('@', &format!("(x >> {})", self.random.u32(30..55)));
        writeln!(self.source, "hits += {number}; {text}").unwrap();
    }

    fn block(&mut self, header: &str, depth: u32, end: &str) {
        self.line(header);
        self.line("x = x.wrapping_mul(6364136223846793005).wrapping_add(1);");
        for _ in 0..self.random.usize(0..3) {
            self.statement(depth + 1);
        }
        self.source += end;
    }

    fn statement(&mut self, depth: u32) {
        match self.random.usize(0..if depth < 3 { 19 } else { 10 }) {
            0 => self.line("let value = data[@ as usize % 256].min(9); sum ^= value;"),
            1 => self.line("sum += data[@ as usize % 257];"),
            2 => self.line("sum ^= *data.get(@ as usize % 258)?;"),
            3 => self.line("if @ % 90 == 0 { return Some(sum); }"),
            4 => self.line("if @ % 30 == 0 { break; }"),
            5 => self.line("if @ % 4 == 0 { continue; }"),
            6 => self.line("if @ % 9 == 0 { continue 'nest } else if @ % 70 == 0 { break 'nest }"),
            7 => self.line("sum += if @ % 2 == 0 { 1 } else { sum % 3 };"),
            8 => self.line("let Some(&value) = data.get(@ as usize % 300) else { continue }; sum ^= value;"),
            9 => self.line("match @ % 3 { 0 => sum += 1, 1 => continue, _ => {} }"),
            10 => self.block("if @ % 2 == 0 {", depth, "}\n"),
            11 => {
                self.block("if @ % 3 == 0 {", depth, "} else {\n");
                self.statement(depth + 1);
                self.source += "}\n";
            }
            12 => self.block("for _ in 0..@ % 6 {", depth, "}\n"),
            13 => self.block("for &value in &data[..@ as usize % 5] { sum ^= value;", depth, "}\n"),
            14 => self.block("let mut left = @ % 4; while left > 0 { left -= 1;", depth, "}\n"),
            15 => self.block("match data.get(@ as usize % 400) { None => {} Some(_) => {", depth, "} }\n"),
            16 => {
                // It crosses the ends of runs and of chunks.
                self.line("for turn in 0..if @ % 5000 == 0 { 70_000 } else { 2 } {");
                self.line("if turn % 3 == 0 { continue }");
                self.line("match turn % 5 { 0 => sum += 1, 1 => sum ^= turn, _ => {} }");
                self.source += "}\n";
            }
            // By then the nest is fused.
            17 if self.has_foreign_iterators => {
                self.block("if is_late { for _ in Foreign(@ % 3, this) {", depth, "} }\n")
            }
            _ => self.block("if let Some(rest) = (@ % 8).checked_sub(3) { sum ^= rest;", depth, "}\n"),
        }
    }
}

fn program(seed: u64) -> String {
    let (random, source) = (fastrand::Rng::with_seed(seed), "use timeit_core::timeit_all;\n".into());
    let mut generator = Generator { random, source, has_foreign_iterators: false };
    for index in 0..FUNCTIONS {
        let header = [
            "for _ in 0..40 {",
            "while turns < 40 { turns += 1;",
            "loop { turns += 1; if turns > 40 { break }",
            "for _ in data[..40].iter().map(|value| value + 1) {",
            "for _ in Foreign(40, this) {",
        ];
        let (before, after) = [("", ""), ("(|| {", "})()"), ("ready(async {", "})")][index % 3];
        generator.has_foreign_iterators = index % 2 == 1;
        generator.source += &format!(
            "#[timeit_all]\nfn f{index}(data: &[u64], mut x: u64, is_late: bool) -> Option<u64> {{ {before}\n\
             let (mut sum, mut turns, mut hits, this) = (0, 0, Hits, f{index} as Function);\n'nest: {}\n",
            header[index % header.len()]
        );
        generator.block("{", 0, "}\n");
        generator.statement(1);
        generator.source += &format!("}}\nSome(sum + turns) {after} }}\n");
    }
    let all: String = (0..FUNCTIONS).map(|index| format!("f{index},")).collect();
    generator.source + &format!("const ALL: &[Function] = &[{all}];\n") + &fixture("hosts/generated_loops.rs")
}

fn calls_by_place(profile: &Profile) -> BTreeMap<(u32, u32, &str), u64> {
    let mut calls = BTreeMap::new();
    for row in profile.rows() {
        *calls.entry((row.line(), row.column(), row.text())).or_default() += row.calls();
    }
    calls
}

#[test]
fn calls_equal_the_plain_programs_counters() {
    for seed in [1, 2] {
        let source = program(seed);
        let [plain, timed] =
            [&plain(&source), &source].map(|source| OPTIMISED.compile_with("rustc", source, &["-O"]));
        assert_eq!(timed.findings(), plain.findings(), "seed {seed}");
        let (expected, (run, profile)) = (plain.run(&[]).stdout, timed.profile(&[]));
        assert_eq!(run.stdout, expected, "seed {seed}");
        assert_eq!(run.code, Some(7), "an iterator ends the program, seed {seed}");
        assert!(profile.rows().filter(|row| row.is_fused()).count() > 100, "seed {seed}");

        let (hits, calls): (Vec<u64>, _) =
            (expected.lines().flat_map(str::parse).collect(), calls_by_place(&profile));
        for row in profile.rows().filter(|row| row.column() == 1 && row.text().starts_with("hits += ")) {
            let (line, column) = (row.line(), row.text().len() as u32 + 2);
            let counted = calls.iter().find(|(place, _)| (place.0, place.1) == (line, column));
            assert_eq!(
                [calls[&(line, 1, row.text())], counted.map_or(0, |it| *it.1)],
                [hits[line as usize]; 2],
                "seed {seed}, line {line}"
            );
        }
        // Branches, arms and drops have no counters of their own, but probes count them too.
        let exact = timed.profile(&[("TIMEIT_CLOCK", "exact")]).1;
        assert!(
            exact.rows().all(|row| !row.is_fused())
                && profile.rows().any(|row| row.is_fused() && row.kind() == Kind::Drop)
        );
        assert_eq!(calls, calls_by_place(&exact), "seed {seed}");
    }
}
