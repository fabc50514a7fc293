// The list of source files, the hottest first.

import { changeBar, costBar } from "./bars.js";
import { changeOf, formatChange, prominence } from "./changes.js";
import { data, shortPaths } from "./data.js";
import { el } from "./dom.js";
import { Figures, VARIANCES, indices } from "./figures.js";
import { Grid } from "./grid.js";
import { largest } from "./ranking.js";
import { watcher } from "./store.js";
import { formatShare, fraction } from "./units.js";
/** @import { Metric } from "./figures.js" */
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
 * An entry for each file, with one of its places, or -1 if no line of it ran.
 * @param {Figures} lines
 * @param {Metric[]} metrics The own costs to add up.
 */
function ownByFile(lines, metrics) {
  const files = new Figures(data.files.length);
  files.basis = lines.basis;
  files.place.fill(-1);
  for (const metric of new Set(metrics)) {
    const [from, to] = [lines.own[metric], files.own[metric]];
    for (let entry = 0; entry < lines.count; entry++) {
      const { file } = lines.placeOf(entry);
      to[file] += from[entry];
      files.place[file] = lines.place[entry];
    }
  }
  files.old = lines.old && ownByFile(lines.old, metrics);
  return files;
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
    const { lines, whole } = profile;
    const { metric, word, format } = weight;
    const basis = lines.basisOf(metric);
    const files = ownByFile(lines, [
      basis,
      metric,
      VARIANCES.get(metric) ?? metric,
      "scatter",
      "time_ns",
      "blocked_ns",
      "idle_ns",
    ]);
    /** @type {(figures: Figures) => Float64Array} */
    const sizes = (figures) =>
      figures.own[basis].map((own, entry) =>
        figures.old ? prominence(changeOf(figures, entry, "own", metric)) : own,
      );
    const size = sizes(files);
    listed = indices(files.count)
      .filter((file) => files.place[file] >= 0)
      .sort((a, b) => size[b] - size[a]);
    const changes = files.old
      ? listed.map((file) => Math.abs(changeOf(files, file, "own", metric).by) || 0)
      : [];
    const most = files.old ? Math.max(...changes) : size[listed[0]];
    const figure = (/** @type {number} */ file) => {
      if (!files.old)
        return [formatShare(fraction(size[file], whole[basis])), costBar(weight, files, file, "own", most)];
      const change = changeOf(files, file, "own", metric);
      return [formatChange(change, format), changeBar(fraction(change.by, most), change.isNoise)];
    };
    const [heading, help] = files.old ? ["change", "change in"] : ["% self", "share of"];
    grid.show({
      count: listed.length,
      head: fileRow("columnheader", "file", [heading], `The ${help} the ${word} of each file's own lines`),
      draw: (index) =>
        fileRow(
          "gridcell",
          shortPaths[listed[index]] ||
            (files.placeOf(listed[index]).isNative ? "(native code)" : "(no file)"),
          figure(listed[index]),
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

  return { element: grid.element, update, focus: () => grid.element.focus(), scroller: grid };
}
