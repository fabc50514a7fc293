// What can make a row hot.

import { data } from "./data.js";
import { formatBytes, formatCount, formatTime } from "./units.js";
/** @import { Cost } from "./data.js" */
/** @import { Profile } from "./profile.js" */

/** @typedef {Cost & {format: (value: number) => string}} Weight */

const FORMATS = { time: formatTime, bytes: formatBytes, count: formatCount };

/**
 * Those that have columns of their own, with and without the rows below.
 * @type {Weight[]}
 */
export const COSTS = data.rules.costs.map((cost) => ({ ...cost, format: FORMATS[cost.unit] }));
const [TIME, ...OTHER_WEIGHTS] = data.rules.weights.flatMap((name) =>
  COSTS.filter(({ metric }) => metric === name),
);
const WAITING = { ...TIME, metric: "waiting", column: "wait", word: "wait" };
const ofStyle = (/** @type {Cost["style"]} */ wanted) =>
  OTHER_WEIGHTS.filter(({ style }) => style === wanted);

export const WEIGHTS = [TIME, ...ofStyle("time"), WAITING, ...ofStyle("memory")];

/**
 * Those that the profile measured. A comparison has those of both sides, except the wait, which does not add up.
 * @param {Profile} profile
 */
export function weightsOf(profile) {
  const old = profile.oldProfile;
  return WEIGHTS.filter(
    ({ metric }) => profile.has(metric) && (!old || (old.has(metric) && metric !== "waiting")),
  );
}
