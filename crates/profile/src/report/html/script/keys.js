// Keeps the keys working wherever the focus is, and returns it to a pane after the mouse has used a control.

import { handleKey } from "./dom.js";

const PANE = ".grid, #flame, #lanes";
/** What a pane does with these, it also does while a button has the focus. */
const PANE_KEYS = /^(Arrow.*|Page.*|Home|End|Backspace|Escape|\*)$/;

/**
 * @param {Record<string, () => void>} keys Those that work everywhere.
 * @param {() => void} focusView
 */
export function bindKeys(keys, focusView) {
  /** @type {HTMLElement | null} */
  let pane = null;
  let isByMouse = false;
  const isIn = (/** @type {Event} */ { target }, /** @type {string} */ selector) =>
    target instanceof Element && target.closest(selector) !== null;
  const focusPane = () => (pane?.checkVisibility({ visibilityProperty: true }) ? pane.focus() : focusView());

  document.addEventListener("focusin", ({ target }) => {
    if (target instanceof Element) pane = target.closest(PANE) ?? pane;
  });
  document.addEventListener("pointerdown", () => (isByMouse = true), true);
  document.addEventListener("keydown", () => (isByMouse = false), true);
  document.addEventListener("click", (event) => {
    if (isByMouse && isIn(event, "[role=tab]")) focusView();
    else if (isByMouse && isIn(event, "button, summary")) focusPane();
  });
  document.addEventListener("change", (event) => isByMouse && isIn(event, "select") && focusPane());
  document.addEventListener("keydown", (event) => {
    if (isIn(event, "input, dialog[open]")) return;
    handleKey(event, keys);
    const isHeard = event.target instanceof Element && event.target.matches(`${PANE}, select, #details`);
    if (isHeard || event.defaultPrevented || !event.isTrusted || !PANE_KEYS.test(event.key)) return;
    focusPane();
    const { key, repeat, altKey, ctrlKey, metaKey, shiftKey } = event;
    const held = { altKey, ctrlKey, metaKey, shiftKey };
    const copy = new KeyboardEvent("keydown", { key, repeat, ...held, cancelable: true });
    if (document.activeElement?.dispatchEvent(copy) === false) event.preventDefault();
  });
}
