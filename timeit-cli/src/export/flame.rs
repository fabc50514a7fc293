//! A flame graph of the time, as SVG.

use std::io::{self, BufWriter, Write};

use inferno::flamegraph::{self, Direction, Options, TextTruncateDirection};
use timeit_profile::{Format, Profile, printable};

/// A narrower frame would not be drawn. Leaving it out first bounds the size of the folded stacks.
const LEAST_SHARE: f64 = 0.0001;

pub fn write(
    profile: &Profile,
    title: Option<&str>,
    is_reversed: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    if profile.time().is_zero() {
        return Err(io::Error::other("the profile has no time to draw"));
    }
    let inverted = is_reversed.then(|| profile.invert());
    let visible =
        inverted.as_ref().unwrap_or(profile).hide(|row| row.depth() > 0 && row.share() < LEAST_SHARE);
    let mut stacks = Vec::new();
    visible.table().write(Format::Folded, &mut stacks)?;

    let mut options = Options::default();
    options.title =
        valid_xml(&printable(title.unwrap_or(if is_reversed { "timeit: callers" } else { "timeit" })));
    options.direction = if is_reversed { Direction::Inverted } else { Direction::Straight };
    (options.count_name, options.name_type) = ("ns".into(), "Line:".into());
    (options.min_width, options.deterministic) = (LEAST_SHARE * 100.0, true);
    options.text_truncate_direction = TextTruncateDirection::Right;
    let mut out = BufWriter::new(out);
    flamegraph::from_lines(&mut options, valid_xml(&String::from_utf8_lossy(&stacks)).lines(), &mut out)?;
    out.flush()
}

/// XML has no way to write these two, even escaped.
fn valid_xml(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
