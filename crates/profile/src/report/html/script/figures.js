// The numbers of many entries, in columns. An entry is a row of the tree, or a sum of rows.

import { data, places } from "./data.js";

/** In a comparison: each time, with the name of the variance that sampling gives it. */
export const VARIANCES = new Map(
  data.rules.costs
    .filter(({ unit }) => unit === "time" && data.comparison)
    .map(({ metric }) => [metric, `${metric}_variance`]),
);

/**
 * The costs that add up the tree. `awaited` is the wait, made to add up so that it can be a weight, `weighed` is
 * the elapsed time as a parallel run is ranked by it, and `scatter` is the variance between repeated runs.
 */
export const METRICS = [
  ...data.rules.costs.map(({ metric }) => metric),
  ...["awaited", "weighed", "scatter"],
  ...VARIANCES.values(),
];

/**
 * @typedef {string} Metric One of those.
 * @typedef {"own" | "total"} Part An entry alone, or with all below it.
 */

/** The bits of `flags`, as `rules.rs` sets them. The script has no use of its own for the others. */
export const [RECURSIVE, OVERFLOW, FUSED, TRUNCATED, HAS_CALLS, HAS_MEMORY, HAS_FREES] = [
  2, 4, 8, 16, 32, 64, 128,
];

/**
 * The numbers from 0 up to `count`.
 * @param {number} count
 */
export function indices(count) {
  const all = new Array(count);
  for (let index = 0; index < count; index++) all[index] = index;
  return /** @type {number[]} */ (all);
}

/**
 * @param {Metric[]} metrics Those that get columns of their own.
 * @param {Float64Array} zeros Stands for each of the others.
 */
function costColumns(metrics, zeros) {
  const columns = METRICS.map((it) => [it, metrics.includes(it) ? new Float64Array(zeros.length) : zeros]);
  return /** @type {Record<Metric, Float64Array>} */ (Object.fromEntries(columns));
}

/**
 * The larger, where NaN is no figure.
 * @param {number} a
 * @param {number} b
 */
export function largerOf(a, b) {
  return a >= b || Number.isNaN(b) ? a : b;
}

/** A figure that an entry lacks is NaN. */
export class Figures {
  /**
   * In a comparison: the same entries, as the old profile measured them.
   * @type {Figures | undefined}
   */
  old;
  /** What shares of the time and its order go by. As in the text reports, it leaves out idling and preemption. */
  basis = "time_ns";
  /** A drop that takes this long apart from its probes is never hidden. */
  notableDrop = 0;

  /**
   * @param {number} count
   * @param {Metric[]} metrics The costs that may be set. The others stay 0.
   */
  constructor(count, metrics = METRICS) {
    this.count = count;
    this.place = new Int32Array(count);
    this.flags = new Uint8Array(count);
    this.calls = new Float64Array(count);
    this.first = new Float64Array(count).fill(NaN);
    this.longest = new Float64Array(count).fill(NaN);
    this.wait = new Float64Array(count);
    /** The futures at the entry's own `.await`s, the oldest's age, and the longest wait there that has ended. */
    this.waiting = new Float64Array(count);
    this.oldest = new Float64Array(count).fill(NaN);
    this.longestWait = new Float64Array(count).fill(NaN);
    const zeros = new Float64Array(count);
    this.own = costColumns(metrics, zeros);
    this.total = costColumns(metrics, zeros);
  }

  /**
   * What the shares and the order of a weight go by.
   * @param {Metric} metric
   */
  basisOf(metric) {
    return metric === "time_ns" || (metric === "elapsed_ns" && this.basis === "weighed")
      ? this.basis
      : metric;
  }

  /** @param {number} entry */
  placeOf(entry) {
    return places[this.place[entry]];
  }

  /**
   * @param {number} entry
   * @param {number} nanos
   */
  ranAt(entry, nanos) {
    if (Number.isNaN(this.first[entry]) || nanos < this.first[entry]) this.first[entry] = nanos;
  }

  /**
   * A drop row with nothing to drop.
   * @param {number} entry
   * @returns {boolean}
   */
  isIdleDrop(entry) {
    if (this.placeOf(entry).kind !== "drop") return false;
    const [{ frees, allocs, time_ns }, { nanos, nanos_each }] = [this.total, data.rules.idle_drop];
    const ownWork = this.total[this.basis][entry] - this.total.probe_ns[entry];
    const isNegligible =
      time_ns[entry] < nanos + nanos_each * this.calls[entry] && ownWork < this.notableDrop;
    return frees[entry] === 0 && allocs[entry] === 0 && isNegligible && (this.old?.isIdleDrop(entry) ?? true);
  }
}
