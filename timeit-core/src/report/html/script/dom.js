// Builds elements. Strings only ever become text nodes, so users' text stays text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * An element of `page.html`.
 * @param {string} selector
 */
export function pagePart(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @param {string} text
 * @param {() => void} press
 * @param {Record<string, string>} attributes
 */
export function button(text, press, attributes = {}) {
  const element = el("button", { type: "button", ...attributes }, text);
  element.addEventListener("click", press);
  return element;
}

/**
 * A button that stays pressed.
 * @param {string} text
 * @param {(isOn: boolean) => void} change
 */
export function toggle(text, change) {
  const press = () => {
    const isOn = element.ariaPressed !== "true";
    element.ariaPressed = String(isOn);
    change(isOn);
  };
  const element = button(text, press, { "aria-pressed": "false" });
  return element;
}

/**
 * Buttons of which one is pressed, the first to begin with.
 * @param {string} label
 * @param {string[]} words
 * @param {(index: number) => void} change
 */
export function segments(label, words, change) {
  const buttons = words.map((word, index) => {
    const press = () => {
      buttons.forEach((other, position) => (other.ariaPressed = String(position === index)));
      change(index);
    };
    return button(word, press, { "aria-pressed": String(index === 0) });
  });
  return el("span", { class: "segments", role: "group", "aria-label": label }, ...buttons);
}

/**
 * Runs the key's action, if it has one. Combinations stay the browser's.
 * @param {KeyboardEvent} event
 * @param {Partial<Record<string, () => void>>} actions
 */
export function handleKey(event, actions) {
  const action = actions[event.key];
  // Many keyboards type brackets with AltGr, which Windows reports as Ctrl+Alt.
  const isCombination = event.metaKey || event.ctrlKey !== event.altKey;
  if (!action || isCombination || event.defaultPrevented) return;
  event.preventDefault();
  action();
}
