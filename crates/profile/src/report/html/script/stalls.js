// The longest single runs, as a list and on a strip along the run's time.

import { during, timeAxis } from "./axis.js";
import { toggle } from "./controls.js";
import { data, places } from "./data.js";
import { el, spanning } from "./dom.js";
import { followSelection, lineOfEvent, pickedEntry, selectEvent, threadOf, whereabouts } from "./events.js";
import { Figures, indices } from "./figures.js";
import { Grid } from "./grid.js";
import { badge, locationLabel, remark, titleOf } from "./labels.js";
import { boundsOf, isInScope, scopeWords } from "./scope.js";
import { Sheet, sorter } from "./sheet.js";
import { watcher } from "./store.js";
import { counted, formatTime, fraction } from "./units.js";
/** @import { Sort } from "./sheet.js" */
/** @import { Store, View } from "./store.js" */

const STALL_COLUMNS = ["at", "time", "blocked", "preempted"];
/** Further names of threads share the last group of lanes. */
const MOST_GROUPS = 5;
/** In pixels: of one lane, and of all together, unless they would get too thin to click. */
const [LANE_HEIGHTS, STRIP_HEIGHT] = [[4, 15], 100];

function stallFigures() {
  const figures = new Figures(data.stalls.length);
  data.stalls.forEach((stall, entry) => {
    figures.place[entry] = lineOfEvent(stall);
    figures.first[entry] = stall.at_ns;
    figures.total.time_ns[entry] = stall.time_ns;
    figures.total.blocked_ns[entry] = stall.blocked_ns < 0 ? NaN : stall.blocked_ns;
    figures.total.preempted_ns[entry] = stall.preempted_ns < 0 ? NaN : stall.preempted_ns;
    figures.total.active_ns[entry] = stall.time_ns - Math.max(0, stall.preempted_ns);
  });
  figures.basis = "active_ns";
  return figures;
}

/**
 * Threads of one name may be saved as one. Stalls that overlap were on different threads, and get different lanes.
 * @param {number[]} entries
 */
function lanesOf(entries) {
  /** @type {{entries: number[], end: number}[]} */
  const lanes = [];
  for (const entry of entries.toSorted((a, b) => data.stalls[a].at_ns - data.stalls[b].at_ns)) {
    const { at_ns, time_ns } = data.stalls[entry];
    const lane = lanes.find(({ end }) => end <= at_ns) ?? lanes[lanes.push({ entries: [], end: 0 }) - 1];
    lane.entries.push(entry);
    lane.end = at_ns + time_ns;
  }
  return lanes.map((lane) => lane.entries);
}

/**
 * @param {number} entry
 * @param {number[]} bounds Of the strip.
 */
export function stallMark(entry, bounds) {
  const stall = data.stalls[entry];
  const title = `${formatTime(stall.time_ns)} at ${formatTime(stall.at_ns)}: ${places[lineOfEvent(stall)].title}`;
  const blocked = spanning(el("span", { class: "blocked" }), {
    width: fraction(Math.max(0, stall.blocked_ns), stall.time_ns),
  });
  const mark = el("span", { class: stall.held_worker ? "stall held" : "stall", title }, blocked);
  return during(mark, [stall.at_ns, stall.at_ns + stall.time_ns], bounds);
}

/**
 * The lanes of each thread, with a mark for each of its stalls.
 * @param {number[]} entries
 * @param {number[]} bounds
 * @param {(entry: number) => void} pick
 */
function stripOf(entries, bounds, pick) {
  const longestFirst = entries.toSorted((a, b) => data.stalls[b].time_ns - data.stalls[a].time_ns);
  const threads = [...new Set(longestFirst.map((entry) => threadOf(data.stalls[entry])))];
  const others =
    threads.length > MOST_GROUPS ? [counted(threads.length - MOST_GROUPS + 1, "other thread")] : [];
  const names = [...threads.slice(0, MOST_GROUPS - others.length), ...others];
  const groupOf = (/** @type {number} */ entry) =>
    Math.min(threads.indexOf(threadOf(data.stalls[entry])), names.length - 1);
  const groups = names.map((_, group) => lanesOf(entries.filter((entry) => groupOf(entry) === group)));
  const [least, most] = LANE_HEIGHTS;
  const height = Math.max(least, Math.min(most, Math.floor(STRIP_HEIGHT / groups.flat().length)));
  const marks = new Map(entries.map((entry) => [entry, stallMark(entry, bounds)]));
  for (const [entry, mark] of marks) mark.addEventListener("click", () => pick(entry));
  const laneOf = (/** @type {number[]} */ entries) => {
    const lane = el("div", { class: "lane" }, ...entries.flatMap((entry) => marks.get(entry) ?? []));
    lane.style.height = `${height}px`;
    return lane;
  };
  const rows = groups.flatMap((lanes, group) => [
    el("span", { class: "remark", title: names[group] }, names[group]),
    el("div", {}, ...lanes.map(laneOf)),
  ]);
  return { marks, parts: [el("span"), timeAxis(bounds), ...rows] };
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
    tabindex: 0,
    "aria-label": "The stalls below, along the run's time",
  });
  const figures = stallFigures();
  const sortOf = sorter(store, "stalls", STALL_COLUMNS);
  const picked = pickedEntry(store, "stall");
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
    picked.word = String(entry);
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
        isInScope(data.stalls[entry], profile.scope) && (data.stalls[entry].held_worker || !heldOnly.isOn()),
    );
    const sheet = new Sheet(profile, figures, entries, {
      keys: STALL_COLUMNS,
      leading: [sort.key],
      room: grid.room(),
    });
    entries.sort(sheet.comparator(sort));
    const [from, end] = boundsOf(profile.scope.range);
    const ends = entries.map((entry) => data.stalls[entry].at_ns + data.stalls[entry].time_ns);
    const drawn = stripOf(entries, [from, Math.max(end, ...ends)], pick);
    marks = drawn.marks;
    strip.replaceChildren(...drawn.parts);
    grid.show({
      count: entries.length,
      head: sheet.head("line", { name: "stalls", sort, byText: false }),
      draw: (index) => draw(sheet, entries[index]),
      pick: (index) => pick(entries[index]),
      isRelated: isOnSelectedLine,
      emptyText: `None of the longest ${data.sampling ? "waits" : "runs"} began ${scopeWords(profile.scope)}.`,
    });
    grid.rewind();
  }

  function update() {
    const sort = sortOf(store.weight.column === "blocked" ? "blocked" : "time", STALL_COLUMNS);
    if (contentChanged(store.profile, store.search, sort.word, heldOnly.isOn(), grid.room())) rebuild(sort);
    followSelection(grid, entries, isOnSelectedLine, picked);
    for (const [entry, mark] of marks) mark.classList.toggle("chosen", entry === entries[grid.cursor]);
    if (selectionChanged(store.selection) && !store.selection.isDefault) grid.reveal();
  }

  const hint = data.sampling
    ? "The longest single waits. Sampling cannot tell one run of a line that computes from the next; probes can."
    : "The longest unbroken runs of a line's own time.";
  const tools = data.stalls.some((stall) => stall.held_worker)
    ? [heldOnly.element, remark(`${hint} Those underlined in orange held an async worker.`)]
    : [remark(hint)];
  const element = el("section", {}, el("div", { class: "toolbar" }, ...tools), strip, grid.element);
  const isMatch = (/** @type {number} */ index) =>
    store.search?.isMatch[figures.place[entries[index]]] ?? false;
  const stops = () => grid.stops("stall", isMatch, !store.selection.isDefault);
  return { element, update, focus: () => grid.element.focus(), scroller: grid, stops };
}
