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

/**
 * @param {Float64Array} sums
 * @param {Int32Array} entries The sum that each row goes into, or -1.
 * @param {Float64Array} costs
 * @param {number[]} rows
 */
function addInto(sums, entries, costs, rows) {
  for (let index = 0; index < rows.length; index++)
    if (entries[index] >= 0) sums[entries[index]] += costs[rows[index]];
}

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
    const entryOf = new Int32Array(rows.length);
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index];
      const key = keyOf(row);
      const entry = (entryOf[index] = entries.get(key) ?? members.length);
      if (entry === members.length) entries.set(key, members.push([row]) - 1);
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
    const figures = grouping.keepsNative ? profile : profile.folded;
    this.#sumCosts(figures, rows, entryOf);
    this.#sumOthers(figures, grouping);
    /** @type {Figures | undefined} */
    this.old = profile.oldProfile && new Ranking(profile.oldProfile, rows, keyOf, grouping);
  }

  /**
   * Column by column, which is several times faster than row by row.
   * @param {Figures} figures
   * @param {number[]} rows
   * @param {Int32Array} entryOf For each of those.
   */
  #sumCosts(figures, rows, entryOf) {
    const { end, metrics, timed } = this.profile;
    // A row inside another of its group is already in that one's total.
    const [countedUntil, outermost] = [new Int32Array(this.count), entryOf.slice()];
    for (let index = 0; index < rows.length; index++) {
      if (rows[index] >= countedUntil[entryOf[index]]) countedUntil[entryOf[index]] = end[rows[index]];
      else outermost[index] = -1;
    }
    for (const metric of metrics.filter((metric) => timed[metric] > 0)) {
      addInto(this.own[metric], entryOf, figures.own[metric], rows);
      addInto(this.total[metric], outermost, figures.total[metric], rows);
    }
  }

  /**
   * @param {Figures} figures
   * @param {Grouping} grouping
   */
  #sumOthers(figures, { standsFor }) {
    const { profile } = this;
    const isNoDrop = (/** @type {number} */ row) => profile.placeOf(row).kind !== "drop";
    this.members.forEach((rows, entry) => {
      this.place[entry] = profile.place[(rows.length > 1 ? rows.find(isNoDrop) : undefined) ?? rows[0]];
      const { identity } = this.placeOf(entry);
      let waitedUntil = 0;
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
