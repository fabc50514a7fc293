// Puts the marks of the text reports on times. Their rules come from the library, as data.

import { data } from "./data.js";
import { formatTime } from "./units.js";
/** @import { Mark, Test } from "./data.js" */
/** @import { Figures, Metric, Part } from "./figures.js" */

/** Stands for the time of a row that has none of its own. */
export const TIMELESS_SIGN = data.rules.marks.find(({ position }) => position === "instead")?.sign ?? "";

/**
 * @param {Mark} mark
 * @param {Figures} figures
 * @param {number} entry
 * @param {Part} part Which of the entry's times is shown.
 * @returns {boolean}
 */
export function hasMark(mark, figures, entry, part) {
  const costs = figures[mark.reads_own ? part : "total"];
  const cost = (/** @type {string} */ metric) => costs[/** @type {Metric} */ (metric)][entry];
  /** @type {(test: Test) => boolean} */
  const holds = ({ flag, under, over_half, has, not }) => {
    if (flag) return (figures.flags[entry] & flag) !== 0;
    if (under) return cost(under[0]) < under[1];
    if (over_half) return cost(over_half) > cost("time_ns") / 2;
    return not ? !holds(not) : hasMark(data.rules.marks[has ?? 0], figures, entry, part);
  };
  return mark.tests.every(holds);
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
