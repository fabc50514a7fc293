//! The verdicts of `compare`, on a simulated machine that is far worse than a real one.

use fastrand::Rng;
use timeit_profile::diff::{Basis, Diff, Evidence, Limit, Measure, Report, Verdict};
use timeit_profile::{Format, Profile};

use crate::support::{row, saved};

const TRIALS: u64 = 200;
const MOST_PAIRS: usize = 120;

/// Its speed wanders, trends, jumps, and has a rhythm of two runs. One run in five meets a delay of unbounded variance.
struct Machine {
    random: Rng,
    slowness: f64,
    runs: u32,
}

impl Machine {
    fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), slowness: 1.0, runs: 0 }
    }

    fn run(&mut self, work: f64) -> f64 {
        let random = &mut self.random;
        self.runs += 1;
        self.slowness *= 1.004 + 0.04 * (random.f64() - 0.5);
        if random.u8(0..40) == 0 {
            self.slowness *= if random.bool() { 2.0 } else { 0.5 };
        }
        let rhythm = if self.runs.is_multiple_of(2) { 1.03 } else { 1.0 };
        let delay = if random.u8(0..5) == 0 { (1.0 - random.f64()).powf(-1.0 / 1.2) } else { 1.0 };
        work * self.slowness * rhythm * delay * (1.0 + 0.04 * random.f64())
    }

    fn pair(&mut self, growth: f64) -> [f64; 2] {
        let (works, first, mut times) = ([1e8, 1e8 * (1.0 + growth)], self.random.usize(0..2), [0.0; 2]);
        for side in [first, 1 - first] {
            times[side] = self.run(works[side]);
        }
        times
    }
}

/// Looks after each pair, and stops at the first verdict. Returns how many trials ended under, open and over.
fn verdicts(growth: f64, limit: &str) -> [u64; 3] {
    let (limit, mut counts): (Limit, _) = (limit.parse().unwrap(), [0; 3]);
    for seed in 0..TRIALS {
        let (mut machine, mut evidence) = (Machine::new(seed), Evidence::default());
        let mut looks = (0..MOST_PAIRS).map(|_| {
            evidence.add(Measure::Wall, machine.pair(growth));
            evidence.verdict(&limit)
        });
        counts[looks.find(|verdict| *verdict != Verdict::Open).unwrap_or(Verdict::Open) as usize] += 1;
    }
    println!("growth {growth}: {counts:?} under, open and over");
    counts
}

#[test]
fn equal_code_passes_and_a_tenth_more_work_fails() {
    let ([passed, _, false_alarms], [missed, _, failed]) =
        (verdicts(0.0, "wall=5%"), verdicts(0.1, "wall=5%"));
    assert!(false_alarms + missed <= TRIALS / 100 && passed.min(failed) >= TRIALS * 9 / 10);
}

#[test]
fn a_change_at_the_limit_itself_gets_a_verdict_at_most_one_time_in_twenty() {
    let [under, _, over] = verdicts(0.05, "wall=5%");
    assert!(under + over <= TRIALS / 20);
}

#[test]
fn equal_code_is_called_changed_at_most_one_time_in_twenty_though_two_figures_are_watched() {
    let is_ever_changed = |&seed: &u64| {
        let (mut machines, mut evidence) = ([seed, seed + TRIALS].map(Machine::new), Evidence::default());
        (0..MOST_PAIRS).any(|_| {
            evidence.add(Measure::Wall, machines[0].pair(0.0));
            evidence.add(Measure::CPU, machines[1].pair(0.0));
            evidence.changed().is_some()
        })
    };
    let wrong = (0..TRIALS).filter(is_ever_changed).count() as u64;
    println!("{wrong} of {TRIALS} were called changed");
    assert!(wrong <= TRIALS / 20);
}

