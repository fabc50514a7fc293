// Lays out figures in columns, in front of each row's text, and sorts by them.

import { COLUMNS } from "./columns.js";
import { data } from "./data.js";
import { button, el } from "./dom.js";
import { formatCount, fraction } from "./units.js";
/** @import { Figures } from "./figures.js" */
/** @import { Profile } from "./profile.js" */

/** @typedef {{key: string, isReversed: boolean}} Sort By a column, `name` or `line`. */

/** @type {(a: string, b: string) => number} */
const compareText = (a, b) => (a < b ? -1 : Number(a > b));

export class Sheet {
  /**
   * @param {Profile} profile
   * @param {Figures} figures
   * @param {number[]} entries Those that may be shown. The largest of them fills a bar.
   * @param {string[]} keys The columns. Those that were not measured are left out.
   */
  constructor(profile, figures, entries, keys) {
    this.profile = profile;
    this.figures = figures;
    const isShown = (/** @type {string} */ key) =>
      profile.has(COLUMNS[key].needs) && (COLUMNS[key].isTelling?.(profile) ?? true);
    this.columns = keys.filter(isShown).map((key) => {
      const column = COLUMNS[key];
      const isCount = column.format === formatCount;
      let most = 0;
      if (column.bar || isCount) {
        for (const entry of entries) most = Math.max(most, column.value(figures, entry, profile) || 0);
      }
      const characters = column.bar ? 13 : isCount ? formatCount(most).length : 8;
      return { ...column, key, most, width: `${Math.max(characters, column.heading.length + 1) + 1.5}ch` };
    });
  }

  /**
   * @param {Sort} sort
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
    const { value, isAscending } = COLUMNS[key];
    const ranks = new Float64Array(figures.count);
    for (let entry = 0; entry < figures.count; entry++) {
      const rank = value(figures, entry, profile) * (isAscending ? sign : -sign);
      ranks[entry] = Number.isNaN(rank) ? Number.MAX_VALUE : rank;
    }
    return (a, b) => ranks[a] - ranks[b];
  }

  /**
   * @param {string} subject The heading of the text.
   * @param {{name: string, sort: Sort, change: (sort: Sort) => void, byText: boolean}} [sorting]
   */
  head(subject, sorting) {
    /** @type {(key: string, text: string, help: string, canSort?: boolean) => HTMLElement} */
    const heading = (key, text, help, canSort = true) => {
      const cell = el("span", { role: "columnheader", "data-column": key, title: help });
      if (!sorting || !canSort) {
        cell.append(text);
        return cell;
      }
      const { name, sort, change } = sorting;
      const isSorted = sort.key === key;
      const isAscending = !(key in COLUMNS) || COLUMNS[key].isAscending === true;
      if (isSorted) cell.ariaSort = isAscending === sort.isReversed ? "descending" : "ascending";
      const press = () => change({ key, isReversed: isSorted && !sort.isReversed });
      cell.append(button(text, press, { id: `${name}-sort-${key}` }));
      return cell;
    };
    const cells = this.columns.map((column) =>
      sized(heading(column.key, column.heading, column.help), column),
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
      const cell = sized(el("span", { role: "gridcell", "data-column": column.key }), column);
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
   * @param {number} entry
   */
  #fill(cell, { value: read, format, hasMarks, bar, most }, entry) {
    const { figures, profile } = this;
    const value = read(figures, entry, profile);
    if (Number.isNaN(value)) return;
    const text = hasMarks ? figures.markedTime(entry, value) : format(value);
    cell.append(text);
    cell.classList.toggle("zero", value === 0);
    cell.classList.toggle("marked", /[?*]$/.test(text));
    if (bar)
      cell.append(
        barOf(bar.style, fraction(value, most), fraction(bar.inner?.(figures, entry, profile) ?? 0, most)),
      );
    else if (Number.isInteger(value)) cell.title = formatCount(value);
  }
}

/**
 * @param {HTMLElement} cell
 * @param {Sheet["columns"][number]} column
 */
function sized(cell, { width, hasMarks, bar }) {
  cell.style.width = width;
  cell.className = bar ? "with-bar" : hasMarks ? "with-marks" : "";
  return cell;
}

/**
 * @param {string} style
 * @param {number} length From 0 to 1.
 * @param {number} inner The length of its strong part.
 */
export function barOf(style, length, inner = length) {
  const bar = el("span", { class: `bar bar-${style}`, "aria-hidden": "true" });
  bar.style.setProperty("--length", `${length * 100}%`);
  bar.style.setProperty("--inner", `${inner * 100}%`);
  return bar;
}
