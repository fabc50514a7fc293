// The panel of the selected line: its figures, its callers and callees, and the native code that it is inside.

import { changeOf, signed } from "./changes.js";
import { data, locationOf } from "./data.js";
import { selectionDetails } from "./details.js";
import { button, el } from "./dom.js";
import { HAS_CALLS, RECURSIVE } from "./figures.js";
import { locationLabel, namesOf, remark, titleOf } from "./labels.js";
import { markedTime } from "./marks.js";
import { Ranking } from "./ranking.js";
import { watcher } from "./store.js";
import { counted, formatCount, formatShare, fraction } from "./units.js";
/** @import { Part } from "./figures.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Store } from "./store.js" */

/**
 * @typedef {object} LinkList
 * @property {string} heading
 * @property {string} hint What the figures are.
 * @property {Ranking} ranking
 * @property {Part} part
 * @property {(entry: number) => string} note
 * @property {(row: number) => number} [target] The row to go to, if it is not the one in the ranking.
 */

/** A long list starts short, so that all lists are in view, and goes on behind a button. */
const [FIRST_LINKS, MORE_LINKS] = [3, 50];

/**
 * The line's own figures, split by the line that called its function.
 * @param {Profile} profile
 * @param {number[]} rows The line's.
 * @returns {LinkList}
 */
function callersOf(profile, rows) {
  const { caller, parent, calls, flags } = profile;
  const lineOf = (/** @type {number} */ row) => profile.placeOf(row).lineId;
  // A closure on the line is called by the line itself, which leads nowhere.
  const called = rows.filter((row) => caller[row] >= 0 && lineOf(caller[row]) !== lineOf(row));
  const ranking = new Ranking(profile, called, (row) => lineOf(caller[row]));
  const calleeOf = (/** @type {number} */ row) => {
    while (parent[row] !== caller[row]) row = parent[row];
    return row;
  };
  const note = (/** @type {number} */ entry) => {
    if (!(ranking.flags[entry] & HAS_CALLS)) return "";
    const callees = [...new Set(ranking.members[entry].map(calleeOf))];
    const [place, count] = [profile.placeOf(callees[0]), callees.reduce((sum, row) => sum + calls[row], 0)];
    const recursion = callees.some((row) => flags[row] & RECURSIVE) ? " with its recursion" : "";
    const made = `${counted(count, "call")} to ${namesOf(place).at(-1)}${recursion}`;
    const isCallee = ranking.placeOf(entry).identity === place.identity;
    return isCallee ? made : `${made}, ${counted(ranking.calls[entry], "run")} of this line`;
  };
  const hint = "and this line's cost under each";
  return { heading: "Callers", hint, ranking, part: "total", note, target: (row) => caller[row] };
}

/**
 * What the line calls, itself or from the statements that it encloses.
 * @param {Profile} profile
 * @param {number[]} rows The line's.
 * @returns {LinkList}
 */
function calleesOf(profile, rows) {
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
  return { heading: "Callees", hint: "and their cost from here", ranking, part: "total", note };
}

/**
 * The native functions in which the line's own time is spent.
 * @param {Store} store
 * @param {number[]} rows The line's.
 * @returns {LinkList[]} None, if it calls none.
 */
function insideOf({ profile, weight }, rows) {
  const own = new Set(rows);
  const natives = profile.hasNative
    ? profile.rows.filter(
        (row) => own.has(profile.host[row]) && !own.has(row) && profile.own[weight.metric][row] > 0,
      )
    : [];
  const ranking = new Ranking(profile, natives, (row) => profile.placeOf(row).lineId, { keepsNative: true });
  const [whole] = new Ranking(profile, rows, () => 0).total[weight.metric];
  const note = (/** @type {number} */ entry) =>
    `${formatShare(fraction(ranking.own[weight.metric][entry], whole))} of the line's ${weight.word}`;
  const hint = "native code, by its own cost";
  return natives.length > 0 ? [{ heading: "Inside", hint, ranking, part: "own", note }] : [];
}

/**
 * @param {Store} store
 * @param {LinkList} plan
 */
function linkList(store, { heading, hint, ranking, part, note, target = (row) => row }) {
  const { profile, weight } = store;
  const { metric, format } = weight;
  const costs = metric === "waiting" ? ranking.wait : ranking[part][metric];
  const values = ranking.old ? costs.map((_, entry) => changeOf(ranking, entry, part, metric).by) : costs;
  const entries = Array.from(values.keys()).sort((a, b) => Math.abs(values[b]) - Math.abs(values[a]));
  const link = (/** @type {number} */ entry) => {
    const row = target(ranking.heaviestRow(entry, metric));
    const place = profile.placeOf(row);
    const cost = metric === "time_ns" ? markedTime(ranking, entry, part) : format(costs[entry]);
    const title = [...new Set([place.text, data.functions[place.function], locationOf(place)])]
      .join("\n")
      .trim();
    const link = button("", () => store.selectRow(row), { class: "link", title });
    link.append(
      titleOf(place, place.title),
      el("span", { class: "amount" }, ranking.old ? signed(values[entry], format) : cost),
      el(
        "span",
        { class: "about" },
        ...(place.isNative ? [] : [locationLabel(place)]),
        remark(ranking.old ? "" : note(entry)),
      ),
    );
    return link;
  };
  const list = el(
    "section",
    { id: heading.toLowerCase() },
    el(
      "h2",
      { title: `${heading} ${hint}` },
      `${heading} `,
      remark(entries.length > 0 ? hint : "none timed"),
    ),
  );
  const extend = (/** @type {number} */ from) => {
    const links = entries.slice(from, from + (from === 0 ? FIRST_LINKS : MORE_LINKS)).map(link);
    list.append(...links);
    if (from > 0) links[0].focus();
    const left = entries.length - from - links.length;
    if (left === 0) return;
    const more = button(`${formatCount(left)} more`, () => {
      more.remove();
      extend(from + links.length);
    });
    list.append(more);
  };
  extend(0);
  return list;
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
    const ofLine = profile.lines.members[profile.lines.entries.get(selection.place.lineId) ?? -1] ?? [];
    const row = isOfPath && !showsNative ? (profile.host[selection.row] ?? -1) : selection.row;
    const isNative = row >= 0 && profile.host[row] !== row;
    const rows = isNative ? [row] : ofLine;
    const below = isOfPath ? rows.filter((other) => other >= row && other < profile.end[row]) : rows;
    const lists = [...insideOf(store, below), callersOf(profile, rows), calleesOf(profile, below)];
    const ofRow =
      row >= 0 && (isOfPath || isNative) ? (showsNative || isNative ? profile : profile.folded) : undefined;
    const hadFocus = element.contains(document.activeElement);
    element.replaceChildren(
      selectionDetails(profile, { ...selection, row }, rows, ofRow),
      ...lists.map((list) => linkList(store, list)),
    );
    element.scrollTo(0, 0);
    if (hadFocus) element.focus();
  }

  /** @param {"callers" | "callees"} list */
  const follow = (list) => element.querySelector(`#${list}`)?.querySelector("button")?.click();
  return { element, update, follow };
}
