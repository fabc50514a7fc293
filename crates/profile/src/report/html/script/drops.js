// The history of the largest single drops, each with the lines that had allocated what it freed.

import { toggle } from "./controls.js";
import { data, places } from "./data.js";
import { el } from "./dom.js";
import { followSelection, pickedEntry, selectEvent, whereabouts } from "./events.js";
import { Figures, HAS_MEMORY } from "./figures.js";
import { Grid } from "./grid.js";
import { located, remark } from "./labels.js";
import { isInScope, scopeWords } from "./scope.js";
import { Sheet, sorter } from "./sheet.js";
import { watcher } from "./store.js";
import { counted, formatBytes, formatCount } from "./units.js";
/** @import { DropEvent } from "./data.js" */
/** @import { Sort } from "./sheet.js" */
/** @import { Store, View } from "./store.js" */
/** @import { Weight } from "./weights.js" */

const DROP_COLUMNS = ["at", "time", "frees", "freed"];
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
  figures.flags.fill(HAS_MEMORY);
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
 * The size of a drop that is of the weight's kind.
 * @param {Weight} weight
 */
function dropSize({ format }) {
  return format === formatBytes ? "freed" : format === formatCount ? "frees" : "time";
}

/**
 * @param {Store} store
 * @returns {View}
 */
export function dropsView(store) {
  const grid = new Grid("drops", "Drops");
  const { figures, events, unplaced } = dropFigures();
  const [contentChanged, selectionChanged] = [watcher(), watcher()];
  const sortOf = sorter(store, "drops", DROP_COLUMNS);
  const picked = pickedEntry(store, "drop");
  const allOrigins = toggle(store, "all-origins", "All origins");
  // Most of these were only interrupted, but a drop can also wait for a thread or close a file.
  const empty = data.drops.filter((event) => event.frees === 0).length;
  const hidesEmpty = empty > 0 && empty < data.drops.length;
  const withEmpty = toggle(store, "freed-nothing", `With the ${formatCount(empty)} that freed nothing`);
  /** @type {number[]} */
  let entries = [];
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
      ? sheet.row(entry, ...text, whereabouts(event))
      : sheet.row(entry, remark("  allocated by"), ...text);
    row.classList.toggle("untimed", place < 0);
    row.classList.toggle("match", store.search?.isMatch[place] ?? false);
    return row;
  }

  /** @param {Sort} sort */
  function rebuild(sort) {
    const { profile, weight } = store;
    const isListed = (/** @type {DropEvent} */ event) =>
      isInScope(event, profile.scope) && (event.frees > 0 || !hidesEmpty || withEmpty.isOn());
    const all = [...events].filter(([, event]) => isListed(event)).map(([entry]) => entry);
    const sheet = new Sheet(store.merged, figures, all, { keys: DROP_COLUMNS });
    // More are kept than the limit, so that each size has its own largest.
    const bySize = sheet.comparator({
      key: sort.key === "at" ? dropSize(weight) : sort.key,
      isReversed: false,
    });
    const kept = all.sort(bySize).slice(0, data.drop_limit).sort(sheet.comparator(sort));
    entries = kept.flatMap((entry) => {
      const count = events.get(entry)?.origins.length ?? 0;
      const own = Array.from({ length: count + 1 }, (_, index) => entry + index);
      return allOrigins.isOn() || count <= SHOWN_ORIGINS
        ? own
        : [...own.slice(0, SHOWN_ORIGINS + 1), entry + count + 1];
    });
    grid.show({
      count: entries.length,
      head: sheet.head("drop", { name: "drops", sort, byText: false }),
      draw: (index) => draw(sheet, entries[index]),
      canPick: (index) => figures.place[entries[index]] >= 0,
      pick(index) {
        const event = events.get(entries[index]);
        picked.word = String(entries[index]);
        if (event) selectEvent(store, event);
        else store.selectLine(figures.placeOf(entries[index]));
      },
      isRelated: isOnSelectedLine,
      emptyText: `None of the largest drops was ${scopeWords(profile.scope)}.`,
    });
    grid.rewind();
  }

  function update() {
    const { profile, search, weight, selection } = store;
    const sort = sortOf(dropSize(weight), DROP_COLUMNS);
    if (contentChanged(profile, search, weight, sort.word, allOrigins.isOn(), withEmpty.isOn()))
      rebuild(sort);
    followSelection(grid, entries, isOnSelectedLine, picked);
    if (selectionChanged(selection) && !selection.isDefault) grid.reveal();
  }

  const hasOrigins = store.merged.has("live_bytes");
  const hint = hasOrigins
    ? "The largest single drops, each with the lines that had allocated what it freed."
    : "The largest single drops. TIMEIT_MEMORY=origins adds the lines that had allocated what was freed.";
  const tools = [
    ...(hasOrigins ? [allOrigins.element] : []),
    ...(hidesEmpty ? [withEmpty.element] : []),
    remark(hint),
  ];
  const element = el("section", {}, el("div", { class: "toolbar" }, ...tools), grid.element);
  const isMatch = (/** @type {number} */ index) =>
    store.search?.isMatch[figures.place[entries[index]]] ?? false;
  const stops = () => grid.stops("row", isMatch, !store.selection.isDefault);
  return { element, update, focus: () => grid.element.focus(), scroller: grid, stops };
}
