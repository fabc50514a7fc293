// Figures as people read them, digit for digit as `base/units.rs` writes them.

/**
 * Rust rounds a tie to the even digit, where `toFixed` rounds it up.
 * @param {number} value
 * @param {number} decimals
 */
export function fixed(value, decimals) {
  const isTie = (value * 2 ** (decimals + 1)) % 2 === 1;
  const scale = 10 ** decimals;
  return (isTie ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(decimals);
}

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return fixed(value, decimals) + units[unit];
}

/** @param {number} nanos */
export function formatTime(nanos) {
  if (nanos === 0) return "0";
  if (nanos < 0.995) return `${fixed(nanos, 2)}ns`;
  if (nanos < 9.95 && !Number.isInteger(nanos)) return `${fixed(nanos, 1)}ns`;
  return scaled(nanos, 1000, ["ns", "µs", "ms", "s"]);
}

/**
 * Two times since the start, with the digits that tell them apart.
 * @param {number[]} bounds
 */
export function formatSpan([from, to]) {
  const moment = (/** @type {number} */ nanos) =>
    nanos < 1e10 ? formatTime(nanos) : `${fixed(nanos / 1e9, to - from < 1e9 ? 2 : 1)}s`;
  return `${moment(from)} to ${moment(to)}`;
}

/**
 * @param {number} bytes
 * @returns {string}
 */
export function formatBytes(bytes) {
  if (bytes === 0) return "0";
  if (bytes < 0) return `-${formatBytes(-bytes)}`;
  if (bytes < 0.995) return `${fixed(bytes, 2)}B`;
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]);
}

/** @param {number} count */
export function formatCount(count) {
  // A comparison may divide counts.
  if (!Number.isInteger(count) && count < 99.95) return fixed(count, count < 9.995 ? 2 : 1);
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun, plural = `${noun}s`) {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function fraction(part, whole) {
  return whole === 0 ? 0 : part / whole;
}

/** @param {number} share */
export function formatShare(share) {
  const percent = share * 100;
  return `${fixed(percent, percent < 9.95 ? 1 : 0)}%`;
}
