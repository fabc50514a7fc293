// The columns of figures. Each is described here once, for every table.

import { changeBar, costBar } from "./bars.js";
import { changeOf, divided, formatGrowth, growthOf, prominence, signed } from "./changes.js";
import { data } from "./data.js";
import { HAS_CALLS, HAS_FREES, HAS_MEMORY } from "./figures.js";
import { TIMELESS_SIGN, markAt } from "./marks.js";
import { formatBytes, formatCount, formatShare, formatTime, fraction } from "./units.js";
import { COSTS } from "./weights.js";
/** @import { Figures, Metric, Part } from "./figures.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Weight } from "./weights.js" */

/**
 * @typedef {(figures: Figures, entry: number, profile: Profile) => number} Reader
 *
 * @typedef {object} Column
 * @property {string} heading
 * @property {string} help
 * @property {(profile: Profile) => boolean} isTelling Whether there is anything to show in it.
 * @property {Reader} value NaN leaves the cell blank, and sorts last.
 * @property {(value: number) => string} format
 * @property {Part} [marked] Which time it is, if it gets the marks of one.
 * @property {string} [blank] What stands for NaN.
 * @property {boolean} [isAscending] Whether it sorts from the smallest up at first.
 * @property {Reader} [rank] What it sorts by, if not by its value.
 * @property {(figures: Figures, entry: number) => boolean} [isNoise]
 * @property {(figures: Figures, entry: number, most: number, profile: Profile) => HTMLElement} [bar]
 */

const { meanings } = data.rules;

/** These say something even when all are 0. */
const ALWAYS_TELLING = [
  "time_ns",
  "allocs",
  "alloc_bytes",
  "frees",
  "freed_bytes",
  "live_bytes",
  "peak_bytes",
];

/** @type {(metric: Metric) => Column["isTelling"]} */
const hasSome = (metric) => (profile) =>
  profile.has(metric) &&
  (profile.oldProfile?.has(metric) ?? true) &&
  (ALWAYS_TELLING.includes(metric) || profile.whole[metric] + (profile.oldProfile?.whole[metric] ?? 0) > 0);

/**
 * NaN for the memory of a row that had no probe, and for the time of a fused row.
 * @param {Weight} cost
 * @param {Part} part
 * @returns {Reader}
 */
function costReader({ metric, style, needs_probes }, part) {
  const isMeasured = needs_probes ? HAS_FREES : HAS_MEMORY;
  return (figures, entry) => {
    const value = figures[part][metric][entry];
    if (value !== 0) return value;
    return (style === "memory" ? figures.flags[entry] & isMeasured : !markAt("instead", figures, entry))
      ? 0
      : NaN;
  };
}

/**
 * The cost, its share and, in a comparison, its change.
 * @param {Weight} cost
 * @param {Part} part
 * @returns {[string, Column][]}
 */
