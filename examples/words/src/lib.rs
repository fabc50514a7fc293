//! Counts the words of a text.

#[derive(Default)]
pub struct Counts(Vec<(String, usize)>);

impl Counts {
    pub fn add_line(&mut self, line: &str) {
        for word in line.split_whitespace() {
            let word = word.to_lowercase();
            let known = self.0.iter().position(|entry| entry.0 == word);
            match known {
                Some(index) => self.0[index].1 += 1,
                None => self.0.push((word, 1)),
            }
        }
    }

    pub fn most_common(&self) -> Option<&(String, usize)> {
        self.0.iter().max_by_key(|entry| entry.1)
    }
}

/// A line of eight words, from a vocabulary of 500.
pub fn sample_line(number: usize) -> String {
    (0..8).map(|word| format!("Word{} ", (number * 8 + word) * 7 % 500)).collect()
}
