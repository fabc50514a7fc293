// The controls that all views obey.

import { data, threadNames } from "./data.js";
import { button, el, handleKey } from "./dom.js";
import { ALL_THREADS } from "./profile.js";
import { watcher } from "./store.js";
import { counted, formatShare, formatTime } from "./units.js";
import { weightsOf } from "./weights.js";
/** @import { Store } from "./store.js" */

/**
 * The busiest come first. Nothing, for a profile of one thread.
 * @param {Store} store
 */
export function threadFilter(store) {
  const { parts } = data;
  if (!parts) return [];
  /** @type {Map<number, {time: number, blocked: number}>} */
  const sums = new Map();
  parts.thread.forEach((thread, part) => {
    const sum = sums.get(thread) ?? { time: 0, blocked: 0 };
    sum.time += parts.figures.time_ns?.[part] ?? 0;
    sum.blocked += (parts.figures.blocked_ns?.[part] ?? 0) + (parts.figures.preempted_ns?.[part] ?? 0);
    sums.set(thread, sum);
  });
  const select = el("select", {}, el("option", { value: ALL_THREADS }, "all"));
  for (const [thread, { time }] of [...sums].sort(
    ([, a], [, b]) => b.time - b.blocked - (a.time - a.blocked),
  )) {
    select.append(el("option", { value: thread }, `${threadNames[thread]} (${formatTime(time)})`));
  }
  select.addEventListener("change", () => store.setThread(Number(select.value)));
  store.subscribe(() => (select.value = String(store.profile.thread)));
  return sums.size < 2 ? [] : [el("label", {}, "Thread", select)];
}

/** @param {Store} store */
export function weightChooser(store) {
  const select = el("select");
  const changed = watcher();
  const offered = () => weightsOf(store.profile);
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
    if (input.value !== (search?.pattern ?? "")) input.value = search?.pattern ?? "";
    const found =
      search &&
      `${counted(search.lines.size, "line")}, ${formatShare(search.share(weight.metric))} of the ${weight.word}`;
    result.textContent = search?.lines.size === 0 ? "No match" : (found ?? "");
  });

  const step = (/** @type {number} */ direction) => {
    const { search, profile, weight, selection } = store;
    const rows = search?.stops(weight.metric) ?? [];
    const isSelected = (/** @type {number} */ row) => profile.lineOf(row).lineId === selection.place.lineId;
    const current = selection.isDefault ? -1 : rows.findIndex(isSelected);
    const row = rows.at(current < 0 ? Math.min(0, direction) : (current + direction) % rows.length);
    if (row !== undefined) store.selectRow(row);
  };
  input.addEventListener("input", () => store.setSearch(input.value));
  input.addEventListener("keydown", (event) =>
    handleKey(event, {
      Enter: () => step(event.shiftKey ? -1 : 1),
      Escape() {
        store.setSearch("");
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
