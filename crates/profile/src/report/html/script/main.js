// Puts the page together, and binds the keys that work everywhere.

import { Address } from "./address.js";
import { data } from "./data.js";
import { divisionBar } from "./division.js";
import { button, el, pagePart } from "./dom.js";
import { dropsView } from "./drops.js";
import { FlameView } from "./flame.js";
import { searchBox, themeButton, threadFilter, weightChooser } from "./header.js";
import { awaitsView, hotView, originsView } from "./hot.js";
import { bindKeys } from "./keys.js";
import { panes } from "./panes.js";
import { sourceView } from "./source.js";
import { stallsView } from "./stalls.js";
import { Store } from "./store.js";
import { findingsList, footnotes, totalsBar } from "./summary.js";
import { TimelineView } from "./timeline.js";
import { TreeView } from "./tree.js";
/** @import { Tab } from "./panes.js" */

/**
 * @param {Store} store
 * @param {TreeView} tree
 * @returns {Tab[]}
 */
function tabsOf(store, tree) {
  const depth = store.merged.depth.reduce((most, depth) => Math.max(most, depth));
  const hasOrigins = store.merged.has("live_bytes") && !data.comparison;
  const hasAwaits = store.merged.hasWaiting && !data.comparison;
  return [
    { word: "hot", name: data.comparison ? "Changes" : "Hot spots", view: hotView(store), split: 34 },
    { word: "source", name: "Source", split: 0 },
    { word: "tree", name: "Tree", view: tree, split: 50 },
    { word: "flame", name: "Flame graph", view: new FlameView(store), split: Math.min(56, 24 + 2 * depth) },
    ...(hasAwaits ? [{ word: "awaits", name: "Awaits", view: awaitsView(store), split: 34 }] : []),
    ...(data.stalls.length > 0
      ? [{ word: "stalls", name: "Stalls", view: stallsView(store), split: 48 }]
      : []),
    ...(data.drops.length > 0 ? [{ word: "drops", name: "Drops", view: dropsView(store), split: 44 }] : []),
    ...(hasOrigins ? [{ word: "origins", name: "Origins", view: originsView(store), split: 40 }] : []),
  ];
}

function showProfile() {
  const store = new Store();
  // The panes come after what stands around them, which decides their height.
  const [totals, weight, threads] = [totalsBar(store), weightChooser(store), threadFilter(store)];
  const [theme, division, findings] = [themeButton(store), divisionBar(store), findingsList(store)];
  const timeline =
    data.timeline && data.timeline.bounds.length > 2 ? new TimelineView(store, data.timeline) : undefined;
  const [tree, source] = [new TreeView(store), sourceView(store)];
  const tabs = tabsOf(store, tree);
  const { tabList, choose, focus, stops } = panes(store, pagePart("main"), tabs, source);
  const search = searchBox(store, stops, focus);
  const help = () => /** @type {HTMLDialogElement} */ (pagePart("#help")).showModal();
  const refusal = el(
    "span",
    { class: "problem", role: "status" },
    "The link names something that this profile lacks.",
  );
  pagePart("header").append(
    el("div", {}, el("h1", {}, data.title), totals, theme, button("Keys", help, { title: "Key ?" })),
    division,
    ...findings,
    ...(timeline ? [timeline.element] : []),
    el("nav", {}, tabList, search.element, weight.element, ...threads),
  );
  pagePart("footer").append(refusal, ...footnotes(store));
  new Address(store, refusal);
  focus();

  const flip = (/** @type {string} */ name) => () => {
    const choice = store.choices.get(name);
    choice?.choose(choice.word === "on" ? "off" : "on");
  };
  /** @type {Record<string, () => void>} */
  const keys = {
    "/": search.focus,
    "?": help,
    "[": () => source.follow("callers"),
    "]": () => source.follow("callees"),
    s: source.focus,
    v: focus,
    l: () => timeline?.focus(),
    o: () => tree.flipOrder(),
    w: weight.next,
    r: flip("reversed"),
    n: flip("native"),
    t: () => theme.click(),
  };
  tabs.forEach(({ word }, index) => {
    keys[index + 1] = () => {
      choose(word);
      focus();
    };
  });
  bindKeys(keys, focus);
}

document.title = data.title;
if (data.rows.parent.length > 0) showProfile();
else pagePart("#empty").hidden = false;
