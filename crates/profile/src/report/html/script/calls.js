// The panel of the selected line: its figures, its callers and callees, and where its own time is.

import { locationOf } from "./data.js";
import { selectionDetails } from "./details.js";
import { button, el } from "./dom.js";
import { HAS_CALLS, RECURSIVE } from "./figures.js";
import { OWN_CODE, partName, partsOfLine } from "./inside.js";
import { namesOf } from "./labels.js";
import { amountOf, linkList } from "./links.js";
import { Ranking, largest } from "./ranking.js";
import { watcher } from "./store.js";
import { counted, formatShare, fraction } from "./units.js";
import { WEIGHTS } from "./weights.js";
/** @import { LinkList } from "./links.js" */
/** @import { Store } from "./store.js" */

/**
 * The line's own figures, split by the line that called its function.
 * @param {Store} store
 * @param {number[]} rows The line's.
 * @returns {LinkList}
 */
function callersOf({ profile, weight }, rows) {
  const { parent, calls, flags } = profile;
  const lineOf = (/** @type {number} */ row) => profile.placeOf(row).lineId;
  /** The body that was called from another line, or by recursion. A closure on the line is a part of it. */
  const calleeOf = (/** @type {number} */ start) => {
    let row = start;
    const isInLine = () => profile.placeOf(row).kind !== "function" && lineOf(parent[row]) === lineOf(start);
    while (parent[row] >= 0 && (!profile.placeOf(row).isCalled || isInLine())) row = parent[row];
    return row;
  };
  const callerOf = (/** @type {number} */ row) => parent[calleeOf(row)];
  const called = rows.filter((row) => callerOf(row) >= 0);
  const ranking = new Ranking(profile, called, (row) => lineOf(callerOf(row)));
  const countsOf = (/** @type {number} */ entry) => {
    if (!(ranking.flags[entry] & HAS_CALLS)) return "";
    const callees = [...new Set(ranking.members[entry].map(calleeOf))];
    const [place, count] = [profile.placeOf(callees[0]), callees.reduce((sum, row) => sum + calls[row], 0)];
    const recursion = callees.some((row) => flags[row] & RECURSIVE) ? " with its recursion" : "";
    const made = `${counted(count, "call")} to ${namesOf(place).at(-1)}${recursion}`;
    const isCallee = ranking.placeOf(entry).identity === place.identity;
    return isCallee ? made : `${made}, ${counted(ranking.calls[entry], "run")} of this line`;
  };
  const note = (/** @type {number} */ entry) => {
    const [own, total] = [amountOf(ranking, entry, "own", weight), amountOf(ranking, entry, "total", weight)];
    return [own !== total && `${total} with the rows below`, countsOf(entry)].filter(Boolean).join("; ");
  };
  return {
    heading: "Callers",
    hint: "and this line's own cost under each",
    ranking,
    part: "own",
    // Next to nothing is in the first line of a function.
    order: rows.some((row) => ["function", "section"].includes(profile.placeOf(row).kind)) ? "total" : "own",
    note,
    target: (entry) => callerOf(ranking.heaviestRow(entry, weight.metric)),
  };
}

/**
 * What the line calls, itself or from the statements that it encloses.
 * @param {Store} store
 * @param {number[]} rows The line's.
 * @returns {LinkList}
 */
function calleesOf({ profile, weight }, rows) {
  /** @type {Set<number>} */
  const callees = new Set();
  const own = new Set(rows);
  for (const start of rows) {
    for (let row = start + 1; row < profile.end[start];) {
      const isCallee = profile.placeOf(row).isCalled && !own.has(row);
      if (isCallee && profile.isPresent[row]) callees.add(row);
      // The line's other rows get their own turn.
      row = isCallee || own.has(row) ? profile.end[row] : row + 1;
    }
  }
  const inOrder = [...callees].sort((a, b) => a - b);
  const keyOf = (/** @type {number} */ row) => {
    const { isNative, lineId, identity } = profile.placeOf(row);
    return isNative ? -1 - lineId : identity;
  };
  const ranking = new Ranking(profile, inOrder, keyOf);
  const note = (/** @type {number} */ entry) =>
    ranking.flags[entry] & HAS_CALLS ? counted(ranking.calls[entry], "call") : "";
  const target = (/** @type {number} */ entry) => ranking.heaviestRow(entry, weight.metric);
  return { heading: "Callees", hint: "and their cost from here", ranking, part: "total", note, target };
}

/**
 * The loops or calls that have the time of a fused line.
 * @param {Store} store
 * @param {number[]} rows The line's.
 * @returns {LinkList[]} None, if it is not fused.
 */
