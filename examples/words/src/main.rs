use words::{Counts, sample_line};

fn main() {
    let lines = std::env::args().nth(1).map_or(100_000, |count| count.parse().expect("a number of lines"));
    let mut counts = Counts::default();
    for number in 0..lines {
        counts.add_line(&sample_line(number));
    }
    println!("{:?}", counts.most_common());
}