function columnsOfCost(cost, part) {
  const { metric, column, word, format } = cost;
  const [key, self] = part === "own" ? [`self-${column}`, "self "] : [column, ""];
  const what = `${cost.meaning}, ${part === "own" ? "without" : "with"} the rows below`;
  const [isTelling, value] = [hasSome(metric), costReader(cost, part)];
  const isTime = metric === "time_ns";
  /** @type {Reader} */
  const rank = (figures, entry, profile) =>
    figures[part][figures.basisOf(metric)][entry] || (Number.isNaN(value(figures, entry, profile)) ? NaN : 0);
  const wholeOf = (/** @type {Profile} */ profile) => profile.whole[profile.basisOf(metric)];
  const heading = isTime && self ? "self" : self + column;
  /** @type {Column} */
  const share = {
    heading: `% ${isTime ? heading : column === "alloc" ? "bytes" : column}`,
    help: `${what}, as a share of all`,
    isTelling,
    value: (figures, entry, profile) => rank(figures, entry, profile) / (wholeOf(profile) || Infinity),
    format: formatShare,
    bar: (figures, entry, most, profile) => costBar(cost, figures, entry, part, most * wholeOf(profile)),
  };
  /** @type {[string, Column][]} */
  const columns = [
    [key, { heading, help: what, isTelling, value, rank, format, marked: isTime ? part : undefined }],
    [`${key}-share`, share],
  ];
  if (!data.comparison) return columns;

  const change = (/** @type {Figures} */ figures, /** @type {number} */ entry) =>
    changeOf(figures, entry, part, metric);
  /** @type {(heading: string, help: string, value: Reader, more?: Partial<Column>) => Column} */
  const compared = (heading, help, value, more) => ({
    heading,
    help: `${what}: ${help}`,
    isTelling,
    value,
    format,
    blank: TIMELESS_SIGN,
    ...more,
  });
  const isNoise = (/** @type {Figures} */ figures, /** @type {number} */ entry) =>
    change(figures, entry).isNoise;
  return columns.concat([
    [`${key}-old`, compared(`old ${heading}`, "before", (figures, entry) => change(figures, entry).old)],
    [`${key}-new`, compared(`new ${heading}`, "after", (figures, entry) => change(figures, entry).now)],
    [
      `${key}-change`,
      compared(`${self}change`, `the change in ${word}`, (figures, entry) => change(figures, entry).by, {
        format: (by) => signed(by, format),
        isNoise,
        rank: (figures, entry) => prominence(change(figures, entry)),
        bar: (figures, entry, most) =>
          changeBar(fraction(change(figures, entry).by, most), isNoise(figures, entry)),
      }),
    ],
    [
      `${key}-growth`,
      compared(
        "%",
        "the change, as a part of the old figure",
        (figures, entry) => growthOf(change(figures, entry)),
        {
          format: formatGrowth,
          blank: "",
          isNoise,
        },
      ),
    ],
  ]);
}

/**
 * @param {string} heading
 * @param {string} help
 * @param {Column["isTelling"]} isTelling
 * @param {Reader} value
 * @returns {Column}
 */
function timeColumn(heading, help, isTelling, value) {
  return { heading, help, isTelling, value, format: formatTime };
}

/**
 * Only rows of the tree have these.
 * @param {keyof Profile["spread"]} name
 * @returns {[string, Column]}
 */
function spreadColumn(name) {
  const word = name.replace("_ns", "");
  /** @type {Column["isTelling"]} */
  const isTelling = ({ spread, calls }) => spread[name].some((value, row) => value >= 0 && calls[row] > 1);
  return [word, timeColumn(word, meanings[word], isTelling, (_, row, profile) => profile.spread[name][row])];
}

/** @type {Column["isTelling"]} */
const hasCalls = (profile) => profile.has("calls") && (profile.oldProfile?.has("calls") ?? true);
/** @type {(figures: Figures | undefined, entry: number) => number} */
const callsOf = (figures, entry) =>
  figures && figures.flags[entry] & HAS_CALLS ? figures.calls[entry] : NaN;
/** @type {(heading: string, value: Reader) => Column} */
const callsColumn = (heading, value) => ({
  heading,
  help: meanings.calls,
  isTelling: hasCalls,
  value,
  format: formatCount,
});
/** @type {(key: string) => Reader} */
const perCall = (key) => (figures, entry, profile) =>
  COLUMNS[key].value(figures, entry, profile) / (figures.calls[entry] || NaN);
/** @type {Column["isTelling"]} */
const hasWaiting = (profile) => profile.hasWaiting;
/** @type {Reader} */
const firstOf = (figures, entry) => figures.first[entry];

