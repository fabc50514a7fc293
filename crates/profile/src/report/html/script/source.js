// The selected line's file, with figures and bars in front of each line.

import { callsView } from "./calls.js";
import { columnsFor } from "./columns.js";
import { data, lineIds, places, removedAfter } from "./data.js";
import { el } from "./dom.js";
import { filesView } from "./files.js";
import { Grid } from "./grid.js";
import { codeOf, tokenize } from "./highlight.js";
import { Sheet } from "./sheet.js";
import { watcher } from "./store.js";
/** @import { Token } from "./highlight.js" */
/** @import { Store } from "./store.js" */

/** @typedef {{number: number, lineId?: number, isRemoved?: boolean}} Line A removed one follows its number. */

/**
 * All of the file's lines, or those with places if its text is missing, and those that were removed.
 * @param {number} file
 */
function linesOf(file) {
  const numbers = data.files[file].lines?.map((_, index) => index + 1) ?? [...lineIds[file].keys()];
  /** @type {Line[]} */
  const lines = numbers.map((number) => ({ number, lineId: lineIds[file].get(number) }));
  const removed = [...removedAfter].filter(
    ([place]) => places[place].file === file && places[place].lineId === place,
  );
  removed.sort(([a], [b]) => places[a].line - places[b].line);
  for (const [lineId, number] of removed)
    if (!places[lineId].isNative) lines.push({ number, lineId, isRemoved: true });
  return lines.sort((a, b) => a.number - b.number);
}

/** @param {Store} store */
export function sourceView(store) {
  const grid = new Grid("source", "Source");
  const problem = el("p", { class: "problem", role: "note" });
  const [files, calls] = [filesView(store), callsView(store)];
  const [contentChanged, selectionChanged, frameChanged] = [watcher(), watcher(), watcher()];
  /** @type {Map<number, Token[][]>} */
  const tokensByFile = new Map();
  /** @type {Line[]} */
  let shown = [];

  /** @param {number} file */
  function rebuild(file) {
    const { profile, search } = store;
    const { path, lines: texts } = data.files[file];
    const { lines } = profile;
    shown = linesOf(file);
    const entries = shown.map(({ lineId }) => {
      const entry = lines.entries.get(lineId ?? -1);
      return entry !== undefined && (search?.lines.has(entry) || !lines.isIdleDrop(entry))
        ? entry
        : undefined;
    });
    if (texts && !tokensByFile.has(file)) tokensByFile.set(file, tokenize(texts));
    problem.hidden = texts !== undefined || shown.length === 0;
    problem.textContent = `${path || "The file"} ${data.files[file].problem}, so this is the recorded text.`;

    const digits = String(shown.at(-1)?.number ?? 0).length + (data.comparison ? 1 : 0);
    grid.element.style.setProperty("--digits", String(digits));
    const layout = { ...columnsFor(store, "total"), room: grid.room() - digits - 1.5 };
    const sheet = new Sheet(
      profile,
      lines,
      entries.filter((entry) => entry !== undefined),
      layout,
    );
    grid.show({
      count: shown.length,
      head: sheet.head(path || "no file"),
      draw(index) {
        const [{ number, lineId, isRemoved }, entry] = [shown[index], entries[index]];
        // A `lineId` is the index of the line's first place.
        const place = entry === undefined ? places[lineId ?? -1] : lines.placeOf(entry);
        const indent = isRemoved && texts ? " ".repeat(Math.min(80, Math.max(0, place.column - 1))) : "";
        const tokens =
          (!isRemoved && tokensByFile.get(file)?.[number - 1]) || tokenize([indent + place.text])[0];
        const label = isRemoved ? "−" : `${place?.edit === "added" ? "+" : ""}${number}`;
        const row = sheet.row(entry, el("span", { class: "line-number" }, label), codeOf(tokens));
        row.classList.toggle("untimed", entry === undefined);
        row.classList.toggle("removed", isRemoved ?? false);
        row.classList.toggle("match", search?.lines.has(entry ?? -1) ?? false);
        return row;
      },
      canPick: (index) => entries[index] !== undefined,
      pick: (index) => store.selectLine(places[shown[index].lineId ?? -1]),
      emptyText: "This is native code that none of the timed lines called.",
    });
  }

  function update() {
    const { place } = store.selection;
    if (contentChanged(store.profile, store.search, store.weight, place.file, grid.room()))
      rebuild(place.file);
    grid.setCursor(shown.findIndex(({ lineId }) => lineId === place.lineId));
    if (frameChanged(place.file, element.clientHeight)) grid.center();
    if (selectionChanged(store.selection)) grid.reveal();
    files.update();
    calls.update();
  }

  const listing = el("div", { class: "listing" }, problem, grid.element);
  const side = el("div", { class: "side" }, files.element, calls.element);
  const element = el("section", { id: "source-pane" }, listing, side);
  return { element, update, focus: () => grid.element.focus(), scroller: grid, follow: calls.follow };
}
