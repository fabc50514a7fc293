//! Gives a wait its kind, from its system call and the library functions that made it.

use std::collections::HashMap;

use timeit_profile::{Builder, Kind, Metric, NodeId, plain_name};

use super::calls::Purpose;

/// Parts of the paths of library functions. The first kind that one of a wait's functions has is the wait's.
/// A condition variable takes its lock again, and many locks park their thread, so the order matters.
const SIGNS: [(Metric, &[&str]); 4] = [
    (Metric::Idle, &["::condvar::", "pthread_cond_", "std::sync::barrier::", "std::io::stdio::Stdin"]),
    (
        Metric::Lock,
        &[
            "std::sys::sync::mutex::",
            "std::sys::sync::rwlock::",
            "std::sys::sync::once::",
            "parking_lot::raw_",
            "parking_lot::once::",
            "lock_api::",
            "dashmap::lock::",
            "once_cell::imp::",
            "pthread_mutex_",
            "pthread_rwlock_",
            "lll_lock_wait",
        ],
    ),
    (Metric::Sleep, &["nanosleep"]),
    (Metric::Io, &["std::process::", "connect_timeout", "getaddrinfo"]),
];

/// The kinds that have been worked out, by row and purpose.
#[derive(Default)]
pub struct Kinds(HashMap<(NodeId, Purpose), Metric>);

impl Kinds {
    /// One of `KINDS_OF_WAIT`.
    pub fn of(&mut self, tree: &Builder, row: NodeId, purpose: Purpose) -> Metric {
        *self.0.entry((row, purpose)).or_insert_with(|| {
            let path = tree.path(row);
            let natives = path.iter().rev().take_while(|place| place.kind == Kind::Native);
            kind(purpose, &Vec::from_iter(natives.map(|place| plain_name(&place.text))))
        })
    }
}

fn kind(purpose: Purpose, functions: &[String]) -> Metric {
    let is_shown = |signs: &[&str]| functions.iter().any(|name| signs.iter().any(|sign| name.contains(sign)));
    let shown = |kinds: &[Metric]| {
        SIGNS.iter().find(|(kind, signs)| kinds.contains(kind) && is_shown(signs)).map(|sign| sign.0)
    };
    match purpose {
        Purpose::Sleeping => Metric::Sleep,
        Purpose::Io => Metric::Io,
        Purpose::Listening => shown(&[Metric::Io]).unwrap_or(Metric::Idle),
        Purpose::Unclear => shown(&timeit_profile::KINDS_OF_WAIT).unwrap_or(Metric::Idle),
    }
}

/// The workers of a pool often share a queue behind a lock, as in `queue.lock().unwrap().recv()`. One idles on
/// the line while it holds the lock, so the others, which wait for that lock on the same line, are idle too.
pub fn count_queueing_as_idle(tree: &mut Builder) {
    let mut lines: Vec<NodeId> = Vec::with_capacity(tree.len());
    // For each line: its waits for a lock, its idle time, and the most threads that one row of it has.
    let mut sums: HashMap<NodeId, (u64, u64, u64)> = HashMap::new();
    for (node, id) in tree.nodes().iter().zip(0..) {
        let above = node.parent.filter(|_| node.place.kind == Kind::Native);
        lines.push(above.map_or(id, |parent| lines[parent as usize]));
        if node.own.costs[Metric::Blocked] > 0 {
            let (lock, idle, threads) = sums.entry(lines[id as usize]).or_default();
            *lock += node.own.costs[Metric::Lock];
            *idle += node.own.costs[Metric::Idle];
            *threads = (*threads).max(node.by_thread.len() as u64);
        }
    }
    for (line, id) in lines.into_iter().zip(0..) {
        let is_queue =
            sums.get(&line).is_some_and(|&(lock, idle, threads)| idle.saturating_mul(2 * threads) >= lock);
        for figures in
            tree.node(id).figures_mut().filter(|figures| is_queue && figures.costs[Metric::Lock] > 0)
        {
            figures.costs[Metric::Idle] += std::mem::take(&mut figures.costs[Metric::Lock]);
            figures.costs[Metric::Elapsed] = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_call_decides_and_library_functions_settle_what_it_leaves_open() {
        let lock = "<std::sys::sync::mutex::futex::Mutex>::lock_contended";
        for (purpose, functions, expected) in [
            (Purpose::Unclear, &[lock, "syscall"][..], Metric::Lock),
            (
                Purpose::Unclear,
                &["parking_lot::raw_mutex::RawMutex::lock_slow", "parking_lot_core::parking_lot::park"],
                Metric::Lock,
            ),
            (Purpose::Unclear, &["std::sys::sync::condvar::futex::Condvar::wait", lock], Metric::Idle),
            (
                Purpose::Unclear,
                &["std::sync::mpsc::Receiver<lock_api::mutex::Mutex<u8>>::recv"],
                Metric::Idle,
            ),
            (Purpose::Unclear, &["std::thread::sleep", "clock_nanosleep"], Metric::Sleep),
            (Purpose::Listening, &["tokio::runtime::runtime::Runtime::block_on", "epoll_wait"], Metric::Idle),
            (Purpose::Listening, &["std::process::Command::output", "poll"], Metric::Io),
            (Purpose::Io, &["std::fs::File::sync_all"], Metric::Io),
        ] {
            assert_eq!(
                kind(purpose, &Vec::from_iter(functions.iter().map(|name| plain_name(name)))),
                expected,
                "{functions:?}"
            );
        }
    }
}
