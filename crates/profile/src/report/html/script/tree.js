// The tree of rows, collapsible, with siblings sorted by any column.

import { COLUMNS, columnsFor } from "./columns.js";
import { nativeToggle, toggle } from "./controls.js";
import { data } from "./data.js";
import { button, el, handleKey } from "./dom.js";
import { Folds } from "./folds.js";
import { Grid } from "./grid.js";
import { flagsOf, located, titleOf } from "./labels.js";
import { scopeWords } from "./scope.js";
import { Sheet, sorter } from "./sheet.js";
import { watcher } from "./store.js";
/** @import { Fold } from "./folds.js" */
/** @import { Layout } from "./sheet.js" */
/** @import { Store, View } from "./store.js" */

const ALL_TREE_COLUMNS =
  `calls first time time-share self-time avg elapsed cpu blocked lock sleep io idle preempted wait waiting oldest drop
  longest min p50 p99 max std allocs alloc alloc-share alloc-avg reallocs temporaries frees freed net live peak`.split(
    /\s+/,
  );

/** In pixels. */
const INDENT = 10;
/** The part of the tree's width that guides may take. A deeper row starts again at the left, under its level. */
const MOST_INDENT = 1 / 6;

/** @implements {View} */
export class TreeView {
  #store;
  #grid = new Grid("tree", "Tree", "treegrid");
  scroller = this.#grid;
  #folds;
  #moreColumns;
  #native;
  #sortOf;
  #byFirstRun = button("Order of first run", () => this.flipOrder(), {
    title: "Sorts rows as they first ran (o)",
  });
  /** The rows that are listed, from the top down, and the level of each. */
  #listed = { rows: /** @type {number[]} */ ([]), levels: /** @type {number[]} */ ([]) };
  /** @type {(a: number, b: number) => number} */
  #compare = () => 0;
  #changed = { content: watcher(), selection: watcher(), shape: watcher() };

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
    this.#moreColumns = toggle(store, "more-columns", "More columns");
    this.#native = nativeToggle(store);
    this.#sortOf = sorter(store, "tree");
    const { choice } = (this.#folds = new Folds(store));

    const grid = this.#grid.element;
    grid.addEventListener("keydown", (event) => this.#press(event));
    grid.addEventListener("click", (event) => {
      const row = this.#listed.rows[this.#grid.indexAt(event)];
      const isOnArrow = event.target instanceof Element && event.target.matches(".arrow");
      if (row !== undefined && (isOnArrow || event.detail === 2))
        this.#fold(this.#folds.isOpen[row] ? "shut" : "open", row);
    });
    const toolbar = el(
      "div",
      { class: "toolbar" },
      button("Expand all", () => choice.choose("all")),
      button("Collapse all", () => choice.choose("none")),
      ...(data.comparison ? [] : [this.#byFirstRun, this.#moreColumns.element]),
      ...this.#native.elements,
    );
    this.element = el("section", {}, toolbar, grid);
  }

  focus() {
    this.#grid.element.focus();
  }

  /** Between the order of first runs and that of the weight. */
  flipOrder() {
    const { sort } = this.#plan();
    sort.change(sort.word === "first" ? "" : "first", false);
  }

  update() {
    const { profile, search, selection, weight, isRestoring } = this.#store;
    const [selected, isNewSelection] = [this.#selectedRow(), this.#changed.selection(selection)];
    const { choice } = this.#folds;
    // Whoever made a link may have shut the rows above the selected one.
    if (isNewSelection && selected >= 0 && !(isRestoring && choice.word)) this.#folds.openTo(selected);
    const { layout, sort } = this.#plan();
    const hasNative = this.#native.isOn();
    const slightRow = selected >= 0 && !profile.isShown(selected) ? selected : -1;
    const modes = [sort.word, layout.room, this.#grid.room(), hasNative, choice.word, slightRow];
    if (this.#changed.content(profile, search, weight, ...modes)) this.#rebuild();
    this.#byFirstRun.disabled = !COLUMNS.first.isTelling(profile);
    this.#byFirstRun.ariaPressed = String(sort.word === "first");
    this.#grid.setCursor(this.#listed.rows.indexOf(selected));
    // Where there are more columns than room, the user has scrolled to those that matter.
    const isNewShape = this.#changed.shape(profile, sort.word, hasNative, choice.word);
    if (isNewSelection || isNewShape) this.#grid.reveal(layout.room ? ".title" : undefined);
  }

  stops() {
    const store = this.#store;
    const { profile, search, selection } = store;
    const [isMatch, leadsToMatch] = [new Uint8Array(profile.count), new Uint8Array(profile.count)];
    for (const match of search?.rows ?? []) {
      let row = this.#native.isOn() ? match : profile.host[match];
      for (isMatch[row] = 1; row >= 0 && !leadsToMatch[row]; row = profile.parent[row]) leadsToMatch[row] = 1;
    }
    /** @type {number[] | undefined} */
    let ordered;
    // Typing needs only the count, and a large tree takes long to sort.
    const rows = () =>
      (ordered ??= this.#list(leadsToMatch, (row) => leadsToMatch[row] === 1).rows.filter(
        (row) => isMatch[row],
      ));
    const selected = this.#selectedRow();
    return {
      noun: "row",
      count: isMatch.reduce((count, one) => count + one, 0),
      current: !selection.isDefault && isMatch[selected] ? rows().indexOf(selected) : -1,
      go: (/** @type {number} */ stop) => store.selectRow(rows()[stop]),
    };
  }

  /** Native code that is folded away is selected as its line. */
  #selectedRow() {
    const { profile, selection } = this.#store;
    return this.#native.isOn() ? selection.row : (profile.host[selection.row] ?? -1);
  }

  #plan() {
    const { keys, leading } = columnsFor(this.#store, "total", ["self-time"]);
    const isFull = this.#moreColumns.isOn() && !data.comparison;
    if (!data.comparison) keys.splice(1, 0, "first");
    const shown = (isFull ? ALL_TREE_COLUMNS : keys).filter(
      (key) => key !== "first" || this.#store.profile.has("first_ns"),
    );
    const sort = this.#sortOf(leading[0], shown);
    /** @type {Layout} */
    const layout = {
      keys: shown,
      leading: [sort.key, ...leading],
      room: isFull ? undefined : this.#grid.room(),
    };
    return { layout, sort };
  }

  /**
   * @param {Fold} fold
   * @param {number} row
   */
  #fold(fold, row) {
    this.#folds.choice.choose(this.#folds.after(fold, row));
  }

  /**
   * Where native code is folded away, the user's code that it calls moves up.
   * @param {number} row
   * @param {(row: number) => boolean} isListed
   */
  #children(row, isListed) {
    const { host, end, count } = this.#store.profile;
    const hasNative = this.#native.isOn();
    const children = [];
    for (let child = row + 1; child < (row < 0 ? count : end[row]);) {
      const isFolded = !hasNative && host[child] !== child;
      if (!isFolded && isListed(child)) children.push(child);
      child = isFolded ? child + 1 : end[child];
    }
    return children;
  }

  /** @param {number} row */
  #isShown = (row) => this.#store.profile.isShown(row) || row === this.#selectedRow();

  /**
   * @param {Uint8Array} isOpen
   * @param {(row: number) => boolean} isListed
   */
  #list(isOpen, isListed) {
    /** @type {number[][]} */
    const [rows, levels, pending, pendingLevels] = [[], [], [-1], [-1]];
    for (let row; (row = pending.pop()) !== undefined;) {
      const level = pendingLevels.pop() ?? 0;
      if (row >= 0) {
        rows.push(row);
        levels.push(level);
        if (!isOpen[row] || this.#store.profile.end[row] === row + 1) continue;
      }
      for (const child of this.#children(row, isListed).sort(this.#compare).reverse()) {
        pending.push(child);
        pendingLevels.push(level + 1);
      }
    }
    return { rows, levels };
  }

  #rebuild() {
    const { profile } = this.#store;
    const { layout, sort } = this.#plan();
    const sheet = new Sheet(profile, this.#native.isOn() ? profile : profile.folded, profile.rows, layout);
    this.#compare = sheet.comparator(sort);
    const { rows, levels } = (this.#listed = this.#list(this.#folds.isOpen, this.#isShown));
    const mostLevels = Math.max(4, Math.floor((this.#grid.element.offsetWidth * MOST_INDENT) / INDENT));
    this.#grid.show({
      count: rows.length,
      head: sheet.head("section", { name: "tree", sort, byText: true }),
      draw: (index) => this.#draw(sheet, rows[index], levels[index], mostLevels),
      pick: (index) => this.#store.selectRow(rows[index]),
      isRelated: (index) => profile.placeOf(rows[index]).lineId === this.#store.selection.place.lineId,
      emptyText: `No timed code ran ${scopeWords(profile.scope)}.`,
    });
  }

  /**
   * @param {Sheet} sheet
   * @param {number} row
   * @param {number} level
   * @param {number} mostLevels
   */
  #draw(sheet, row, level, mostLevels) {
    const { profile, search } = this.#store;
    const [place, parent, flags] = [profile.placeOf(row), profile.parent[row], profile.flags[row]];
    const isInParent = parent >= 0 && profile.placeOf(parent).file === place.file;
    const isNumbered = isInParent && place.kind !== "function" && place.kind !== "section";
    const number = el("span", { class: "line-number" }, `${place.line}:`);
    const text =
      place.isNative || isNumbered ? [titleOf(place), ...flagsOf(place, flags)] : located(place, flags);
    if (isNumbered && !place.isNative) text.unshift(number);
    const skipped = level - (level % mostLevels);
    const guides = el("span", { class: "guides" });
    guides.style.width = `${(level - skipped) * INDENT}px`;
    const deeper = el(
      "span",
      { class: "deeper", title: `${skipped} levels deeper than it is indented` },
      `+${skipped}`,
    );
    const arrow = el("span", { class: "arrow", "aria-hidden": "true" });
    const element = sheet.row(row, ...(skipped > 0 ? [deeper] : []), guides, arrow, ...text);
    element.ariaLevel = String(level + 1);
    if (this.#children(row, this.#isShown).length > 0)
      element.ariaExpanded = String(this.#folds.isOpen[row] === 1);
    element.classList.toggle("match", search?.matches(row) ?? false);
    return element;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const [{ cursor }, { rows, levels }] = [this.#grid, this.#listed];
    const row = rows[cursor];
    if (row === undefined || event.target !== this.#grid.element) return;
    const isOpen = levels[cursor + 1] > levels[cursor];
    handleKey(event, {
      ArrowRight: () => (isOpen ? this.#store.selectRow(rows[cursor + 1]) : this.#fold("open", row)),
      ArrowLeft: () => {
        if (isOpen) this.#fold("shut", row);
        else if (levels[cursor] > 0)
          this.#store.selectRow(rows[levels.lastIndexOf(levels[cursor] - 1, cursor)]);
      },
      Enter: () => this.#fold(isOpen ? "shut" : "open", row),
      "*": () => this.#fold("below", row),
    });
  }
}
