//! Figures as people read them, to three digits.

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unit {
    Nanos,
    Bytes,
    Count,
}

impl Unit {
    /// An amount for one call need not be whole.
    pub(crate) fn show(self, amount: f64) -> String {
        match self {
            Self::Nanos => time(amount),
            Self::Bytes => bytes(amount),
            Self::Count if amount.fract() == 0.0 || amount >= 100.0 => count(amount.round() as u64),
            Self::Count => format!("{amount:.*}", (2.0 - amount.log10().floor()) as usize),
        }
    }
}

/// `737ms`.
pub fn time(nanos: f64) -> String {
    match nanos {
        0.0 => "0".into(),
        ..0.995 => format!("{nanos:.2}ns"),
        ..9.95 if nanos.fract() != 0.0 => format!("{nanos:.1}ns"),
        _ => scaled(nanos, 1000.0, &["ns", "µs", "ms", "s"]),
    }
}

/// A time since the start, with the digits that tell it from one that is `length` away: `3601.5s`.
pub fn moment(nanos: u64, length: u64) -> String {
    match (nanos, length) {
        (..10_000_000_000, _) => time(nanos as f64),
        (_, ..1_000_000_000) => format!("{:.2}s", nanos as f64 / 1e9),
        _ => format!("{:.1}s", nanos as f64 / 1e9),
    }
}

/// `30.5MiB`.
pub fn bytes(bytes: f64) -> String {
    match bytes {
        0.0 => "0".into(),
        ..0.0 => format!("-{}", self::bytes(-bytes)),
        ..0.995 => format!("{bytes:.2}B"),
        _ => scaled(bytes, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]),
    }
}

/// The first unit takes no decimals.
fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        (value, unit) = (value / step, unit + 1);
    }
    let decimals = match value {
        _ if unit == 0 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$}{}", units[unit])
}

/// Counts are exact, so they keep every digit.
pub fn count(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 row`, `2 rows`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// `4.5%`, of a share from 0 to 1.
pub fn percent(share: f64) -> String {
    let percent = share * 100.0;
    if percent < 9.95 { format!("{percent:.1}%") } else { format!("{percent:.0}%") }
}

/// The start of a long text.
pub(crate) fn excerpt(text: &str, most_characters: usize) -> String {
    match text.char_indices().nth(most_characters) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.into(),
    }
}

pub(crate) fn bar(share: f64) -> String {
    const CELLS: f64 = 6.0;
    let eighths = (share.clamp(0.0, 1.0) * CELLS * 8.0).round() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        let times = [0.0, 0.42, 3.0, 3.26, 999.4, 999.6, 9_996.0, 99_960.0, 737e6, 4_000e9].map(time);
        assert_eq!(
            times,
            ["0", "0.42ns", "3ns", "3.3ns", "999ns", "1.00µs", "10.0µs", "100µs", "737ms", "4000s"]
        );
        assert_eq!([800.0, 1000.0, 32e6, -2048.0].map(bytes), ["800B", "0.98KiB", "30.5MiB", "-2.00KiB"]);
        assert_eq!([0, 999, 1000, 12_345_678].map(count), ["0", "999", "1,000", "12,345,678"]);
        assert_eq!([0.0, 0.045, 0.0996, 1.0].map(percent), ["0.0%", "4.5%", "10%", "100%"]);
    }
}
