// Sums rows over call paths, as `data/rank.rs` does.

import { FUSED, Figures, HAS_CALLS, indices, largerOf } from "./figures.js";
/** @import { Place } from "./data.js" */
/** @import { Metric } from "./figures.js" */
/** @import { Profile } from "./profile.js" */

/**
 * @typedef {object} Grouping
 * @property {(place: Place) => boolean} [standsFor] Whose calls are the group's, if not its first place's.
 * @property {boolean} [keepsNative] Whether native rows keep their own costs, instead of giving them to their line.
 */

/** One entry for each group of rows, with the place of its first, which is a drop only if all are. */
export class Ranking extends Figures {
  /**
   * @param {Profile} profile
   * @param {number[]} rows In pre-order.
   * @param {(row: number) => number} keyOf
   * @param {Grouping} grouping
   */
  constructor(profile, rows, keyOf, grouping = {}) {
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
    super(members.length, profile.metrics);
    this.basis = profile.basis;
    this.notableDrop = profile.notableDrop;
    this.profile = profile;
    /** The entry of each key. */
    this.entries = entries;
    /** The rows of each entry. */
    this.members = members;
    this.#sum(grouping);
    /** @type {Figures | undefined} */
    this.old = profile.oldProfile && new Ranking(profile.oldProfile, rows, keyOf, grouping);
  }

  /** @param {Grouping} grouping */
  #sum({ standsFor, keepsNative }) {
    const { profile } = this;
    const figures = keepsNative ? profile : profile.folded;
    const columns = profile.metrics
      .filter((metric) => profile.timed[metric] > 0)
      .map((metric) => ({
        own: this.own[metric],
        total: this.total[metric],
        rowOwn: figures.own[metric],
        rowTotal: figures.total[metric],
      }));
    this.members.forEach((rows, entry) => {
      this.place[entry] = profile.place[rows.find((row) => profile.placeOf(row).kind !== "drop") ?? rows[0]];
      const { identity } = this.placeOf(entry);
      let [countedUntil, waitedUntil] = [0, 0];
      for (const row of rows) {
        const place = profile.placeOf(row);
        const isStanding = standsFor ? standsFor(place) : place.identity === identity;
        this.flags[entry] |= profile.flags[row] & (isStanding ? ~0 : ~(FUSED | HAS_CALLS));
        this.longest[entry] = largerOf(this.longest[entry], figures.longest[row]);
        if (profile.waiting[row] > 0) {
          this.waiting[entry] += profile.waiting[row];
          this.oldest[entry] = largerOf(this.oldest[entry], profile.oldest[row]);
          this.longestWait[entry] = largerOf(this.longestWait[entry], profile.longestWait[row]);
        }
        if (isStanding) {
          this.calls[entry] += profile.calls[row];
          this.ranAt(entry, profile.first[row]);
        }
        // `spawn(async { … })` does not wait, but the block on its line does.
        if (row >= waitedUntil && profile.wait[row] > 0) {
          this.wait[entry] += profile.wait[row];
          waitedUntil = profile.end[row];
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
