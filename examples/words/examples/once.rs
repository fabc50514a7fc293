//! Counts the words of numbered lines, and skips a line that comes twice.

use words::{Counts, sample_line};

fn main() {
    let lines: usize = std::env::args().nth(1).expect("a number of lines").parse().expect("a number");
    let mut counts = Counts::default();
    let mut seen = Vec::new();
    for number in 0..lines {
        let is_new = !seen.contains(&number);
        if is_new {
            seen.push(number);
            counts.add_line(&sample_line(number));
        }
    }
}
