// The numbers of many entries, in columns. An entry is a row of the tree, or a sum of rows.

import { places } from "./data.js";
import { formatTime } from "./units.js";

/** The costs that add up the tree. `waiting` is the wait, made to add up so that it can be a weight. */
export const METRICS = /** @type {const} */ ([
  "time_ns",
  "drop_ns",
  "allocs",
  "alloc_bytes",
  "frees",
  "freed_bytes",
  "live_bytes",
  "peak_bytes",
  "samples",
  "probe_ns",
  "waiting",
]);

/** @typedef {(typeof METRICS)[number]} Metric */

export const [SAMPLED, RECURSIVE, OVERFLOW] = [1, 2, 4];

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

/** A figure that an entry lacks is NaN. */
export class Figures {
  /** @param {number} count */
  constructor(count) {
    this.count = count;
    this.place = new Int32Array(count);
    this.flags = new Uint8Array(count);
    this.calls = new Float64Array(count);
    this.first = new Float64Array(count).fill(NaN);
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
   * A drop row with nothing to drop, as `views::is_idle_drop` tells it.
   * @param {number} entry
   */
  isIdleDrop(entry) {
    const { frees, allocs, time_ns } = this.total;
    const isNegligible = time_ns[entry] < 10_000 + 200 * this.calls[entry];
    return this.placeOf(entry).kind === "drop" && frees[entry] === 0 && allocs[entry] === 0 && isNegligible;
  }

  /** @param {number} entry */
  isMostlyProbe(entry) {
    return this.total.probe_ns[entry] > this.total.time_ns[entry] / 2;
  }

  /**
   * One of the entry's times, with the marks of the text reports (see `sheet::Cells`).
   * @param {number} entry
   * @param {number} nanos
   */
  markedTime(entry, nanos) {
    const { samples, time_ns } = this.total;
    const isSampled = (this.flags[entry] & SAMPLED) !== 0;
    const hasFewSamples = isSampled && samples[entry] < 10 && time_ns[entry] < 5_000_000;
    const mark = hasFewSamples ? "?" : this.isMostlyProbe(entry) ? "*" : "";
    return `${isSampled ? "~" : ""}${formatTime(nanos)}${mark}`;
  }
}
