//! The durations of whole calls, in a form that stays right when rows, threads and runs are added up.

/// An octave has 16 buckets, so a bucket's middle is within about 3% of all that it holds.
const STEP_BITS: u32 = 4;
const STEPS: u64 = 1 << STEP_BITS;

/// How many calls took how long.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Histogram {
    /// Each bucket that is in use with its count, shortest first.
    buckets: Vec<(u16, u64)>,
    /// The exact duration of the longest call.
    pub max_ns: u64,
    /// Calls that were too short to be timed one by one. They rank below all others.
    pub untimed: u64,
}

impl Histogram {
    /// One with only calls that were too short to be timed.
    pub fn of_untimed(untimed: u64) -> Self {
        Self { untimed, ..Self::default() }
    }

    /// Durations in any unit have buckets, all of which are below 976.
    #[inline]
    pub const fn bucket_of(duration: u64) -> u16 {
        let shift = (duration | STEPS).ilog2() - STEP_BITS;
        (shift as u64 * STEPS + (duration >> shift)) as u16
    }

    /// The duration that stands for all in the bucket.
    pub const fn middle_of(bucket: u16) -> u64 {
        let shift = (bucket as u64 / STEPS).saturating_sub(1);
        ((bucket as u64 - shift * STEPS) << shift) + (1 << shift) / 2
    }

    /// Adds calls of about this duration. It leaves `max_ns` to the caller, who knows it exactly.
    pub fn add(&mut self, nanos: u64, count: u64) {
        let bucket = Self::bucket_of(nanos);
        match self.buckets.binary_search_by_key(&bucket, |entry| entry.0) {
            Ok(index) => self.buckets[index].1 = self.buckets[index].1.saturating_add(count),
            Err(index) if count > 0 => self.buckets.insert(index, (bucket, count)),
            Err(_) => {}
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.bars().for_each(|(nanos, count)| self.add(nanos, count));
        self.max_ns = self.max_ns.max(other.max_ns);
        self.untimed = self.untimed.saturating_add(other.untimed);
    }

    /// The middle of each bucket that is in use, with its count.
    pub(crate) fn bars(&self) -> impl Iterator<Item = (u64, u64)> + Clone {
        self.buckets.iter().map(|&(bucket, count)| (Self::middle_of(bucket), count))
    }

    pub(crate) fn timed(&self) -> u64 {
        self.buckets.iter().fold(0, |sum, entry| sum.saturating_add(entry.1))
    }

    /// The shortest duration that `percent` of the calls do not exceed. `None` unless most were timed.
    pub(crate) fn percentile(&self, percent: u8) -> Option<u64> {
        let timed = Some(self.timed()).filter(|&timed| timed > self.untimed)?;
        let all = u128::from(timed) + u128::from(self.untimed);
        let rank = (all * u128::from(percent)).div_ceil(100);
        if rank >= all {
            return Some(self.max_ns);
        }
        let mut passed = u128::from(self.untimed);
        let bar = self.bars().find(|bar| {
            passed += u128::from(bar.1);
            passed >= rank
        })?;
        Some(bar.0.min(self.max_ns))
    }
}

#[cfg(test)]
mod tests {
    use super::Histogram;

    #[test]
    fn a_buckets_middle_is_in_it_and_near_all_that_it_holds() {
        let around_powers = (0..64).flat_map(|bits| [(1u64 << bits) - 1, 1 << bits, 3 << bits >> 1]);
        for duration in (0..5000).chain(around_powers).chain([u64::MAX]) {
            let bucket = Histogram::bucket_of(duration);
            let middle = Histogram::middle_of(bucket);
            assert!(bucket < 976 && Histogram::bucket_of(middle) == bucket, "{duration}");
            assert!(middle.abs_diff(duration) <= duration / 32, "{duration}");
        }
    }

    #[test]
    fn untimed_calls_rank_first_and_too_many_leave_no_percentiles() {
        let mut calls = Histogram { max_ns: 30, untimed: 4, ..Histogram::default() };
        [(10, 2), (20, 3), (30, 1)].into_iter().for_each(|(nanos, count)| calls.add(nanos, count));
        assert_eq!([50, 90, 99].map(|percent| calls.percentile(percent)), [10, 20, 30].map(Some));
        calls.untimed = 6;
        assert_eq!(calls.percentile(99), None);
    }
}
