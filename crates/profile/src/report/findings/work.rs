//! Findings on what a line has the processor do.

use std::collections::HashMap;

use super::run::{Blame, Run, Verdict, sum, time};
use crate::base::units;
use crate::data::{Column, Kind, Metric, Ranked, Row};
use crate::report::causes::Work;

/// A line that runs less often is not worth an index, nor is a list with fewer items.
const MANY_CALLS: u64 = 100;
const MANY_ITEMS: u64 = 50;
/// A search that takes this long has gone through many items.
const LONG_SEARCH_NANOS: u64 = 200;
const LARGE_COPY: u64 = 1024;

/// For work that has one remedy wherever it is.
fn blamed<'a>(run: &Run<'a>, work: Work, what: &str, remedy: &str) -> Vec<Verdict<'a>> {
    let verdict = |blame: Blame<'a>| {
        Verdict::new(blame.line, format!("{}: {remedy}", run.spends(&blame, what)), blame.nanos, &[])
    };
    run.blame(work, |line| run.spent_on(line, work)).into_iter().map(verdict).collect()
}

pub(super) fn small_transfers<'a>(run: &Run<'a>) -> Vec<Verdict<'a>> {
    let kinds = [
        (Work::SmallReads, "on many small reads", "read through a `BufReader`"),
        (Work::SmallWrites, "on many small writes", "write through a `BufWriter`"),
        (Work::Flushing, "on many small writes", "flush its buffer less often"),
    ];
    kinds.into_iter().flat_map(|(work, what, remedy)| blamed(run, work, what, remedy)).collect()
}

pub(super) fn default_hasher<'a>(run: &Run<'a>) -> Vec<Verdict<'a>> {
    let remedy = "unless an attacker can choose the keys, use a faster one, such as that of `foldhash` or `rustc-hash`";
    blamed(run, Work::DefaultHasher, "in the default hasher", remedy)
}

pub(super) fn copies<'a>(run: &Run<'a>) -> Vec<Verdict<'a>> {
    let verdict = |line: &'a Ranked<'a>| {
        let (nanos, own) = (run.spent_on(line, Work::Copying), &line.own.costs);
        let (what, remedy) = match own[Metric::AllocBytes].checked_div(own[Metric::Allocs]) {
            // A line that mostly reallocates is filling a buffer, maybe in small steps.
            Some(size @ LARGE_COPY..) if own[Metric::Reallocs] <= own[Metric::Allocs] / 2 => (
                format!("on large copies, of {} each", units::bytes(size as f64)),
                "borrow the data, or share it with `Rc` or `Arc`",
            ),
            // Without the C library's debug info, `memset` cannot be told from `memcpy`.
            None if nanos > own[Metric::Active] / 3 * 2 => (
                "on copies or fills of memory".into(),
                "keep a large value in one place, and use it by reference",
            ),
            _ => return None,
        };
        let text = format!("{}: {remedy}", run.spends(&Blame { line, nanos, is_spread: false }, &what));
        run.is_notable(nanos).then(|| Verdict::new(line, text, nanos, &[]))
    };
    let what = "on copies that shift the rest of a vector";
    let remedy =
        "use a `VecDeque` or `swap_remove`; to keep it sorted, use a `BTreeSet` or sort once at the end";
    let shifts = blamed(run, Work::Shifting, what, remedy);
    run.own_lines().filter_map(verdict).chain(shifts).collect()
}

pub(super) fn scan<'a>(run: &Run<'a>) -> Vec<Verdict<'a>> {
    let mut items = HashMap::<_, u64>::new();
    for row in run.profile.rows().filter(|row| row.calls() > 0) {
        let is_search =
            || run.causes.lines.get(&row.place().line_key()).is_some_and(|it| it.on(Work::Searching) > 0);
        let tests = row.children().filter(|child| child.kind() == Kind::Closure).map(Row::calls).max();
        if let Some(count) = tests.filter(|_| is_search()).or_else(|| turns_of_search_loop(row)) {
            let sum = items.entry(row.place().line_key()).or_default();
            *sum = sum.saturating_add(count);
        }
    }
    let verdict = |line: &'a Ranked<'a>| {
        let (calls, searching) = (line.own.calls, run.spent_on(line, Work::Searching));
        let (what, nanos) = match items.get(&line.place.line_key()).map(|items| items / calls) {
            Some(each @ MANY_ITEMS..) => {
                (format!("{} items", units::count(each)), line.total[Metric::Active])
            }
            None if searching / calls >= LONG_SEARCH_NANOS => {
                (format!("a list for {}", time(searching / calls)), searching)
            }
            _ => return None,
        };
        let (calls, share) = (units::count(calls), run.share(nanos));
        let text = format!(
            "scans {what} at each of its {calls} calls, for {share} of the run: \
             if it looks an item up, use a `HashMap` or `HashSet`, or keep the list sorted"
        );
        run.is_notable(nanos).then(|| Verdict::new(line, text, nanos, &[Column::Calls]))
    };
    run.own_lines().filter(|line| line.own.calls >= MANY_CALLS).filter_map(verdict).collect()
}

/// The turns of a loop that only tests each item, and finds about one for each time that it runs.
fn turns_of_search_loop(row: Row<'_>) -> Option<u64> {
    let mut statements = row.children().filter(|child| matches!(child.kind(), Kind::Statement | Kind::Loop));
    let test = statements.next().filter(|_| row.kind() == Kind::Loop && statements.next().is_none())?;
    let hits = sum(test.children().filter(|child| child.kind() == Kind::Branch).map(Row::calls));
    (1..=row.calls().saturating_mul(2)).contains(&hits).then(|| test.calls())
}
