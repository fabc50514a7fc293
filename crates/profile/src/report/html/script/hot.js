// The views that rank lines or functions over all call paths: hot spots, origins and awaits.

import { changeOf, divided } from "./changes.js";
import { columnsFor } from "./columns.js";
import { segments } from "./controls.js";
import { data, locationOf, shortPaths } from "./data.js";
import { el } from "./dom.js";
import { Grid } from "./grid.js";
import { causeOf } from "./inside.js";
import { badge, flagsOf, locationLabel, remark, titleOf } from "./labels.js";
import { functionKey } from "./profile.js";
import { largest } from "./ranking.js";
import { INTERVALS, scopeWords } from "./scope.js";
import { Search } from "./search.js";
import { Sheet, sorter } from "./sheet.js";
import { watcher } from "./store.js";
import { formatBytes, formatShare, fraction } from "./units.js";
/** @import { Profile } from "./profile.js" */
/** @import { Ranking } from "./ranking.js" */
/** @import { Sort } from "./sheet.js" */
/** @import { Store, View } from "./store.js" */

/**
 * @typedef {object} RankingPlan
 * @property {Profile} profile
 * @property {string[]} keys
 * @property {string[]} leading The first is the column to sort by, until the user chooses another.
 * @property {string} emptyText
 * @property {(ranking: Ranking, entry: number) => boolean} [isListed]
 * @property {(ranking: Ranking, entry: number) => Node[]} [remarks]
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
  grid.element.classList.add("ranking");
  const longestPath = shortPaths.reduce((most, path) => Math.max(most, path.length), 4);
  const grouping = segments(store, `${name}-by`, "Group by", ["Lines", "Functions"]);
  const isByFunction = () => grouping.choice.word === "functions";
  const sortOf = sorter(store, name);
  const [contentChanged, selectionChanged] = [watcher(), watcher()];
  /** @type {number[]} */
  let entries = [];
  const rankingOf = (/** @type {Profile} */ profile) => (isByFunction() ? profile.functions : profile.lines);

  /** @param {Profile} profile */
  function found(profile) {
    if (!store.search) return undefined;
    const { lines, rows } =
      profile === store.profile ? store.search : new Search(profile, store.search.pattern);
    if (!isByFunction()) return [...lines.keys()];
    return [
      ...new Set(rows.map((row) => profile.functions.entries.get(functionKey(profile.lineOf(row))) ?? -1)),
    ];
  }

  /**
   * @param {RankingPlan} plan
   * @param {Sort} sort
   */
  function rebuild({ profile, keys, leading, emptyText, isListed, remarks }, sort) {
    const ranked = rankingOf(profile);
    const matches = found(profile);
    entries = matches?.sort((a, b) => a - b) ?? ranked.shown();
    if (isListed) entries = entries.filter((entry) => isListed(ranked, entry));
    const locationWidth = Math.min(longestPath + 5, 32, Math.round(grid.room() / 3));
    grid.element.style.setProperty("--location-width", `${locationWidth}ch`);
    const room = grid.room() - locationWidth - 1.5;
    const sheet = new Sheet(profile, ranked, entries, { keys, leading: [sort.key, ...leading], room });
    const functionName = (/** @type {number} */ entry) =>
      data.functions[ranked.placeOf(entry).function] || ranked.placeOf(entry).title;
    entries.sort(sheet.comparator(sort, isByFunction() ? functionName : undefined));
    const text = (/** @type {number} */ entry) => {
      const [place, flags] = [ranked.placeOf(entry), ranked.flags[entry]];
      const title =
        isByFunction() && !place.isNative
          ? el("code", { class: "title" }, functionName(entry))
          : titleOf(place);
      const notes = isByFunction() ? [] : (remarks?.(ranked, entry) ?? []);
      return [locationLabel(place), title, ...flagsOf(place, flags), ...notes];
    };
    grid.show({
      count: entries.length,
      head: sheet.head(isByFunction() ? "function" : "line", { name, sort, byText: true }),
      draw: (index) => sheet.row(entries[index], ...text(entries[index])),
      pick(index) {
        const rows = ranked.members[entries[index]];
        const matching =
          profile === store.profile && !isByFunction() && store.search?.lines.get(entries[index]);
        const row = largest(matching || rows, profile.total[store.weight.metric]);
        if (profile === store.profile) store.selectRow(row);
        else store.goTo(profile.placeOf(row));
      },
      emptyText: matches ? "Nothing here matches the search." : emptyText,
    });
    grid.rewind();
  }

  function update() {
    const current = plan();
    const { profile, keys, leading } = current;
    const sort = sortOf(leading[0], keys);
    const modes = [isByFunction(), sort.word, keys.join(), leading.join(), grid.room()];
    const isNew = contentChanged(profile, store.search, ...modes);
    if (isNew) rebuild(current, sort);
    const { place } = store.selection;
    const key = isByFunction() ? functionKey(place) : place.lineId;
    grid.setCursor(entries.indexOf(rankingOf(profile).entries.get(key) ?? -1));
    // A new order is asked for to see its top.
    if (selectionChanged(store.selection) && !(isNew && store.selection.isDefault)) grid.reveal();
  }

  const element = el(
    "section",
    {},
    el("div", { class: "toolbar" }, grouping.element, ...tools),
    grid.element,
  );
  const stops = () =>
    grid.stops(isByFunction() ? "function" : "line", () => true, !store.selection.isDefault);
  return { element, update, focus: () => grid.element.focus(), scroller: grid, stops };
}

