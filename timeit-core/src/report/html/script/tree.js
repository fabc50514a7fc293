// The tree of rows, collapsible, with siblings sorted by any column.

import { button, el, handleKey, toggle } from "./dom.js";
import { Grid } from "./grid.js";
import { flagsOf, located, titleOf } from "./labels.js";
import { Sheet } from "./sheet.js";
import { watcher } from "./store.js";
/** @import { Sort } from "./sheet.js" */
/** @import { Store, View } from "./store.js" */

const TREE_COLUMNS = "calls first time share self-time wait allocs alloc alloc-share live peak".split(" ");
const ALL_TREE_COLUMNS = `calls first time share self-time avg wait drop min max std
  allocs alloc alloc-share alloc-avg frees freed net live peak`.split(/\s+/);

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
  #keys = TREE_COLUMNS;
  /** @type {Sort} */
  #sort = { key: "time", isReversed: false };
  /**
   * The rows that are listed, from the top down.
   * @type {number[]}
   */
  #listed = [];
  #changed = { order: watcher(), sort: watcher(), content: watcher(), selection: watcher() };

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
    const { count, total, whole } = store.merged;
    const least = count <= SMALL_TREE ? 0 : whole.time_ns * HOT_SHARE;
    this.#isExpanded = Uint8Array.from(total.time_ns, (time) => Number(time >= least));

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
      toggle("More columns", (isOn) => {
        this.#keys = isOn ? ALL_TREE_COLUMNS : TREE_COLUMNS;
        this.update();
      }),
    );
    this.element = el("section", {}, toolbar, grid);
  }

  focus() {
    this.#grid.element.focus();
  }

  update() {
    const { profile, search, selection, weight } = this.#store;
    if (this.#changed.order(weight, profile.measured.size))
      this.#sort = { key: weight.column, isReversed: false };
    // The tree stays at its top until the user selects a row.
    const isChosen = !selection.isDefault && selection.row >= 0;
    const isNewSelection = this.#changed.selection(selection) && isChosen;
    let hasOpened = false;
    if (isNewSelection) {
      for (let row = profile.parent[selection.row]; row >= 0; row = profile.parent[row]) {
        hasOpened ||= !this.#isExpanded[row];
        this.#isExpanded[row] = 1;
      }
    }
    if (this.#changed.content(profile, search, this.#sort, this.#keys) || hasOpened) this.#rebuild();
    this.#grid.setCursor(this.#listed.indexOf(selection.row));
    const isNewOrder = this.#changed.sort(this.#sort);
    if (isNewOrder && !isChosen) this.#grid.rewind();
    else if (isNewOrder || isNewSelection) this.#grid.reveal(".title");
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
    return profile.children(row).filter((child) => profile.isShown(child));
  }

  #rebuild() {
    const { profile } = this.#store;
    const sheet = new Sheet(profile, profile, profile.rows, this.#keys);
    const compare = sheet.comparator(this.#sort);
    /** @type {number[]} */
    const listed = (this.#listed = []);
    const pending = [-1];
    for (let row; (row = pending.pop()) !== undefined;) {
      if (row >= 0) listed.push(row);
      if (row >= 0 && (!this.#isExpanded[row] || profile.end[row] === row + 1)) continue;
      for (const child of this.#shownChildren(row).sort(compare).reverse()) pending.push(child);
    }
    const change = (/** @type {Sort} */ sort) => {
      this.#sort = sort;
      this.update();
    };
    this.#grid.show({
      count: listed.length,
      head: sheet.head("section", { name: "tree", sort: this.#sort, change, byText: true }),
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
    const text =
      isInParent && place.kind !== "function" && place.kind !== "section"
        ? [el("span", { class: "line-number" }, `${place.line}:`), titleOf(place), ...flagsOf(flags)]
        : located(place, flags);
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
