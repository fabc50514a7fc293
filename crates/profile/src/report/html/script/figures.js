// The numbers of many entries, in columns. An entry is a row of the tree, or a sum of rows.

import { data, places } from "./data.js";

/**
 * The costs that add up the tree. `waiting` is the wait, made to add up so that it can be a weight,
 * and `variance` is that of a sampled time.
 */
export const METRICS = [...data.rules.costs.map(({ metric }) => metric), "waiting", "variance"];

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

/** @param {number} count */
function costColumns(count) {
  const columns = METRICS.map((metric) => [metric, new Float64Array(count)]);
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

const { time_ns: allTimes = [], cpu_ns: runningTimes = allTimes } = data.rows.figures;
/** A drop that takes this long apart from its probes is never hidden. */
const NOTABLE_DROP = Math.max(
  data.rules.idle_drop.notable_nanos,
  runningTimes.reduce((sum, nanos) => sum + Math.max(0, nanos), 0) / 100,
);

/** A figure that an entry lacks is NaN. */
export class Figures {
  /**
   * In a comparison: the same entries, as the old profile measured them.
   * @type {Figures | undefined}
   */
  old;

  /** @param {number} count */
  constructor(count) {
    this.count = count;
    this.place = new Int32Array(count);
    this.flags = new Uint8Array(count);
    this.calls = new Float64Array(count);
    this.first = new Float64Array(count).fill(NaN);
    this.longest = new Float64Array(count).fill(NaN);
    this.wait = new Float64Array(count);
    this.own = costColumns(count);
    this.total = costColumns(count);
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
    const ownWork = time_ns[entry] - this.total.preempted_ns[entry] - this.total.probe_ns[entry];
    const isNegligible = time_ns[entry] < nanos + nanos_each * this.calls[entry] && ownWork < NOTABLE_DROP;
    return frees[entry] === 0 && allocs[entry] === 0 && isNegligible && (this.old?.isIdleDrop(entry) ?? true);
  }
}
