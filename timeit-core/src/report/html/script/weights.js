// What can make a row hot.

import { formatBytes, formatCount, formatTime } from "./units.js";
/** @import { Metric } from "./figures.js" */
/** @import { Profile } from "./profile.js" */

/**
 * @typedef {object} Weight
 * @property {Metric} metric
 * @property {string} word
 * @property {(value: number) => string} format
 * @property {string} column The key of the column that shows it, and its name in the address.
 * @property {"time" | "memory"} style The colour of its bars.
 */

/** @type {Weight[]} */
export const WEIGHTS = [
  { metric: "time_ns", word: "time", format: formatTime, column: "time", style: "time" },
  { metric: "running_ns", word: "running time", format: formatTime, column: "running", style: "time" },
  { metric: "blocked_ns", word: "blocked time", format: formatTime, column: "blocked", style: "time" },
  { metric: "waiting", word: "wait", format: formatTime, column: "wait", style: "time" },
  { metric: "alloc_bytes", word: "bytes", format: formatBytes, column: "alloc", style: "memory" },
  { metric: "allocs", word: "allocations", format: formatCount, column: "allocs", style: "memory" },
  { metric: "reallocs", word: "reallocations", format: formatCount, column: "reallocs", style: "memory" },
  { metric: "temporaries", word: "temporaries", format: formatCount, column: "temporaries", style: "memory" },
  { metric: "live_bytes", word: "live bytes", format: formatBytes, column: "live", style: "memory" },
  { metric: "peak_bytes", word: "peak bytes", format: formatBytes, column: "peak", style: "memory" },
];

/**
 * Those that the profile measured. A comparison has those of both sides, except the wait, which does not add up.
 * @param {Profile} profile
 */
export function weightsOf(profile) {
  const old = profile.oldProfile;
  return WEIGHTS.filter(
    ({ metric }) => profile.has(metric) && (!old || (old.has(metric) && metric !== "waiting")),
  );
}
