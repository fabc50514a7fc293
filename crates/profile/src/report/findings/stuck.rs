//! The finding on futures that have not got past an `.await`.

use super::run::{MILLISECOND, Run, Verdict, time};
use crate::base::units;
use crate::data::{Column, Ranked, Waiting};
use crate::report::waits;

/// A busy machine can delay a future for a good part of this.
const LEAST_WAIT: u64 = 200 * MILLISECOND;
const TIMES_THE_LONGEST: u64 = 10;

pub(super) fn stuck_futures<'a>(run: &Run<'a>) -> Vec<Verdict<'a>> {
    let (header, lines) = (&run.profile.header, waits::innermost_waiting(run.profile));
    // A wait may have begun before a window.
    let run_ns = header.window.as_ref().map_or(header.wall_ns, |window| window.end);
    let verdict = |line: &'a Ranked<'a>| {
        let &Waiting { count, oldest_ns, longest_finished_ns } = lines.get(&line.place.line_key())?;
        let is_unusual = longest_finished_ns.is_some_and(|longest| oldest_ns / TIMES_THE_LONGEST >= longest);
        if oldest_ns < LEAST_WAIT || !is_unusual && oldest_ns <= run_ns / 2 {
            return None;
        }
        let who = match count {
            1 => "has a future that has been waiting".into(),
            _ => format!("has {} futures waiting, the oldest", units::count(count)),
        };
        let most = if is_unusual { "" } else { ", which is most of the run" };
        let contrast = match longest_finished_ns {
            None => "no wait there has ended".into(),
            Some(0) => "no future has waited there and got past".into(),
            Some(longest) => format!("the waits that ended took at most {}", time(longest)),
        };
        let text = format!(
            "{who} for {}{most}; {contrast}. If that is not meant, look at what should wake it",
            time(oldest_ns)
        );
        let waited_ns = oldest_ns.saturating_mul(count);
        Some(Verdict {
            is_saving: false,
            ..Verdict::new(line, text, waited_ns, &[Column::Waiting, Column::Oldest])
        })
    };
    run.own_lines().filter_map(verdict).collect()
}
