//! How a source file is read, on which the attribute, the sampler and the reports must agree.

/// The file's lines, as the compiler counts them.
pub fn lines(text: &str) -> std::str::Lines<'_> {
    text.trim_start_matches('\u{feff}').lines()
}

/// The `hash` that a saved profile has for the file: FNV-1a over its lines, each ended by a line feed.
pub fn hash(text: &str) -> String {
    let bytes = lines(text).flat_map(|line| line.bytes().chain([b'\n']));
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", bytes.fold(0xcbf2_9ce4_8422_2325, step))
}
