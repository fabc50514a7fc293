// The longest single runs, as a list and on a strip along the run's time.

import { toggle } from "./controls.js";
import { data, places } from "./data.js";
import { el, spanning } from "./dom.js";
import { followSelection, isOnThread, lineOfEvent, selectEvent, threadOf, whereabouts } from "./events.js";
import { Figures, indices } from "./figures.js";
import { Grid } from "./grid.js";
import { badge, locationLabel, remark, titleOf } from "./labels.js";
import { Sheet, sorter } from "./sheet.js";
import { watcher } from "./store.js";
import { counted, formatTime, fraction } from "./units.js";
/** @import { Sort } from "./sheet.js" */
/** @import { Store, View } from "./store.js" */

const STALL_COLUMNS = ["at", "time", "blocked"];
/** Further threads share the last lane. */
const MOST_LANES = 5;
const TICKS = 4;

function stallFigures() {
  const figures = new Figures(data.stalls.length);
  data.stalls.forEach((stall, entry) => {
    figures.place[entry] = lineOfEvent(stall);
    figures.first[entry] = stall.at_ns;
    figures.total.time_ns[entry] = stall.time_ns;
    figures.total.blocked_ns[entry] = stall.blocked_ns < 0 ? NaN : stall.blocked_ns;
  });
  return figures;
}

/**
 * A lane for each thread, with a mark for each of its stalls.
 * @param {number[]} entries
 * @param {(entry: number) => void} pick
 */
function stripOf(entries, pick) {
  const span = data.stalls.reduce((end, stall) => Math.max(end, stall.at_ns + stall.time_ns), data.wall_ns);
  // Short marks are drawn last, over long ones.
  const longestFirst = entries.toSorted((a, b) => data.stalls[b].time_ns - data.stalls[a].time_ns);
  const threads = [...new Set(longestFirst.map((entry) => threadOf(data.stalls[entry])))];
  const others =
    threads.length > MOST_LANES ? [counted(threads.length - MOST_LANES + 1, "other thread")] : [];
  const names = [...threads.slice(0, MOST_LANES - others.length), ...others];
  const lanes = names.map(() => el("div", { class: "lane" }));
  const marks = new Map(
    longestFirst.map((entry) => {
      const stall = data.stalls[entry];
      const title = `${formatTime(stall.time_ns)} at ${formatTime(stall.at_ns)}: ${places[lineOfEvent(stall)].title}`;
      const blocked = spanning(el("span", { class: "blocked" }), {
        width: fraction(Math.max(0, stall.blocked_ns), stall.time_ns),
      });
      const mark = el("span", { class: stall.held_worker ? "stall held" : "stall", title }, blocked);
      mark.addEventListener("click", () => pick(entry));
      spanning(mark, { left: fraction(stall.at_ns, span), width: fraction(stall.time_ns, span) });
      lanes[Math.min(threads.indexOf(threadOf(stall)), lanes.length - 1)].append(mark);
      return [entry, mark];
    }),
  );
  const ticks = indices(TICKS + 1).map((tick) =>
    el("span", {}, formatTime(Math.round((span * tick) / TICKS))),
  );
  const rows = lanes.flatMap((lane, index) => [
    el("span", { class: "remark", title: names[index] }, names[index]),
    lane,
  ]);
  return { marks, parts: [...rows, el("div", { class: "axis remark" }, ...ticks)] };
}

/**
 * @param {Store} store
 * @returns {View}
 */
export function stallsView(store) {
  const grid = new Grid("stalls", "Stalls");
  const strip = el("div", {
    id: "strip",
    role: "img",
    "aria-label": "The stalls below, along the run's time",
  });
  const figures = stallFigures();
  const sortOf = sorter(store, "stalls", STALL_COLUMNS);
  const heldOnly = toggle(store, "held", "Only in async polls");
  const [contentChanged, selectionChanged] = [watcher(), watcher()];
  /** @type {number[]} */
  let entries = [];
  /** @type {Map<number, HTMLElement>} */
  let marks = new Map();
  const isOnSelectedLine = (/** @type {number} */ index) =>
    figures.placeOf(entries[index])?.lineId === store.selection.place.lineId;

  /** @param {number} entry */
  function pick(entry) {
    grid.setCursor(entries.indexOf(entry));
    selectEvent(store, data.stalls[entry]);
  }

  /**
   * @param {Sheet} sheet
   * @param {number} entry
   */
  function draw(sheet, entry) {
    const [stall, place] = [data.stalls[entry], figures.placeOf(entry)];
    const held = stall.held_worker ? [badge("held an async worker")] : [];
    const row = sheet.row(entry, titleOf(place), ...held, locationLabel(place), whereabouts(stall));
    row.classList.toggle("match", store.search?.isMatch[figures.place[entry]] ?? false);
    return row;
  }

  /** @param {Sort} sort */
  function rebuild(sort) {
    const { profile } = store;
    entries = indices(figures.count).filter(
      (entry) =>
        isOnThread(data.stalls[entry], profile.thread) &&
        (data.stalls[entry].held_worker || !heldOnly.isOn()),
    );
    const sheet = new Sheet(profile, figures, entries, { keys: STALL_COLUMNS });
    entries.sort(sheet.comparator(sort));
    const drawn = stripOf(entries, pick);
    marks = drawn.marks;
    strip.replaceChildren(...drawn.parts);
    grid.show({
      count: entries.length,
      head: sheet.head("line", { name: "stalls", sort, byText: false }),
      draw: (index) => draw(sheet, entries[index]),
      pick: (index) => pick(entries[index]),
      isRelated: isOnSelectedLine,
      emptyText: "None of the longest runs was on this thread.",
    });
    grid.rewind();
  }

  function update() {
    const sort = sortOf(store.weight.column === "blocked" ? "blocked" : "time", STALL_COLUMNS);
    if (contentChanged(store.profile, store.search, sort.word, heldOnly.isOn())) rebuild(sort);
    followSelection(grid, entries, isOnSelectedLine);
    for (const [entry, mark] of marks) mark.classList.toggle("chosen", entry === entries[grid.cursor]);
    if (selectionChanged(store.selection) && !store.selection.isDefault) grid.reveal();
  }

  const hint = "The longest unbroken runs of a line's own time.";
  const tools = data.stalls.some((stall) => stall.held_worker)
    ? [heldOnly.element, remark(`${hint} Those underlined in orange held an async worker.`)]
    : [remark(hint)];
  const element = el("section", {}, el("div", { class: "toolbar" }, ...tools), strip, grid.element);
  return { element, update, focus: () => grid.element.focus() };
}
