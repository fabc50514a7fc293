// Keeps the sight in the URL's fragment, for reloading, Back and Forward, and links.

import { data, locationOf, namesFile, places, splitLocation, threadNames } from "./data.js";
import { pathOfRow, rowOfPath } from "./paths.js";
import { ALL_THREADS, BOUNDS, INTERVALS, nearestBound, rangeBetween } from "./scope.js";
import { weightsOf } from "./weights.js";
/** @import { Profile } from "./profile.js" */
/** @import { Sight, Store } from "./store.js" */

/** Browsers refuse to write the address as often as a list scrolls. In milliseconds. */
const WRITING_PAUSE = 320;
/** @type {Record<string, number>} */
const NANOS_IN = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9, m: 6e10, h: 3.6e12 };

/**
 * The shortest time that leads back to a bound.
 * @param {number} bound
 */
function momentText(bound) {
  let decimals = 2;
  const seconds = () => Number((BOUNDS[bound] / 1e9).toFixed(decimals));
  while (decimals < 9 && nearestBound(seconds() * 1e9) !== bound) decimals++;
  return `${seconds()
    .toFixed(decimals)
    .replace(/\.?0+$/, "")}s`;
}

/**
 * In nanoseconds, or NaN.
 * @param {string} text
 */
function parseMoment(text) {
  const [, number, unit] = /^(\d*\.?\d+) ?([nuµm]?s|m|h)?$/.exec(text.trim().toLowerCase()) ?? [];
  return Number(number) * NANOS_IN[unit ?? "s"];
}

/**
 * A line as people give it. Of files with one name, it is that in which the line costs most.
 * @param {string} location
 * @param {Profile} profile
 */
function placeAt(location, { lines, basis }) {
  const { file, line } = splitLocation(location);
  const found = places.filter((place) => place.line === line && namesFile(file, place.file));
  const cost = (/** @type {number} */ lineId) => lines.total[basis][lines.entries.get(lineId) ?? -1] ?? 0;
  const exact = found.find((place) => locationOf(place) === location);
  return exact ?? found.sort((a, b) => cost(b.lineId) - cost(a.lineId)).at(0);
}

export class Address {
  #store;
  /** The fragment of the sight that is shown, and its fields that make a step for Back. */
  #written = "";
  #step = "";
  #isPausing = false;
  #isReading = false;
  #isKeyHeld = false;
  #wasSearch = false;

