// What the page shows, apart from its data: the thread and range, the weight, the search, the selection, the
// zoom, and each view's choices. `address.js` keeps all of it in the URL.

import { changeOf, prominence } from "./changes.js";
import { data, places } from "./data.js";
import { Profile } from "./profile.js";
import { largest } from "./ranking.js";
import { ALL_THREADS } from "./scope.js";
import { Search } from "./search.js";
import { WEIGHTS, weightsOf } from "./weights.js";
/** @import { Place } from "./data.js" */
/** @import { Range, Scope } from "./scope.js" */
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
 * @property {(word: string) => boolean} accepts
 * @property {boolean} isLayout Whether a change of it is no step for Back.
 *
 * @typedef {object} Scroller
 * @property {string} position Empty where it would be anyway. Else the rows above the view, or `at` and the
 *   rows in view above the selected one.
 *
 * @typedef {object} Stops The matches of the search, in the order in which a view lists them.
 * @property {string} noun
 * @property {number} count
 * @property {number} current The selected one, or -1.
 * @property {(stop: number) => void} go
 *
 * @typedef {object} Sight What is left out has its default.
 * @property {number} [thread]
 * @property {Range} [range]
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
 * @property {Scroller} scroller
 * @property {() => Stops} [stops] Without them, a search steps through the lines by their own cost.
 */

export class Store {
  /** @type {(() => void)[]} */
  #listeners = [];
  /** All threads together, in the whole run. */
  merged = new Profile({ thread: ALL_THREADS });
  profile = this.merged;
  /** By plain time, idle or preempted threads may bury the lines that work. */
  defaultWeight = weightsOf(this.merged).find(({ metric }) => metric === data.weight) ?? WEIGHTS[0];
  chosenWeight = this.defaultWeight;
  /** @type {Search | undefined} */
  search;
  /** @type {Selection} */
  selection = this.#hottest();
  /** @type {Zoom | undefined} */
  zoom;
  /** @type {Map<string, Choice>} */
  choices = new Map();
  /** @type {Map<string, () => Scroller>} */
  scrollers = new Map();
  /** Whether the change that listeners hear of comes from the address. */
  isRestoring = false;

  /** The chosen one, except while the thread or range is one for which it was not measured. */
  get weight() {
    return (
      [this.chosenWeight, this.defaultWeight].find(({ metric }) => this.profile.has(metric)) ?? WEIGHTS[0]
    );
  }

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
   * @param {{form?: RegExp, isLayout?: boolean}} options `form` is that of further words.
   */
  choice(name, words, { form, isLayout = false } = {}) {
    const accepts = (/** @type {string} */ word) => words.includes(word) || (form?.test(word) ?? false);
    const choose = (/** @type {string} */ word) => {
      choice.word = word;
      this.#changed();
    };
    /** @type {Choice} */
    const choice = this.choices.get(name) ?? { words, word: words[0], choose, accepts, isLayout };
    this.choices.set(name, choice);
    return choice;
  }

  /** @returns {Selection} */
  #hottest() {
    const { lines } = this.profile;
    const { metric } = this.weight;
    const shown = lines.shown();
    if (shown.length === 0) return { place: places[0], row: -1, isDefault: true };
    const [own, old] = [lines.own[lines.basisOf(metric)], lines.old?.own[metric]];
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
   * Selects the place's line, and shows the whole profile if the line did not run in the chosen part.
   * @param {Place} place
   */
  goTo(place) {
    if (!this.profile.lines.entries.has(place.lineId)) this.#useScope(this.merged.scope);
    this.selectLine(place);
  }

  /** @param {Scope} scope */
  #useScope(scope, pattern = this.search?.pattern) {
    const isOf = (/** @type {Profile} */ { scope: { thread, range } }) =>
      thread === scope.thread && String(range) === String(scope.range);
    this.profile = [this.profile, this.merged].find(isOf) ?? new Profile(scope);
    if (this.search?.profile !== this.profile || this.search.pattern !== pattern)
      this.search = pattern ? new Search(this.profile, pattern) : undefined;
  }

  /** @param {Partial<Scope>} change */
  setScope(change) {
    this.#useScope({ ...this.profile.scope, ...change });
    if (this.selection.isDefault || !this.profile.isPresent[this.selection.row])
      this.selection = this.#hottest();
    this.#changed();
  }

  /** @param {Weight} weight */
  setWeight(weight) {
    this.chosenWeight = weight;
    // Tables follow the weight again, but the order of first runs is none of a weight.
    for (const [name, choice] of this.choices)
      if (name.endsWith("-sort") && choice.word !== "first") choice.word = choice.words[0];
    if (this.selection.isDefault) this.selection = this.#hottest();
    this.#changed();
  }

  /** @param {string} pattern */
  setSearch(pattern) {
    this.#useScope(this.profile.scope, pattern);
    this.#changed();
  }

  /** @param {Zoom | undefined} zoom */
  setZoom(zoom) {
    this.zoom = zoom;
    this.#changed();
  }

  /** @param {Sight} sight */
  show({ thread = ALL_THREADS, range, weight = this.defaultWeight, pattern = "", row, place, zoom, words }) {
    this.chosenWeight = weight;
    this.#useScope({ thread, range }, pattern);
    if (row !== undefined && this.profile.isPresent[row]) this.selection = this.#ofRow(row);
    else this.selection = place ? this.#ofLine(place) : this.#hottest();
    this.zoom = zoom;
    for (const [name, choice] of this.choices) choice.word = words?.get(name) ?? choice.words[0];
    this.isRestoring = true;
    this.#changed();
    this.isRestoring = false;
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
