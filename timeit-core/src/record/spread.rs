//! The shortest, longest and spread of a label's durations, as they are recorded.

use super::cell::Counter;
use crate::profile::Spread;

#[derive(Default)]
pub(super) struct Durations {
    /// When the first of them began.
    began: Counter,
    count: Counter,
    min: Counter,
    max: Counter,
    /// The sums are of distances from the first duration, which keeps their precision.
    origin: Counter,
    sum: Counter,
    squares: Counter,
}

impl Durations {
    /// Adds a duration, after forgetting those that began before `since`.
    #[inline]
    pub fn add(&self, began: u64, duration: u64, since: u64) {
        if began < since {
            return;
        }
        if self.count.get() == 0 || self.began.get() < since {
            self.clear();
            self.began.set(began);
            self.origin.set(duration);
            self.min.set(duration);
        }
        let distance = duration.wrapping_sub(self.origin.get()) as i64 as f64;
        self.sum.set((f64::from_bits(self.sum.get()) + distance).to_bits());
        self.squares.set((f64::from_bits(self.squares.get()) + distance * distance).to_bits());
        self.min.set(self.min.get().min(duration));
        self.max.set(self.max.get().max(duration));
        self.count.add(1);
    }

    pub fn clear(&self) {
        [&self.count, &self.max, &self.sum, &self.squares].into_iter().for_each(|counter| counter.set(0));
    }

    pub fn read(&self, since: u64) -> Option<Spread> {
        let count = self.count.get();
        let (sum, squares) = (f64::from_bits(self.sum.get()), f64::from_bits(self.squares.get()));
        (count > 0 && self.began.get() >= since).then(|| Spread {
            count,
            min: self.min.get(),
            max: self.max.get(),
            mean: self.origin.get() as f64 + sum / count as f64,
            squares: (squares - sum * sum / count as f64).max(0.0),
        })
    }
}
