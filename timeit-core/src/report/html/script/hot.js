// The views that rank lines or functions over all call paths: hot spots, and origins.

import { data, shortPaths } from "./data.js";
import { el, segments } from "./dom.js";
import { Grid } from "./grid.js";
import { flagsOf, locationLabel, remark, titleOf } from "./labels.js";
import { Sheet } from "./sheet.js";
import { watcher } from "./store.js";
/** @import { Metric } from "./figures.js" */
/** @import { Sort } from "./sheet.js" */
/** @import { Store, View } from "./store.js" */

/**
 * @typedef {object} RankingPlan
 * @property {string[]} columns
 * @property {string} order The column to sort by, until the user chooses another.
 * @property {string} emptyText
 * @property {Metric[]} [needs] An entry is left out unless it has some of one of these itself.
 */

/**
 * @param {Store} store
 * @param {string} name
 * @param {string} label
 * @param {() => RankingPlan} plan
 * @param {HTMLElement[]} tools
 * @returns {View}
 */
function rankingView(store, name, label, plan, ...tools) {
  const grid = new Grid(name, label);
  const longestPath = shortPaths.reduce((most, path) => Math.max(most, path.length), 0);
  grid.element.classList.add("ranking");
  grid.element.style.setProperty("--path-length", String(longestPath));
  const [orderChanged, contentChanged, selectionChanged] = [watcher(), watcher(), watcher()];
  let byFunction = false;
  /** @type {Sort} */
  let sort;
  /** @type {number[]} */
  let entries = [];
  const ranking = () => (byFunction ? store.profile.functions : store.profile.lines);

  /** @param {RankingPlan} plan */
  function rebuild({ columns, needs, emptyText }) {
    const { profile, search } = store;
    const ranked = ranking();
    entries = ranked.shown();
    if (needs) entries = entries.filter((entry) => needs.some((metric) => ranked.own[metric][entry] > 0));
    if (search) entries = entries.filter((entry) => ranked.members[entry].some((row) => search.matches(row)));
    const sheet = new Sheet(profile, ranked, entries, columns);
    const functionName = (/** @type {number} */ entry) => data.functions[ranked.placeOf(entry).function];
    entries.sort(sheet.comparator(sort, byFunction ? functionName : undefined));
    const change = (/** @type {Sort} */ chosen) => {
      sort = chosen;
      update();
    };
    const text = (/** @type {number} */ entry) => {
      const [place, flags] = [ranked.placeOf(entry), ranked.flags[entry]];
      const title = byFunction ? el("code", { class: "title" }, functionName(entry)) : titleOf(place);
      return [locationLabel(place), title, ...flagsOf(flags)];
    };
    grid.show({
      count: entries.length,
      head: sheet.head(byFunction ? "function" : "line", { name, sort, change, byText: true }),
      draw: (index) => sheet.row(entries[index], ...text(entries[index])),
      pick: (index) => store.selectRow(ranked.heaviestRow(entries[index], store.weight.metric)),
      emptyText: search ? "Nothing matches the search." : emptyText,
    });
    grid.rewind();
  }

  function update() {
    const current = plan();
    if (orderChanged(current.order, store.profile.measured.size))
      sort = { key: current.order, isReversed: false };
    const isNew = contentChanged(store.profile, store.search, byFunction, sort, current.columns.join());
    if (isNew) rebuild(current);
    const { place } = store.selection;
    grid.setCursor(entries.indexOf(ranking().entries.get(byFunction ? place.function : place.lineId) ?? -1));
    // A new order is asked for to see its top.
    if (selectionChanged(store.selection) && !isNew) grid.reveal();
  }

  const grouping = segments("Group by", ["Lines", "Functions"], (index) => {
    byFunction = index === 1;
    update();
  });
  const element = el("section", {}, el("div", { class: "toolbar" }, grouping, ...tools), grid.element);
  return { element, update, focus: () => grid.element.focus() };
}

/** @param {Store} store */
export function hotView(store) {
  let isTotal = false;
  const plan = () => {
    const { column } = store.weight;
    const memory = ["allocs", "alloc", "alloc-share", ...(["live", "peak"].includes(column) ? [column] : [])];
    const times = isTotal ? ["time", "share", "self-time"] : ["self-time", "self-share", "time"];
    return {
      columns: ["calls", ...times, "wait", ...memory.map((key) => (isTotal ? key : `self-${key}`))],
      order: isTotal || column === "wait" ? column : `self-${column}`,
      emptyText: "No annotated code ran here.",
    };
  };
  const cost = segments("Rank by", ["Self", "Total"], (index) => {
    isTotal = index === 1;
    view.update();
  });
  const hint = remark(
    "Summed over all call paths. Self leaves out the rows below and the annotated callees.",
  );
  const view = rankingView(store, "hot", "Hot spots", plan, cost, hint);
  return view;
}

/** @param {Store} store */
export function originsView(store) {
  /** @returns {RankingPlan} */
  const plan = () => ({
    columns: [
      "calls",
      "self-allocs",
      "self-alloc",
      "self-peak",
      "self-peak-share",
      "self-live",
      "self-live-share",
    ],
    order: store.weight.column === "live" ? "self-live" : "self-peak",
    needs: ["live_bytes", "peak_bytes"],
    emptyText: store.profile.has("live_bytes")
      ? "Nothing that timed code allocated was live at the peak or at the end."
      : "Origins are not kept by thread. Choose all threads.",
  });
  const hint = remark("Who had allocated the memory that was live at the program's peak, and at the end.");
  return rankingView(store, "origins", "Origins", plan, hint);
}
