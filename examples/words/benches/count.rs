use criterion::{Criterion, criterion_group, criterion_main};
use words::{Counts, sample_line};

fn count(criterion: &mut Criterion) {
    let lines: Vec<_> = (0..100).map(sample_line).collect();
    criterion.bench_function("count", |bencher| {
        bencher.iter(|| {
            let mut counts = Counts::default();
            lines.iter().for_each(|line| counts.add_line(line));
            counts
        })
    });
}

criterion_group!(benches, count);
criterion_main!(benches);
