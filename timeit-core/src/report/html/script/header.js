// What stands around the views: the totals, the controls that they all obey, and the notes.

import { data } from "./data.js";
import { button, el, handleKey, pagePart } from "./dom.js";
import { SAMPLED } from "./figures.js";
import { ALL_THREADS } from "./profile.js";
import { WEIGHTS, watcher } from "./store.js";
import { counted, fixed, formatBytes, formatCount, formatShare, formatTime, fraction } from "./units.js";
/** @import { Store } from "./store.js" */

/** @param {Store} store */
export function totalsBar(store) {
  const element = el("p", { id: "totals" });
  const changed = watcher();
  store.subscribe(() => {
    const { profile } = store;
    if (!changed(profile)) return;
    const { time_ns, allocs, alloc_bytes } = profile.whole;
    const ofWall = fraction(time_ns, data.wall_ns);
    const share = ofWall < 1.005 ? formatShare(ofWall) : `${fixed(ofWall, 2)}×`;
    const wall = ` measured in ${formatTime(data.wall_ns)} of wall time (${share})`;
    element.replaceChildren(el("b", {}, formatTime(time_ns)), wall);
    if (!profile.has("allocs") || !profile.has("alloc_bytes")) return;
    const noun = allocs === 1 ? " allocation" : " allocations";
    element.append(
      ", ",
      el("b", {}, formatBytes(alloc_bytes)),
      " in ",
      el("b", {}, formatCount(allocs)),
      noun,
    );
  });
  return element;
}

/**
 * Nothing, for a profile of one thread.
 * @param {Store} store
 */
export function threadFilter(store) {
  const { parts, threads } = data;
  if (!parts) return [];
  /** @type {Map<number, number>} */
  const times = new Map();
  parts.thread.forEach((thread, part) => {
    times.set(thread, (times.get(thread) ?? 0) + (parts.figures.time_ns?.[part] ?? 0));
  });
  const select = el("select", {}, el("option", { value: ALL_THREADS }, "all"));
  for (const [thread, time] of [...times].sort((a, b) => b[1] - a[1])) {
    select.append(el("option", { value: thread }, `${threads[thread]} (${formatTime(time)})`));
  }
  select.addEventListener("change", () => store.setThread(Number(select.value)));
  return times.size < 2 ? [] : [el("label", {}, "Thread", select)];
}

/** @param {Store} store */
export function weightChooser(store) {
  const select = el("select");
  const changed = watcher();
  const offered = () => WEIGHTS.filter(({ metric }) => store.profile.has(metric));
  store.subscribe(() => {
    if (changed(store.profile))
      select.replaceChildren(...offered().map(({ word }) => el("option", {}, word)));
    select.value = store.weight.word;
  });
  select.addEventListener("change", () => store.setWeight(offered()[select.selectedIndex]));
  const next = () => store.setWeight(offered()[(select.selectedIndex + 1) % select.length]);
  return { element: el("label", {}, "Weigh by", select), next };
}

/**
 * @param {Store} store
 * @param {() => void} leave Moves the focus on.
 */
export function searchBox(store, leave) {
  const input = el("input", {
    type: "search",
    placeholder: "Search  /",
    "aria-label": "Search",
    spellcheck: "false",
  });
  const result = el("output", { id: "found" });
  const changed = watcher();
  store.subscribe(() => {
    const { search, weight } = store;
    if (!changed(search, weight)) return;
    const found =
      search &&
      `${formatShare(search.share(weight.metric))} of the ${weight.word} in ${counted(search.lines.size, "line")}`;
    result.textContent = search?.lines.size === 0 ? "No match" : (found ?? "");
  });

  /** Goes through the matching lines, from the heaviest down. */
  const step = (/** @type {number} */ direction) => {
    const { search, profile, weight, selection } = store;
    const weights = profile.total[weight.metric];
    /** @type {Map<number, number>} */
    const heaviest = new Map();
    for (const row of search?.rows ?? []) {
      const { identity } = profile.placeOf(row);
      const best = heaviest.get(identity);
      if (best === undefined || weights[row] > weights[best]) heaviest.set(identity, row);
    }
    const rows = [...heaviest.values()]
      .filter((row) => profile.isShown(row))
      .sort((a, b) => weights[b] - weights[a]);
    const current = rows.indexOf(selection.row);
    const row = rows.at(current < 0 ? Math.min(0, direction) : (current + direction) % rows.length);
    if (row !== undefined) store.selectRow(row);
  };
  input.addEventListener("input", () => store.setSearch(input.value));
  input.addEventListener("keydown", (event) =>
    handleKey(event, {
      Enter: () => step(event.shiftKey ? -1 : 1),
      Escape() {
        store.setSearch((input.value = ""));
        leave();
      },
    }),
  );
  return { element: el("span", { class: "search" }, result, input), focus: () => input.select() };
}

export function themeButton() {
  const { dataset } = document.documentElement;
  const press = () => {
    const isDark = dataset.theme
      ? dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
  };
  return button("Theme", press, { title: "Light or dark (t)" });
}

/** @param {Store} store */
export function showNotes({ merged }) {
  const isSampled = merged.flags.some((flags) => flags & SAMPLED);
  const isMostlyProbe = merged.rows.some((row) => merged.isShown(row) && merged.isMostlyProbe(row));
  const legend = [
    ...(isSampled ? ["~ sampled time (counts are exact)", "? few samples"] : []),
    ...(isMostlyProbe ? ["* mostly the cost of probes"] : []),
  ];
  pagePart("footer").append(...[...legend, ...data.notes].map((note) => el("span", {}, note)));
}
