// Lays out figures in columns, in front of each row's text, and sorts by them.

import { NOISE_SIGN } from "./changes.js";
import { COLUMNS } from "./columns.js";
import { data } from "./data.js";
import { button, el } from "./dom.js";
import { markAt, markedTime } from "./marks.js";
import { formatCount, formatShare } from "./units.js";
/** @import { Column } from "./columns.js" */
/** @import { Figures } from "./figures.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Store } from "./store.js" */

/**
 * @typedef {object} Sort
 * @property {string} key A column, `name` or `line`.
 * @property {boolean} isReversed
 * @property {(key: string, isReversed: boolean) => void} change
 * @property {string} word Differs whenever the order does.
 *
 * @typedef {object} Layout
 * @property {string[]} keys The columns. Those with nothing to show are left out.
 * @property {string[]} [leading] Those that give way last. The first never does, nor scrolls out of sight.
 * @property {number} [room] For all of them, in characters.
 */

/** After the leading ones, columns get room in this order. */
const COLUMN_IMPORTANCE = "time time-share waiting calls wait alloc lock io blocked allocs alloc-share".split(
  " ",
);

/** @type {(a: string, b: string) => number} */
const compareText = (a, b) => (a < b ? -1 : Number(a > b));

/**
 * Makes a reader of a table's order, which is by the column that it is given until the user chooses another.
 * @param {Store} store
 * @param {string} name
 */
export function sorter(store, name, keys = [...Object.keys(COLUMNS), "name", "line"]) {
  const choice = store.choice(`${name}-sort`, ["", ...keys.flatMap((key) => [key, `-${key}`])]);
  /** @type {Sort["change"]} */
  const change = (key, isReversed) => choice.choose(isReversed ? `-${key}` : key);
  return (/** @type {string} */ usual, /** @type {string[]} */ shown) => {
    const chosen = choice.word.replace(/^-/, "");
    const word = shown.includes(chosen) || ["name", "line"].includes(chosen) ? choice.word : usual;
    return { key: word.replace(/^-/, ""), isReversed: word.startsWith("-"), change, word };
  };
}

/**
 * Leaves out the lesser columns that there is no room for.
 * @template {{key: string, characters: number}} Sized
 * @param {Sized[]} columns
 * @param {Layout} layout
 */
function fitted(columns, { leading = [], room = Infinity }) {
  const order = [...leading, ...COLUMN_IMPORTANCE];
  const rank = (/** @type {Sized} */ { key }) => {
    const found = [key, key.replace("self-", "")]
      .map((name) => order.indexOf(name))
      .find((index) => index >= 0);
    return found ?? order.length;
  };
  const kept = new Set();
  for (const column of columns.toSorted((a, b) => rank(a) - rank(b))) {
    if (column.characters > room && kept.size > 0) continue;
    kept.add(column);
    room -= column.characters;
  }
  return columns.filter((column) => kept.has(column));
}

export class Sheet {
  /**
   * @param {Profile} profile
   * @param {Figures} figures
   * @param {number[]} entries Those that may be shown. The largest of them fills a bar.
   * @param {Layout} layout
   */
  constructor(profile, figures, entries, layout) {
    this.profile = profile;
    this.figures = figures;
    this.foremost = layout.leading?.[0];
    const keys = layout.keys.filter((key) => COLUMNS[key].isTelling(profile));
    const mostOf = (/** @type {Column} */ { value }) => {
      let most = 0;
      for (let index = 0; index < entries.length; index++)
        most = Math.max(most, Math.abs(value(figures, entries[index], profile)) || 0);
      return most;
    };
    const columns = keys.map((key) => {
      const column = COLUMNS[key];
      const isCount = column.format === formatCount;
      const figure =
        column.format === formatShare
          ? 4.5
          : isCount
            ? formatCount(Math.round(mostOf(column))).length
            : column.isNoise
              ? 9
              : 8;
      const characters = Math.max(figure + (column.bar ? 8.5 : 0), column.heading.length + 1) + 1.5;
      return { ...column, key, characters };
    });
    this.columns = fitted(columns, layout).map((column) => ({
      ...column,
      most: column.bar ? mostOf(column) : 0,
    }));
  }

