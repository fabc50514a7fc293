// How the figures of a comparison changed.

import { data } from "./data.js";
import { VARIANCES } from "./figures.js";
import { TIMELESS_SIGN, markAt } from "./marks.js";
import { fixed } from "./units.js";
/** @import { Figures, Metric, Part } from "./figures.js" */

/** Stands before a change that chance alone could have made. */
export const NOISE_SIGN = "~";

/**
 * @typedef {object} Change Both sides are divided as `--per` asks. The time of a fused row is NaN.
 * @property {number} old
 * @property {number} now
 * @property {number} by
 * @property {boolean} isNoise
 */

/**
 * @param {Figures} figures
 * @param {number[]} entries They are added up.
 * @param {Part} part
 * @param {Metric} metric
 * @returns {Change}
 */
export function changeOver(figures, entries, part, metric) {
  /** @type {(side: Figures | undefined, metric: Metric) => number} */
  const sum = (side, metric) => entries.reduce((sum, entry) => sum + (side?.[part][metric][entry] ?? 0), 0);
  const [old, now] = divided(sum(figures.old, metric), sum(figures, metric));
  const variance = VARIANCES.get(metric);
  const deviations = variance
    ? divided(sum(figures.old, variance) ** 0.5, sum(figures, variance) ** 0.5)
    : [];
  // The scatter is known for one time, and the others have that time in common with it.
  const scattered = data.comparison?.scatter?.metric ?? "";
  const isLike = metric === scattered || (metric.endsWith("_ns") && scattered.endsWith("_ns"));
  const scatter = isLike ? sum(figures, "scatter") ** 0.5 : 0;
  const noise = (data.comparison?.noise_sigmas ?? 0) * Math.max(Math.hypot(...deviations), scatter);
  return { old, now, by: now - old, isNoise: now !== old && Math.abs(now - old) <= noise };
}

/**
 * @param {Figures} figures
 * @param {number} entry
 * @param {Part} part
 * @param {Metric} metric
 */
export function changeOf(figures, entry, part, metric) {
  const change = changeOver(figures, [entry], part, metric);
  if (!metric.endsWith("_ns")) return change;
  const known = (/** @type {Figures | undefined} */ side, /** @type {number} */ nanos) =>
    nanos === 0 && side && markAt("instead", side, entry) ? NaN : nanos;
  const [old, now] = [known(figures.old, change.old), known(figures, change.now)];
  return { old, now, by: now - old, isNoise: change.isNoise && !Number.isNaN(now - old) };
}

/**
 * @param {number} old
 * @param {number} now
 */
export function divided(old, now) {
  const per = data.comparison?.per ?? [1, 1];
  return [old / per[0], now / per[1]];
}

/**
 * @param {number} change
 * @param {(value: number) => string} format
 */
export function signed(change, format) {
  if (Number.isNaN(change)) return TIMELESS_SIGN;
  return `${change > 0 ? "+" : change < 0 ? "-" : ""}${format(Math.abs(change))}`;
}

/**
 * `+20.0ms`, or `~+20.0ms`.
 * @param {Change} change
 * @param {(value: number) => string} format
 */
export function formatChange({ by, isNoise }, format) {
  return `${isNoise ? NOISE_SIGN : ""}${signed(by, format)}`;
}

/**
 * Ranks the largest changes of either sign first, then noise, and last what did not change.
 * @param {Change} change
 */
export function prominence({ by, isNoise }) {
  return isNoise ? -1 / Math.abs(by) : Math.abs(by) || -Number.MAX_VALUE;
}

/**
 * As a part of the old figure, which is infinite from 0.
 * @param {Change} change
 */
export function growthOf({ old, by }) {
  return by === 0 ? 0 : by / old;
}

/** @param {number} growth */
export function formatGrowth(growth) {
  if (growth === Infinity) return "from 0";
  return growth === 0
    ? "0%"
    : `${signed(growth * 100, (percent) => fixed(percent, percent < 999.95 ? 1 : 0))}%`;
}

/**
 * `100ms → 150ms (+50.0%)`
 * @param {Change} change
 * @param {(value: number) => string} format
 */
export function describeChange(change, format) {
  const side = (/** @type {number} */ value) => (Number.isNaN(value) ? TIMELESS_SIGN : format(value));
  if (Number.isNaN(change.by)) return `${side(change.old)} → ${side(change.now)}`;
  const note = change.isNoise ? ", within noise" : "";
  return `${format(change.old)} → ${format(change.now)} (${formatGrowth(growthOf(change))}${note})`;
}
