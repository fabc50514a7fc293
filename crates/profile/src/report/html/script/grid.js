// A list of any length that draws only the rows in view, with a cursor for the mouse and the keyboard.

import { characterWidth, el, handleKey } from "./dom.js";
import { indices } from "./figures.js";

/** In pixels. */
const ROW_HEIGHT = 20;
/** Rows drawn beyond each edge, so that scrolling shows no gap. */
const SPARE_ROWS = 12;
/** What the scroll bar and the padding take, in characters. */
const GRID_MARGINS = 5;
/** The part of its width by which a key scrolls a list sideways. */
const SIDEWAYS_STEP = 0.25;

/**
 * @typedef {object} Content
 * @property {number} count
 * @property {HTMLElement} head
 * @property {(index: number) => HTMLElement} draw
 * @property {(index: number) => void} pick
 * @property {(index: number) => boolean} [canPick]
 * @property {(index: number) => boolean} [isRelated] Whether the row is on the selected line.
 * @property {string} [emptyText]
 */

export class Grid {
  /** @type {Content} */
  #content = { count: 0, head: el("div"), draw: () => el("div"), pick() {} };
  /** @type {Map<number, HTMLElement>} */
  #drawn = new Map();
  #body = el("div", { class: "rows", role: "rowgroup" });
  #name;
  /** @type {number | undefined} */
  #characterWidth;
  /** The selected row, or -1. */
  cursor = -1;

