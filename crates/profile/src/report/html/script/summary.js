// What the page says of the whole profile: the totals and findings above the views, and the notes below.

import { barOf } from "./bars.js";
import { NOISE_SIGN, changeOver, describeChange } from "./changes.js";
import { foldable } from "./controls.js";
import { data, places } from "./data.js";
import { button, el } from "./dom.js";
import { badge, locationLabel } from "./labels.js";
import { hasMark } from "./marks.js";
import { boundsOf } from "./scope.js";
import { watcher } from "./store.js";
import {
  counted,
  fixed,
  formatBytes,
  formatCount,
  formatShare,
  formatSpan,
  formatTime,
  fraction,
} from "./units.js";
import { weightsOf } from "./weights.js";
/** @import { Mark } from "./data.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Store } from "./store.js" */

const strong = (/** @type {string} */ text) => el("b", {}, text);

/**
 * The library quotes code as Markdown does.
 * @param {string} text
 */
function sentence(text) {
  return text.split(/`(.+?)`/).map((piece, index) => (index % 2 === 1 ? el("code", {}, piece) : piece));
}

/** @param {Profile} profile */
function measuredTotals(profile) {
  const { time_ns, allocs, alloc_bytes, samples } = profile.whole;
  const { range } = profile.scope;
  const [from, to] = range ? boundsOf(range) : [0, data.wall_ns];
  const ofWall = fraction(time_ns, to - from);
  const share = ofWall < 1.005 ? formatShare(ofWall) : `${fixed(ofWall, 2)}×`;
  const parts = [
    strong(formatTime(time_ns)),
    ` measured in ${formatTime(to - from)} of wall time (${share})`,
  ];
  const window = range ? [from, to] : data.window;
  if (window) parts.push(" from ", strong(formatSpan(window)));
  // What a second run counted cannot be cut to a range.
  if (data.sampling) parts.push(` by ${range ? "sampling" : data.sampling}, ${counted(samples, "sample")}`);
  if (!profile.has("allocs") || !profile.has("alloc_bytes")) return parts;
  if (allocs === 0) return [...parts, ", no allocations"];
  const noun = allocs === 1 ? " allocation" : " allocations";
  return [...parts, ", ", strong(formatBytes(alloc_bytes)), " in ", strong(formatCount(allocs)), noun];
}

/** @param {Profile} profile */
function comparedTotals(profile) {
  // The time of a few profiled runs would contradict the totals of many.
  const main = [...(data.comparison?.is_single ? ["time_ns"] : []), "alloc_bytes", "allocs", "live_bytes"];
  const weights = weightsOf(profile).filter(({ metric }) => main.includes(metric));
  return weights.flatMap(({ metric, word, format }, index) => {
    const change = changeOver(profile, profile.children(-1), "total", metric);
    return [`${index > 0 ? ", " : ""}${word} `, strong(describeChange(change, format))];
  });
}

/** @param {Store} store */
export function totalsBar(store) {
  const element = el("p", { id: "totals" });
  const changed = watcher();
  store.subscribe(() => {
    const { profile } = store;
    if (changed(profile))
      element.replaceChildren(...(data.comparison ? comparedTotals : measuredTotals)(profile));
  });
  return element;
}

/**
 * With the warnings on how far to trust the profile. Nothing, if there is neither.
 * @param {Store} store
 */
export function findingsList(store) {
  const warnings = data.warnings.map((text) =>
    el("p", { class: "warning", role: "note" }, ...sentence(text)),
  );
  const items = data.findings.map(({ place, text }) => {
    const link = button("", () => store.goTo(places[place]));
    link.append(locationLabel(places[place]), " ", ...sentence(text));
    return el("li", {}, badge("whole run"), link);
  });
  if (items.length === 0) return warnings;
  const list = foldable(store, "findings", counted(items.length, "finding"), el("ul", {}, ...items));
  store.subscribe(() => list.classList.toggle("of-more", store.profile !== store.merged));
  return [...warnings, list];
}

/** @param {Store} store */
export function footnotes({ merged }) {
  const flags = merged.flags.reduce((all, bits) => all | bits, 0);
  // Most marks need a flag, which spares a large profile the search.
  const isUsed = (/** @type {Mark} */ mark) =>
    mark.tests.every(({ flag = 0 }) => (flags & flag) === flag) &&
    merged.rows.some((row) => hasMark(mark, merged, row, "own") && merged.isShown(row));
  const isInTables = (/** @type {Mark} */ { position }) => !data.comparison || position === "instead";
  const noise = {
    sign: NOISE_SIGN,
    meaning: data.comparison?.scatter ? "within the noise of the runs" : "within sampling noise",
  };
  const hasNoise = [merged, merged.oldProfile].some(
    (side) => side?.timed.time_ns_variance || side?.timed.scatter,
  );
  const marks = [...data.rules.marks.filter(isInTables).filter(isUsed), ...(hasNoise ? [noise] : [])];
  const notes = [...marks.map(({ sign, meaning }) => `${sign} ${meaning}`), ...data.notes];
  const blocked = el("span", { class: "key" }, barOf("time", { "own blocked": 1 }), "blocked");
  const hasBlocked = merged.whole.blocked_ns > 0 && !data.comparison;
  return [...(hasBlocked ? [blocked] : []), ...notes.map((note) => el("span", {}, ...sentence(note)))];
}
