// The list of source files, the hottest first.

import { data, shortPaths } from "./data.js";
import { el } from "./dom.js";
import { Grid } from "./grid.js";
import { largest } from "./ranking.js";
import { barOf } from "./sheet.js";
import { watcher } from "./store.js";
import { formatShare, fraction } from "./units.js";
/** @import { Store, View } from "./store.js" */

/**
 * @param {Store} store
 * @returns {View}
 */
export function filesView(store) {
  const grid = new Grid("files", "Files");
  const [contentChanged, selectionChanged] = [watcher(), watcher()];
  /** @type {{file: number, lines: number[], own: number}[]} */
  let files = [];

  function rebuild() {
    const { lines, whole } = store.profile;
    const { metric, word } = store.weight;
    files = data.files.map((_, file) => ({ file, lines: [], own: 0 }));
    for (let entry = 0; entry < lines.count; entry++) {
      const sum = files[lines.placeOf(entry).file];
      sum.lines.push(entry);
      sum.own += lines.own[metric][entry];
    }
    files = files.filter((sum) => sum.lines.length > 0).sort((a, b) => b.own - a.own);
    /** @type {(role: string, share: (Node | string)[], name: string, title: string) => HTMLElement} */
    const row = (role, share, name, title) =>
      el(
        "div",
        { class: "row", role: "row", title },
        el("span", { class: "file-name", role }, el("bdi", {}, name)),
        el("span", { class: "with-bar", role }, ...share),
      );
    const head = row("columnheader", ["% self"], "file", `The share of the ${word} in each file's own lines`);
    head.classList.add("head");
    grid.show({
      count: files.length,
      head,
      draw(index) {
        const { file, own } = files[index];
        const { path } = data.files[file];
        const bar = barOf(
          word === "time" || word === "wait" ? "time" : "memory",
          fraction(own, files[0].own),
        );
        return row(
          "gridcell",
          [formatShare(fraction(own, whole[metric])), bar],
          shortPaths[file] || "(no file)",
          path,
        );
      },
      pick: (index) => store.selectLine(lines.placeOf(largest(files[index].lines, lines.own[metric]))),
    });
  }

  function update() {
    if (contentChanged(store.profile, store.weight)) rebuild();
    grid.setCursor(files.findIndex(({ file }) => file === store.selection.place.file));
    if (selectionChanged(store.selection, files)) grid.reveal();
  }

  return { element: grid.element, update, focus: () => grid.element.focus() };
}