  /**
   * @param {string} name
   * @param {string} label
   */
  constructor(name, label, role = "grid") {
    this.#name = name;
    this.element = el("div", { id: name, class: "grid", role, "aria-label": label, tabindex: 0 });
    this.element.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    this.element.addEventListener("scroll", () => this.#paint());
    this.element.addEventListener("keydown", (event) => this.#press(event));
    this.#body.addEventListener("click", (event) => {
      const index = this.indexAt(event);
      if (index >= 0 && this.#canPick(index)) this.#pick(index);
    });
    new ResizeObserver(() => this.#paint()).observe(this.element);
  }

  /** @param {Content} content */
  show(content) {
    // The headings are replaced, and the one that was just pressed should keep the focus.
    const focused = this.#content.head.contains(document.activeElement) ? document.activeElement?.id : "";
    const { scrollTop, scrollLeft } = this.element;
    this.#content = content;
    this.#drawn.clear();
    this.#body.replaceChildren();
    this.#body.style.height = `${content.count * ROW_HEIGHT}px`;
    this.cursor = -1;
    const table = el("div", { class: "table" }, content.head, this.#body);
    const note = el("p", { class: "nothing", role: "gridcell" }, content.emptyText ?? "");
    const nothing = content.count === 0 ? [el("div", { role: "row" }, note)] : [];
    this.element.replaceChildren(table, ...nothing);
    this.element.ariaRowCount = String(content.count + 1);
    this.element.scrollTop = scrollTop;
    this.#paint();
    this.element.scrollLeft = scrollLeft;
    if (focused) document.getElementById(focused)?.focus();
  }

  /** How many characters may stand before a row's code, which keeps half of the width. */
  room() {
    this.#characterWidth ??= characterWidth(this.element);
    return this.element.offsetWidth / 2 / this.#characterWidth - GRID_MARGINS;
  }

  /** @param {number} index */
  setCursor(index) {
    this.cursor = index;
    this.#paint();
  }

  /**
   * Brings the cursor into view: to the middle, unless it is at most a row away.
   * @param {string} [part] Selects a part of the row to scroll sideways to.
   */
  reveal(part) {
    if (this.cursor < 0) return;
    const [top, room, { scrollTop }] = [this.cursor * ROW_HEIGHT, this.#height(), this.element];
    const nearest = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - room));
    if (Math.abs(nearest - scrollTop) <= ROW_HEIGHT) this.element.scrollTop = nearest;
    else this.center();
    this.#paint();
    const target = part && this.#drawn.get(this.cursor)?.querySelector(part);
    if (!target) return;
    const { left, right } = this.element.getBoundingClientRect();
    const start = left + (this.element.classList.contains("pinned") ? this.#figuresWidth() : 0);
    const x = target.getBoundingClientRect().left;
    if (x < start || x > right - (right - start) / 4)
      this.element.scrollLeft += x - start - (right - start) / 3;
  }

  center() {
    this.element.scrollTop = this.#centered();
    this.#paint();
  }

  /** How far to scroll for the cursor to be in the middle. */
  #centered() {
    const top = (this.cursor - Math.floor(this.#height() / 2 / ROW_HEIGHT)) * ROW_HEIGHT;
    return Math.max(0, Math.min(top, this.element.scrollHeight - this.element.clientHeight));
  }

  /** As a `Scroller` has it. It counts from a cursor in view, which then stays in view in a smaller window. */
  get position() {
    const { scrollTop } = this.element;
    if (Math.abs(scrollTop - this.#centered()) < 1) return "";
    const above = this.cursor * ROW_HEIGHT - scrollTop;
    const rows = (/** @type {number} */ pixels) => String(Math.round(pixels) / ROW_HEIGHT);
    return above >= 0 && above + ROW_HEIGHT <= this.#height() ? `at${rows(above)}` : rows(scrollTop);
  }

  set position(text) {
    const pixels = Math.round(Number(text.replace("at", "")) * ROW_HEIGHT);
    const byCursor = this.cursor * ROW_HEIGHT - Math.min(pixels, this.#height() - ROW_HEIGHT);
    this.element.scrollTop = text === "" ? this.#centered() : text.startsWith("at") ? byCursor : pixels;
    this.#paint();
  }

  /**
   * The rows that match a search, as its stops.
   * @param {string} noun
   * @param {(index: number) => boolean} isMatch
   * @param {boolean} isChosen Whether the cursor is the user's choice.
   */
  stops(noun, isMatch, isChosen) {
    const stops = indices(this.#content.count).filter(isMatch);
    const go = (/** @type {number} */ stop) => this.#pick(stops[stop]);
    return { noun, count: stops.length, current: isChosen ? stops.indexOf(this.cursor) : -1, go };
  }

  rewind() {
    this.element.scrollTo(0, 0);
    this.#paint();
  }

  /** @param {Event} event */
  indexAt(event) {
    const path = event.composedPath();
    return [...this.#drawn].find(([, row]) => path.includes(row))?.[0] ?? -1;
  }

  #height() {
    return this.element.clientHeight - this.#content.head.offsetHeight;
  }

  #figuresWidth() {
    return this.#content.head.firstElementChild?.clientWidth ?? 0;
  }

  #paint() {
    const { count, draw, isRelated } = this.#content;
    const { scrollTop, clientHeight, clientWidth } = this.element;
    // Figures stay in view as the text scrolls sideways, if they leave room for it.
    this.element.classList.toggle("pinned", this.#figuresWidth() < clientWidth * 0.7);
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(count, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
    for (const [index, row] of this.#drawn) {
      if (index >= first && index < end) continue;
      row.remove();
      this.#drawn.delete(index);
    }
    // Rows that stay are not moved, which would lose the text that the user has marked in them.
    let next = this.#body.firstChild;
    for (let index = first; index < end; index++) {
      let row = this.#drawn.get(index);
      if (row) {
        next = row.nextSibling;
      } else {
        row = this.#body.insertBefore(draw(index), next);
        row.id = `${this.#name}-${index}`;
        row.ariaRowIndex = String(index + 2);
        this.#drawn.set(index, row);
      }
      row.ariaSelected = String(index === this.cursor);
      row.classList.toggle("related", isRelated?.(index) ?? false);
    }
    this.#body.style.paddingTop = `${first * ROW_HEIGHT}px`;
    const active = this.#drawn.get(this.cursor);
    if (active) this.element.setAttribute("aria-activedescendant", active.id);
    else this.element.removeAttribute("aria-activedescendant");
  }

  /** @param {number} index */
  #canPick(index) {
    return this.#content.canPick?.(index) ?? true;
  }

  /** @param {number} index */
  #pick(index) {
    this.setCursor(index);
    this.reveal();
    this.#content.pick(index);
  }

  /**
   * Picks the row this far from the cursor, or the nearest that can be picked. A cursor that is out of
   * view, as after sorting, starts again from the top of the view.
   * @param {number} distance
   */
  #move(distance) {
    const { count } = this.#content;
    const top = Math.floor(this.element.scrollTop / ROW_HEIGHT);
    const isInView = this.cursor >= top && this.cursor <= top + this.#height() / ROW_HEIGHT;
    const from = isInView ? this.cursor : top - 1;
    const target = Math.max(0, Math.min(count - 1, from + distance));
    for (const step of [Math.sign(distance), -Math.sign(distance)]) {
      for (let index = target; index >= 0 && index < count; index += step) {
        if (this.#canPick(index)) return this.#pick(index);
      }
    }
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const page = Math.max(1, Math.floor(this.#height() / ROW_HEIGHT) - 1);
    const slide = (/** @type {number} */ direction) =>
      this.element.scrollBy(direction * SIDEWAYS_STEP * this.element.clientWidth, 0);
    if (event.shiftKey) handleKey(event, { ArrowLeft: () => slide(-1), ArrowRight: () => slide(1) });
    handleKey(event, {
      ArrowDown: () => this.#move(1),
      ArrowUp: () => this.#move(-1),
      PageDown: () => this.#move(page),
      PageUp: () => this.#move(-page),
      Home: () => this.#move(-Infinity),
      End: () => this.#move(Infinity),
    });
  }
}
