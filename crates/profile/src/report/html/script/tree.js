// The tree of rows, collapsible, with siblings sorted by any column.

import { columnsFor } from "./columns.js";
import { nativeToggle, toggle } from "./controls.js";
import { data } from "./data.js";
import { button, el, handleKey } from "./dom.js";
import { Grid } from "./grid.js";
import { flagsOf, located, titleOf } from "./labels.js";
import { Sheet, sorter } from "./sheet.js";
import { watcher } from "./store.js";
/** @import { Layout } from "./sheet.js" */
/** @import { Store, View } from "./store.js" */

const ALL_TREE_COLUMNS =
  `calls first time time-share self-time avg elapsed cpu blocked lock sleep io idle preempted wait drop longest
  min p50 p99 max std allocs alloc alloc-share alloc-avg reallocs temporaries frees freed net live peak`.split(
    /\s+/,
  );

/** A tree of at most this many rows starts expanded, and a larger one only where it is hot. */
const SMALL_TREE = 200;
const HOT_SHARE = 0.1;
/** In pixels. */
const INDENT = 12;

/** @implements {View} */
export class TreeView {
  #store;
  #grid = new Grid("tree", "Tree", "treegrid");
  #isExpanded;
  #moreColumns;
  #native;
  #sortOf;
  /**
   * The rows that are listed, from the top down.
   * @type {number[]}
   */
  #listed = [];
  #changed = { sort: watcher(), content: watcher(), selection: watcher() };

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
    this.#moreColumns = toggle(store, "more-columns", "More columns");
    this.#native = nativeToggle(store);
    this.#sortOf = sorter(store, "tree");
    const { merged } = store;
    const [{ count, total, whole }, { metric }] = [merged, store.defaultWeight];
    const least = count <= SMALL_TREE ? 0 : whole[metric] * HOT_SHARE;
    // Native code is deep, and opens a level at a time.
    this.#isExpanded = new Uint8Array(count);
    for (let row = 0; row < count; row++)
      if (total[metric][row] >= least && !merged.placeOf(row).isNative) this.#isExpanded[row] = 1;

