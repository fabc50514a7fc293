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
 * The width of a character in the element's font, which has one width.
 * @param {HTMLElement} element
 */
export function characterWidth(element) {
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d")
  );
  context.font = fontOf(element);
  return context.measureText("0").width;
}

/** @param {HTMLElement} element */
export function fontOf(element) {
  const { fontSize, fontFamily } = getComputedStyle(element);
  return `${fontSize} ${fontFamily}`;
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, number>} shares Of its parent, from 0 to 1, by CSS property.
 */
export function spanning(element, shares) {
  for (const [name, share] of Object.entries(shares)) element.style.setProperty(name, `${share * 100}%`);
  return element;
}

/**
 * Shows it beside the pointer, or hides it if there are no lines.
 * @param {HTMLElement} tooltip
 * @param {MouseEvent} event
 * @param {(Node | string)[][]} lines
 */
export function showTooltip(tooltip, { clientX, clientY }, lines) {
  tooltip.hidden = lines.length === 0;
  tooltip.replaceChildren(...lines.map((line) => el("div", {}, ...line)));
  const left = Math.max(0, Math.min(clientX + 12, innerWidth - tooltip.offsetWidth - 4));
  const fitsBelow = clientY + 18 + tooltip.offsetHeight < innerHeight;
  tooltip.style.translate = `${left}px ${fitsBelow ? clientY + 18 : clientY - 8 - tooltip.offsetHeight}px`;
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
