// The tabs, and the two panes: the chosen view above, and the source below it.

import { button, el, handleKey } from "./dom.js";
/** @import { Store, View } from "./store.js" */

/** @typedef {{name: string, view?: View, split: number}} Tab `split` is its pane's share of the height, in percent. */

/**
 * @param {Store} store
 * @param {HTMLElement} main
 * @param {Tab[]} tabs One without a view leaves all the room to the source.
 * @param {View} source
 */
export function panes(store, main, tabs, source) {
  let current = tabs[0];
  const upper = el("div", { id: "upper-pane", role: "tabpanel" });
  const splitter = el("div", {
    id: "splitter",
    role: "separator",
    "aria-label": "Height of the upper pane",
    tabindex: 0,
  });
  const buttons = tabs.map((tab, index) =>
    button(tab.name, () => open(index), { role: "tab", title: `Key ${index + 1}` }),
  );
  const tabList = el("div", { role: "tablist" }, ...buttons);

  function update() {
    current.view?.update();
    source.update();
  }

  /** @param {number} split */
  function resize(split) {
    current.split = Math.max(10, Math.min(90, split));
    upper.style.height = `${current.split}%`;
    splitter.ariaValueNow = current.split.toFixed(0);
  }

  /** @param {number} index */
  function open(index) {
    current = tabs[index];
    buttons.forEach((tab, position) => {
      tab.ariaSelected = String(position === index);
      tab.tabIndex = position === index ? 0 : -1;
    });
    // A hidden view keeps its layout, and with that its scroll position.
    for (const { view } of tabs) view?.element.classList.toggle("away", view !== current.view);
    upper.ariaLabel = current.name;
    main.classList.toggle("source-only", !current.view);
    if (current.view) resize(current.split);
    update();
  }

  tabList.addEventListener("keydown", (event) => {
    const step = (/** @type {number} */ direction) => {
      const index = (tabs.indexOf(current) + direction + tabs.length) % tabs.length;
      open(index);
      buttons[index].focus();
    };
    handleKey(event, { ArrowLeft: () => step(-1), ArrowRight: () => step(1) });
  });
  splitter.addEventListener("keydown", (event) =>
    handleKey(event, {
      ArrowUp: () => resize(current.split - 5),
      ArrowDown: () => resize(current.split + 5),
    }),
  );
  splitter.addEventListener("pointerdown", (event) => splitter.setPointerCapture(event.pointerId));
  splitter.addEventListener("pointermove", (event) => {
    const { top, height } = main.getBoundingClientRect();
    if (splitter.hasPointerCapture(event.pointerId)) resize(((event.clientY - top) / height) * 100);
  });

  upper.append(...tabs.flatMap(({ view }) => view?.element ?? []));
  main.append(upper, splitter, source.element);
  const start = () => {
    open(0);
    store.subscribe(update);
  };
  return { tabList, start, open, focus: () => (current.view ?? source).focus() };
}
