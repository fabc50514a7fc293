// A list in the panel of the selected line, whose entries lead to other rows.

import { changeOf, formatChange, prominence } from "./changes.js";
import { data, locationOf } from "./data.js";
import { button, el } from "./dom.js";
import { indices } from "./figures.js";
import { locationLabel, remark, titleOf } from "./labels.js";
import { markedTime } from "./marks.js";
import { formatCount } from "./units.js";
/** @import { Part } from "./figures.js" */
/** @import { Ranking } from "./ranking.js" */
/** @import { Store } from "./store.js" */
/** @import { Weight } from "./weights.js" */

/**
 * @typedef {object} LinkList
 * @property {string} heading
 * @property {string} hint What the figures are.
 * @property {Ranking} ranking
 * @property {Part} part
 * @property {(entry: number) => string} note
 * @property {(entry: number) => number | undefined} target The row to go to, if there is one.
 * @property {Part} [order] The cost that ranks the entries, if it is not the one that they show.
 * @property {number} [first] An entry that leads, whatever its cost.
 * @property {(entry: number) => string} [name] If it is not that of the target.
 * @property {(entries: number[]) => string} [rest] Sums up those behind the button. Entries of no cost are left out.
 * @property {Weight} [weight] If it is not the chosen one.
 */

/** A long list starts short, so that all lists are in view, and goes on behind a button. */
const [FIRST_LINKS, MORE_LINKS] = [3, 50];

/**
 * @param {Ranking} ranking
 * @param {number} entry
 * @param {Part} part
 * @param {Weight} weight
 */
export function amountOf(ranking, entry, part, { metric, format }) {
  if (ranking.old) return formatChange(changeOf(ranking, entry, part, metric), format);
  if (metric === "time_ns") return markedTime(ranking, entry, part);
  return format(
    metric === "awaited" && part === "total" ? ranking.wait[entry] : ranking[part][metric][entry],
  );
}

/**
 * @param {Store} store
 * @param {LinkList} plan
 * @param {number} entry
 */
function linkOf(store, { ranking, part, note, target, name, weight = store.weight }, entry) {
  const row = target(entry);
  const place = store.profile.placeOf(row ?? ranking.members[entry][0]);
  const title = [...new Set([place.text, data.functions[place.function], locationOf(place)])]
    .join("\n")
    .trim();
  const link =
    row === undefined
      ? el("div", { class: "link" })
      : button("", () => store.selectRow(row), { class: "link", title });
  const style = row === undefined ? "title" : "title kind-native";
  link.append(
    name ? el("code", { class: style }, name(entry)) : titleOf(place, place.title),
    el("span", { class: "amount" }, amountOf(ranking, entry, part, weight)),
    el(
      "span",
      { class: "about" },
      ...(place.isNative || name ? [] : [locationLabel(place)]),
      remark(ranking.old ? "" : note(entry)),
    ),
  );
  return link;
}

/**
 * @param {Store} store
 * @param {LinkList} plan
 */
export function linkList(store, plan) {
  const { heading, hint, ranking, part, order = part, first, rest } = plan;
  const { metric } = plan.weight ?? store.weight;
  const [sizes, totals] = [order, /** @type {Part} */ ("total")].map((part) =>
    ranking[part][metric].map((cost, entry) =>
      ranking.old ? prominence(changeOf(ranking, entry, part, metric)) : cost,
    ),
  );
  const hasCost = (/** @type {number} */ entry) =>
    [ranking, ranking.old].some((side) => side?.[part][metric][entry]);
  const entries = indices(ranking.count)
    .filter((entry) => !rest || hasCost(entry))
    .sort(
      (a, b) => Number(b === first) - Number(a === first) || sizes[b] - sizes[a] || totals[b] - totals[a],
    );
  const list = el(
    "section",
    { id: heading.toLowerCase().replaceAll(" ", "-") },
    el(
      "h2",
      { title: `${heading} ${hint}` },
      `${heading} `,
      remark(entries.length > 0 ? hint : "none timed"),
    ),
  );
  const extend = (/** @type {number} */ from) => {
    const end = from + (from === 0 ? FIRST_LINKS : MORE_LINKS);
    const links = entries.slice(from, end).map((entry) => linkOf(store, plan, entry));
    list.append(...links);
    if (from > 0) links.find((link) => link.matches("button"))?.focus();
    const left = entries.slice(end);
    if (left.length === 0) return;
    const sum = rest && !ranking.old ? `, ${rest(left)}` : "";
    const more = button(`${formatCount(left.length)} more${sum}`, () => {
      more.remove();
      extend(end);
    });
    list.append(more);
  };
  extend(0);
  return list;
}
