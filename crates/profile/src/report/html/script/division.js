// Where the time went: the processor's by cause, and the blocked time by the kind of wait.

import { data, places } from "./data.js";
import { button, el } from "./dom.js";
import { boundsOf } from "./scope.js";
import { watcher } from "./store.js";
import { fixed, formatShare, formatTime, fraction } from "./units.js";
import { KINDS_OF_WAIT } from "./weights.js";
/** @import { Profile } from "./profile.js" */
/** @import { Store } from "./store.js" */

/**
 * As `division` in `summary.rs` words it.
 * @param {Profile} profile
 */
function processorTime(profile) {
  if (!data.causes) return "";
  const { names, rows: causes, unknown } = data.causes;
  const leftOut = new Set(unknown.map((place) => places[place].lineId));
  const running = profile.own[profile.has("cpu_ns") ? "cpu_ns" : "time_ns"];
  /** @type {Map<number, number>} */
  const sums = new Map();
  for (const row of profile.rows) {
    if (!leftOut.has(profile.lineOf(row).lineId))
      sums.set(causes[row], (sums.get(causes[row]) ?? 0) + running[row]);
  }
  const whole = [...sums.values()].reduce((sum, nanos) => sum + nanos, 0);
  const parts = [...sums]
    .filter(([, nanos]) => whole >= data.rules.least_nanos && nanos >= Math.floor(whole / 100))
    .sort(([, a], [, b]) => b - a)
    .map(([cause, nanos]) => `${formatShare(nanos / whole)} ${names[cause]}`);
  return parts.length > 0 ? `Processor time: ${parts.join(", ")}.` : "";
}

/** @param {Profile} profile */
function coresInUse({ basis, timed, scope }) {
  const [from, to] = boundsOf(scope.range);
  const cores = fixed(fraction(timed.cpu_ns, to - from), 2);
  return basis === "weighed"
    ? `Threads overlapped, with ${cores} cores in use on average. Shares are of the elapsed time.`
    : "";
}

/**
 * Each kind of wait is a button that weighs by it.
 * @param {Store} store
 */
function kindsOfWait(store) {
  const { timed } = store.profile;
  const least = Math.max(data.rules.least_nanos, (timed.time_ns - timed.idle_ns) / 100);
  const buttons = KINDS_OF_WAIT.filter(({ metric }) => timed[metric] >= least)
    .sort((a, b) => timed[b.metric] - timed[a.metric])
    .map((weight) =>
      button(
        `${formatTime(timed[weight.metric])} ${weight.word.replace(/ ?time ?/, "")}`,
        () => store.setWeight(weight),
        {
          title: `${weight.meaning}. Press to weigh by it.`,
        },
      ),
    );
  return buttons.length > 0 ? ["Blocked: ", ...buttons.flatMap((it) => [", ", it]).slice(1), "."] : [];
}

/** @param {Store} store */
export function divisionBar(store) {
  const element = el("p", { id: "division" });
  const changed = watcher();
  store.subscribe(() => {
    const { profile } = store;
    if (!changed(profile) || data.comparison) return;
    const sentences = [[processorTime(profile)], kindsOfWait(store), [coresInUse(profile)]];
    element.replaceChildren(...sentences.filter(([start]) => start).map((parts) => el("span", {}, ...parts)));
  });
  return element;
}
