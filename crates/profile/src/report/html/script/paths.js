// Names rows in the address.

import { data, places } from "./data.js";
import { OVERFLOW, TRUNCATED } from "./figures.js";

/**
 * A number for each row, from the places on its call path. Unlike the row's index it holds for another run
 * of the same code, and names no row once the code has changed.
 */
function pathHashes() {
  const { rows } = data;
  const mix = (/** @type {number} */ hash, /** @type {number} */ value) =>
    Math.imul(hash ^ value, 0x01000193);
  const ofPlaces = places.map((place) => {
    const text = `${place.kind} ${data.functions[place.function]} ${place.line}:${place.column} ${place.text}`;
    let hash = 0x811c9dc5;
    for (let index = 0; index < text.length; index++) hash = mix(hash, text.charCodeAt(index));
    return hash;
  });
  const hashes = new Uint32Array(rows.parent.length);
  rows.parent.forEach((parent, row) => {
    const above = mix(hashes[parent] ?? 0, rows.flags[row] & (OVERFLOW | TRUNCATED));
    hashes[row] = mix(above ^ (above >>> 15), ofPlaces[rows.place[row]]);
  });
  return hashes;
}

/** @type {Uint32Array | undefined} */
let rowHashes;

/** @param {number} row */
export function pathOfRow(row) {
  return (rowHashes ??= pathHashes())[row].toString(36);
}

/** It is -1 if no row has the path. */
export function rowOfPath(path = "") {
  return /^[0-9a-z]{1,7}$/.test(path) ? (rowHashes ??= pathHashes()).indexOf(parseInt(path, 36)) : -1;
}
