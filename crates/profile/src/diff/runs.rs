//! Several runs of one program, as one side of a comparison.

use std::collections::HashMap;

use super::measure::Measure;
use super::pairs::{Diff, Key};
use crate::data::{Builder, Figures, Metric, Profile};

impl Diff<'_> {
    /// Takes for noise a change that is no larger than the row's differences among the `runs` that each side is
    /// the sum of. On a busy machine those exceed what the number of samples would suggest.
    pub fn allow_for_scatter(&mut self, runs: [Vec<&Profile>; 2], measure: Measure) {
        let mut variances = HashMap::<_, f64>::new();
        for (side, runs) in runs.iter().enumerate().filter(|(_, runs)| runs.len() > 1) {
            // For each row, the sum of its costs in the runs, and of their squares.
            let mut moments = HashMap::<_, [f64; 2]>::new();
            let (count, whole) = (runs.len() as f64, self.totals(measure)[side]);
            for run in runs {
                // A run that was slow as a whole says nothing of one row.
                let scale = match measure.total(run) {
                    Some(total @ 1..) if measure.is_time() => whole / total as f64,
                    _ => count / self.whole.per[side],
                };
                let mut costs = HashMap::<_, f64>::new();
                run.rows().for_each(|row| {
                    *costs.entry(Key::of(row)).or_default() += measure.own(row) as f64 * scale
                });
                for (key, cost) in costs {
                    let [sum, squares] = moments.entry(key).or_default();
                    (*sum, *squares) = (*sum + cost, *squares + cost * cost);
                }
            }
            for (key, [sum, squares]) in moments {
                *variances.entry(key).or_default() +=
                    (squares - sum * sum / count).max(0.0) / (count - 1.0) / count;
            }
        }
        for pair in &mut self.pairs {
            pair.scatter = variances.get(&Key::of(pair.row())).map(|&variance| (measure, variance));
        }
    }
}

/// The same sampled rows, with processor times that add up to `cpu_ns`. A few profiled runs tell each line's
/// share well, but their total has the machine's noise, which would show as a change in every line.
pub fn with_cpu_total(profile: &Profile, cpu_ns: f64) -> Profile {
    let factor = cpu_ns / profile.total[Metric::Cpu].max(1) as f64;
    let scaled = |own: &Figures| {
        let (mut figures, cpu) = (own.clone(), own.costs[Metric::Cpu]);
        figures.costs[Metric::Time] =
            (own.costs[Metric::Time] - cpu).saturating_add((cpu as f64 * factor) as u64);
        figures
    };
    let mut builder = Builder::new(profile.header.clone());
    for node in &profile.nodes {
        // Rows differ, so each keeps its number.
        let id = builder.child(node.parent, &node.place, node.flags);
        builder.add_part(id, node, scaled, |thread| thread);
    }
    builder.finish()
}

/// Whether the run was one thread that never waited. Only sampling sees all of a program.
pub fn is_serial(profile: &Profile) -> bool {
    let (header, total) = (&profile.header, &profile.total);
    // Counting allocations is in no row, and was preempted as the rest was.
    let counting = header.counting_ns as f64 / total[Metric::Cpu].max(1) as f64;
    let busy = (total[Metric::Time] as f64 * (1.0 + counting)) as u64;
    profile.method().is_sampling()
        && profile.total(Metric::Blocked).is_some_and(|blocked| blocked <= total[Metric::Cpu] / 100)
        && busy.abs_diff(header.wall_ns) <= header.wall_ns / 10
}

/// Of the time in which the run could have used a processor, the share in which it had none.
pub fn preempted_share(profile: &Profile) -> Option<f64> {
    let preempted = profile.total(Metric::Preempted)?.saturating_sub(profile.header.sampler_ns) as f64;
    Some(preempted / (preempted + profile.total(Metric::Cpu)? as f64).max(1.0))
}
