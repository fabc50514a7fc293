//! The README's example: which line takes the time, and which the memory?

use std::collections::HashMap;

use timeit_core::timeit_all;

#[timeit_all]
fn commonest(text: &str) -> Option<(String, u32)> {
    let words: Vec<&str> = text.split(' ').collect();
    let mut counts = HashMap::new();
    for word in words {
        let lower = word.to_lowercase();
        *counts.entry(lower).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|entry| entry.1)
}

fn main() {
    let text: String = (0..200_000u64).map(|number| format!("Word{} ", number * number % 5000)).collect();
    println!("{:?}", commonest(&text));
}
