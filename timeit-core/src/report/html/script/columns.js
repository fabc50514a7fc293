// The columns of figures. Each is described here once, for every table.

import { formatBytes, formatCount, formatShare, formatTime, fraction } from "./units.js";
/** @import { Figures, Metric } from "./figures.js" */
/** @import { Profile } from "./profile.js" */

/**
 * @typedef {(figures: Figures, entry: number, profile: Profile) => number} Reader
 *
 * @typedef {object} Column
 * @property {string} heading
 * @property {string} help
 * @property {Metric} needs
 * @property {Reader} value NaN leaves the cell blank, and sorts last.
 * @property {(value: number) => string} format
 * @property {boolean} [hasMarks] Whether the figure is a time that can be sampled.
 * @property {boolean} [isAscending] Whether it sorts from the smallest up at first.
 * @property {{style: string, inner?: Reader}} [bar] A bar for the value, with a darker part.
 * @property {(profile: Profile) => boolean} [isTelling] Whether there is anything to show in it.
 */

/**
 * A metric of the row alone, or with all below it.
 * @param {"own" | "total"} part
 * @param {Metric} metric
 * @param {(value: number) => string} format
 * @param {string} heading
 * @param {string} what
 * @returns {Column}
 */
function costColumn(part, metric, format, heading, what) {
  const help = `${what}, ${part === "own" ? "without" : "with"} the rows below`;
  const value = /** @type {Reader} */ (figures, entry) => figures[part][metric][entry];
  return { heading, help, needs: metric, value, format, hasMarks: metric === "time_ns" };
}

/**
 * @param {"own" | "total"} part
 * @param {Metric} metric
 * @param {string} heading
 * @returns {Column}
 */
function shareColumn(part, metric, heading) {
  /** @type {(part: "own" | "total") => Reader} */
  const share = (part) => (figures, entry, profile) =>
    fraction(figures[part][metric][entry], profile.whole[metric]);
  const [style, what] = metric === "time_ns" ? ["time", "time"] : ["memory", "bytes"];
  const help = `Share of all ${what}${part === "own" ? "" : ". The bar's strong part is the row's own."}`;
  return {
    heading,
    help,
    needs: metric,
    value: share(part),
    format: formatShare,
    bar: { style, inner: share("own") },
  };
}

/**
 * @param {string} heading
 * @param {string} help
 * @param {Reader} value
 * @returns {Column}
 */
function timeColumn(heading, help, value) {
  return { heading, help, needs: "time_ns", value, format: formatTime };
}

/**
 * Only rows of the tree have these.
 * @param {"min_ns" | "max_ns" | "std_ns"} name
 * @param {string} help
 * @returns {Column}
 */
function spreadColumn(name, help) {
  return {
    ...timeColumn(name.replace("_ns", ""), help, (_, row, profile) => profile.spread[name][row]),
    isTelling: (profile) => profile.spread.finished.some((count) => count > 1),
  };
}

/** @type {(metric: Metric) => Reader} */
const perCall = (metric) => (figures, entry) => figures.total[metric][entry] / (figures.calls[entry] || NaN);

/** @type {Record<string, Column>} */
export const COLUMNS = {
  calls: {
    heading: "calls",
    help: "How often the row began",
    needs: "time_ns",
    value: (figures, entry) => figures.calls[entry],
    format: formatCount,
  },
  first: {
    ...timeColumn("first", "When the row first ran", (figures, entry) => figures.first[entry]),
    isAscending: true,
  },
  at: {
    ...timeColumn("at", "When the drop ran", (figures, entry) => figures.first[entry]),
    isAscending: true,
  },
  time: costColumn("total", "time_ns", formatTime, "time", "Time"),
  share: shareColumn("total", "time_ns", "% time"),
  "self-time": costColumn("own", "time_ns", formatTime, "self", "Time"),
  "self-share": shareColumn("own", "time_ns", "% self"),
  avg: timeColumn("avg", "Time for each call", perCall("time_ns")),
  wait: {
    ...timeColumn("wait", "Time suspended at an .await", (figures, entry) => figures.wait[entry]),
    needs: "waiting",
  },
  drop: costColumn("total", "drop_ns", formatTime, "drop", "Time in drops at closing braces"),
  min: spreadColumn("min_ns", "A labelled section's shortest call"),
  max: spreadColumn("max_ns", "A labelled section's longest call"),
  std: spreadColumn("std_ns", "The standard deviation of a labelled section's calls"),
  allocs: costColumn("total", "allocs", formatCount, "allocs", "Allocations"),
  alloc: costColumn("total", "alloc_bytes", formatBytes, "alloc", "Bytes allocated"),
  "alloc-share": shareColumn("total", "alloc_bytes", "% bytes"),
  "alloc-avg": {
    heading: "avg alloc",
    help: "Bytes allocated for each call",
    needs: "alloc_bytes",
    value: perCall("alloc_bytes"),
    format: formatBytes,
  },
  "self-allocs": costColumn("own", "allocs", formatCount, "self allocs", "Allocations"),
  "self-alloc": costColumn("own", "alloc_bytes", formatBytes, "self alloc", "Bytes allocated"),
  "self-alloc-share": shareColumn("own", "alloc_bytes", "% bytes"),
  frees: costColumn("total", "frees", formatCount, "frees", "Blocks freed"),
  freed: costColumn("total", "freed_bytes", formatBytes, "freed", "Bytes freed"),
  net: {
    heading: "net",
    help: "Bytes allocated less bytes freed",
    needs: "freed_bytes",
    value: ({ total }, entry) => total.alloc_bytes[entry] - total.freed_bytes[entry],
    format: formatBytes,
  },
  live: costColumn("total", "live_bytes", formatBytes, "live", "Bytes that are still live"),
  peak: costColumn("total", "peak_bytes", formatBytes, "peak", "Bytes that were live at the peak"),
  "self-live": costColumn("own", "live_bytes", formatBytes, "self live", "Bytes that are still live"),
  "self-live-share": shareColumn("own", "live_bytes", "% live"),
  "self-peak": costColumn("own", "peak_bytes", formatBytes, "self peak", "Bytes that were live at the peak"),
  "self-peak-share": shareColumn("own", "peak_bytes", "% peak"),
};
