// The tree of rows, for all threads or for one. A row has the same index either way.

import { data } from "./data.js";
import { Figures, METRICS, indices } from "./figures.js";
import { Ranking } from "./ranking.js";
/** @import { FigureColumns } from "./data.js" */
/** @import { Metric } from "./figures.js" */

export const ALL_THREADS = -1;

export class Profile extends Figures {
  /** @type {Ranking | undefined} */
  #lines;
  /** @type {Ranking | undefined} */
  #functions;

  /** @param {number} thread */
  constructor(thread) {
    super(data.rows.parent.length);
    const { count } = this;
    this.thread = thread;
    this.parent = data.rows.parent;
    this.place.set(data.rows.place);
    this.flags.set(data.rows.flags);
    /** One past the last row of each subtree. */
    this.end = new Int32Array(count);
    this.depth = new Int32Array(count);
    /** The row that called the function, closure or section that each row is in. */
    this.caller = new Int32Array(count);
    /** Whether the thread ran the row or one below it. */
    this.isPresent = new Uint8Array(count);
    const absent = () => new Float64Array(count).fill(NaN);
    this.spread = { min_ns: absent(), max_ns: absent(), std_ns: absent(), finished: absent() };

    const parts = thread === ALL_THREADS ? undefined : data.parts;
    this.measured = new Set(Object.keys((parts ?? data.rows).figures));
    if (parts)
      this.#read(
        parts.figures,
        parts.row.map((row, part) => (parts.thread[part] === thread ? row : -1)),
      );
    else this.#read(data.rows.figures, indices(count));
    this.#link();
    /** What shares are of. */
    this.whole = /** @type {Record<Metric, number>} */ ({});
    this.#shareOutWait();
    for (const metric of METRICS) this.#addUp(metric);
    if (this.whole.waiting > 0) this.measured.add("waiting");
    /** The rows that are present, in pre-order. */
    this.rows = indices(count).filter((row) => this.isPresent[row]);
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
    this.whole[metric] = whole;
  }

  /** @param {Metric} metric */
  has(metric) {
    return metric === "time_ns" || this.measured.has(metric);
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

  /** Keyed by `lineId`. */
  get lines() {
    return (this.#lines ??= new Ranking(this, this.rows, (row) => this.placeOf(row).lineId));
  }

  /** Keyed by `function`. A function's own costs are those of its lines and closures. */
  get functions() {
    return (this.#functions ??= new Ranking(
      this,
      this.rows.filter((row) => data.functions[this.placeOf(row).function] !== ""),
      (row) => this.placeOf(row).function,
      (_, place) => place.kind === "function",
    ));
  }
}
