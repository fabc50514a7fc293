// Finds the rows that show a text or are at a place, the lines that they are on, and their share of the profile.

import { data, namesFile, places, splitLocation } from "./data.js";
import { flagWords } from "./labels.js";
import { largest } from "./ranking.js";
import { fraction } from "./units.js";
/** @import { Metric } from "./figures.js" */
/** @import { Profile } from "./profile.js" */

/**
 * For each place, whether it matches, as `Row::matches` in `search.rs` has it.
 * @param {string} pattern
 */
function matchingPlaces(pattern) {
  const lower = pattern.toLowerCase();
  const has = (/** @type {string} */ text) => text.toLowerCase().includes(lower);
  const { file, line } = splitLocation(pattern);
  const isFile = data.files.map((_, index) => /\..*[^./\\]/.test(file) && namesFile(file, index));
  return places.map(
    (place) =>
      has(place.text) ||
      (place.kind === "function" && (has(data.functions[place.function]) || has(place.title))) ||
      (isFile[place.file] && (line === undefined || place.line === line)),
  );
}

export class Search {
  #isFound;

  /**
   * @param {Profile} profile
   * @param {string} pattern Not empty.
   */
  constructor(profile, pattern) {
    this.profile = profile;
    this.pattern = pattern;
    /** For each place. */
    this.isMatch = matchingPlaces(pattern);
    const { lines } = profile;
    const entryOf = (/** @type {number} */ row) => lines.entries.get(profile.lineOf(row).lineId) ?? -1;
    // A drop may be too slight to show on each call path, but not over all of them.
    const isVisible = (/** @type {number} */ row) =>
      profile.isShown(row) ||
      (lines.placeOf(entryOf(row)).kind === "drop" && !lines.isIdleDrop(entryOf(row)));
    const isFlag = (/** @type {number} */ row) =>
      flagWords(profile.flags[row]).includes(pattern.toLowerCase());
    this.rows = profile.rows.filter(
      (row) => (this.isMatch[profile.place[row]] || isFlag(row)) && isVisible(row),
    );
    this.#isFound = new Uint8Array(profile.count);
    /**
     * The matches that are counted, listed and stepped through: entries of `profile.lines`, each with its
     * matching rows.
     * @type {Map<number, number[]>}
     */
    this.lines = new Map();
    for (const row of this.rows) {
      this.#isFound[row] = 1;
      const entry = entryOf(row);
      if (!this.lines.get(entry)?.push(row)) this.lines.set(entry, [row]);
    }
  }

  /** @param {number} row */
  matches(row) {
    return this.#isFound[row] === 1;
  }

  /**
   * The heaviest matching row of each line, in the order of the lines' own costs.
   * @param {Metric} metric
   */
  stops(metric) {
    const { lines, total } = this.profile;
    const own = lines.own[lines.basisOf(metric)];
    const entries = [...this.lines].sort(([a], [b]) => own[b] - own[a] || a - b);
    return entries.map(([, rows]) => largest(rows, total[metric]));
  }

  /**
   * As `search_bounds` in `search.rs` has them: without and with the rows that have the time of fused matches.
   * A match inside another counts once.
   * @param {Metric} metric
   */
  shares(metric) {
    const { profile } = this;
    const basis = profile.basisOf(metric);
    let countedUntil = 0;
    const outermost = this.rows.filter((row) => row >= countedUntil && (countedUntil = profile.end[row]));
    const least = outermost.reduce((sum, row) => sum + profile.total[basis][row], 0);
    const holders = metric.endsWith("_ns") ? profile.holdersOf(outermost) : [];
    const most = holders.reduce((sum, row) => sum + profile.own[basis][row], least);
    return [least, most].map((cost) => fraction(cost, profile.whole[basis]));
  }
}
