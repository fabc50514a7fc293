// Names a row: its text, its flags and where it is.

import { data, locationOf } from "./data.js";
import { el } from "./dom.js";
import { OVERFLOW, RECURSIVE } from "./figures.js";
import { codeOf, tokenize } from "./highlight.js";
/** @import { Place } from "./data.js" */

/** @param {Place} place */
export function titleOf(place) {
  // A label is not Rust.
  const code = place.kind === "section" ? el("code", {}, place.title) : codeOf(tokenize([place.title])[0]);
  code.className = `title kind-${place.kind}`;
  return code;
}

/** @param {string} text */
export function remark(text) {
  return el("span", { class: "remark" }, text);
}

/** @param {Place} place */
export function locationLabel(place) {
  return el(
    "span",
    { class: "location", title: data.files[place.file].path },
    el("bdi", {}, locationOf(place)),
  );
}

/** @param {number} flags */
export function flagsOf(flags) {
  const words = [flags & RECURSIVE ? "recursive" : "", flags & OVERFLOW ? "overflow" : ""];
  return words.filter(Boolean).map((word) => el("span", { class: "flag" }, word));
}

/**
 * @param {Place} place
 * @param {number} flags
 */
export function located(place, flags = 0) {
  return [titleOf(place), ...flagsOf(flags), locationLabel(place)];
}
