// The tree of rows, with the figures of one scope. A row has the same index in every scope.

import { data, places } from "./data.js";
import {
  FUSED,
  Figures,
  HAS_CALLS,
  HAS_FREES,
  HAS_MEMORY,
  METRICS,
  VARIANCES,
  indices,
  largerOf,
} from "./figures.js";
import { Ranking } from "./ranking.js";
import { ALL_THREADS, readingsOf } from "./scope.js";
import { fraction } from "./units.js";
/** @import { Place, Side } from "./data.js" */
/** @import { Metric } from "./figures.js" */
/** @import { Reading, Scope } from "./scope.js" */

/** The costs that follow from others, each with the figure that it needs. */
const DERIVED = Object.entries({
  cpu_ns: "blocked_ns",
  active_ns: "preempted_ns",
  awaited: "wait_ns",
  weighed: "elapsed_ns",
});

/** A profile of native rows alone has no lines to fold them into. */
const HAS_LINES = places.some((place) => !place.isNative);

export class Profile extends Figures {
  /** @type {Ranking | undefined} */
  #lines;
  /** @type {Ranking | undefined} */
  #functions;

  /**
   * @param {Scope} scope
   * @param {Side} side
   */
  constructor(scope, side = data.rows) {
    const readings = readingsOf(scope, side);
    const scatter = side === data.rows ? data.comparison?.scatter?.variances : undefined;
    const columns = Object.assign({ scatter }, ...readings.map(({ figures }) => figures));
    const measured = new Set(Object.keys(columns).filter((name) => columns[name]));
    const derived = DERIVED.filter(([, source]) => measured.has(source)).map(([metric]) => metric);
    const hasSome = (/** @type {string} */ name) => columns[name]?.length > 0;
    const metrics = METRICS.filter((metric) =>
      metric === "awaited" ? hasSome("wait_ns") : hasSome(metric) || derived.includes(metric),
    );
    if (side.samples_behind?.length) metrics.push(...metrics.flatMap((it) => VARIANCES.get(it) ?? []));
    super(data.rows.parent.length, metrics);
    const { count } = this;
    this.scope = scope;
    this.measured = new Set([...measured, ...derived]);
    /** The costs that may be other than 0. */
    this.metrics = metrics;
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
    /** Whether the row or one below it ran in the scope. */
    this.isPresent = new Uint8Array(count);
    const none = new Float64Array(count).fill(NaN);
    const absent = (/** @type {string} */ name) => (hasSome(name) ? none.slice() : none);
    /** The figures of whole calls, which only rows have. */
    this.spread = {
      min_ns: absent("min_ns"),
      max_ns: absent("max_ns"),
      std_ns: absent("std_ns"),
      p50_ns: absent("p50_ns"),
      p99_ns: absent("p99_ns"),
    };

    for (const reading of readings) this.#read(reading);
    if (scope.range) this.#flagWhatSlicesHave();
    this.#link();
    this.#derive();
    if (scatter) this.own.scatter.set(scatter);
    this.#estimateVariances(side.samples_behind ?? []);
    /** The sum of all rows. */
    this.timed = /** @type {Record<Metric, number>} */ ({});
    for (const metric of METRICS) this.timed[metric] = metrics.includes(metric) ? this.#addUp(metric) : 0;
    this.#chooseBasis();
    /** What shares are of, which includes the memory of untimed code. */
    this.whole = { ...this.timed };
    for (const [metric, bytes = 0] of Object.entries(data.untimed)) this.whole[metric] += bytes;
    const running = this.timed[this.has("cpu_ns") ? "cpu_ns" : "time_ns"];
    this.notableDrop = Math.max(data.rules.idle_drop.notable_nanos, running / 100);
    /** The rows that are present, in pre-order. */
    this.rows = indices(count).filter((row) => this.isPresent[row]);
    /** @type {Profile | undefined} */
    this.oldProfile =
      side === data.rows ? data.comparison && new Profile(scope, data.comparison.old) : undefined;
    /** @type {Figures | undefined} */
    this.old = this.oldProfile;
    this.hasWaiting = hasSome("waiting") && this.waiting.some(Boolean);
    this.hasNative = data.natives.length > 0 && this.host.some((host, row) => host !== row);
    /** @type {Figures} The same rows, with the costs of native code as their lines' own. */
    this.folded = this.hasNative ? this.#foldNative() : this;
  }

