// The selected row's figures, with a histogram of its calls.

import { changeOf, describeChange, divided } from "./changes.js";
import { COLUMNS } from "./columns.js";
import { data, latencyOf } from "./data.js";
import { el, spanning } from "./dom.js";
import { flagsOf, locationLabel, remark, titleOf } from "./labels.js";
import { figureText } from "./sheet.js";
import { counted, formatCount, formatTime, fraction } from "./units.js";
import { weightsOf } from "./weights.js";
/** @import { Latency } from "./data.js" */
/** @import { Figures } from "./figures.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Selection, Store } from "./store.js" */

const ALWAYS_DETAILED = ["calls", "time", "self-time"];
const DETAILED_UNLESS_ZERO = `elapsed cpu blocked lock sleep io idle preempted wait waiting oldest longest
  allocs alloc reallocs temporaries live peak`.split(/\s+/);

/** @param {[string, string, string?][]} figures Each with its name, its text and its help. */
function figureList(figures, attributes = {}) {
  const item = (/** @type {(typeof figures)[number]} */ [name, text, title = ""]) =>
    el("div", { title }, el("dt", {}, name), el("dd", {}, text));
  return el("dl", { class: "figure-list", ...attributes }, ...figures.map(item));
}

/**
 * @param {Figures} figures
 * @param {number} entry
 * @param {Profile} profile
 */
function measuredList(figures, entry, profile) {
  const keys = [...ALWAYS_DETAILED, ...DETAILED_UNLESS_ZERO, ...(data.sampling ? ["samples"] : [])];
  const isShown = (/** @type {string} */ key) =>
    COLUMNS[key].isTelling(profile) &&
    // These would only repeat the time.
    !(key === "cpu" && figures.total.cpu_ns[entry] === figures.total.time_ns[entry]) &&
    !(key === "elapsed" && profile.basis !== "weighed") &&
    (ALWAYS_DETAILED.includes(key)
      ? figureText(key, figures, entry, profile)
      : COLUMNS[key].value(figures, entry, profile));
  return figureList(
    keys
      .filter(isShown)
      .map((key) => [COLUMNS[key].heading, figureText(key, figures, entry, profile), COLUMNS[key].help]),
  );
}

/**
 * @param {Figures} figures
 * @param {number} entry
 * @param {Profile} profile
 * @param {string} chosen The weight's metric.
 */
function comparedList(figures, entry, profile, chosen) {
  const changes = weightsOf(profile).map((weight) => ({
    ...weight,
    change: changeOf(figures, entry, "total", weight.metric),
  }));
  /** @type {[string, string][]} */
  const costs = changes
    .filter(({ change, metric }) => metric === "time_ns" || change.old + change.now > 0)
    .filter(({ metric }) => metric === chosen || !["cpu_ns", "active_ns", "elapsed_ns"].includes(metric))
    .map(({ column, change, format }) => [column, describeChange(change, format)]);
  costs.splice(1, 0, ["self", describeChange(changeOf(figures, entry, "own", "time_ns"), formatTime)]);
  const calls = divided(figures.old?.calls[entry] ?? 0, figures.calls[entry])
    .map(formatCount)
    .join(" → ");
  if (COLUMNS.calls.isTelling(profile)) costs.unshift(["calls", calls]);
  return figureList(costs, { class: "figure-list wide" });
}

/** @param {Latency} latency */
function histogramOf({ p50, p99, max, low, untimed, bars }) {
  const tallest = Math.max(...bars);
  const edge = (/** @type {number} */ bar) =>
    formatTime(Math.round(low * (max / (low || 1)) ** (bar / bars.length)));
  const columns = bars.map((count, bar) => {
    const title = `${counted(count, "call")} of about ${edge(bar)} to ${edge(bar + 1)}`;
    // The root keeps a tail of a few slow calls in sight.
    const height = Math.sqrt(fraction(count, tallest));
    return el("span", { title }, ...(count > 0 ? [spanning(el("span"), { height })] : []));
  });
  const label = `How long the calls took, from ${formatTime(low)} to ${formatTime(max)}`;
  return [
    figureList(
      /** @type {const} */ ([
        ["p50", p50],
        ["p99", p99],
        ["max", max],
      ]).map(([key, nanos]) => [key, formatTime(nanos), COLUMNS[key].help]),
      { class: "figure-list percentiles" },
    ),
    el("div", { class: "histogram", role: "img", "aria-label": label }, ...columns),
    el("div", { class: "axis remark" }, el("span", {}, formatTime(low)), el("span", {}, formatTime(max))),
    ...(untimed > 0 ? [remark(`and ${counted(untimed, "call")} too short to time`)] : []),
  ];
}

/**
 * @param {Store} store
 * @param {Selection} selection
 * @param {number[]} rows Those of the selected line.
 * @param {Figures} [ofRow] The rows' figures, to show the selected row's and not the line's over all call paths.
 */
export function selectionDetails({ profile, weight }, selection, rows, ofRow) {
  const { row } = selection;
  const place = row >= 0 ? profile.placeOf(row) : selection.place;
  const figures = ofRow ?? profile.lines;
  const entry = ofRow ? row : profile.lines.entries.get(place.lineId);
  const heading = [
    titleOf(place),
    el("div", {}, locationLabel(place), " ", ...flagsOf(place, figures.flags[entry ?? -1])),
    ...(place.isNative ? [] : [remark(data.functions[place.function])]),
  ];
  if (entry === undefined) return el("section", { id: "selected" }, ...heading);

  const rowsOf = (/** @type {number} */ row) =>
    rows.filter((other) => profile.placeOf(other).identity === profile.placeOf(row).identity);
  const paths = place.isNative ? 1 : rowsOf(row).length;
  const scope = ofRow ? `On one of ${paths} call paths` : `Over ${paths} call paths`;
  // A line's calls are those of the function or label on it.
  const called = ofRow || place.isCalled ? row : (rows.find((row) => profile.spread.p50_ns[row] >= 0) ?? row);
  const same = ofRow ? [row] : rowsOf(called);
  const { thread, range } = profile.scope;
  const latency =
    same.length > 1
      ? latencyOf("places", profile.placeOf(called).identity, thread)
      : latencyOf("rows", called, thread);
  return el(
    "section",
    { id: "selected" },
    ...heading,
    ...(paths > 1 ? [remark(scope)] : []),
    data.comparison
      ? comparedList(figures, entry, profile, weight.metric)
      : measuredList(figures, entry, profile),
    ...(latency && !range ? histogramOf(latency) : []),
  );
}
