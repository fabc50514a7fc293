// Sums rows over call paths, as `profile/rank.rs` does.

import { Figures, METRICS, indices } from "./figures.js";
/** @import { Place } from "./data.js" */
/** @import { Metric } from "./figures.js" */
/** @import { Profile } from "./profile.js" */

/** One entry for each group of rows, with the place of its first, which is a drop only if all are. */
export class Ranking extends Figures {
  /**
   * @param {Profile} profile
   * @param {number[]} rows In pre-order.
   * @param {(row: number) => number} keyOf
   * @param {(first: Place, place: Place) => boolean} standsFor Whose calls and wait are the group's.
   */
  constructor(profile, rows, keyOf, standsFor = (first, place) => first.identity === place.identity) {
    /** @type {Map<number, number>} */
    const entries = new Map();
    /** @type {number[][]} */
    const members = [];
    for (const row of rows) {
      const key = keyOf(row);
      const entry = entries.get(key);
      if (entry === undefined) entries.set(key, members.push([row]) - 1);
      else members[entry].push(row);
    }
    super(members.length);
    this.profile = profile;
    /** The entry of each key. */
    this.entries = entries;
    /** The rows of each entry. */
    this.members = members;
    this.#sum(standsFor);
  }

  /** @param {(first: Place, place: Place) => boolean} standsFor */
  #sum(standsFor) {
    const { profile } = this;
    const columns = METRICS.filter((metric) => profile.has(metric)).map((metric) => ({
      own: this.own[metric],
      total: this.total[metric],
      rowOwn: profile.own[metric],
      rowTotal: profile.total[metric],
    }));
    this.members.forEach((rows, entry) => {
      this.place[entry] = profile.place[rows.find((row) => profile.placeOf(row).kind !== "drop") ?? rows[0]];
      const first = this.placeOf(entry);
      let countedUntil = 0;
      for (const row of rows) {
        this.flags[entry] |= profile.flags[row];
        if (standsFor(first, profile.placeOf(row))) {
          this.calls[entry] += profile.calls[row];
          this.wait[entry] += profile.wait[row];
          this.ranAt(entry, profile.first[row]);
        }
        // A row inside another of its group is already in that one's total.
        const isOutermost = row >= countedUntil;
        for (const { own, total, rowOwn, rowTotal } of columns) {
          own[entry] += rowOwn[row];
          if (isOutermost) total[entry] += rowTotal[row];
        }
        if (isOutermost) countedUntil = profile.end[row];
      }
    });
  }

  /** The entries that are worth showing. */
  shown() {
    return indices(this.count).filter((entry) => !this.isIdleDrop(entry));
  }

  /**
   * The call path on which the entry costs most.
   * @param {number} entry
   * @param {Metric} metric
   */
  heaviestRow(entry, metric) {
    return largest(this.members[entry], this.profile.total[metric]);
  }
}

/**
 * The first of the entries with the largest value.
 * @param {number[]} entries At least one.
 * @param {Float64Array} values
 */
export function largest(entries, values) {
  return entries.reduce((best, entry) => (values[entry] > values[best] ? entry : best));
}
