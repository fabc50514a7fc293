//! How long a frame's whole calls took: their extremes, their spread and a histogram, in ticks.

use timeit_profile::{Histogram, Spread};

use crate::record::sys::{Counter, Handle, Link, List, OptionalLink, SmallCounter};

const PAGE_BUCKETS: u16 = 16;

pub struct Durations {
    /// When the first of them began.
    began: Counter,
    count: Counter,
    min: Counter,
    max: Counter,
    /// The latest duration is in `count` only, and joins the rest when the next comes. So a frame that is called
    /// once needs no page, and the work does not have to wait for the clock that has just been read.
    latest: Counter,
    /// The first duration. The sums are of distances from it, which keeps their precision.
    origin: Counter,
    sum: Counter,
    squares: Counter,
    /// The page that was made last.
    pages: OptionalLink<Page>,
    /// The pages that were used last, by the last two bits of their octave.
    recent: [Link<Page>; 4],
}

/// One octave of the histogram. When a count is full, the octave gets another page.
pub struct Page {
    octave: u16,
    counts: [SmallCounter; PAGE_BUCKETS as usize],
    older: Option<Handle<Page>>,
}

static NO_PAGE: Page = Page::new(u16::MAX, None);

impl Page {
    const fn new(octave: u16, older: Option<Handle<Page>>) -> Self {
        Self { octave, counts: [const { SmallCounter::new(0) }; PAGE_BUCKETS as usize], older }
    }

    #[inline(always)]
    fn add(&self, bucket: u16) -> bool {
        let count = &self.counts[usize::from(bucket % PAGE_BUCKETS)];
        let has_room = self.octave == bucket / PAGE_BUCKETS && count.get() < u32::MAX;
        if has_room {
            count.set(count.get() + 1);
        }
        has_room
    }
}

impl Durations {
    pub(super) const fn new() -> Self {
        Self {
            began: Counter::new(0),
            count: Counter::new(0),
            min: Counter::new(0),
            max: Counter::new(0),
            latest: Counter::new(0),
            origin: Counter::new(0),
            sum: Counter::new(0),
            squares: Counter::new(0),
            pages: OptionalLink::none(),
            recent: [const { Link::new(Handle::of_static(&NO_PAGE)) }; 4],
        }
    }

    #[inline(always)]
    fn recent(&self, bucket: u16) -> &Link<Page> {
        &self.recent[usize::from(bucket / PAGE_BUCKETS % 4)]
    }

    fn pages(&self) -> impl Iterator<Item = Handle<Page>> + use<> {
        std::iter::successors(self.pages.acquire(), |page| page.older)
    }

    /// Adds a duration, after forgetting those that began before `since`. `keep` gives a page its memory.
    #[inline(always)]
    pub fn add(
        &self,
        began: u64,
        duration: u64,
        since: u64,
        keep: impl FnOnce(Page) -> Option<Handle<Page>>,
    ) {
        if self.began.get() <= since || began < since {
            return self.add_first(began, duration, since);
        }
        let (former, (sum, squares)) = (self.latest.get(), self.sums());
        self.latest.set(duration);
        self.sum.set(sum.to_bits());
        self.squares.set(squares.to_bits());
        if former < self.min.get() {
            self.min.set(former);
        } else if former > self.max.get() {
            self.max.set(former);
        }
        self.count.add(1);
        let bucket = Histogram::bucket_of(former);
        if !self.recent(bucket).get().add(bucket) {
            self.add_to_another_page(bucket, keep);
        }
    }

    /// The sum of the distances and that of their squares, with the latest duration.
    #[inline(always)]
    fn sums(&self) -> (f64, f64) {
        let distance = self.latest.get().wrapping_sub(self.origin.get()) as i64 as f64;
        (f64::from_bits(self.sum.get()) + distance, f64::from_bits(self.squares.get()) + distance * distance)
    }

    fn max(&self) -> u64 {
        self.max.get().max(self.latest.get())
    }

    #[cold]
    fn add_first(&self, began: u64, duration: u64, since: u64) {
        if began > since {
            self.clear();
            [&self.latest, &self.origin, &self.min, &self.max]
                .into_iter()
                .for_each(|figure| figure.set(duration));
            self.count.set(1);
            self.began.set(began);
        }
    }

