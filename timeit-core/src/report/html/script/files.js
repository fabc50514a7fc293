// The list of source files, the hottest first.

import { data } from "./data.js";
import { el } from "./dom.js";
import { Grid } from "./grid.js";
import { largest } from "./ranking.js";
import { barOf } from "./sheet.js";
import { watcher } from "./store.js";
import { formatShare, fraction } from "./units.js";
/** @import { Store, View } from "./store.js" */

/**
 * The length of the folders that all paths start with, which tell no file from another.
 * @param {string[]} paths
 */
function sharedFolders(paths) {
  let shared = paths[0] ?? "";
  for (const path of paths) while (!path.startsWith(shared)) shared = shared.slice(0, -1);
  return Math.max(shared.lastIndexOf("/"), shared.lastIndexOf("\\")) + 1;
}

/**
 * @param {Store} store
 * @returns {View}
 */
export function filesView(store) {
  const grid = new Grid("files", "Files");
  const [contentChanged, selectionChanged] = [watcher(), watcher()];
  const skipped = sharedFolders(data.files.map((file) => file.path));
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
          path.slice(skipped) || "(no file)",
          path,
        );
      },
      pick: (index) => store.selectLine(lines.placeOf(largest(files[index].lines, lines.own[metric]))),
    });
  }

  function update() {
    if (contentChanged(store.profile, store.weight)) rebuild();
    grid.setCursor(files.findIndex(({ file }) => file === store.selection.place.file));
    if (selectionChanged(store.selection)) grid.reveal();
  }

  return { element: grid.element, update, focus: () => grid.element.focus() };
}