function holdersOf({ profile }, rows) {
  const ranking = new Ranking(profile, profile.holdersOf(rows), (row) => profile.placeOf(row).lineId);
  const { basis, whole } = profile;
  /** @type {LinkList} */
  const list = {
    heading: "Fused into",
    hint: "which has this line's time; --sample times each line",
    ranking,
    part: "own",
    weight: WEIGHTS[0],
    note: (entry) => `${formatShare(fraction(ranking.own[basis][entry], whole[basis]))} of the time`,
    target: (entry) => ranking.heaviestRow(entry, "time_ns"),
  };
  return ranking.count > 0 ? [list] : [];
}

/**
 * The parts of the line's own cost.
 * @param {Store} store
 * @param {number[]} rows The line's.
 * @returns {LinkList[]} None, if all of it is in its own code.
 */
function insideOf({ profile, weight }, rows) {
  if (!profile.hasNative) return [];
  const { ranking, named, partOf, entrances } = partsOfLine(profile, rows, weight);
  const costs = ranking.own[weight.metric];
  const part = (/** @type {number} */ entry) => partOf(ranking.members[entry][0]);
  const whole = costs.reduce((sum, cost) => sum + cost, 0);
  const share = (/** @type {number[]} */ entries) =>
    formatShare(entries.reduce((sum, entry) => sum + fraction(costs[entry], whole), 0));
  /** @type {LinkList} */
  const list = {
    heading: "Inside",
    hint: `the line's own ${weight.word}`,
    ranking,
    part: "own",
    first: named === undefined ? undefined : ranking.entries.get(named),
    name: (entry) => partName(part(entry)),
    note: (entry) => share([entry]),
    rest: share,
    target: (entry) =>
      part(entry) === OWN_CODE ? undefined : largest(entrances(entry), profile.total[weight.metric]),
  };
  return costs.some((cost, entry) => cost > 0 && part(entry) !== OWN_CODE) ? [list] : [];
}

/**
 * Says how the figures of a native row bear on what Inside shows for its line, and leads back there.
 * @param {Store} store
 * @param {number[]} rows The line's.
 * @param {number} row
 */
function placeInLine(store, rows, row) {
  const { profile, weight } = store;
  const { ranking, partOf, entrances } = partsOfLine(profile, rows, weight);
  const [entry, host] = [ranking.entries.get(partOf(row)) ?? 0, profile.host[row]];
  const paths = entrances(entry);
  const reason = !paths.includes(row)
    ? "This is a part of that."
    : paths.length > 1
      ? `This is one of its ${paths.length} call paths.`
      : ranking.own[weight.metric][entry] === profile.total[weight.metric][row]
        ? ""
        : "That leaves out the code below it that Inside lists apart.";
  const back = button(locationOf(profile.placeOf(host)) || "The caller", () => store.selectRow(host));
  const amount = amountOf(ranking, entry, "own", weight);
  return el(
    "p",
    { class: "remark" },
    back,
    ` has ${amount} in ${partName(partOf(row))}. ${reason}`.trimEnd(),
  );
}

/** @param {Store} store */
export function callsView(store) {
  const element = el("aside", { id: "details", "aria-label": "The selected line", tabindex: 0 });
  const changed = watcher();

  function update() {
    const { profile, selection, weight } = store;
    // These two views select a row on one call path, and the others a line.
    const isOfPath = ["tree", "flame"].includes(store.choices.get("view")?.word ?? "");
    const showsNative = store.choices.get("native")?.word === "on";
    if (!changed(profile, selection, weight, isOfPath, showsNative)) return;
    const ofLine = profile.rowsOf(selection.place);
    const row = isOfPath && !showsNative ? (profile.host[selection.row] ?? -1) : selection.row;
    const isNative = row >= 0 && profile.host[row] !== row;
    const rows = isNative ? [row] : ofLine;
    const onPath = (/** @type {number[]} */ rows, /** @type {number} */ top) =>
      isOfPath ? rows.filter((other) => other >= top && other < profile.end[top]) : rows;
    const below = onPath(rows, row);
    const causes = isNative ? [] : [...holdersOf(store, below), ...insideOf(store, below)];
    const lists = [...causes, callersOf(store, rows), calleesOf(store, below)];
    const ofRow =
      row >= 0 && (isOfPath || isNative) ? (showsNative || isNative ? profile : profile.folded) : undefined;
    const figures = selectionDetails(store, { ...selection, row }, rows, ofRow);
    if (isNative)
      figures.querySelector("dl")?.before(placeInLine(store, onPath(ofLine, profile.host[row]), row));
    const hadFocus = element.contains(document.activeElement);
    element.replaceChildren(figures, ...lists.map((list) => linkList(store, list)));
    element.scrollTo(0, 0);
    if (hadFocus) element.focus();
  }

  /** @param {"callers" | "callees"} list */
  const follow = (list) => element.querySelector(`#${list}`)?.querySelector("button")?.click();
  return { element, update, follow };
}
