// The frames of a flame graph. They are made as they are asked for, since a reversed tree can be
// quadratic in the number of rows.

import { largest } from "./ranking.js";
/** @import { Metric } from "./figures.js" */
/** @import { Profile } from "./profile.js" */

/**
 * @typedef {object} Frame
 * @property {Frame | undefined} parent The root has none, and stands for the whole profile.
 * @property {number} depth
 * @property {number} start The weight to its left.
 * @property {number} weight
 * @property {number} row The one that it is named after, and selects.
 * @property {number[]} sources The rows that its weight comes from, in pre-order.
 * @property {number[]} reached For each source, the row at this frame. Reversed, that is a caller.
 * @property {Frame[]} [children]
 */

export class Frames {
  #profile;
  #isReversed;
  #weights;
  /** The row whose frame holds each row's own weight. */
  #holder;

  /**
   * @param {Profile} profile
   * @param {Metric} metric
   * @param {boolean} isReversed Whether the top level has each row's own weight, with its callers below.
   * @param {boolean} byFunction Whether a function's lines are left out.
   */
  constructor(profile, metric, isReversed, byFunction) {
    this.#profile = profile;
    this.#isReversed = isReversed;
    this.#weights = (isReversed ? profile.own : profile.total)[metric];
    this.#holder = new Int32Array(profile.count);
    for (const row of profile.rows) {
      const parent = profile.parent[row];
      const hasFrame = byFunction ? profile.placeOf(row).isCalled : profile.isShown(row);
      this.#holder[row] = hasFrame || parent < 0 ? row : this.#holder[parent];
    }
    const weight = profile.whole[metric];
    /** @type {Frame} */
    this.root = { parent: undefined, depth: 0, start: 0, weight, row: -1, sources: [-1], reached: [-1] };
  }

  /**
   * The heaviest first.
   * @param {Frame} frame
   */
  children(frame) {
    return (frame.children ??= this.#split(frame));
  }

  /**
   * The frame that shows the row, unless it has no weight.
   * @param {number} row
   */
  find(row) {
    const profile = this.#profile;
    const path = [];
    for (let step = row; step >= 0; step = this.#isReversed ? -1 : profile.parent[step]) {
      step = this.#holder[step];
      path.push(profile.placeOf(step).identity);
    }
    /** @type {Frame | undefined} */
    let frame = row < 0 ? undefined : this.root;
    for (const identity of path.reverse()) {
      frame &&= this.children(frame).find((child) => profile.placeOf(child.row).identity === identity);
    }
    return frame;
  }

  /** @param {Frame} parent */
  #split(parent) {
    const depth = parent.depth + 1;
    /** @type {Map<number, Frame>} */
    const frames = new Map();
    this.#forEachBelow(parent, (source, row) => {
      const weight = this.#weights[source];
      if (weight === 0) return;
      const { identity } = this.#profile.placeOf(row);
      const frame = frames.get(identity);
      if (frame) {
        frame.weight += weight;
        frame.sources.push(source);
        frame.reached.push(row);
      } else {
        frames.set(identity, { parent, depth, start: 0, weight, row, sources: [source], reached: [row] });
      }
    });
    const children = [...frames.values()].sort((a, b) => b.weight - a.weight);
    let { start } = parent;
    for (const child of children) {
      const { sources, reached } = child;
      if (sources.length > 1) child.row = reached[sources.indexOf(largest(sources, this.#weights))];
      child.start = start;
      start += child.weight;
    }
    return children;
  }

  /**
   * @param {Frame} frame
   * @param {(source: number, reached: number) => void} visit
   */
  #forEachBelow(frame, visit) {
    const { rows, caller, end, count } = this.#profile;
    const holder = this.#holder;
    if (!this.#isReversed) {
      for (const source of frame.sources) {
        const last = source < 0 ? count : end[source];
        for (let row = source + 1; row < last; row = holder[row] === row ? end[row] : row + 1) {
          if (holder[row] === row) visit(row, row);
        }
      }
    } else if (frame === this.root) {
      for (const row of rows) visit(row, holder[row]);
    } else {
      frame.reached.forEach(
        (row, index) => caller[row] >= 0 && visit(frame.sources[index], holder[caller[row]]),
      );
    }
  }
}
