// The tree of rows, for all threads or for one. A row has the same index either way.

import { data } from "./data.js";
import { Figures, METRICS, indices, largerOf } from "./figures.js";
import { Ranking } from "./ranking.js";
/** @import { FigureColumns, Place, Side } from "./data.js" */
/** @import { Metric } from "./figures.js" */

export const ALL_THREADS = -1;

export class Profile extends Figures {
  /** @type {Ranking | undefined} */
  #lines;
  /** @type {Ranking | undefined} */
  #functions;

  /**
   * @param {number} thread
   * @param {Side} side
   */
  constructor(thread, side = data.rows) {
    super(data.rows.parent.length);
    const { count } = this;
    this.thread = thread;
    this.parent = data.rows.parent;
    this.place.set(data.rows.place);
    this.flags.set(side.flags);
    /** One past the last row of each subtree. */
    this.end = new Int32Array(count);
    this.depth = new Int32Array(count);
    /** The row that called the function, closure or section that each row is in. */
    this.caller = new Int32Array(count);
    /** The row whose line each row's costs belong to: itself, unless it is native code below another. */
    this.host = new Int32Array(count);
    /** Whether the thread ran the row or one below it. */
    this.isPresent = new Uint8Array(count);
    const absent = () => new Float64Array(count).fill(NaN);
    /** The figures of whole calls, which only rows have. */
    this.spread = {
      min_ns: absent(),
      max_ns: absent(),
      std_ns: absent(),
      p50_ns: absent(),
      p99_ns: absent(),
    };

    const parts = thread === ALL_THREADS ? undefined : data.parts;
    /** @type {Set<string>} */
    this.measured = new Set(Object.keys((parts ?? side).figures));
    if (parts)
      this.#read(
        parts.figures,
        parts.row.map((row, part) => (parts.thread[part] === thread ? row : -1)),
      );
    else this.#read(side.figures, indices(count));
    if (side.variances) {
      this.own.variance.set(side.variances);
      this.measured.add("variance");
    }
    this.#link();
    this.#shareOutWait();
    if (this.wait.some(Boolean)) this.measured.add("waiting");
    /** The sum of all rows. */
    this.timed = /** @type {Record<Metric, number>} */ ({});
    /** What shares are of, which includes the memory of untimed code. */
    this.whole = { ...this.timed };
    for (const metric of METRICS) {
      this.timed[metric] = this.has(metric) ? this.#addUp(metric) : 0;
      this.whole[metric] = this.timed[metric] + (data.untimed[metric] ?? 0);
    }
    /** The rows that are present, in pre-order. */
    this.rows = indices(count).filter((row) => this.isPresent[row]);
    /** @type {Profile | undefined} */
    this.oldProfile =
      side === data.rows ? data.comparison && new Profile(thread, data.comparison.old) : undefined;
    /** @type {Figures | undefined} */
    this.old = this.oldProfile;
    this.hasNative = this.host.some((host, row) => host !== row);
    /** @type {Figures} The same rows, with the costs of native code as their lines' own. */
    this.folded = this.hasNative ? this.#foldNative() : this;
  }

  /**
   * @param {FigureColumns} columns
   * @param {number[]} rows The row of each figure in a column, or -1 to leave it out.
   */
  #read(columns, rows) {
    const targets = {
      ...this.own,
      ...this.spread,
      calls: this.calls,
      first_ns: this.first,
      longest_ns: this.longest,
      wait_ns: this.wait,
    };
    for (const [name, target] of Object.entries(targets)) {
      const column = columns[name] ?? [];
      for (let index = 0; index < column.length; index++) {
        if (rows[index] >= 0 && column[index] >= 0) target[rows[index]] = column[index];
      }
    }
    for (const row of rows) if (row >= 0) this.isPresent[row] = 1;
  }

  #link() {
    for (let row = 0; row < this.count; row++) {
      const parent = this.parent[row];
      this.end[row] = row + 1;
      this.depth[row] = parent < 0 ? 0 : this.depth[parent] + 1;
      this.caller[row] = parent < 0 || this.placeOf(row).isCalled ? parent : this.caller[parent];
      this.host[row] = parent >= 0 && this.placeOf(row).isNative ? this.host[parent] : row;
    }
    for (let row = this.count - 1; row >= 0; row--) {
      const parent = this.parent[row];
      if (parent < 0) continue;
      this.end[parent] = Math.max(this.end[parent], this.end[row]);
      this.isPresent[parent] |= this.isPresent[row];
      if (this.calls[parent] === 0) this.ranAt(parent, this.first[row]);
    }
  }

  /** Futures wait side by side, so a row weighs its wait or the weights of its children, whichever is more. */
  #shareOutWait() {
    const below = new Float64Array(this.count);
    for (let row = this.count - 1; row >= 0; row--) {
      this.own.waiting[row] = Math.max(0, this.wait[row] - below[row]);
      if (this.parent[row] >= 0) below[this.parent[row]] += Math.max(this.wait[row], below[row]);
    }
  }

  /** @param {Metric} metric */
  #addUp(metric) {
    const [own, total] = [this.own[metric], this.total[metric]];
    let whole = 0;
    for (let row = this.count - 1; row >= 0; row--) {
      total[row] += own[row];
      whole += own[row];
      if (this.parent[row] >= 0) total[this.parent[row]] += total[row];
    }
    return whole;
  }

  #foldNative() {
    const { own, longest } = new Figures(this.count);
    for (const metric of METRICS.filter((metric) => this.has(metric))) {
      const [from, to] = [this.own[metric], own[metric]];
      for (const row of this.rows) to[this.host[row]] += from[row];
    }
    for (const row of this.rows)
      longest[this.host[row]] = largerOf(longest[this.host[row]], this.longest[row]);
    return Object.assign(new Figures(0), this, { own, longest, old: this.oldProfile?.folded });
  }

  /** @param {string} name Of a metric, or of another figure in a saved profile. */
  has(name) {
    return name === "time_ns" || this.measured.has(name);
  }

  /**
   * Whether the tree shows the row.
   * @param {number} row
   */
  isShown(row) {
    return this.isPresent[row] === 1 && !(this.end[row] === row + 1 && this.isIdleDrop(row));
  }

  /**
   * The rows directly below one, or the top level for -1.
   * @param {number} row
   */
  children(row) {
    const children = [];
    const end = row < 0 ? this.count : this.end[row];
    for (let child = row + 1; child < end; child = this.end[child]) {
      if (this.isPresent[child]) children.push(child);
    }
    return children;
  }

  /**
   * The place of the line that the row's costs belong to.
   * @param {number} row
   */
  lineOf(row) {
    return this.placeOf(this.host[row]);
  }

  #hosts() {
    return this.hasNative ? this.rows.filter((row) => this.host[row] === row) : this.rows;
  }

  /** Keyed by `lineId`. */
  get lines() {
    return (this.#lines ??= new Ranking(this, this.#hosts(), (row) => this.placeOf(row).lineId));
  }

  /** Keyed by `functionKey`. A function's own costs are those of its lines and closures. */
  get functions() {
    return (this.#functions ??= new Ranking(this, this.#hosts(), (row) => functionKey(this.placeOf(row)), {
      standsFor: (place) => place.kind === "function" || place.isNative || functionKey(place) < 0,
    }));
  }
}

/**
 * A label outside annotated code is in no function, and stands for one.
 * @param {Place} place
 */
export function functionKey(place) {
  return data.functions[place.function] === "" ? -1 - place.identity : place.function;
}
