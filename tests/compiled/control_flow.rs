//! Random nested control flow: each row's calls equal counters that the plain program keeps.

use std::fmt::Write;

use timeit_core::Kind;

use crate::toolchain::{DEFAULT, plain};

const FUNCTIONS: usize = 40;
const PRELUDE: &str = r#"#![allow(warnings)]
use std::{future::Future, pin::pin, sync::atomic::{AtomicU64, Ordering::Relaxed}, task::*};
use timeit_core::timeit_all;
static HITS: [AtomicU64; 20_000] = [const { AtomicU64::new(0) }; 20_000];
static STATE: AtomicU64 = AtomicU64::new(1);
fn hit(line: u32) -> u64 {
    HITS[line as usize].fetch_add(1, Relaxed);
    STATE.store(STATE.load(Relaxed).wrapping_mul(6364136223846793005).wrapping_add(1), Relaxed);
    STATE.load(Relaxed) >> 40
}
fn pause(mut left: u64) -> impl Future {
    std::future::poll_fn(move |_| if left == 0 { Poll::Ready(()) } else { left -= 1; Poll::Pending })
}
/// Cancels a future that needs more than four polls.
fn drive(_: u64, future: impl Future<Output = Option<()>>) {
    let mut future = pin!(future);
    (0..4).any(|_| future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready());
}
"#;

/// Every line with `hit` evaluates it exactly once each time that its row begins.
struct Generator {
    random: fastrand::Rng,
    source: String,
}

#[derive(Clone, Copy)]
struct Context {
    depth: u32,
    in_loop: bool,
    in_async: bool,
}

impl Generator {
    fn line(&mut self, text: &str) {
        writeln!(self.source, "{}", text.replace('@', "hit(line!())")).unwrap();
    }

    fn block(&mut self, header: &str, context: Context, end: &str) {
        self.line(header);
        for _ in 0..self.random.usize(0..4) {
            self.statement(Context { depth: context.depth + 1, ..context });
        }
        self.line(end);
    }

    fn statement(&mut self, context: Context) {
        let looping = Context { in_loop: true, ..context };
        let body = |in_async| Context { in_loop: false, in_async, ..context };
        match self.random.usize(0..if context.depth < 4 { 18 } else { 8 }) {
            0 => self.line("let text = @.to_string();"),
            1 => self.line("(@ % 9 > 0).then_some(())?;"),
            2 => self.line("if @ % 200 == 0 { std::panic::resume_unwind(Box::new(())) }"),
            3 => {
                let callee = self.random.usize(0..FUNCTIONS);
                self.line(&format!("call(@, f{callee}, fuel);"));
            }
            4 if context.in_loop => self.line("if @ % 4 == 0 { break }"),
            5 if context.in_loop => self.line("if @ % 4 == 0 { continue }"),
            6 if context.in_async => self.line("pause(@ % 3).await;"),
            8 => self.block("if @ % 2 == 0 {", context, "}"),
            9 => {
                self.block("if let 0 = @ % 3 {", context, "}");
                self.block("else if STATE.load(Relaxed) >> 63 == 0 {", context, "}");
                self.block("else {", context, "}");
            }
            10 => self.block("for _ in 0..@ % 4 {", looping, "}"),
            11 => self.block("let mut left = @ % 3;\nwhile left > 0 {\nleft -= 1;", looping, "}"),
            12 => {
                self.block("match @ % 3 {\n0 => {", context, "}");
                self.line("1 => drop(@),\n_ => {}\n}");
            }
            13 => self.block("let 1.. = @ % 5 else {", context, "return None;\n};"),
            14 => self.block("let sum = @ + {", context, "@\n};"),
            15 => self.block("(0..@ % 3).try_for_each(|_| {", body(false), "Some(())\n});"),
            16 => self.block("drive(@, async {", body(true), "Some(())\n});"),
            17 => self.block("loop {\nif @ % 2 == 0 { break }", looping, "}"),
            _ => self.line("@;"),
        }
    }
}

fn program(seed: u64) -> String {
    let mut generator = Generator { random: fastrand::Rng::with_seed(seed), source: PRELUDE.into() };
    for index in 0..FUNCTIONS {
        let header = format!("#[timeit_all]\nfn f{index}(fuel: u32) -> Option<()> {{");
        generator.block(&header, Context { depth: 0, in_loop: false, in_async: false }, "Some(())\n}");
    }
    let all: String = (0..FUNCTIONS).map(|index| format!("f{index},")).collect();
    generator.source
        + &format!(
            r#"fn call(_: u64, f: fn(u32) -> Option<()>, fuel: u32) {{ if fuel > 0 {{ f(fuel - 1); }} }}
            fn main() {{
                for f in [{all}].repeat(600) {{ std::panic::catch_unwind(|| f(2)); }}
                for hits in &HITS {{ println!("{{hits:?}}"); }}
            }}"#
        )
}

#[test]
fn calls_equal_the_plain_programs_counters() {
    for (seed, flags) in [(1, &["-O"][..]), (2, &[]), (3, &[])] {
        let source = program(seed);
        let expected = DEFAULT.compile(&plain(&source)).run(&[]).stdout;
        let hits: Vec<u64> = expected.lines().map(|count| count.parse().unwrap()).collect();
        let timed = DEFAULT.compile_with("rustc", &source, flags);
        for clock in ["auto", "exact"] {
            let (run, profile) = timed.profile(&[("TIMEIT_CLOCK", clock)]);
            assert_eq!(run.stdout, expected, "seed {seed}");
            // Other rows may start on a line, such as a branch, but further right.
            let mut calls = vec![0; hits.len()];
            for row in profile.rows().filter(|row| row.column() == 1 && row.kind() != Kind::Drop) {
                calls[row.line() as usize] += row.calls();
            }
            let counted = (1..).zip(source.lines()).filter(|(_, text)| text.contains("hit(line!())"));
            assert!(counted.clone().filter(|&(line, _)| hits[line] > 0).count() > 50, "seed {seed}");
            for (line, text) in counted {
                assert_eq!(calls[line], hits[line], "seed {seed}, {clock} clock, line {line}: {text}");
            }
        }
    }
}
