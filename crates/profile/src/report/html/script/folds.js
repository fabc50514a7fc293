// Which rows of the tree are open. The address has the user's steps, from which that follows.

import { pathOfRow, rowOfPath } from "./paths.js";
/** @import { Store } from "./store.js" */

/** A tree of at most this many rows starts expanded, and a larger one only where it is hot. */
const SMALL_TREE = 200;
const HOT_SHARE = 0.1;

/** @typedef {"open" | "shut" | "below" | "to"} Fold Of a row, of all below it too, or of all above it. */

export class Folds {
  #profile;
  #usual;
  #isOpen;
  /** The steps that `#isOpen` has. */
  #applied = "";

  /** @param {Store} store */
  constructor(store) {
    const profile = (this.#profile = store.merged);
    const [{ count, total, whole }, { metric }] = [profile, store.defaultWeight];
    const least = count <= SMALL_TREE ? 0 : whole[metric] * HOT_SHARE;
    // Native code is deep, and opens a level at a time.
    this.#usual = new Uint8Array(count);
    for (let row = 0; row < count; row++)
      if (total[metric][row] >= least && !profile.placeOf(row).isNative) this.#usual[row] = 1;
    this.#isOpen = this.#usual.slice();
    const form = /^((all|none|(open|shut|below|to)-\w+)(\.|$))+$/;
    this.choice = store.choice("folds", [""], { form, isLayout: true });
  }

  /** For each row. */
  get isOpen() {
    if (this.#applied !== this.choice.word) {
      this.#isOpen.set(this.#usual);
      for (const step of (this.#applied = this.choice.word).split(".")) this.#apply(step);
    }
    return this.#isOpen;
  }

  /** @param {string} step One that names no row of this run does nothing. */
  #apply(step) {
    const [{ parent, end }, [fold, path]] = [this.#profile, step.split("-")];
    if (fold === "all" || fold === "none") this.#isOpen.fill(Number(fold === "all"));
    const row = rowOfPath(path);
    if (row < 0) return;
    if (fold !== "to") this.#isOpen.fill(Number(fold !== "shut"), row, fold === "below" ? end[row] : row + 1);
    else for (let above = parent[row]; above >= 0; above = parent[above]) this.#isOpen[above] = 1;
  }

  /**
   * The choice's word after one more step.
   * @param {Fold} fold
   * @param {number} row
   */
  after(fold, row) {
    const path = pathOfRow(row);
    const undone = (fold === "to" ? [fold] : ["open", "shut", fold]).map((fold) => `${fold}-${path}`);
    const steps = this.choice.word.split(".").filter((step) => step !== "" && !undone.includes(step));
    return [...steps, `${fold}-${path}`].join(".");
  }

  /**
   * Opens the rows above one, during a change of the store.
   * @param {number} row
   */
  openTo(row) {
    const [{ parent }, { isOpen }] = [this.#profile, this];
    let above = parent[row];
    while (above >= 0 && isOpen[above]) above = parent[above];
    if (above >= 0) this.choice.word = this.after("to", row);
  }
}
