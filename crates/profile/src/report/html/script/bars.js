// The bars beside figures.

import { data } from "./data.js";
import { el, spanning } from "./dom.js";
import { fraction } from "./units.js";
/** @import { Figures, Part } from "./figures.js" */
/** @import { Weight } from "./weights.js" */

/**
 * @param {string} style
 * @param {Record<string, number>} pieces The length of each, from 0 to 1, by its classes.
 */
export function barOf(style, pieces) {
  const drawn = Object.entries(pieces).filter(([, width]) => width > 0);
  const spans = drawn.map(([name, width]) => spanning(el("span", { class: name }), { width }));
  return el("span", { class: `bar bar-${style}`, "aria-hidden": "true" }, ...spans);
}

/**
 * The entry's own cost and that below it. Of a time, each ends in its blocked part.
 * @param {Weight} weight
 * @param {Figures} figures
 * @param {number} entry
 * @param {Part} part
 * @param {number} full The cost that fills the bar.
 */
export function costBar({ metric: weight, style }, figures, entry, part, full) {
  const metric = figures.basisOf(weight);
  const split = (/** @type {Part} */ part) => {
    const { [metric]: costs, time_ns, blocked_ns, idle_ns } = figures[part];
    const [cost, heldUp] = [costs[entry], blocked_ns[entry] - idle_ns[entry]];
    const offs = {
      time_ns: blocked_ns[entry],
      active_ns: heldUp,
      weighed: cost * fraction(heldUp, time_ns[entry] - idle_ns[entry]),
    };
    const isBlocked = metric === "blocked_ns" || data.rules.kinds_of_wait.includes(metric);
    const off = isBlocked ? cost : Math.min(cost, /** @type {Record<string, number>} */ (offs)[metric] ?? 0);
    return [(cost - off) / full, off / full];
  };
  const [[own, ownBlocked], [all, allBlocked]] = [split("own"), split(part)];
  const below = { below: all - own, "below blocked": allBlocked - ownBlocked };
  return barOf(style, { own, "own blocked": ownBlocked, ...below });
}

/**
 * Growth runs right from the middle, and a saving left.
 * @param {number} change From -1 to 1.
 * @param {boolean} isNoise
 */
export function changeBar(change, isNoise) {
  const name = isNoise ? "noise" : change > 0 ? "grew" : "shrank";
  return barOf("change", { gap: (1 + Math.min(0, change)) / 2, [name]: Math.abs(change) / 2 });
}