/// Of eight pairs, whose changes in percent go evenly through the range.
fn evidence(figures: &[(Measure, f64, f64)]) -> Evidence {
    let mut evidence = Evidence::default();
    for (step, &(measure, low, high)) in itertools::iproduct!(0..8, figures) {
        evidence.add(measure, [1000.0, 1000.0 + 10.0 * (low + (high - low) * f64::from(step) / 7.0)]);
    }
    evidence
}

#[test]
fn the_headline_claims_what_the_interval_shows() {
    for (low, high, headline, is_clear) in [
        (9.1, 14.9, "12% slower (9% to 15%)", true),
        (3.1, 40.9, "22% slower (3% to 41%)", false),
        (-51.9, -48.1, "50% faster (48% to 52%), or 2.0 times the speed", true),
        (0.2, 1.9, "no change larger than 2%", true),
        (-6.5, 1.0, "no change larger than 7%", false),
        (-20.0, 30.0, "no clear change (-20.0% to +30.0%)", false),
    ] {
        let evidence = evidence(&[(Measure::Wall, low, high)]);
        assert_eq!((&*evidence.headline(), evidence.is_clear()), (headline, is_clear));
    }
    let mut crowded = evidence(&[(Measure::Wall, -30.0, 50.0), (Measure::CPU, 9.1, 10.9)]);
    assert_eq!(crowded.headline(), "10% more processor time (9% to 11%), and no clear change in wall time");
    crowded.is_serial = true;
    assert_eq!(crowded.headline(), "10% slower (9% to 11%) in processor time");
}

#[test]
fn a_count_decides_once_it_repeats_unless_it_varies_and_a_time_never_does() {
    let mut evidence = Evidence::default();
    let verdicts = |evidence: &Evidence| {
        ["allocs=0", "allocs=1", "cpu=5%"].map(|it| evidence.verdict(&it.parse().unwrap()))
    };
    for expected in [[Verdict::Open; 3], [Verdict::Over, Verdict::Under, Verdict::Open]] {
        evidence.add(Measure::ALLOCS, [10.0, 11.0]);
        evidence.add(Measure::CPU, [10.0, 90.0]);
        assert_eq!(verdicts(&evidence), expected);
    }
    evidence.add(Measure::ALLOCS, [12.0, 11.0]);
    assert_eq!(verdicts(&evidence), [Verdict::Open; 3]);
}

#[test]
fn a_line_whose_cost_scatters_among_the_runs_is_not_listed() {
    let run = |(steady, erratic)| {
        let rows = vec![row(None, "f", 1, "steady();", steady), row(None, "f", 2, "erratic();", erratic)];
        Profile::from_reader(saved(rows).as_bytes()).unwrap()
    };
    let runs = [[(10, 50), (10, 50), (10, 50)], [(20, 10), (20, 200), (20, 30)]].map(|side| side.map(run));
    let [old, new]: [Profile; 2] = runs.each_ref().map(|side| side.iter().sum());
    let mut diff = Diff::new([&old, &new], [3.0; 2]);
    diff.allow_for_scatter(runs.each_ref().map(|side| side.iter().collect()), Measure::ALLOCS);
    let (title, asked, work, remarks) = Default::default();
    let basis = Basis::Repeated { evidence: &Evidence::default(), headline: "" };
    let report =
        Report { diff: &diff, basis, title, sort: Some(Measure::ALLOCS), asked, most_rows: 9, work, remarks };
    let (text, mut page) = (report.screen_text(), Vec::new());
    report.write(Format::Html, &mut page).unwrap();
    let page = String::from_utf8(page).unwrap();
    let variances = page.split_once(r#""scatter":{"metric":"allocs","variances":["#).unwrap().1;
    let variances =
        variances.split_once(']').unwrap().0.split(',').map(|it| it.parse::<f64>().unwrap() > 0.0);
    assert_eq!(Vec::from_iter(variances), [false, true]);
    assert!(text.contains("steady();") && !text.contains("erratic();"), "{text}");
}
