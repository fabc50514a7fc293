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
 *
 * @typedef {object} FrameModes
 * @property {boolean} isReversed Whether the top level has each row's own weight, with its callers below.
 * @property {boolean} byFunction Whether a function's lines are left out.
 * @property {boolean} hasNative Whether native code has frames.
 * @property {boolean} isOld Whether the widths of a comparison are the old profile's.
 */

export class Frames {
  #profile;
  #isReversed;
  /** @type {Float64Array} */
  #weights;
  /**
   * In a comparison: the other side's, since a frame's change includes the rows that only that side has.
   * @type {Float64Array | undefined}
   */
  #otherWeights;
  /** The row whose frame holds each row's own weight. */
  #holder;

  /**
   * @param {Profile} profile
   * @param {Metric} metric
   * @param {FrameModes} modes
   */
  constructor(profile, metric, { isReversed, byFunction, hasNative, isOld }) {
    this.#profile = profile;
    this.#isReversed = isReversed;
    const [side = profile, other] = isOld ? [profile.oldProfile, profile] : [profile, profile.oldProfile];
    const part = isReversed ? "own" : "total";
    [this.#weights, this.#otherWeights] = [side[part][metric], other?.[part][metric]];
    this.#holder = new Int32Array(profile.count);
    for (const row of profile.rows) {
      const parent = profile.parent[row];
      const isWanted = byFunction ? profile.placeOf(row).isCalled : profile.isShown(row);
      const hasFrame = isWanted && (hasNative || profile.host[row] === row);
      this.#holder[row] = hasFrame || parent < 0 ? row : this.#holder[parent];
    }
    const weight = side.timed[metric];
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

  /**
   * The frame at this depth that has the weight of the row.
   * @param {number} source
   * @param {number} depth
   */
  holding(source, depth) {
    if (!this.#isReversed) return this.#profile.isPresent[source] ? this.find(source) : undefined;
    /** @type {Frame | undefined} */
    let frame = this.root;
    while (frame && frame.depth < depth)
      frame = this.children(frame).find((child) => child.sources.includes(source));
    return frame;
  }

  /**
   * The sum of a cost over the rows that the frame's weight comes from.
   * @param {Frame} frame
   * @param {Metric} metric
   */
  sum({ sources }, metric) {
    const costs = this.#profile[this.#isReversed ? "own" : "total"][metric];
    return sources.reduce((sum, row) => sum + (row < 0 ? this.#profile.timed[metric] : costs[row]), 0);
  }

  /** @param {Frame} parent */
  #split(parent) {
    const depth = parent.depth + 1;
    /** @type {Map<number, Frame>} */
    const frames = new Map();
    this.#forEachBelow(parent, (source, row) => {
      const weight = this.#weights[source];
      if (weight === 0 && !this.#otherWeights?.[source]) return;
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
    const children = [...frames.values()]
      .filter(({ weight }) => weight > 0)
      .sort((a, b) => b.weight - a.weight);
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

/** @param {Frame[]} frames */
export function weightOf(frames) {
  return frames.reduce((sum, frame) => sum + frame.weight, 0);
}
