// Buttons that show and make a view's choices.

import { button, el } from "./dom.js";
/** @import { Store } from "./store.js" */

/**
 * A button that stays pressed.
 * @param {Store} store
 * @param {string} name Of its choice.
 * @param {string} text
 * @param {{title?: string, startsOn?: boolean}} options
 */
export function toggle(store, name, text, { title = "", startsOn = false } = {}) {
  const choice = store.choice(name, startsOn ? ["on", "off"] : ["off", "on"]);
  const isOn = () => choice.word === "on";
  const element = button(text, () => choice.choose(isOn() ? "off" : "on"), { title });
  store.subscribe(() => (element.ariaPressed = String(isOn())));
  return { element, isOn };
}

/**
 * Buttons of which one is pressed, the first to begin with. The choice has their texts in lower case.
 * @param {Store} store
 * @param {string} name Of its choice.
 * @param {string} label
 * @param {string[]} texts
 */
export function segments(store, name, label, texts) {
  const choice = store.choice(
    name,
    texts.map((text) => text.toLowerCase()),
  );
  const buttons = texts.map((text, index) => button(text, () => choice.choose(choice.words[index])));
  store.subscribe(() =>
    buttons.forEach((each, index) => (each.ariaPressed = String(choice.word === choice.words[index]))),
  );
  return {
    element: el("span", { class: "segments", role: "group", "aria-label": label }, ...buttons),
    choice,
  };
}

/**
 * A part of the page that folds away.
 * @param {Store} store
 * @param {string} name Of its choice, and its id.
 * @param {string} heading
 * @param {HTMLElement} content
 */
export function foldable(store, name, heading, content) {
  const choice = store.choice(name, ["on", "off"], { isLayout: true });
  const summary = el("summary", {}, heading);
  const element = el("details", { id: name }, summary, content);
  summary.addEventListener("click", (event) => {
    event.preventDefault();
    choice.choose(element.open ? "off" : "on");
  });
  store.subscribe(() => (element.open = choice.word === "on"));
  return element;
}

/**
 * One choice, for the tree and the flame graph. A profile without native code gets no button.
 * @param {Store} store
 */
export function nativeToggle(store) {
  const title = "Shows std, dependencies and C below the lines that called them (n)";
  const { element, isOn } = toggle(store, "native", "Native code", { title, startsOn: true });
  return { elements: store.merged.hasNative ? [element] : [], isOn };
}