  /** @param {Reading} reading */
  #read({ figures, rows }) {
    const sums = { ...this.own, calls: this.calls, wait_ns: this.wait, waiting: this.waiting };
    for (const [name, target] of Object.entries(sums)) {
      const column = figures[name] ?? [];
      for (let index = 0; index < column.length; index++) {
        if (rows[index] >= 0 && column[index] > 0) target[rows[index]] += column[index];
      }
    }
    const others = {
      ...this.spread,
      first_ns: this.first,
      longest_ns: this.longest,
      oldest_wait_ns: this.oldest,
      longest_wait_ns: this.longestWait,
    };
    for (const [name, target] of Object.entries(others)) {
      const column = figures[name] ?? [];
      for (let index = 0; index < column.length; index++) {
        if (rows[index] >= 0 && column[index] >= 0) target[rows[index]] = column[index];
      }
    }
    for (let index = 0; index < rows.length; index++) if (rows[index] >= 0) this.isPresent[rows[index]] = 1;
  }

  /** What a second run counted cannot be cut to a range. */
  #flagWhatSlicesHave() {
    const unless = (/** @type {string} */ name, /** @type {number} */ flag) => (this.has(name) ? 0 : flag);
    const lacking = unless("calls", HAS_CALLS) | unless("allocs", HAS_MEMORY) | unless("frees", HAS_FREES);
    for (let row = 0; row < this.count; row++) this.flags[row] &= ~lacking;
  }

  #link() {
    for (let row = 0; row < this.count; row++) {
      const parent = this.parent[row];
      this.end[row] = row + 1;
      this.depth[row] = parent < 0 ? 0 : this.depth[parent] + 1;
      this.caller[row] = parent < 0 || this.placeOf(row).isCalled ? parent : this.caller[parent];
      this.host[row] = HAS_LINES && parent >= 0 && this.placeOf(row).isNative ? this.host[parent] : row;
    }
    for (let row = this.count - 1; row >= 0; row--) {
      const parent = this.parent[row];
      if (parent < 0) continue;
      this.end[parent] = Math.max(this.end[parent], this.end[row]);
      this.isPresent[parent] |= this.isPresent[row];
      if (this.calls[parent] === 0) this.ranAt(parent, this.first[row]);
    }
  }

  #derive() {
    const { time_ns, preempted_ns, blocked_ns, idle_ns } = this.own;
    for (const [metric, off] of Object.entries({ cpu_ns: blocked_ns, active_ns: idle_ns })) {
      const own = this.own[metric];
      if (!this.has(metric)) continue;
      for (let row = 0; row < this.count; row++)
        own[row] = Math.max(0, time_ns[row] - preempted_ns[row] - off[row]);
    }
    if (this.metrics.includes("awaited")) this.#shareOutWait();
  }

  /**
   * As `variance` in `pairs.rs` does.
   * @param {number[]} samples
   */
  #estimateVariances(samples) {
    for (const [metric, variance] of VARIANCES) {
      if (!this.metrics.includes(variance)) continue;
      samples.forEach(
        (count, row) => (this.own[variance][row] = fraction(this.own[metric][row] ** 2, count)),
      );
    }
  }

  /** As `weighed` in `waits.rs` does. */
  #chooseBasis() {
    if (data.comparison) return;
    if (this.has("active_ns")) this.basis = "active_ns";
    const { timed, own } = this;
    const overlaps = timed.elapsed_ns > 0 && timed.time_ns - timed.idle_ns > timed.elapsed_ns * 1.1;
    if (!data.parts || this.scope.thread !== ALL_THREADS || !overlaps) return;
    const working = own.elapsed_ns.reduce((sum, nanos, row) => sum + (own.cpu_ns[row] > 0 ? nanos : 0), 0);
    const cores = Math.min(1, fraction(timed.cpu_ns, working));
    own.elapsed_ns.forEach((elapsed, row) => {
      const ready = own.cpu_ns[row] + own.preempted_ns[row];
      const heldUp = Math.max(0, own.blocked_ns[row] - own.idle_ns[row]);
      own.weighed[row] =
        own.cpu_ns[row] === 0
          ? Math.min(elapsed, heldUp)
          : Math.floor((elapsed * (cores * ready + heldUp)) / (ready + heldUp));
    });
    [this.basis, timed.weighed] = ["weighed", this.#addUp("weighed")];
  }

  /** Futures wait side by side, so a row weighs its wait or the weights of its children, whichever is more. */
  #shareOutWait() {
    const below = new Float64Array(this.count);
    for (let row = this.count - 1; row >= 0; row--) {
      this.own.awaited[row] = Math.max(0, this.wait[row] - below[row]);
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
    const { own, longest } = new Figures(this.count, this.metrics);
    for (const metric of this.metrics) {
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

  /**
   * The rows that have the time of those of these that are fused, in pre-order.
   * @param {number[]} rows
   */
  holdersOf(rows) {
    const holders = rows
      .filter((row) => this.flags[row] & FUSED)
      .map((row) => {
        while (row >= 0 && this.flags[row] & FUSED) row = this.parent[row];
        return row;
      });
    return [...new Set(holders)].filter((row) => row >= 0).sort((a, b) => a - b);
  }

  /**
   * @param {Place} place
   * @returns {number[]} Those on its line.
   */
  rowsOf(place) {
    return this.lines.members[this.lines.entries.get(place.lineId) ?? -1] ?? [];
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