  /**
   * @param {Pick<Sort, "key" | "isReversed">} sort
   * @param {(entry: number) => string} nameOf
   * @returns {(a: number, b: number) => number}
   */
  comparator({ key, isReversed }, nameOf = (entry) => this.figures.placeOf(entry).title) {
    const { figures, profile } = this;
    const sign = isReversed ? -1 : 1;
    if (key === "name") return (a, b) => sign * compareText(nameOf(a), nameOf(b));
    if (key === "line") {
      return (a, b) => {
        const [one, other] = [figures.placeOf(a), figures.placeOf(b)];
        const byFile = compareText(data.files[one.file].path, data.files[other.file].path);
        return sign * (byFile || one.line - other.line || one.column - other.column);
      };
    }
    const { value, rank: rankOf = value, isAscending } = COLUMNS[key];
    const ranks = new Float64Array(figures.count);
    for (let entry = 0; entry < figures.count; entry++) {
      const rank = rankOf(figures, entry, profile) * (isAscending ? sign : -sign);
      ranks[entry] = Number.isNaN(rank) ? Infinity : rank;
    }
    return (a, b) => (ranks[a] < ranks[b] ? -1 : Number(ranks[a] > ranks[b]));
  }

  /**
   * @param {string} subject The heading of the text.
   * @param {{name: string, sort: Sort, byText: boolean}} [sorting]
   */
  head(subject, sorting) {
    /** @type {(key: string, text: string, help: string, canSort?: boolean) => HTMLElement} */
    const heading = (key, text, help, canSort = true) => {
      const cell = el("span", { role: "columnheader", "data-column": key, title: help });
      if (!sorting || !canSort) {
        cell.append(text);
        return cell;
      }
      const { name, sort } = sorting;
      const isSorted = sort.key === key;
      const isAscending = !(key in COLUMNS) || COLUMNS[key].isAscending === true;
      if (isSorted) cell.ariaSort = isAscending === sort.isReversed ? "descending" : "ascending";
      const press = () => sort.change(key, isSorted && !sort.isReversed);
      cell.append(button(text, press, { id: `${name}-sort-${key}` }));
      return cell;
    };
    const cells = this.columns.map((column) =>
      this.#sized(heading(column.key, column.heading, column.help), column),
    );
    const text = [heading("name", subject, "", sorting?.byText)];
    if (sorting?.byText) text.push(heading("line", "location", "The file and line"));
    return el(
      "div",
      { class: "row head", role: "row" },
      el("span", { class: "figures" }, ...cells),
      el("span", { class: "text" }, ...text),
    );
  }

  /**
   * @param {number | undefined} entry None leaves the figures blank.
   * @param {(Node | string)[]} text
   */
  row(entry, ...text) {
    const cells = this.columns.map((column) => {
      const cell = this.#sized(el("span", { role: "gridcell", "data-column": column.key }), column);
      if (entry !== undefined) this.#fill(cell, column, entry);
      return cell;
    });
    return el(
      "div",
      { class: "row", role: "row" },
      el("span", { class: "figures" }, ...cells),
      el("span", { class: "text", role: "gridcell" }, ...text),
    );
  }

  /**
   * @param {HTMLElement} cell
   * @param {Sheet["columns"][number]} column
   */
  #sized(cell, { key, characters, marked, bar }) {
    cell.style.width = `${characters}ch`;
    cell.className = bar ? "with-bar" : marked ? "with-marks" : "";
    cell.classList.toggle("foremost", key === this.foremost);
    return cell;
  }

  /**
   * @param {HTMLElement} cell
   * @param {Sheet["columns"][number]} column
   * @param {number} entry
   */
  #fill(cell, { key, marked, bar, isNoise, most }, entry) {
    const { figures, profile } = this;
    const value = COLUMNS[key].value(figures, entry, profile);
    cell.append(figureText(key, figures, entry, profile));
    cell.classList.toggle("slight", !value || (isNoise?.(figures, entry) ?? false));
    if (marked) cell.classList.toggle("marked", markAt("after", figures, entry, marked) !== undefined);
    if (Number.isNaN(value)) return;
    if (bar) cell.append(bar(figures, entry, most, profile));
    else if (Number.isInteger(value)) cell.title = formatCount(value);
  }
}

/**
 * What a column shows for the entry, with its marks.
 * @param {string} key
 * @param {Figures} figures
 * @param {number} entry
 * @param {Profile} profile
 */
export function figureText(key, figures, entry, profile) {
  const { value: read, format, marked, isNoise, blank = "" } = COLUMNS[key];
  const value = read(figures, entry, profile);
  if (Number.isNaN(value)) return (marked && markAt("instead", figures, entry, marked)?.sign) ?? blank;
  if (marked) return markedTime(figures, entry, marked);
  return `${isNoise?.(figures, entry) ? NOISE_SIGN : ""}${format(value)}`;
}
