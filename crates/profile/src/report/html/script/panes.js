// The tabs, and the two panes: the chosen view above, and the source below it.

import { button, el, handleKey } from "./dom.js";
import { watcher } from "./store.js";
/** @import { Store, View } from "./store.js" */

/**
 * @typedef {object} Tab
 * @property {string} word Its name in the address.
 * @property {string} name
 * @property {View} [view] Without one, the source has all the room.
 * @property {number} split Its pane's share of the height, in percent.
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

  /** @param {number} split */
  function resize(split) {
    current().split = Math.max(10, Math.min(90, split));
    upper.style.height = `${current().split}%`;
    splitter.ariaValueNow = current().split.toFixed(0);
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
    if (chosen.view) resize(chosen.split);
    if (hadFocus) focus();
  }

  function update() {
    if (tabChanged(choice.word)) open(current());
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
      ArrowUp: () => resize(current().split - 5),
      ArrowDown: () => resize(current().split + 5),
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
  // Tables have as many columns as fit.
  addEventListener("resize", update);
  return { tabList, choose: choice.choose, focus };
}
