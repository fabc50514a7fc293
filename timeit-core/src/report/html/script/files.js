// The list of source files, the hottest first.

import { changeBar, costBar } from "./bars.js";
import { changeOf, signed } from "./changes.js";
import { data, shortPaths } from "./data.js";
import { el } from "./dom.js";
import { indices } from "./figures.js";
import { Grid } from "./grid.js";
import { largest } from "./ranking.js";
import { watcher } from "./store.js";
import { formatShare, fraction } from "./units.js";
/** @import { Ranking } from "./ranking.js" */
/** @import { Store, View } from "./store.js" */

/**
 * @param {string} role
 * @param {string} name
 * @param {(Node | string)[]} figure
 * @param {string} title
 */
function fileRow(role, name, figure, title) {
  return el(
    "div",
    { class: role === "gridcell" ? "row" : "row head", role: "row", title },
    el("span", { class: "file-name", role }, el("bdi", {}, name)),
    el("span", { class: "with-bar", role }, ...figure),
  );
}

/**
 * @param {Store} store
 * @returns {View}
 */
export function filesView(store) {
  const grid = new Grid("files", "Files");
  const [contentChanged, selectionChanged] = [watcher(), watcher()];
  /** @type {number[]} */
  let listed = [];

  function rebuild() {
    const { profile, weight } = store;
    const { lines, whole, files } = profile;
    const { metric, word, format } = weight;
    /** @type {(ranking: Ranking) => Float64Array} */
    const sizes = (ranking) =>
      ranking.own[metric].map((own, entry) =>
        ranking.old ? Math.abs(changeOf(ranking, entry, "own", metric).by) : own,
      );
    const size = sizes(files);
    const entries = indices(files.count).sort((a, b) => size[b] - size[a]);
    listed = entries.map((entry) => files.placeOf(entry).file);
    const figure = (/** @type {number} */ entry) => {
      const most = size[entries[0]];
      if (!files.old)
        return [
          formatShare(fraction(size[entry], whole[metric])),
          costBar(weight, files, entry, "own", most),
        ];
      const { by, isNoise } = changeOf(files, entry, "own", metric);
      return [signed(by, format), changeBar(fraction(by, most), isNoise)];
    };
    const [heading, help] = files.old ? ["change", "change in"] : ["% self", "share of"];
    grid.show({
      count: entries.length,
      head: fileRow("columnheader", "file", [heading], `The ${help} the ${word} of each file's own lines`),
      draw: (index) =>
        fileRow(
          "gridcell",
          shortPaths[listed[index]] ||
            (files.placeOf(entries[index]).isNative ? "(native code)" : "(no file)"),
          figure(entries[index]),
          data.files[listed[index]].path,
        ),
      pick(index) {
        const own = indices(lines.count).filter((entry) => lines.placeOf(entry).file === listed[index]);
        store.selectLine(lines.placeOf(largest(own, sizes(lines))));
      },
    });
  }

  function update() {
    if (contentChanged(store.profile, store.weight)) rebuild();
    grid.setCursor(listed.indexOf(store.selection.place.file));
    if (selectionChanged(store.selection, listed)) grid.reveal();
  }

  return { element: grid.element, update, focus: () => grid.element.focus() };
}