  /**
   * Shows the fragment's sight, and from then on keeps the two in step.
   * @param {Store} store
   * @param {HTMLElement} notice Is shown when a fragment is refused.
   */
  constructor(store, notice) {
    this.#store = store;
    const read = () => {
      const fields = new URLSearchParams(location.hash.slice(1));
      const sight = this.#sightOf(fields);
      this.#isReading = true;
      store.show(sight ?? {});
      notice.hidden = sight !== undefined;
      for (const [name, scroller] of store.scrollers) scroller().position = (sight && fields.get(name)) ?? "";
      [this.#isReading, this.#wasSearch] = [false, false];
      [this.#written, this.#step] = this.#fragments();
      if (!sight) history.replaceState(null, "", "#");
    };
    read();
    addEventListener("popstate", read);
    store.subscribe(() => {
      notice.hidden = true;
      this.#write();
    });
    for (const type of ["scroll", "pointerup"]) addEventListener(type, () => this.#writeSoon(), true);
    // A held key is one step, and browsers refuse to write the address as fast as it repeats.
    addEventListener("keydown", (event) => (this.#isKeyHeld = event.repeat), true);
    for (const type of ["keyup", "blur"]) {
      addEventListener(type, () => {
        this.#isKeyHeld = false;
        this.#write();
      });
    }
  }

  #writeSoon() {
    if (this.#isPausing) return;
    this.#isPausing = true;
    setTimeout(() => {
      this.#isPausing = false;
      this.#write();
    }, WRITING_PAUSE);
  }

  #write() {
    if (this.#isReading || this.#isKeyHeld) return;
    const [fragment, step] = this.#fragments();
    if (fragment === this.#written) return;
    const withoutSearch = (/** @type {string} */ text) =>
      text
        .split("&")
        .filter((field) => field !== "" && !field.startsWith("search="))
        .join();
    const isSearch = this.#store.search !== undefined && withoutSearch(step) === withoutSearch(this.#step);
    // The letters of one search are one step, and scrolling is none.
    const isStep = step !== this.#step && !(isSearch && this.#wasSearch);
    history[isStep ? "pushState" : "replaceState"](null, "", `#${fragment}`);
    if (step !== this.#step) this.#wasSearch = isSearch;
    [this.#written, this.#step] = [fragment, step];
  }

  /** With and without the layout. They have only what differs from the default. */
  #fragments() {
    const { choices, scrollers, selection, search, chosenWeight, defaultWeight, profile, zoom } = this.#store;
    const { thread, range } = profile.scope;
    const chosen = (/** @type {boolean} */ isLayout) =>
      [...choices]
        .filter(([, choice]) => choice.isLayout === isLayout)
        .map(([name, { word, words }]) => [name, word !== words[0] && word]);
    const step = Object.entries({
      ...Object.fromEntries(chosen(false)),
      at: !selection.isDefault && locationOf(selection.place),
      path: !selection.isDefault && selection.row >= 0 && pathOfRow(selection.row),
      search: search?.pattern,
      weight: chosenWeight !== defaultWeight && chosenWeight.column,
      thread: threadNames[thread],
      from: range && range[0] > 0 && momentText(range[0]),
      to: range && range[1] < INTERVALS && momentText(range[1]),
      zoom: zoom && [pathOfRow(zoom.row), zoom.depth, zoom.count].join("."),
    });
    const layout = [
      ...chosen(true),
      ...[...scrollers].map(([name, scroller]) => [name, scroller().position]),
    ];
    return [[...step, ...layout], step].map((fields) => {
      const given = fields.filter(([, value]) => value).map(([name, value]) => [String(name), String(value)]);
      return String(new URLSearchParams(given)).replaceAll("%3A", ":").replaceAll("%2F", "/");
    });
  }

  /**
   * Nothing, unless this page has all that the fields name.
   * @param {URLSearchParams} fields
   * @returns {Sight | undefined}
   */
  #sightOf(fields) {
    const { merged, choices, scrollers } = this.#store;
    const moments = { from: BOUNDS[0], to: Infinity };
    /** @type {Sight} */
    const sight = { words: new Map() };
    /** @type {(name: string, value: string) => unknown} Truthy if the value is known. */
    const take = (name, value) => {
      switch (name) {
        case "at":
          return (sight.place = placeAt(value, merged));
        case "path":
          return (sight.row = rowOfPath(value)) >= 0;
        case "search":
          return (sight.pattern = value);
        case "weight":
          return (sight.weight = weightsOf(merged).find(({ column }) => column === value));
        case "thread":
          return (sight.thread = data.parts ? threadNames.indexOf(value) : ALL_THREADS) >= 0;
        case "from":
        case "to":
          return data.timeline && (moments[name] = parseMoment(value)) >= 0;
        case "zoom": {
          const [, path, depth, count] = /^(\w+)\.([1-9]\d*)\.([1-9]\d*)$/.exec(value) ?? [];
          sight.zoom = { row: rowOfPath(path), depth: Number(depth), count: Number(count) };
          return sight.zoom.row >= 0;
        }
        default:
          if (scrollers.has(name)) return /^(at)?\d+(\.\d+)?$/.test(value);
          return choices.get(name)?.accepts(value) && sight.words?.set(name, value);
      }
    };
    if (![...fields].every(([name, value]) => take(name, value))) return undefined;
    if (!fields.has("from") && !fields.has("to")) return sight;
    const { from, to } = moments;
    const isInRun = from < to && from < BOUNDS[INTERVALS] && to > BOUNDS[0];
    return isInRun ? { ...sight, range: rangeBetween(from, to) } : undefined;
  }
}
