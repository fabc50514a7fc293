// The controls that all views obey.

import { data, threadNames } from "./data.js";
import { button, el, handleKey } from "./dom.js";
import { ALL_THREADS } from "./scope.js";
import { watcher } from "./store.js";
import { counted, formatCount, formatShare, formatTime } from "./units.js";
import { WEIGHTS, weightsOf } from "./weights.js";
/** @import { Stops, Store } from "./store.js" */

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
  select.addEventListener("change", () => store.setScope({ thread: Number(select.value) }));
  store.subscribe(() => (select.value = String(store.profile.scope.thread)));
  return sums.size < 2 ? [] : [el("label", {}, "Thread", select)];
}

/** @param {Store} store */
export function weightChooser(store) {
  const select = el("select");
  const changed = watcher();
  // The chosen weight stays, where a thread or range has none of it.
  const offered = () => {
    const present = weightsOf(store.profile);
    return WEIGHTS.filter((weight) => weight === store.weight || present.includes(weight));
  };
  store.subscribe(() => {
    if (changed(store.profile, store.weight))
      select.replaceChildren(...offered().map(({ word }) => el("option", {}, word)));
    select.value = store.weight.word;
  });
  select.addEventListener("change", () => store.setWeight(offered()[select.selectedIndex]));
  const next = () => store.setWeight(offered()[(select.selectedIndex + 1) % select.length]);
  return { element: el("label", {}, "Weigh by", select), next };
}

/**
 * The matching lines, in the order of their own costs.
 * @param {Store} store
 * @returns {Stops}
 */
function stopsByCost(store) {
  const { search, profile, weight, selection } = store;
  const rows = search?.stops(weight.metric) ?? [];
  const isSelected = (/** @type {number} */ row) => profile.lineOf(row).lineId === selection.place.lineId;
  const current = selection.isDefault ? -1 : rows.findIndex(isSelected);
  return { noun: "line", count: rows.length, current, go: (stop) => store.selectRow(rows[stop]) };
}

/**
 * It must hear of changes after the views do.
 * @param {Store} store
 * @param {() => Stops | undefined} stopsOfView
 * @param {() => void} leave Moves the focus on.
 */
export function searchBox(store, stopsOfView, leave) {
  const input = el("input", {
    type: "search",
    placeholder: "Search  /",
    "aria-label": "Search",
    spellcheck: "false",
  });
  const result = el("output", { id: "found" });
  const stops = () => stopsOfView() ?? stopsByCost(store);
  const describe = () => {
    const { search, weight, profile } = store;
    if (!search || search.lines.size === 0) return search ? "No match" : "";
    const { noun, count, current } = stops();
    const [least, most] = search.shares(weight.metric).map(formatShare);
    const word = profile.basisOf(weight.metric) === "weighed" ? "elapsed time" : weight.word;
    const position = current < 0 ? "" : `${formatCount(current + 1)} of `;
    return `${position}${counted(count, noun)}, ${least === most ? "" : "at most "}${most} of the ${word}`;
  };
  store.subscribe(() => {
    if (input.value !== (store.search?.pattern ?? "")) input.value = store.search?.pattern ?? "";
    const text = describe();
    if (result.textContent !== text) result.textContent = text;
  });

  const step = (/** @type {number} */ direction) => {
    const { count, current, go } = stops();
    if (store.search && count > 0)
      go(((current < 0 ? Math.min(0, direction) : current + direction) + count) % count);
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

/** @param {Store} store */
export function themeButton(store) {
  const choice = store.choice("theme", ["system", "light", "dark"]);
  const { dataset } = document.documentElement;
  store.subscribe(() => dataset.theme !== choice.word && (dataset.theme = choice.word));
  const press = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    choice.choose((choice.word === "system" ? system : choice.word) === "dark" ? "light" : "dark");
  };
  return button("Theme", press, { title: "Light or dark (t)" });
}
