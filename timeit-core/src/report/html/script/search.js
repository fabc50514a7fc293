// Finds the rows that show a text or are at a place, the lines that they are on, and their share of the profile.

import { data, lineIds, places, shortPaths } from "./data.js";
import { flagWords } from "./labels.js";
import { largest } from "./ranking.js";
import { fraction } from "./units.js";
/** @import { Place } from "./data.js" */
/** @import { Metric } from "./figures.js" */
/** @import { Profile } from "./profile.js" */

const slashed = (/** @type {string} */ path) => path.replaceAll("\\", "/").toLowerCase();

/**
 * Tests for `file`, `file:line` and `file:line:column`, as the page, an editor or the compiler writes them.
 * @param {string} pattern
 * @returns {(place: Place) => boolean}
 */
function placeTest(pattern) {
  const [, file = "", line, column] = /^(.*?)(?::(\d+)(?::(\d+))?)?:?$/.exec(slashed(pattern.trim())) ?? [];
  if (line === undefined) {
    // A folder that all files share would match everything, so it counts only as a part of a path.
    const paths = file.includes("/") ? data.files.map(({ path }) => path) : shortPaths;
    const isNamed = paths.map((path) => file !== "" && slashed(path).includes(file));
    return (place) => isNamed[place.file];
  }
  const isFile = data.files.map(({ path }) => {
    const [known, given] = [`/${slashed(path).replace("…/", "")}`, `/${file.replace("…/", "")}`];
    return path !== "" && (known.endsWith(given) || given.endsWith(known));
  });
  const isOnLine = (/** @type {Place} */ place) => place.line === Number(line) && isFile[place.file];
  const isAtColumn = (/** @type {Place} */ place) => isOnLine(place) && place.column === Number(column);
  // The compiler's column is seldom one at which a row starts.
  return column && places.some(isAtColumn) ? isAtColumn : isOnLine;
}

/**
 * For each place, whether it matches.
 * @param {string} pattern
 */
function matchingPlaces(pattern) {
  const lower = pattern.toLowerCase();
  const has = (/** @type {string} */ text) => text.toLowerCase().includes(lower);
  const isAt = placeTest(pattern);
  const isMatch = places.map(
    (place) =>
      has(place.text) ||
      (place.title !== place.text && has(place.title)) ||
      (place.kind === "function" && has(data.functions[place.function])) ||
      isAt(place),
  );
  // A line has more than its rows' text, such as a comment.
  const found = new Set(places.filter((_, index) => isMatch[index]).map((place) => place.lineId));
  data.files.forEach(({ lines }, file) => {
    for (const [line, lineId] of lines ? lineIds[file] : []) {
      if (!found.has(lineId) && has(lines?.[line - 1] ?? "")) isMatch[lineId] = true;
    }
  });
  return isMatch;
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
    const entries = [...this.lines].sort(([a], [b]) => lines.own[metric][b] - lines.own[metric][a] || a - b);
    return entries.map(([, rows]) => largest(rows, total[metric]));
  }

  /**
   * A match inside another counts once.
   * @param {Metric} metric
   */
  share(metric) {
    const { total, end, whole } = this.profile;
    let [sum, countedUntil] = [0, 0];
    for (const row of this.rows) {
      if (row < countedUntil) continue;
      sum += total[metric][row];
      countedUntil = end[row];
    }
    return fraction(sum, whole[metric]);
  }
}
