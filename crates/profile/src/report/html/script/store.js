// What the page shows, apart from its data: the thread, the weight, the search, the selection, the zoom, and
// each view's choices. `address.js` keeps all of it in the URL.

import { changeOf, prominence } from "./changes.js";
import { data, places } from "./data.js";
import { ALL_THREADS, Profile } from "./profile.js";
import { largest } from "./ranking.js";
import { Search } from "./search.js";
import { WEIGHTS, weightsOf } from "./weights.js";
/** @import { Place } from "./data.js" */
/** @import { Weight } from "./weights.js" */

/**
 * @typedef {object} Selection
 * @property {Place} place For a row of native code, that of the line above it.
 * @property {number} row It is -1 where the place has no row, as on another thread.
 * @property {boolean} [isDefault] Whether it is the hottest line, for want of a choice by the user.
 *
 * @typedef {object} Zoom The frames that fill the flame graph: `count` siblings, from the one at `depth`
 *   that has the weight of `row`.
 * @property {number} row
 * @property {number} depth
 * @property {number} count
 *
 * @typedef {object} Choice One of a few words, the first to begin with.
 * @property {string[]} words
 * @property {string} word
 * @property {(word: string) => void} choose
 *
 * @typedef {object} Sight What is left out has its default.
 * @property {number} [thread]
 * @property {Weight} [weight]
 * @property {string} [pattern]
 * @property {number} [row]
 * @property {Place} [place]
 * @property {Zoom} [zoom]
 * @property {Map<string, string>} [words] By the names of choices.
 *
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => void} update Catches up with the store. It is called only while the view is visible.
 * @property {() => void} focus
 */

export class Store {
  /** @type {(() => void)[]} */
  #listeners = [];
  /** All threads together. */
  merged = new Profile(ALL_THREADS);
  profile = this.merged;
  /** By plain time, idle or preempted threads may bury the lines that work. */
  defaultWeight = WEIGHTS.find(({ metric }) => metric === data.weight) ?? WEIGHTS[0];
  weight = this.defaultWeight;
  /** @type {Search | undefined} */
  search;
  /** @type {Selection} */
  selection = this.#hottest();
  /** @type {Zoom | undefined} */
  zoom;
  /** @type {Map<string, Choice>} */
  choices = new Map();

  /** @param {() => void} listener Called after each change. */
  subscribe(listener) {
    this.#listeners.push(listener);
  }

  #changed() {
    for (const listener of this.#listeners) listener();
  }

  /**
   * The choice of this name, which is added if it is new.
   * @param {string} name
   * @param {string[]} words
   */
  choice(name, words) {
    const choose = (/** @type {string} */ word) => {
      choice.word = word;
      this.#changed();
    };
    /** @type {Choice} */
    const choice = this.choices.get(name) ?? { words, word: words[0], choose };
    this.choices.set(name, choice);
    return choice;
  }

  /** @returns {Selection} */
  #hottest() {
    const { lines } = this.profile;
    const { metric } = this.weight;
    const shown = lines.shown();
    if (shown.length === 0) return { place: places[0], row: -1, isDefault: true };
    const isActive = metric === "time_ns" && this.profile.has("active_ns");
    const [own, old] = [lines.own[isActive ? "active_ns" : metric], lines.old?.own[metric]];
    // The source should open on a line of the user's.
    const working = shown.filter((entry) => !lines.placeOf(entry).isNative);
    const costs = old ? own.map((_, entry) => prominence(changeOf(lines, entry, "own", metric))) : own;
    const row = lines.heaviestRow(largest(working.length > 0 ? working : shown, costs), metric);
    return { ...this.#ofRow(row), isDefault: true };
  }

  /** @param {number} row */
  #ofRow(row) {
    return { place: this.profile.lineOf(row), row };
  }

  /** @param {Place} place */
  #ofLine(place) {
    const { lines } = this.profile;
    const entry = lines.entries.get(place.lineId);
    return entry === undefined
      ? { place, row: -1 }
      : this.#ofRow(lines.heaviestRow(entry, this.weight.metric));
  }

  /** @param {number} row */
  selectRow(row) {
    this.selection = this.#ofRow(row);
    this.#changed();
  }

  /**
   * Selects the place's line, on the call path where it weighs most.
   * @param {Place} place
   */
  selectLine(place) {
    this.selection = this.#ofLine(place);
    this.#changed();
  }

  /**
   * Selects the place's line, and shows all threads if the chosen one did not run it.
   * @param {Place} place
   */
  goTo(place) {
    if (!this.profile.lines.entries.has(place.lineId)) this.#useThread(ALL_THREADS);
    this.selectLine(place);
  }

  /** @param {number} thread */
  #useThread(thread, pattern = this.search?.pattern) {
    if (thread !== this.profile.thread)
      this.profile = thread === ALL_THREADS ? this.merged : new Profile(thread);
    if (!weightsOf(this.profile).includes(this.weight)) this.weight = WEIGHTS[0];
    if (this.search?.profile !== this.profile || this.search.pattern !== pattern)
      this.search = pattern ? new Search(this.profile, pattern) : undefined;
  }

  /** @param {number} thread */
  setThread(thread) {
    this.#useThread(thread);
    if (this.selection.isDefault || !this.profile.isPresent[this.selection.row])
      this.selection = this.#hottest();
    this.#changed();
  }

  /** @param {Weight} weight */
  setWeight(weight) {
    this.weight = weight;
    // Tables follow the weight again.
    for (const [name, choice] of this.choices) if (name.endsWith("-sort")) choice.word = choice.words[0];
    if (this.selection.isDefault) this.selection = this.#hottest();
    this.#changed();
  }

  /** @param {string} pattern */
  setSearch(pattern) {
    this.#useThread(this.profile.thread, pattern);
    this.#changed();
  }

  /** @param {Zoom | undefined} zoom */
  setZoom(zoom) {
    this.zoom = zoom;
    this.#changed();
  }

  /** @param {Sight} sight */
  show({ thread = ALL_THREADS, weight = this.defaultWeight, pattern = "", row, place, zoom, words }) {
    this.weight = weight;
    this.#useThread(thread, pattern);
    if (row !== undefined && this.profile.isPresent[row]) this.selection = this.#ofRow(row);
    else this.selection = place ? this.#ofLine(place) : this.#hottest();
    this.zoom = zoom;
    for (const [name, choice] of this.choices) choice.word = words?.get(name) ?? choice.words[0];
    this.#changed();
  }
}

/** Makes a test of whether any of its arguments differs from the call before. */
export function watcher() {
  /** @type {unknown[] | undefined} */
  let last;
  return (/** @type {unknown[]} */ ...values) => {
    const hasChanged = !last || values.some((value, index) => value !== last?.[index]);
    last = values;
    return hasChanged;
  };
}
