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
const costsNamed = (/** @type {string[]} */ names) =>
  names.flatMap((name) => COSTS.filter(({ metric }) => metric === name));
const [TIME, ...OTHER_WEIGHTS] = costsNamed(data.rules.weights);
const AWAITED = { ...TIME, metric: "awaited", column: "wait", word: "wait" };
const ofStyle = (/** @type {Cost["style"]} */ wanted) =>
  OTHER_WEIGHTS.filter(({ style }) => style === wanted);

export const KINDS_OF_WAIT = costsNamed(data.rules.kinds_of_wait);
export const WEIGHTS = [TIME, ...ofStyle("time"), ...KINDS_OF_WAIT, AWAITED, ...ofStyle("memory")];

/**
 * Those that the profile has some of. A comparison has those that both sides measured, except the wait, which
 * does not add up.
 * @param {Profile} profile
 */
export function weightsOf(profile) {
  const sides = [profile, ...(profile.oldProfile ? [profile.oldProfile] : [])];
  const isOffered = (/** @type {Weight} */ { metric }) =>
    sides.every((side) => side.has(metric)) && sides.some((side) => side.timed[metric] > 0);
  return WEIGHTS.filter((it) => it === TIME || (isOffered(it) && !(it === AWAITED && profile.oldProfile)));
}