/** @param {Store} store */
export function hotView(store) {
  const cost = segments(store, "cost", "Rank by", ["Self", "Total"]);
  /** @returns {RankingPlan} */
  const plan = () => {
    const { profile, weight, search } = store;
    const part = cost.choice.word === "total" ? "total" : "own";
    const columns = { profile, ...columnsFor(store, part, [part === "own" ? "time" : "self-time"]) };
    if (data.comparison) {
      /** @type {RankingPlan["isListed"]} */
      const hasChanged = (ranking, entry) => {
        const [old, now] = divided(ranking.old?.calls[entry] ?? 0, ranking.calls[entry]);
        return old !== now || changeOf(ranking, entry, part, weight.metric).by !== 0;
      };
      return { ...columns, isListed: search ? undefined : hasChanged, emptyText: "No line changed." };
    }
    /** @type {RankingPlan["remarks"]} */
    const remarks = (ranking, entry) => {
      const { own, members } = ranking;
      const isIdle = own.idle_ns[entry] > own.active_ns[entry];
      const notes = isIdle ? [badge("idle")] : [];
      if (weight.style !== "time") return notes;
      const cause = causeOf(profile, entry);
      if (cause) notes.push(remark("in"), el("code", { class: "kind-native" }, cause));
      const holders = profile.holdersOf(members[entry]);
      if (holders.length === 0) return notes;
      const holder = profile.placeOf(largest(holders, profile.own.time_ns));
      return [...notes, remark(`fused into ${locationOf(holder)}`)];
    };
    return { ...columns, remarks, emptyText: `No timed code ran ${scopeWords(profile.scope)}.` };
  };
  const hint = remark("Summed over all call paths. Self leaves out the rows below and the timed callees.");
  return rankingView(store, "hot", data.comparison ? "Changes" : "Hot spots", plan, cost.element, hint);
}

/** @param {Store} store */
export function originsView(store) {
  const { merged } = store;
  const untimed = (/** @type {"live_bytes" | "peak_bytes"} */ metric) => {
    const bytes = data.untimed[metric] ?? 0;
    return `${formatBytes(bytes)} (${formatShare(fraction(bytes, merged.whole[metric]))})`;
  };
  const hint = remark("");
  /** @returns {RankingPlan} */
  const plan = () => {
    const threads =
      store.profile === merged ? "" : "Of all threads in the whole run, since origins are kept no finer. ";
    hint.textContent = `${threads}Untimed code held ${untimed("peak_bytes")} at the peak, and ${untimed("live_bytes")} at the end.`;
    const [peak, live] = [
      ["self-peak", "self-peak-share"],
      ["self-live", "self-live-share"],
    ];
    const isByLive = store.weight.column === "live" || merged.timed.peak_bytes === 0;
    return {
      profile: merged,
      keys: ["calls", "self-allocs", "self-alloc", ...peak, ...live],
      leading: isByLive ? [...live, ...peak] : [...peak, ...live],
      isListed: ({ own }, entry) => own.live_bytes[entry] + own.peak_bytes[entry] > 0,
      emptyText: "Nothing that timed code allocated was live at the peak or at the end.",
    };
  };
  return rankingView(store, "origins", "Origins", plan, hint);
}

/** @param {Store} store */
export function awaitsView(store) {
  /** @returns {RankingPlan} */
  const plan = () => {
    const { profile } = store;
    const isAtEnd = (profile.scope.range?.[1] ?? INTERVALS) === INTERVALS;
    return {
      profile,
      keys: ["calls", "waiting", "oldest", "longest-wait", "wait"],
      leading: ["oldest", "waiting", "longest-wait"],
      isListed: ({ waiting }, entry) => waiting[entry] > 0,
      emptyText: isAtEnd
        ? `No future waits ${scopeWords(profile.scope)}.`
        : "The futures that wait are known only at the end of the profile, which this range leaves out.",
    };
  };
  const hint =
    "Where futures waited when the profile ended. One far older than any wait that ended may be stuck.";
  return rankingView(store, "awaits", "Awaits", plan, remark(hint));
}
