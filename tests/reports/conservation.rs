//! On random trees, no transform makes or loses a cost.

use timeit_core::{Format, Metric, Profile, Row};

use crate::{load, sketch, written};

fn random_profile(random: &mut fastrand::Rng) -> Profile {
    const TEXTS: [&str; 7] = ["fn f()", "fn g()", "fn h()", "a();", "b();", "c();", "d();"];
    let mut rows = vec![(0, "fn main()", 1, 1, 1)];
    for _ in 0..random.usize(..60) {
        let depth = random.usize(..=rows[rows.len() - 1].0 + 1).max(random.usize(..2));
        rows.push((depth, TEXTS[random.usize(..7)], random.u64(1..9), random.u64(..99), random.u64(..9)));
    }
    sketch(&rows)
}

/// The totals, after checking that every row's are its own plus its children's.
fn totals(profile: &Profile) -> [u64; 3] {
    [Metric::Time, Metric::Allocs, Metric::AllocBytes].map(|metric| {
        let sum =
            |rows: &mut dyn Iterator<Item = Row<'_>>| rows.map(|row| row.total(metric).unwrap()).sum::<u64>();
        for row in profile.rows() {
            assert_eq!(row.total(metric).unwrap(), row.own(metric).unwrap() + sum(&mut row.children()));
        }
        assert_eq!(profile.total(metric), Some(sum(&mut profile.roots())));
        sum(&mut profile.roots())
    })
}

fn added(a: &Profile, b: &Profile) -> [u64; 3] {
    std::array::from_fn(|index| totals(a)[index] + totals(b)[index])
}

fn calls(profile: &Profile) -> u64 {
    profile.rows().map(Row::calls).sum()
}

#[test]
fn transforms_conserve_totals() {
    for seed in 0..200 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (profile, other) = (random_profile(random), random_profile(random));
        let renamed = profile.rename(|_| random.bool().then(|| "same".into()));
        let hidden = profile.hide(|row| row.depth() > 0 && random.bool());
        for same in [&profile.flatten(), &profile.invert(), &renamed, &hidden] {
            assert_eq!(totals(same), totals(&profile), "seed {seed}");
        }
        assert_eq!([calls(&profile.flatten()), calls(&renamed)], [calls(&profile); 2], "seed {seed}");

        let is_g = |row: Row<'_>| row.text() == "fn g()";
        assert_eq!(
            added(&profile.focus(is_g), &profile.retain(|row| !is_g(row))),
            totals(&profile),
            "seed {seed}"
        );
        for merged in [profile.merge(&other), profile.merge_at(&["main"], &other).unwrap()] {
            assert_eq!(totals(&merged), added(&profile, &other), "seed {seed}");
            assert_eq!(calls(&merged), calls(&profile) + calls(&other), "seed {seed}");
        }

        let text = written(&profile, Format::Json);
        assert_eq!(written(&load(&text).unwrap(), Format::Json), text, "seed {seed}");
    }
}
