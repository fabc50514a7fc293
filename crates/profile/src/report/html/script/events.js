// What the histories of drops and stalls share: whose events they are, and how one is named and selected.

import { places, threadNames } from "./data.js";
import { remark } from "./labels.js";
/** @import { RunEvent } from "./data.js" */
/** @import { Grid } from "./grid.js" */
/** @import { Choice, Store } from "./store.js" */

/** @param {RunEvent} event */
export function threadOf({ thread, threads }) {
  return threads.length === 1 ? threadNames[threads[0]] : thread;
}

/** @param {RunEvent} event */
export function whereabouts(event) {
  const { thread, threads, call_path } = event;
  const on =
    threads.length > 1 ? `one of ${threads.length} threads named ${thread}` : `thread ${threadOf(event)}`;
  return remark(`on ${on}, in ${call_path}`);
}

/**
 * The innermost place of the event that is in the user's code, if any is.
 * @param {RunEvent} event
 */
export function lineOfEvent({ path }) {
  return path.findLast((place) => !places[place].isNative) ?? path[0];
}

/**
 * Selects the row on the event's call path, or else its line.
 * @param {Store} store
 * @param {RunEvent} event
 */
export function selectEvent(store, event) {
  const { profile } = store;
  /** @type {number | undefined} */
  let row = -1;
  for (const step of event.path) {
    const { identity } = places[step];
    if (row !== undefined)
      row = profile.children(row).find((child) => profile.placeOf(child).identity === identity);
  }
  if (row === undefined) store.selectLine(places[lineOfEvent(event)]);
  else store.selectRow(row);
}

/**
 * Puts the cursor on the entry that was picked, if that is on the selected line, and else on the first that is.
 * @param {Grid} grid
 * @param {number[]} entries
 * @param {(index: number) => boolean} isOnSelectedLine
 * @param {Choice} picked
 */
export function followSelection(grid, entries, isOnSelectedLine, picked) {
  const index = entries.indexOf(parseInt(picked.word));
  if (!isOnSelectedLine(index)) picked.word = "";
  grid.setCursor(picked.word ? index : entries.findIndex((_, index) => isOnSelectedLine(index)));
}

/**
 * The choice that names the selected entry of a history.
 * @param {Store} store
 * @param {"stall" | "drop"} name
 */
export function pickedEntry(store, name) {
  return store.choice(name, [""], { form: /^\d+$/ });
}
