//! Cost, memory and accuracy of each contender. Each has a process of its own, and they take turns.

use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use crate::profilers::{Profiler, events, floors, summing, timeit};
use crate::work::{Empty, Ladder, TURNS, WEIGHTS, Work};

const PASSES: usize = 5;
const BATCHES: u64 = 500;

#[derive(PartialEq)]
enum Role {
    Floor,
    Timeit,
    Peer,
}

struct Contender {
    name: &'static str,
    role: Role,
    setting: Option<(&'static str, &'static str)>,
    /// For the empty lines, and for the ladder.
    run: [fn() -> Outcome; 2],
}

fn contenders() -> Vec<Contender> {
    fn of<P: Profiler>(
        name: &'static str,
        role: Role,
        setting: Option<(&'static str, &'static str)>,
    ) -> Contender {
        Contender { name, role, setting, run: [run::<P, Empty>, run::<P, Ladder>] }
    }
    vec![
        of::<floors::Plain>("no profiler", Role::Floor, None),
        #[cfg(target_arch = "x86_64")]
        of::<floors::Rdtsc>("one rdtsc", Role::Floor, None),
        of::<floors::Clock>("one Instant::now()", Role::Floor, None),
        of::<timeit::Attribute>("TIMEIT=off", Role::Floor, Some(("TIMEIT", "off"))),
        of::<timeit::Attribute>("timeit, auto", Role::Timeit, None),
        of::<timeit::Attribute>("timeit, exact", Role::Timeit, Some(("TIMEIT_CLOCK", "exact"))),
        of::<timeit::Labels>("timeit, labelled section", Role::Timeit, None),
        of::<summing::Hotpath>("hotpath", Role::Peer, Some(("HOTPATH_METRICS_SERVER_OFF", "1"))),
        of::<summing::CoarseProf>("coarse-prof", Role::Peer, None),
        of::<events::Firestorm>("firestorm", Role::Peer, None),
        of::<events::Puffin>("puffin", Role::Peer, None),
        of::<events::Fastrace>("fastrace", Role::Peer, None),
        of::<summing::Tracing>("tracing", Role::Peer, None),
    ]
}

/// Nanoseconds per line in the quickest batch, peak MiB, and the worst error of a line's share in
/// percentage points, which is NaN if nothing was recorded.
type Outcome = [f64; 3];

fn run<P: Profiler, W: Work>() -> Outcome {
    let (mut profiler, mut best) = (P::start(), f64::MAX);
    for _ in 0..BATCHES {
        let start = Instant::now();
        black_box(profiler.batch::<W>());
        best = best.min(start.elapsed().as_nanos() as f64 / (4 * TURNS) as f64);
        profiler.drain();
    }
    let error = profiler.finish(BATCHES).map_or(f64::NAN, |lines| {
        for line in lines {
            assert!(
                (line.calls / (BATCHES * TURNS) as f64 - 1.0).abs() < 1e-4,
                "a line has {} calls",
                line.calls
            );
        }
        let (time, weight) = (lines.iter().map(|line| line.time).sum::<f64>(), WEIGHTS.iter().sum::<u32>());
        let errors = lines
            .iter()
            .zip(WEIGHTS)
            .map(|(line, part)| line.time / time - f64::from(part) / f64::from(weight));
        100.0 * errors.map(f64::abs).fold(0.0, f64::max)
    });
    [best, peak_mib(), error]
}

fn peak_mib() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}

pub fn child(name: &str, work: &str) {
    let contender = contenders().into_iter().find(|contender| contender.name == name).unwrap();
    let [nanos, mib, error] = contender.run[work.parse::<usize>().unwrap()]();
    println!("{nanos} {mib} {error}");
}

fn in_child(contender: &Contender, work: usize) -> Outcome {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command
        .args(["--child", contender.name, &work.to_string()])
        .envs(contender.setting)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}: {}", contender.name, String::from_utf8_lossy(&output.stderr));
    let figures: Vec<f64> =
        str::from_utf8(&output.stdout).unwrap().split_whitespace().flat_map(str::parse).collect();
    assert_eq!(figures[2].is_nan(), contender.role == Role::Floor, "whether {} recorded", contender.name);
    figures.try_into().unwrap()
}

pub fn report() {
    let contenders = contenders();
    let pass = |_| contenders.iter().map(|contender| [0, 1].map(|work| in_child(contender, work))).collect();
    let passes: Vec<Vec<[Outcome; 2]>> = (0..PASSES).map(pass).collect();
    let sorted = |index: usize, work: usize, figure: usize| {
        let mut values: Vec<f64> = passes.iter().map(|pass| pass[index][work][figure]).collect();
        values.sort_by(f64::total_cmp);
        values
    };
    let cost = |index| sorted(index, 0, 0)[0] - sorted(0, 0, 0)[0];
    let peers = (0..contenders.len()).filter(|&index| contenders[index].role == Role::Peer);
    let fastest_peer = peers.map(cost).fold(f64::MAX, f64::min);

    println!(
        "{:<26} {:>10} {:>22} {:>9} {:>19}",
        "", "ns/section", "fastest peer over this", "peak MiB", "worst share error"
    );
    for (index, contender) in contenders.iter().enumerate() {
        let [mib, error] = [sorted(index, 0, 1), sorted(index, 1, 2)].map(|values| values[PASSES / 2]);
        let ratio = if index == 0 { "-".into() } else { format!("{:.1}×", fastest_peer / cost(index)) };
        let error = if error.is_nan() { "-".into() } else { format!("{error:.1} points") };
        println!("{:<26} {:>10.2} {ratio:>22} {mib:>9.1} {error:>19}", contender.name, cost(index));
    }
    println!();
}
