// Puts the marks of the text reports on times. Their rules come from the library, as data.

import { data } from "./data.js";
import { formatTime } from "./units.js";
/** @import { Mark, Test } from "./data.js" */
/** @import { Figures, Part } from "./figures.js" */

/** Stands for the time of a row that has none of its own. */
export const TIMELESS_SIGN = data.rules.marks.find(({ position }) => position === "instead")?.sign ?? "";

/**
 * @param {Test} test
 * @param {Figures} figures
 * @param {number} entry
 * @param {Part} part
 * @param {Figures[Part]} costs
 * @returns {boolean}
 */
function holds({ flag, under, over_half, has, not }, figures, entry, part, costs) {
  if (flag) return (figures.flags[entry] & flag) !== 0;
  // A profile that does not know preemption has no column of active time.
  const isPlain = under?.[0] === "active_ns" && figures.basis === "time_ns";
  if (under) return costs[isPlain ? "time_ns" : under[0]][entry] < under[1];
  if (over_half) return costs[over_half][entry] > costs.time_ns[entry] / 2;
  return not
    ? !holds(not, figures, entry, part, costs)
    : hasMark(data.rules.marks[has ?? 0], figures, entry, part);
}

/**
 * @param {Mark} mark
 * @param {Figures} figures
 * @param {number} entry
 * @param {Part} part Which of the entry's times is shown.
 */
export function hasMark({ tests, reads_own }, figures, entry, part) {
  const costs = reads_own && part === "own" ? figures.own : figures.total;
  for (const test of tests) if (!holds(test, figures, entry, part, costs)) return false;
  return true;
}

/**
 * @param {Mark["position"]} position
 * @param {Figures} figures
 * @param {number} entry
 * @param {Part} part
 */
export function markAt(position, figures, entry, part = "total") {
  return data.rules.marks.find((mark) => mark.position === position && hasMark(mark, figures, entry, part));
}

/**
 * @param {Figures} figures
 * @param {number} entry
 * @param {Part} part
 * @param {number} nanos
 */
export function markedTime(figures, entry, part, nanos = figures[part].time_ns[entry]) {
  const sign = (/** @type {Mark["position"]} */ position) =>
    markAt(position, figures, entry, part)?.sign ?? "";
  return sign("instead") || `${sign("before")}${formatTime(nanos)}${sign("after")}`;
}
