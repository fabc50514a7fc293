// Finds the rows that match a pattern, as `Row::matches` does, and their share of the profile.

import { data, places } from "./data.js";
import { fraction } from "./units.js";
/** @import { Metric } from "./figures.js" */
/** @import { Profile } from "./profile.js" */

export class Search {
  /**
   * @param {Profile} profile
   * @param {string} pattern Not empty.
   */
  constructor(profile, pattern) {
    this.profile = profile;
    this.pattern = pattern;
    const lower = pattern.toLowerCase();
    const [, file, line] = /^(.*):(\d+)$/.exec(pattern) ?? [];
    const isFile = data.files.map(({ path }) =>
      `/${path.replaceAll("\\", "/")}`.endsWith(`/${file?.replaceAll("\\", "/")}`),
    );
    /** For each place. */
    this.isMatch = places.map(
      (place) =>
        place.text.toLowerCase().includes(lower) ||
        (place.kind === "function" && data.functions[place.function].toLowerCase().includes(lower)) ||
        (place.line === Number(line) && isFile[place.file]),
    );
    this.rows = profile.rows.filter((row) => this.matches(row));
    /** The `lineId` of each line with a match. */
    this.lines = new Set(this.rows.map((row) => profile.placeOf(row).lineId));
  }

  /** @param {number} row */
  matches(row) {
    return this.isMatch[this.profile.place[row]];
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