    const grid = this.#grid.element;
    grid.addEventListener("keydown", (event) => this.#press(event));
    grid.addEventListener("click", (event) => {
      const row = this.#listed[this.#grid.indexAt(event)];
      const isOnArrow = event.target instanceof Element && event.target.matches(".arrow");
      if (row !== undefined && (isOnArrow || event.detail === 2)) this.#expand(row, !this.#isExpanded[row]);
    });
    const toolbar = el(
      "div",
      { class: "toolbar" },
      button("Expand all", () => this.#expand(0, true, count)),
      button("Collapse all", () => this.#expand(0, false, count)),
      ...(data.comparison ? [] : [this.#moreColumns.element]),
      ...this.#native.elements,
    );
    this.element = el("section", {}, toolbar, grid);
  }

  focus() {
    this.#grid.element.focus();
  }

  update() {
    const { profile, search, selection, weight } = this.#store;
    const [selected, isNewSelection] = [this.#selectedRow(), this.#changed.selection(selection)];
    let hasOpened = false;
    if (isNewSelection && selected >= 0) {
      for (let row = profile.parent[selected]; row >= 0; row = profile.parent[row]) {
        hasOpened ||= !this.#isExpanded[row];
        this.#isExpanded[row] = 1;
      }
      hasOpened ||= !profile.isShown(selected);
    }
    const { layout, sort } = this.#plan();
    const isNew = this.#changed.content(profile, search, weight, sort.word, layout.room, this.#native.isOn());
    if (isNew || hasOpened) this.#rebuild();
    this.#grid.setCursor(this.#listed.indexOf(selected));
    if (this.#changed.sort(sort.word) || isNewSelection) this.#grid.reveal(".title");
  }

  /** Native code that is folded away is selected as its line. */
  #selectedRow() {
    const { profile, selection } = this.#store;
    return this.#native.isOn() ? selection.row : (profile.host[selection.row] ?? -1);
  }

  #plan() {
    const { keys, leading } = columnsFor(this.#store.weight, "total", ["self-time"]);
    const isFull = this.#moreColumns.isOn() && !data.comparison;
    if (!data.comparison) keys.splice(1, 0, "first");
    const sort = this.#sortOf(leading[0], isFull ? ALL_TREE_COLUMNS : keys);
    /** @type {Layout} */
    const layout = isFull
      ? { keys: ALL_TREE_COLUMNS }
      : { keys, leading: [sort.key, ...leading], room: this.#grid.room() };
    return { layout, sort };
  }

  /**
   * @param {number} first
   * @param {boolean} isExpanded
   * @param {number} end One past the last row to change.
   */
  #expand(first, isExpanded, end = first + 1) {
    this.#isExpanded.fill(Number(isExpanded), first, end);
    this.#rebuild();
    this.update();
  }

  /** @param {number} row */
  #shownChildren(row) {
    const { profile } = this.#store;
    const [hasNative, selected] = [this.#native.isOn(), this.#selectedRow()];
    const isShown = (/** @type {number} */ child) =>
      child === selected || (profile.isShown(child) && (hasNative || profile.host[child] === child));
    return profile.children(row).filter(isShown);
  }

  #rebuild() {
    const { profile } = this.#store;
    const { layout, sort } = this.#plan();
    const sheet = new Sheet(profile, this.#native.isOn() ? profile : profile.folded, profile.rows, layout);
    const compare = sheet.comparator(sort);
    /** @type {number[]} */
    const listed = (this.#listed = []);
    const pending = [-1];
    for (let row; (row = pending.pop()) !== undefined;) {
      if (row >= 0) listed.push(row);
      if (row >= 0 && (!this.#isExpanded[row] || profile.end[row] === row + 1)) continue;
      for (const child of this.#shownChildren(row).sort(compare).reverse()) pending.push(child);
    }
    this.#grid.show({
      count: listed.length,
      head: sheet.head("section", { name: "tree", sort, byText: true }),
      draw: (index) => this.#draw(sheet, listed[index]),
      pick: (index) => this.#store.selectRow(listed[index]),
      isRelated: (index) => profile.placeOf(listed[index]).lineId === this.#store.selection.place.lineId,
    });
  }

  /**
   * @param {Sheet} sheet
   * @param {number} row
   */
  #draw(sheet, row) {
    const { profile, search } = this.#store;
    const [place, parent, flags] = [profile.placeOf(row), profile.parent[row], profile.flags[row]];
    const isInParent = parent >= 0 && profile.placeOf(parent).file === place.file;
    const isNumbered = isInParent && place.kind !== "function" && place.kind !== "section";
    const number = el("span", { class: "line-number" }, `${place.line}:`);
    const text =
      place.isNative || isNumbered ? [titleOf(place), ...flagsOf(place, flags)] : located(place, flags);
    if (isNumbered && !place.isNative) text.unshift(number);
    const guides = el("span", { class: "guides" });
    guides.style.width = `${profile.depth[row] * INDENT}px`;
    const element = sheet.row(row, guides, el("span", { class: "arrow", "aria-hidden": "true" }), ...text);
    element.ariaLevel = String(profile.depth[row] + 1);
    if (this.#shownChildren(row).length > 0) element.ariaExpanded = String(this.#isExpanded[row] === 1);
    element.classList.toggle("match", search?.matches(row) ?? false);
    return element;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { cursor } = this.#grid;
    const { parent, end } = this.#store.profile;
    const row = this.#listed[cursor];
    if (row === undefined || event.target !== this.#grid.element) return;
    const isOpen = parent[this.#listed[cursor + 1]] === row;
    handleKey(event, {
      ArrowRight: () => (isOpen ? this.#store.selectRow(this.#listed[cursor + 1]) : this.#expand(row, true)),
      ArrowLeft: () => {
        if (isOpen) this.#expand(row, false);
        else if (parent[row] >= 0) this.#store.selectRow(parent[row]);
      },
      Enter: () => this.#expand(row, !isOpen),
      "*": () => this.#expand(row, true, end[row]),
    });
  }
}
