// The selected line's file, with figures and bars in front of each line.

import { callsView } from "./calls.js";
import { data, lineIds, places } from "./data.js";
import { el } from "./dom.js";
import { filesView } from "./files.js";
import { Grid } from "./grid.js";
import { codeOf, tokenize } from "./highlight.js";
import { Sheet } from "./sheet.js";
import { watcher } from "./store.js";
/** @import { Token } from "./highlight.js" */
/** @import { Store } from "./store.js" */

/** @param {Store} store */
export function sourceView(store) {
  const grid = new Grid("source", "Source");
  const problem = el("p", { class: "problem", role: "note" });
  const [files, calls] = [filesView(store), callsView(store)];
  const [contentChanged, selectionChanged, frameChanged] = [watcher(), watcher(), watcher()];
  /** @type {Map<number, Token[][]>} */
  const tokensByFile = new Map();
  /**
   * The line numbers that are shown.
   * @type {number[]}
   */
  let numbers = [];

  /** @param {number} file */
  function rebuild(file) {
    const { profile, search, weight } = store;
    const { path, lines: texts } = data.files[file];
    const { lines } = profile;
    /** @type {Map<number, number>} */
    const entries = new Map();
    for (const [number, lineId] of lineIds[file]) {
      const entry = lines.entries.get(lineId);
      if (entry !== undefined && !lines.isIdleDrop(entry)) entries.set(number, entry);
    }
    if (texts && !tokensByFile.has(file)) tokensByFile.set(file, tokenize(texts));
    numbers = texts ? texts.map((_, index) => index + 1) : [...lineIds[file].keys()].sort((a, b) => a - b);
    problem.hidden = texts !== undefined;
    problem.textContent = `${path || "The file"} ${data.files[file].problem}, so this is the recorded text.`;

    const origins = ["live", "peak"].filter((key) => key === weight.column);
    const columns = ["calls", "time", "share", "wait", "allocs", "alloc", "alloc-share", ...origins];
    const sheet = new Sheet(profile, lines, [...entries.values()], columns);
    grid.element.style.setProperty("--digits", String(String(numbers.at(-1)).length));
    // A `lineId` is the index of the line's first place.
    const lineId = (/** @type {number} */ index) => lineIds[file].get(numbers[index]) ?? -1;
    const recordedText = (/** @type {number} */ index) => {
      const entry = lines.entries.get(lineId(index));
      return (entry === undefined ? places[lineId(index)] : lines.placeOf(entry)).text;
    };
    grid.show({
      count: numbers.length,
      head: sheet.head(path),
      draw(index) {
        const number = numbers[index];
        const tokens = tokensByFile.get(file)?.[index] ?? tokenize([recordedText(index)])[0];
        const row = sheet.row(
          entries.get(number),
          el("span", { class: "line-number" }, String(number)),
          codeOf(tokens),
        );
        row.classList.toggle("untimed", !entries.has(number));
        row.classList.toggle("match", search?.lines.has(lineId(index)) ?? false);
        return row;
      },
      canPick: (index) => entries.has(numbers[index]),
      pick: (index) => store.selectLine(places[lineId(index)]),
    });
  }

  function update() {
    const { place } = store.selection;
    if (contentChanged(store.profile, store.search, store.weight, place.file)) rebuild(place.file);
    grid.setCursor(numbers.indexOf(place.line));
    if (frameChanged(place.file, element.clientHeight)) grid.center();
    if (selectionChanged(store.selection)) grid.reveal();
    files.update();
    calls.update();
  }

  const listing = el("div", { class: "listing" }, problem, grid.element);
  const side = el("div", { class: "side" }, files.element, calls.element);
  const element = el("section", { id: "source-pane" }, listing, side);
  return { element, update, focus: () => grid.element.focus(), follow: calls.follow };
}
