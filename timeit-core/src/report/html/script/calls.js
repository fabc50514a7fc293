// The callers and callees of the selected line, over all its call paths.

import { data, locationOf } from "./data.js";
import { button, el } from "./dom.js";
import { locationLabel, remark, titleOf } from "./labels.js";
import { Ranking } from "./ranking.js";
import { watcher } from "./store.js";
import { counted, formatCount } from "./units.js";
/** @import { Profile } from "./profile.js" */
/** @import { Store } from "./store.js" */

/** A long list starts short, so that both lists are in view, and goes on behind a button. */
const [FIRST_LINKS, MORE_LINKS] = [3, 50];

/**
 * The line's own figures, split by the line that called its function.
 * @param {Profile} profile
 * @param {number[]} rows The line's.
 */
function callersOf(profile, rows) {
  const { caller } = profile;
  const lineOf = (/** @type {number} */ row) => profile.placeOf(row).lineId;
  // A closure on the line is called by the line itself, which leads nowhere.
  const called = rows.filter((row) => caller[row] >= 0 && lineOf(caller[row]) !== lineOf(row));
  return new Ranking(profile, called, (row) => lineOf(caller[row]));
}

/**
 * What the line calls, itself or from the statements that it encloses.
 * @param {Profile} profile
 * @param {number[]} rows The line's.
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
  return new Ranking(profile, inOrder, (row) => profile.placeOf(row).identity);
}

/** @param {Store} store */
export function callsView(store) {
  const element = el("aside", { id: "calls", "aria-label": "Callers and callees", tabindex: -1 });
  const changed = watcher();

  /**
   * @param {string} heading
   * @param {Ranking} ranking
   * @param {(row: number) => number} target The row to go to.
   * @param {string} hint What the figures are.
   */
  function linkList(heading, ranking, target, hint) {
    const { profile, weight } = store;
    const weights = weight.metric === "waiting" ? ranking.wait : ranking.total[weight.metric];
    const entries = Array.from(weights.keys()).sort((a, b) => weights[b] - weights[a]);
    const link = (/** @type {number} */ entry) => {
      const row = target(ranking.heaviestRow(entry, weight.metric));
      const place = profile.placeOf(row);
      const figure =
        weight.metric === "time_ns"
          ? ranking.markedTime(entry, weights[entry])
          : weight.format(weights[entry]);
      const title = `${place.title}\n${data.functions[place.function]}\n${locationOf(place)}`;
      const link = button("", () => store.selectRow(row), { class: "link", title });
      link.append(
        titleOf(place),
        el("span", { class: "amount" }, figure),
        locationLabel(place),
        remark(counted(ranking.calls[entry], "call")),
      );
      return link;
    };
    const list = el(
      "section",
      { id: heading.toLowerCase() },
      el("h3", {}, `${heading} `, remark(entries.length > 0 ? hint : "none timed")),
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

  function update() {
    const { profile, selection, weight } = store;
    if (!changed(profile, selection.place, weight)) return;
    const { place } = selection;
    const rows = profile.lines.members[profile.lines.entries.get(place.lineId) ?? -1] ?? [];
    const hadFocus = element.contains(document.activeElement);
    element.replaceChildren(
      el(
        "div",
        { class: "selected" },
        titleOf(place),
        locationLabel(place),
        remark(data.functions[place.function]),
      ),
      linkList(
        "Callers",
        callersOf(profile, rows),
        (row) => profile.caller[row],
        "and this line's cost under each",
      ),
      linkList("Callees", calleesOf(profile, rows), (row) => row, "and their cost from here"),
    );
    element.scrollTop = 0;
    if (hadFocus) element.focus();
  }

  /** @param {"callers" | "callees"} list */
  const follow = (list) => element.querySelector(`#${list}`)?.querySelector("button")?.click();
  return { element, update, follow };
}
