// Keeps the sight in the URL's fragment, for reloading, Back and Forward, and links.

import { data, locationOf, places, threadNames } from "./data.js";
import { OVERFLOW, TRUNCATED } from "./figures.js";
import { ALL_THREADS } from "./profile.js";
import { weightsOf } from "./weights.js";
/** @import { Profile } from "./profile.js" */
/** @import { Sight, Store } from "./store.js" */

/**
 * A number for each row, from the places on its call path. Unlike the row's index it holds for another run
 * of the same code, and names no row once the code has changed.
 * @param {Profile} profile
 */
function pathHashes(profile) {
  const mix = (/** @type {number} */ hash, /** @type {number} */ value) =>
    Math.imul(hash ^ value, 0x01000193);
  const ofPlaces = places.map((place) => {
    const text = `${place.kind} ${data.functions[place.function]} ${place.line}:${place.column} ${place.text}`;
    let hash = 0x811c9dc5;
    for (let index = 0; index < text.length; index++) hash = mix(hash, text.charCodeAt(index));
    return hash;
  });
  const hashes = new Uint32Array(profile.count);
  profile.parent.forEach((parent, row) => {
    const above = mix(hashes[parent] ?? 0, profile.flags[row] & (OVERFLOW | TRUNCATED));
    hashes[row] = mix(above ^ (above >>> 15), ofPlaces[profile.place[row]]);
  });
  return hashes;
}

export class Address {
  #store;
  /** @type {Uint32Array | undefined} */
  #hashes;
  /** The fragment of the sight that is shown. */
  #written = "";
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
      const sight = this.#sightOf(new URLSearchParams(location.hash.slice(1)));
      this.#isReading = true;
      store.show(sight ?? {});
      [this.#isReading, this.#wasSearch, this.#written] = [false, false, this.#fragment()];
      notice.hidden = sight !== undefined;
      if (!sight) history.replaceState(null, "", "#");
    };
    read();
    addEventListener("popstate", read);
    store.subscribe(() => {
      notice.hidden = true;
      this.#write();
    });
    // A held key is one step, and browsers refuse to write the address as fast as it repeats.
    addEventListener("keydown", (event) => (this.#isKeyHeld = event.repeat), true);
    for (const type of ["keyup", "blur"]) {
      addEventListener(type, () => {
        this.#isKeyHeld = false;
        this.#write();
      });
    }
  }

  #write() {
    if (this.#isReading || this.#isKeyHeld) return;
    const fragment = this.#fragment();
    if (fragment === this.#written) return;
    const withoutSearch = (/** @type {string} */ text) =>
      text
        .split("&")
        .filter((field) => field !== "" && !field.startsWith("search="))
        .join();
    const isSearch =
      this.#store.search !== undefined && withoutSearch(fragment) === withoutSearch(this.#written);
    // The letters of one search are one step.
    history[isSearch && this.#wasSearch ? "replaceState" : "pushState"](null, "", `#${fragment}`);
    [this.#written, this.#wasSearch] = [fragment, isSearch];
  }

  #rowHashes() {
    return (this.#hashes ??= pathHashes(this.#store.merged));
  }

  /** Has only what differs from the default. */
  #fragment() {
    const { choices, selection, search, weight, defaultWeight, profile, zoom } = this.#store;
    const pathOf = (/** @type {number} */ row) => this.#rowHashes()[row].toString(36);
    const chosen = [...choices].map(([name, { word, words }]) => [name, word !== words[0] && word]);
    const fields = Object.entries({
      ...Object.fromEntries(chosen),
      at: !selection.isDefault && locationOf(selection.place),
      path: !selection.isDefault && selection.row >= 0 && pathOf(selection.row),
      search: search?.pattern,
      weight: weight !== defaultWeight && weight.column,
      thread: threadNames[profile.thread],
      zoom: zoom && [pathOf(zoom.row), zoom.depth, zoom.count].join("."),
    });
    const given = fields.filter(([, value]) => value).map(([name, value]) => [name, String(value)]);
    return String(new URLSearchParams(given)).replaceAll("%3A", ":").replaceAll("%2F", "/");
  }

  /**
   * Nothing, unless this page has all that the fields name.
   * @param {URLSearchParams} fields
   * @returns {Sight | undefined}
   */
  #sightOf(fields) {
    const { merged, choices } = this.#store;
    const rowOf = (path = "") =>
      /^[0-9a-z]{1,7}$/.test(path) ? this.#rowHashes().indexOf(parseInt(path, 36)) : -1;
    /** @type {Sight} */
    const sight = { words: new Map() };
    /** @type {(name: string, value: string) => unknown} Truthy if the value is known. */
    const take = (name, value) => {
      switch (name) {
        case "at":
          return (sight.place = places.find((place) => locationOf(place) === value));
        case "path":
          return (sight.row = rowOf(value)) >= 0;
        case "search":
          return (sight.pattern = value);
        case "weight":
          return (sight.weight = weightsOf(merged).find(({ column }) => column === value));
        case "thread":
          return (sight.thread = data.parts ? threadNames.indexOf(value) : ALL_THREADS) >= 0;
        case "zoom": {
          const [, path, depth, count] = /^(\w+)\.([1-9]\d*)\.([1-9]\d*)$/.exec(value) ?? [];
          sight.zoom = { row: rowOf(path), depth: Number(depth), count: Number(count) };
          return sight.zoom.row >= 0;
        }
        default:
          return choices.get(name)?.words.includes(value) && sight.words?.set(name, value);
      }
    };
    return [...fields].every(([name, value]) => take(name, value)) ? sight : undefined;
  }
}
