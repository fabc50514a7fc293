// Puts the page together, and binds the keys that work everywhere.

import { data } from "./data.js";
import { button, el, handleKey, pagePart } from "./dom.js";
import { dropsView } from "./drops.js";
import { FlameView } from "./flame.js";
import { searchBox, showNotes, themeButton, threadFilter, totalsBar, weightChooser } from "./header.js";
import { hotView, originsView } from "./hot.js";
import { panes } from "./panes.js";
import { sourceView } from "./source.js";
import { Store } from "./store.js";
import { TreeView } from "./tree.js";

function showProfile() {
  const store = new Store();
  const source = sourceView(store);
  const flame = new FlameView(store);
  const depth = store.merged.depth.reduce((most, depth) => Math.max(most, depth));
  const tabs = [
    { name: "Hot spots", view: hotView(store), split: 34 },
    { name: "Source", split: 0 },
    { name: "Tree", view: new TreeView(store), split: 56 },
    { name: "Flame graph", view: flame, split: Math.min(60, 24 + 2 * depth) },
    ...(data.drops.length > 0 ? [{ name: "Drops", view: dropsView(store), split: 46 }] : []),
    ...(store.merged.has("live_bytes") ? [{ name: "Origins", view: originsView(store), split: 40 }] : []),
  ];
  const { tabList, start, open, focus } = panes(store, pagePart("main"), tabs, source);
  const [weight, search, theme] = [weightChooser(store), searchBox(store, focus), themeButton()];
  const help = () => /** @type {HTMLDialogElement} */ (pagePart("#help")).showModal();
  pagePart("header").append(
    el(
      "div",
      {},
      el("h1", {}, data.title),
      totalsBar(store),
      theme,
      button("Keys", help, { title: "Key ?" }),
    ),
    el("nav", {}, tabList, search.element, weight.element, ...threadFilter(store)),
  );
  showNotes(store);
  start();
  focus();

  /** @type {Record<string, () => void>} */
  const keys = {
    "/": search.focus,
    "?": help,
    "[": () => source.follow("callers"),
    "]": () => source.follow("callees"),
    s: source.focus,
    v: focus,
    w: weight.next,
    r: () => flame.reverse.click(),
    t: () => theme.click(),
  };
  tabs.forEach((_, index) => {
    keys[index + 1] = () => {
      open(index);
      focus();
    };
  });
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof Element && event.target.closest("input, select, dialog");
    if (!isTyping) handleKey(event, keys);
  });
}

document.title = data.title;
if (data.rows.parent.length > 0) showProfile();
else pagePart("#empty").hidden = false;
