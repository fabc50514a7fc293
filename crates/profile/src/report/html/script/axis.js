// The time axis above a strip: the timeline's, and that of the stalls.

import { el, spanning } from "./dom.js";
import { fraction } from "./units.js";

/** The labels of an axis are about this many pixels apart, or more. */
const TICK_SPACING = 90;

/**
 * Where a moment is on an axis, from 0 to 1.
 * @param {number} nanos
 * @param {number[]} bounds
 */
export function shareAt(nanos, [from, to]) {
  return Math.max(0, Math.min(1, fraction(nanos - from, to - from)));
}

/**
 * Makes an element span a stretch of time.
 * @param {HTMLElement} element
 * @param {number[]} stretch
 * @param {number[]} bounds
 */
export function during(element, stretch, bounds) {
  const [left, right] = stretch.map((nanos) => shareAt(nanos, bounds));
  return spanning(element, { left, width: right - left });
}

/**
 * Labels at round moments. Each begins at its moment.
 * @param {number[]} bounds
 */
export function timeAxis([from, to]) {
  const least = Math.max(1, ((to - from) * TICK_SPACING) / Math.max(TICK_SPACING, innerWidth * 0.75));
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const [size, unit] = to > 1e9 ? [1e9, "s"] : to > 1e6 ? [1e6, "ms"] : [1e3, "µs"];
  const axis = el("div", { class: "ticks remark" });
  for (let nanos = Math.ceil(from / step) * step; nanos < to - least / 2; nanos += step) {
    const tick = el("span", {}, nanos === 0 ? "0" : `${nanos / size}${unit}`);
    axis.append(spanning(tick, { left: shareAt(nanos, [from, to]) }));
  }
  return axis;
}
