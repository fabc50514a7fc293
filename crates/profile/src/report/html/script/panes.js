// The tabs, and the two panes: the chosen view above, and the source below it.

import { button, el, handleKey } from "./dom.js";
import { watcher } from "./store.js";
/** @import { Store, View } from "./store.js" */

/**
 * @typedef {object} Tab
 * @property {string} word Its name in the address.
 * @property {string} name
 * @property {View} [view] Without one, the source has all the room.
 * @property {number} split Its pane's share of the height, in percent, until the user changes it.
 */

/**
 * @param {Store} store
 * @param {HTMLElement} main
 * @param {Tab[]} tabs
 * @param {View} source
 */
export function panes(store, main, tabs, source) {
  const choice = store.choice(
    "view",
    tabs.map(({ word }) => word),
  );
  const current = () => tabs[choice.words.indexOf(choice.word)];
  const tabChanged = watcher();
  const upper = el("div", { id: "upper-pane", role: "tabpanel" });
  const splitter = el("div", {
    id: "splitter",
    role: "separator",
    "aria-label": "Height of the upper pane",
    tabindex: 0,
  });
  const buttons = tabs.map((tab, index) =>
    button(tab.name, () => choice.choose(tab.word), { role: "tab", title: `Key ${index + 1}` }),
  );
  const tabList = el("div", { role: "tablist" }, ...buttons);
  const focus = () => (current().view ?? source).focus();

  const splits = tabs.map(({ word, split }) =>
    store.choice(`${word}-height`, [String(split)], { form: /^([1-8]\d(\.\d)?|90)$/, isLayout: true }),
  );
  const split = () => splits[tabs.indexOf(current())];

  function showSplit() {
    upper.style.height = `${split().word}%`;
    splitter.ariaValueNow = Number(split().word).toFixed(0);
  }

  /**
   * The address hears of it when the key or the pointer is let go.
   * @param {number} percent
   */
  function resize(percent) {
    split().word = String(Math.round(Math.max(10, Math.min(90, percent)) * 10) / 10);
    showSplit();
  }

  /** @param {Tab} chosen */
  function open(chosen) {
    const hadFocus = upper.contains(document.activeElement);
    tabs.forEach((tab, index) => {
      buttons[index].ariaSelected = String(tab === chosen);
      buttons[index].tabIndex = tab === chosen ? 0 : -1;
      // A hidden view keeps its layout, and with that its scroll position.
      tab.view?.element.classList.toggle("away", tab !== chosen);
    });
    upper.ariaLabel = chosen.name;
    main.classList.toggle("source-only", !chosen.view);
    if (hadFocus) focus();
  }

  function update() {
    if (tabChanged(choice.word)) open(current());
    if (current().view) showSplit();
    current().view?.update();
    source.update();
  }

  tabList.addEventListener("keydown", (event) => {
    const step = (/** @type {number} */ direction) => {
      const index = (tabs.indexOf(current()) + direction + tabs.length) % tabs.length;
      choice.choose(tabs[index].word);
      buttons[index].focus();
    };
    handleKey(event, { ArrowLeft: () => step(-1), ArrowRight: () => step(1) });
  });
  splitter.addEventListener("keydown", (event) =>
    handleKey(event, {
      ArrowUp: () => resize(Number(split().word) - 5),
      ArrowDown: () => resize(Number(split().word) + 5),
    }),
  );
  splitter.addEventListener("pointerdown", (event) => splitter.setPointerCapture(event.pointerId));
  splitter.addEventListener("pointermove", (event) => {
    const { top, height } = main.getBoundingClientRect();
    if (splitter.hasPointerCapture(event.pointerId)) resize(((event.clientY - top) / height) * 100);
  });

  upper.append(...tabs.flatMap(({ view }) => view?.element ?? []));
  main.append(upper, splitter, source.element);
  store.subscribe(update);
  store.scrollers.set("top", () => current().view?.scroller ?? { position: "" });
  store.scrollers.set("source-top", () => source.scroller);
  // Tables have as many columns as fit.
  addEventListener("resize", update);
  return { tabList, choose: choice.choose, focus, stops: () => current().view?.stops?.() };
}
