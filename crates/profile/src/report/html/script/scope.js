// The part of the profile that the page shows: one thread or all, in a range of the run or in all of it.
// A range has the figures that `data/window.rs` gives a window.

import { data, timelineSlices } from "./data.js";
import { indices } from "./figures.js";
/** @import { FigureColumns, RunEvent, Side } from "./data.js" */

export const ALL_THREADS = -1;

/**
 * @typedef {[number, number]} Range Its first interval, and the one after its last. It is never the whole run.
 * @typedef {{thread: number, range?: Range}} Scope
 *
 * @typedef {object} Reading Figures to add to the rows.
 * @property {FigureColumns} figures
 * @property {ArrayLike<number>} rows The row of each figure in a column, or -1 to leave it out.
 */

/** Where the intervals meet. A profile without a timeline is one interval. */
export const BOUNDS = data.timeline?.bounds ?? data.window ?? [0, data.wall_ns];
export const INTERVALS = BOUNDS.length - 1;

/**
 * @param {number} first
 * @param {number} end
 * @returns {Range | undefined} None stands for the whole run.
 */
export function rangeOf(first, end) {
  return first === 0 && end === INTERVALS ? undefined : [first, end];
}

/**
 * The interval at a moment, or else the nearest.
 * @param {number} nanos
 */
export function intervalAt(nanos) {
  return Math.max(
    0,
    Math.min(
      INTERVALS - 1,
      BOUNDS.findLastIndex((bound) => bound <= nanos),
    ),
  );
}

/** @param {number} nanos */
export function nearestBound(nanos) {
  const interval = intervalAt(nanos);
  return nanos - BOUNDS[interval] <= BOUNDS[interval + 1] - nanos ? interval : interval + 1;
}

/**
 * Each moment moves to the nearest end of an interval, and a range has at least one.
 * @param {number} from
 * @param {number} to
 */
export function rangeBetween(from, to) {
  const [first, end] = [nearestBound(from), nearestBound(to)];
  const around = intervalAt((Math.max(from, BOUNDS[0]) + Math.min(to, BOUNDS[INTERVALS])) / 2);
  return first < end ? rangeOf(first, end) : rangeOf(around, around + 1);
}

/** @param {Range | undefined} range */
export function boundsOf(range) {
  return (range ?? [0, INTERVALS]).map((bound) => BOUNDS[bound]);
}

/**
 * @param {RunEvent} event
 * @param {Scope} scope
 */
export function isInScope({ threads, at_ns }, { thread, range }) {
  const [from, to] = boundsOf(range);
  return (thread === ALL_THREADS || threads.includes(thread)) && (!range || (at_ns >= from && at_ns < to));
}

/**
 * To follow a verb: `in this range`.
 * @param {Scope} scope
 */
export function scopeWords({ thread, range }) {
  const words = [...(thread === ALL_THREADS ? [] : ["on this thread"]), ...(range ? ["in this range"] : [])];
  return words.join(" ") || "in this profile";
}

/**
 * @param {number} thread
 * @param {Range} range
 * @returns {Reading}
 */
function readSlices(thread, [first, end]) {
  const threads = data.timeline?.threads ?? [];
  const { counts, interval, lane, figures } = timelineSlices();
  const rows = new Int32Array(interval.length).fill(-1);
  for (let row = 0, slice = 0; row < counts.length; row++) {
    for (const last = slice + counts[row]; slice < last; slice++) {
      const isOnThread = thread === ALL_THREADS || threads[lane[slice] ?? 0] === thread;
      if (isOnThread && interval[slice] >= first && interval[slice] < end) rows[slice] = row;
    }
  }
  return { figures, rows };
}

/**
 * @param {Scope} scope
 * @param {Side} side
 * @returns {Reading[]}
 */
export function readingsOf({ thread, range }, side) {
  const parts = thread === ALL_THREADS ? undefined : data.parts;
  const rows = parts
    ? parts.row.map((row, part) => (parts.thread[part] === thread ? row : -1))
    : indices(side.flags.length);
  const { figures } = parts ?? side;
  if (!range) return [{ figures, rows }];

  // A first run is known only from the start, and the futures that wait only at the end.
  const { first_ns, waiting, oldest_wait_ns, longest_wait_ns } = figures;
  const where = (/** @type {(index: number) => boolean} */ isKept) =>
    rows.map((row, index) => (isKept(index) ? row : -1));
  const readings = [readSlices(thread, range)];
  if (range[0] === 0 && first_ns) {
    const isEarly = (/** @type {number} */ index) =>
      first_ns[index] >= 0 && first_ns[index] < BOUNDS[range[1]];
    readings.push({ figures: { first_ns }, rows: where(isEarly) });
  }
  if (range[1] === INTERVALS && waiting) {
    const figures = { waiting, oldest_wait_ns, longest_wait_ns };
    readings.push({ figures, rows: where((index) => waiting[index] > 0) });
  }
  return readings;
}