/** @type {Record<string, Column>} */
export const COLUMNS = {
  ...Object.fromEntries(
    COSTS.flatMap((cost) => [...columnsOfCost(cost, "total"), ...columnsOfCost(cost, "own")]),
  ),
  calls: callsColumn("calls", callsOf),
  "calls-old": callsColumn("old calls", (figures, entry) => divided(callsOf(figures.old, entry), 0)[0]),
  "calls-new": callsColumn("new calls", (figures, entry) => divided(0, callsOf(figures, entry))[1]),
  first: {
    ...timeColumn("first", meanings.first, (profile) => profile.has("first_ns"), firstOf),
    isAscending: true,
  },
  at: { ...timeColumn("at", "When it began", () => true, firstOf), isAscending: true },
  avg: timeColumn("avg", meanings.avg, hasCalls, perCall("time")),
  wait: timeColumn("wait", meanings.wait, hasSome("awaited"), (figures, entry) => figures.wait[entry]),
  "self-wait": timeColumn(
    "self wait",
    `${meanings.wait}, without the rows below`,
    hasSome("awaited"),
    (figures, entry) => figures.own.awaited[entry],
  ),
  waiting: {
    heading: "waiting",
    help: meanings.waiting,
    isTelling: hasWaiting,
    value: (figures, entry) => figures.waiting[entry] || NaN,
    format: formatCount,
  },
  oldest: timeColumn("oldest", meanings.oldest, hasWaiting, (figures, entry) => figures.oldest[entry]),
  "longest-wait": timeColumn(
    "longest ended",
    "The longest wait at the .await that has ended",
    hasWaiting,
    (figures, entry) => figures.longestWait[entry],
  ),
  longest: timeColumn(
    "longest",
    meanings.longest,
    (profile) => profile.has("longest_ns"),
    (figures, entry) => figures.longest[entry],
  ),
  ...Object.fromEntries(
    /** @type {const} */ (["min_ns", "p50_ns", "p99_ns", "max_ns", "std_ns"]).map(spreadColumn),
  ),
  "alloc-avg": {
    heading: "avg alloc",
    help: meanings["alloc-avg"],
    isTelling: (profile) => profile.has("alloc_bytes") && hasCalls(profile),
    value: perCall("alloc"),
    format: formatBytes,
  },
  net: {
    heading: "net",
    help: meanings.net,
    isTelling: (profile) => profile.has("freed_bytes"),
    value: (figures, entry, profile) =>
      COLUMNS.alloc.value(figures, entry, profile) - figures.total.freed_bytes[entry],
    format: formatBytes,
  },
};

/**
 * The columns of a table of lines or rows, with those that the weight needs most.
 * @param {{profile: Profile, weight: Weight}} store
 * @param {Part} part
 * @param {string[]} extra Other columns of time.
 * @returns {{keys: string[], leading: string[]}} The first that leads is the one to sort by.
 */
export function columnsFor({ profile, weight: { column, style } }, part, extra = []) {
  const of = (/** @type {string} */ key) => (part === "own" ? `self-${key}` : key);
  if (data.comparison) {
    const [old, now, change, growth] = ["old", "new", "change", "growth"].map((what) =>
      of(`${column}-${what}`),
    );
    const other = part === "own" ? `${column}-change` : `self-${column}-change`;
    return {
      keys: ["calls-old", "calls-new", old, now, change, growth, other],
      leading: [change, now, old, growth, other],
    };
  }
  const leading = column === "wait" ? [of(column)] : [of(column), of(`${column}-share`)];
  const { timed } = profile;
  const notable = Math.max(
    timed[profile.has("active_ns") ? "active_ns" : "time_ns"] / 20,
    data.rules.least_nanos,
  );
  const parts = ["lock", "sleep", "io", "idle", "preempted"].filter((part) => timed[`${part}_ns`] > notable);
  // One bar of time is enough.
  const share = style === "time" && column !== "time" ? [] : [of("time-share")];
  const times = [
    of("time"),
    ...share,
    ...extra,
    ...["blocked", ...parts, "wait"].map(of),
    "waiting",
    "oldest",
  ];
  // One bar of memory is enough.
  const memory = ["allocs", "alloc", ...(style === "time" ? ["alloc-share"] : [])].map(of);
  const group = style === "time" ? times : memory;
  if (!group.includes(leading[0])) group[style === "time" ? "unshift" : "push"](leading[0]);
  if (leading[1] && !group.includes(leading[1])) group.splice(group.indexOf(leading[0]) + 1, 0, leading[1]);
  return { keys: ["calls", ...times, ...memory], leading };
}
