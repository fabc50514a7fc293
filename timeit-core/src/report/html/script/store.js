// What all views share: the thread, the weight, the search and the selection.

import { places } from "./data.js";
import { ALL_THREADS, Profile } from "./profile.js";
import { largest } from "./ranking.js";
import { Search } from "./search.js";
import { formatBytes, formatCount, formatTime } from "./units.js";
/** @import { Place } from "./data.js" */
/** @import { Metric } from "./figures.js" */

/**
 * @typedef {object} Weight What makes a row hot.
 * @property {Metric} metric
 * @property {string} word
 * @property {(value: number) => string} format
 * @property {string} column The key of the column that shows it.
 *
 * @typedef {object} Selection
 * @property {Place} place
 * @property {number} row It is -1 where the place has no row, as on another thread.
 * @property {boolean} [isDefault] Whether it is the hottest line, for want of a choice by the user.
 *
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => void} update Catches up with the store. It is called only while the view is visible.
 * @property {() => void} focus
 */

/** @type {Weight[]} */
export const WEIGHTS = [
  { metric: "time_ns", word: "time", format: formatTime, column: "time" },
  { metric: "waiting", word: "wait", format: formatTime, column: "wait" },
  { metric: "alloc_bytes", word: "bytes", format: formatBytes, column: "alloc" },
  { metric: "allocs", word: "allocations", format: formatCount, column: "allocs" },
  { metric: "live_bytes", word: "live bytes", format: formatBytes, column: "live" },
  { metric: "peak_bytes", word: "peak bytes", format: formatBytes, column: "peak" },
];

export class Store {
  /** @type {(() => void)[]} */
  #listeners = [];
  /** All threads together. */
  merged = new Profile(ALL_THREADS);
  profile = this.merged;
  weight = WEIGHTS[0];
  /** @type {Search | undefined} */
  search;
  /** @type {Selection} */
  selection = this.#hottest();

  /** @param {() => void} listener Called now, and after each change. */
  subscribe(listener) {
    this.#listeners.push(listener);
    listener();
  }

  #changed() {
    for (const listener of this.#listeners) listener();
  }

  #hottest() {
    const { lines } = this.profile;
    const shown = lines.shown();
    if (shown.length === 0) return { place: places[0], row: -1, isDefault: true };
    const row = lines.heaviestRow(largest(shown, lines.own[this.weight.metric]), this.weight.metric);
    return { place: this.profile.placeOf(row), row, isDefault: true };
  }

  /** @param {number} row */
  selectRow(row) {
    this.selection = { place: this.profile.placeOf(row), row };
    this.#changed();
  }

  /**
   * Selects the place's line, on the call path where it weighs most.
   * @param {Place} place
   */
  selectLine(place) {
    const entry = this.profile.lines.entries.get(place.lineId);
    const row = entry === undefined ? -1 : this.profile.lines.heaviestRow(entry, this.weight.metric);
    this.selection = { place: row < 0 ? place : this.profile.placeOf(row), row };
    this.#changed();
  }

  /** @param {number} thread */
  setThread(thread) {
    this.profile = thread === ALL_THREADS ? this.merged : new Profile(thread);
    if (!this.profile.has(this.weight.metric)) this.weight = WEIGHTS[0];
    if (this.selection.isDefault || !this.profile.isPresent[this.selection.row])
      this.selection = this.#hottest();
    this.setSearch(this.search?.pattern ?? "");
  }

  /** @param {Weight} weight */
  setWeight(weight) {
    this.weight = weight;
    if (this.selection.isDefault) this.selection = this.#hottest();
    this.#changed();
  }

  /** @param {string} pattern */
  setSearch(pattern) {
    this.search = pattern === "" ? undefined : new Search(this.profile, pattern);
    this.#changed();
  }
}

/** Makes a test of whether any of its arguments differs from the call before. */
export function watcher() {
  /** @type {unknown[] | undefined} */
  let last;
  return (/** @type {unknown[]} */ ...values) => {
    const hasChanged = !last || values.some((value, index) => value !== last?.[index]);
    last = values;
    return hasChanged;
  };
}
