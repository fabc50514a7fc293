// What the histories of drops and stalls share: whose events they are, and how one is named and selected.

import { places, threadNames } from "./data.js";
import { remark } from "./labels.js";
import { ALL_THREADS } from "./profile.js";
/** @import { RunEvent } from "./data.js" */
/** @import { Grid } from "./grid.js" */
/** @import { Store } from "./store.js" */

/**
 * @param {RunEvent} event
 * @param {number} thread
 */
export function isOnThread({ threads }, thread) {
  return thread === ALL_THREADS || threads.includes(thread);
}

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
 * Leaves the cursor where it is, if that is on the selected line, and else moves it to the first row that is.
 * @param {Grid} grid
 * @param {number[]} entries
 * @param {(index: number) => boolean} isOnSelectedLine
 */
export function followSelection(grid, entries, isOnSelectedLine) {
  grid.setCursor(
    isOnSelectedLine(grid.cursor) ? grid.cursor : entries.findIndex((_, index) => isOnSelectedLine(index)),
  );
}
