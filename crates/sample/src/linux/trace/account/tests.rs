use std::sync::mpsc;
use std::time::Duration;

use super::*;

const MILLI: u64 = 1_000_000;

/// Each step is the milliseconds that the thread ran, was queued and slept, and whether it is then found asleep.
/// The result has the time and the blocked time of each sample, in milliseconds.
fn weights(steps: &[([u64; 3], bool)]) -> Vec<(u64, u64)> {
    let ((sender, batches), start) = (mpsc::channel(), Instant::now());
    let (mut outbox, mut clocks, mut now_ns) = (Outbox::new(sender), Clocks::default(), 0);
    let mut account = Account::new(ThreadEntry::default(), 0, Some(clocks));
    for &([ran, queued, slept], is_asleep) in steps {
        clocks.running_ns += ran * MILLI;
        clocks.queued_ns += queued * MILLI;
        now_ns += (ran + queued + slept) * MILLI;
        let now = start + Duration::from_nanos(now_ns);
        match account.is_in_same_sleep(Some(clocks)) {
            true => account.add_same_sleep(now_ns, now),
            false => account.add((Stack::default(), is_asleep, Some(clocks)), now_ns, now, &mut outbox),
        }
    }
    account.end(now_ns, &mut outbox);
    outbox.flush();
    batches.try_iter().flatten().map(|it| (it.weight.time_ns / MILLI, it.weight.blocked_ns / MILLI)).collect()
}

#[test]
fn a_preemption_is_shared_among_the_samples_around_it() {
    assert_eq!(
        weights(&[([1, 0, 0], false), ([1, 9, 0], false), ([2, 0, 0], false)]),
        [(4, 3), (4, 3), (5, 3)]
    );
}

#[test]
fn the_looks_at_one_sleep_make_one_sample() {
    let asleep = ([0, 0, 5], true);
    assert_eq!(
        weights(&[([2, 0, 0], false), asleep, asleep, asleep, ([3, 0, 0], false)]),
        [(2, 0), (15, 15), (3, 0)]
    );
}
