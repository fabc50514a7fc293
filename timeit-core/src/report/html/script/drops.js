// The history of the largest single drops, each with the lines that had allocated what it freed.

import { data, places } from "./data.js";
import { el, toggle } from "./dom.js";
import { Figures } from "./figures.js";
import { Grid } from "./grid.js";
import { located, remark } from "./labels.js";
import { ALL_THREADS } from "./profile.js";
import { Sheet } from "./sheet.js";
import { watcher } from "./store.js";
import { counted } from "./units.js";
/** @import { DropEvent } from "./data.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Sort } from "./sheet.js" */
/** @import { Store, View } from "./store.js" */

/** The origins of one drop that get a line each, until the user asks for all. */
const SHOWN_ORIGINS = 3;

/** One entry for each event, followed by one for each of its origins, and one for the sum of the lesser ones. */
function dropFigures() {
  const figures = new Figures(data.drops.reduce((count, event) => count + event.origins.length + 2, 0));
  /** @type {Map<number, DropEvent>} */
  const events = new Map();
  /**
   * The text of each entry that has no place.
   * @type {Map<number, string>}
   */
  const unplaced = new Map();
  let entry = 0;
  for (const event of data.drops) {
    events.set(entry, event);
    figures.first[entry] = event.at_ns;
    const drop = { ...event, place: event.path[event.path.length - 1] };
    const lesser = event.origins.slice(SHOWN_ORIGINS);
    const others = { place: -1, frees: 0, freed_bytes: 0 };
    for (const origin of lesser) {
      others.frees += origin.frees;
      others.freed_bytes += origin.freed_bytes;
    }
    for (const part of [drop, ...event.origins, others]) {
      if (part.place < 0)
        unplaced.set(entry, part === others ? counted(lesser.length, "other line") : "untimed code");
      figures.place[entry] = part.place;
      figures.total.time_ns[entry] = part === drop ? event.time_ns : NaN;
      figures.total.frees[entry] = part.frees;
      figures.total.freed_bytes[entry++] = part.freed_bytes;
    }
  }
  return { figures, events, unplaced };
}

/**
 * The row on the event's call path, if the profile still has it.
 * @param {Profile} profile
 * @param {DropEvent} event
 */
function rowOfDrop(profile, { path }) {
  let row = -1;
  for (const step of path) {
    const child = profile
      .children(row)
      .find((child) => profile.placeOf(child).identity === places[step].identity);
    if (child === undefined) return undefined;
    row = child;
  }
  return row;
}

/**
 * @param {Store} store
 * @returns {View}
 */
export function dropsView(store) {
  const grid = new Grid("drops", "Drops");
  const { figures, events, unplaced } = dropFigures();
  const [contentChanged, selectionChanged] = [watcher(), watcher()];
  /** @type {Sort} */
  let sort = { key: "time", isReversed: false };
  /** @type {number[]} */
  let entries = [];
  let showsAll = false;
  const isOnSelectedLine = (/** @type {number} */ index) =>
    places[figures.place[entries[index]]]?.lineId === store.selection.place.lineId;

  /**
   * @param {Sheet} sheet
   * @param {number} entry
   */
  function draw(sheet, entry) {
    const [event, place] = [events.get(entry), figures.place[entry]];
    const text = place < 0 ? [remark(unplaced.get(entry) ?? "")] : located(places[place]);
    const row = event
      ? sheet.row(entry, ...text, remark(`on thread ${event.thread}, in ${event.call_path}`))
      : sheet.row(entry, remark("  allocated by"), ...text);
    row.classList.toggle("untimed", place < 0);
    row.classList.toggle("match", store.search?.isMatch[place] ?? false);
    return row;
  }

  function rebuild() {
    const { profile } = store;
    const isOfThread = (/** @type {number} */ entry) =>
      profile.thread === ALL_THREADS || events.get(entry)?.thread === data.threads[profile.thread];
    const all = [...events.keys()].filter(isOfThread);
    const sheet = new Sheet(profile, figures, all, ["at", "time", "frees", "freed"]);
    // More are kept than the limit, so that each size has its own largest.
    const bySize = sheet.comparator({ key: sort.key === "at" ? "time" : sort.key, isReversed: false });
    const kept = all.sort(bySize).slice(0, data.drop_limit).sort(sheet.comparator(sort));
    entries = kept.flatMap((entry) => {
      const count = events.get(entry)?.origins.length ?? 0;
      const own = Array.from({ length: count + 1 }, (_, index) => entry + index);
      return showsAll || count <= SHOWN_ORIGINS
        ? own
        : [...own.slice(0, SHOWN_ORIGINS + 1), entry + count + 1];
    });
    const change = (/** @type {Sort} */ chosen) => {
      sort = chosen;
      update();
    };
    grid.show({
      count: entries.length,
      head: sheet.head("drop", { name: "drops", sort, change, byText: false }),
      draw: (index) => draw(sheet, entries[index]),
      canPick: (index) => figures.place[entries[index]] >= 0,
      pick(index) {
        const event = events.get(entries[index]);
        const row = event && rowOfDrop(profile, event);
        if (row === undefined) store.selectLine(figures.placeOf(entries[index]));
        else store.selectRow(row);
      },
      isRelated: isOnSelectedLine,
      emptyText: "No drop on this thread freed memory or took notable time.",
    });
    grid.rewind();
  }

  function update() {
    if (contentChanged(store.profile, store.search, sort, showsAll)) rebuild();
    grid.setCursor(
      isOnSelectedLine(grid.cursor) ? grid.cursor : entries.findIndex((_, index) => isOnSelectedLine(index)),
    );
    if (selectionChanged(store.selection)) grid.reveal();
  }

  const allOrigins = toggle("All origins", (isOn) => {
    showsAll = isOn;
    update();
  });
  const tools = store.merged.has("live_bytes")
    ? [allOrigins, remark("The largest single drops, each with the lines that had allocated what it freed.")]
    : [
        remark(
          "The largest single drops. TIMEIT_MEMORY=origins adds the lines that had allocated what was freed.",
        ),
      ];
  const element = el("section", {}, el("div", { class: "toolbar" }, ...tools), grid.element);
  return { element, update, focus: () => grid.element.focus() };
}