    #[inline(never)]
    fn add_to_another_page(&self, bucket: u16, keep: impl FnOnce(Page) -> Option<Handle<Page>>) {
        if let Some(page) = self.pages().find(|page| page.add(bucket)) {
            self.recent(bucket).set(page);
        } else if let Some(page) = keep(Page::new(bucket / PAGE_BUCKETS, self.pages.get())) {
            page.add(bucket);
            self.pages.publish(page);
        }
    }

    pub fn clear(&self) {
        [&self.began, &self.count, &self.sum, &self.squares].into_iter().for_each(|figure| figure.set(0));
        self.pages().for_each(|page| page.counts.iter().for_each(|count| count.set(0)));
    }

    pub fn count(&self) -> u64 {
        self.count.get()
    }

    pub fn mean(&self) -> f64 {
        self.origin.get() as f64 + self.sums().0 / self.count.get() as f64
    }

    /// The mean without the longest call, which may have met a cold cache or an interrupt.
    pub fn usual_mean(&self) -> f64 {
        self.mean() - self.max() as f64 / self.count.get() as f64
    }

    /// Any thread may call this.
    pub fn read(&self, since: u64) -> Option<Calls> {
        let count = self.count.get();
        if count == 0 || self.began.get() <= since {
            return None;
        }
        let ((sum, squares), latest) = (self.sums(), self.latest.get());
        let squares = (squares - sum * sum / count as f64).max(0.0);
        let spread =
            Spread { count, min: self.min.get().min(latest), max: self.max(), mean: self.mean(), squares };
        let mut calls = Calls { spread, buckets: List::new() };
        calls.add_bucket(Histogram::bucket_of(latest), 1);
        for page in self.pages() {
            for (count, bucket) in page.counts.iter().zip(page.octave * PAGE_BUCKETS..) {
                calls.add_bucket(bucket, count.get().into());
            }
        }
        Some(calls)
    }
}

/// A copy of durations, which can be added to another.
#[derive(Default)]
pub struct Calls {
    spread: Spread,
    /// Sorted.
    buckets: List<(u16, u64)>,
}

impl Calls {
    fn add_bucket(&mut self, bucket: u16, count: u64) {
        match self.buckets.binary_search_by_key(&bucket, |entry| entry.0) {
            Ok(index) => self.buckets[index].1 += count,
            Err(index) if count > 0 && self.buckets.push((bucket, count)).is_some() => {
                self.buckets[index..].rotate_right(1);
            }
            Err(_) => {}
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.spread.add(&other.spread);
        other.buckets.iter().for_each(|&(bucket, count)| self.add_bucket(bucket, count));
    }

    pub(crate) fn spread(&self) -> Spread {
        self.spread
    }

    /// Typical durations, each with how many calls took about that long.
    pub fn bars(&self) -> impl Iterator<Item = (u64, u64)> {
        self.buckets.iter().map(|&(bucket, count)| (Histogram::middle_of(bucket), count))
    }
}

#[test]
fn every_duration_counts_once_the_latest_too() {
    let (durations, mut pages) = (Durations::new(), crate::record::sys::Arena::new());
    let all = [10, 4, 12, 2, 15, 10];
    for (count, duration) in (1..).zip(all) {
        durations.add(1, duration, 0, |page| pages.value(page));
        let (calls, mut so_far) = (durations.read(0).unwrap(), all[..count].to_vec());
        so_far.sort_unstable();
        let bars: Vec<u64> = calls.bars().flat_map(|(ticks, count)| (0..count).map(move |_| ticks)).collect();
        let Spread { min, max, mean, squares, .. } = calls.spread();
        assert_eq!((&bars, min, max), (&so_far, so_far[0], so_far[count - 1]));
        assert!((mean * count as f64 - so_far.iter().sum::<u64>() as f64).abs() < 1e-9);
        assert!((squares - so_far.iter().map(|&it| (it as f64 - mean).powi(2)).sum::<f64>()).abs() < 1e-9);
    }
}
