// Names a row: its text, its flags and where it is.

import { data, locationOf } from "./data.js";
import { el } from "./dom.js";
import { OVERFLOW, RECURSIVE, TRUNCATED } from "./figures.js";
import { codeOf, tokenize } from "./highlight.js";
/** @import { Place } from "./data.js" */

/**
 * @param {Place} place
 * @param {string} text
 */
export function titleOf(place, text = place.isNative ? place.text : place.title) {
  // A label is not Rust, and native code has a colour of its own.
  const code =
    place.kind === "section" || place.isNative ? el("code", {}, text) : codeOf(tokenize([text])[0]);
  code.className = `title kind-${place.kind}`;
  return code;
}

/**
 * Ever shorter names of the place, each of which starts with the most telling part that it still has.
 * @param {Place} place
 */
export function namesOf({ kind, text, title, line, isNative, isCalled }) {
  const lastPart = (/** @type {string} */ path) => path.slice(path.lastIndexOf(":") + 1);
  if (isNative) return [text, title, lastPart(title)];
  if (kind === "function") {
    const signature = title.replace(/^fn /, "");
    const [name] = signature.split(/(?<=\w)[(<](?![^(]*>::)/);
    return [signature, name, lastPart(name)];
  }
  if (isCalled) return [title];
  // `then` and `else` say little without their line.
  const numbered = `${line}: ${title}`;
  if (kind !== "statement" || /^(if|match)\b/.test(title)) return [numbered, title];
  const value = title.replace(/^(let .*?|[\w.*[\]]+ ?[-+*/|&^]?) ?= (?!=)|^return /, "");
  const call = /(?<![\w:])(?:\w+::)*?((?:[A-Z]\w*::)?(?!Ok\(|Err\(|Some\()\b\w+!?(?:::<.*?>)?\(.*)/.exec(
    value,
  );
  return [numbered, title, value, call?.[1] ?? value];
}

/**
 * The longest of the place's names that fits, or else the start of the shortest.
 * @param {Place} place
 * @param {number} room In characters.
 */
export function croppedName(place, room) {
  const names = namesOf(place);
  return names.find((name) => name.length <= room) ?? cropped(names[names.length - 1], room);
}

/**
 * @param {string} text
 * @param {number} room
 */
export function cropped(text, room) {
  return text.length > room ? `${text.slice(0, room - 1)}…` : text;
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
    el("bdi", {}, place.isNative ? "native" : locationOf(place)),
  );
}

/** @type {[number, string][]} */
const FLAG_WORDS = [
  [RECURSIVE, "recursive"],
  [OVERFLOW, "overflow"],
  [TRUNCATED, "callers unknown"],
];

/** @param {number} flags */
export function flagWords(flags) {
  return FLAG_WORDS.filter(([flag]) => flags & flag).map(([, word]) => word);
}

/** @param {string} word */
export function badge(word) {
  return el("span", { class: "flag" }, word);
}

/**
 * @param {Place} place
 * @param {number} flags
 */
export function flagsOf(place, flags) {
  return [...flagWords(flags), ...(place.edit ? [place.edit] : [])].map(badge);
}

/**
 * @param {Place} place
 * @param {number} flags
 */
export function located(place, flags = 0) {
  return [titleOf(place), ...flagsOf(place, flags), locationLabel(place)];
}
