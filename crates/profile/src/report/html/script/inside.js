// What a line's own time is in: its own code, or native functions.

import { data, places } from "./data.js";
import { Ranking } from "./ranking.js";
/** @import { Profile } from "./profile.js" */
/** @import { Weight } from "./weights.js" */

/** A part of a line's cost is one of `data.natives`, or one of these. */
export const [OWN_CODE, ALLOCATOR] = [-1, -2];

const nativeOfPlace = new Int32Array(places.length);
data.natives.forEach((native, index) => native.places.forEach((place) => (nativeOfPlace[place] = index)));

const isInAllocator = (/** @type {number} */ row) => data.causes?.rows[row] === 0;
const isTelling = (/** @type {number} */ part) =>
  !data.natives[part].is_primitive && !data.natives[part].is_obscure;

/** @param {number} part */
export function partName(part) {
  return part === OWN_CODE ? "its own code" : part === ALLOCATOR ? "the allocator" : data.natives[part].name;
}

/**
 * The row and the native code that it hosts, in pre-order.
 * @param {Profile} profile
 * @param {number} host
 */
function hostedBy(profile, host) {
  const rows = [];
  for (let row = host; row < profile.end[host];) {
    if (profile.host[row] === host && profile.isPresent[row]) rows.push(row++);
    else row = profile.end[row];
  }
  return rows;
}

/**
 * The part that names the time of these rows, if a good deal of it is in native code, as `natives.rs` picks it.
 * @param {Profile} profile
 * @param {number[]} hosts
 */
function namedPart(profile, hosts) {
  const { own, place, parent, depth, end } = profile;
  const active = own[profile.has("active_ns") ? "active_ns" : "time_ns"];
  let [all, native, heldUp, allocator] = [0, 0, 0, 0];
  /** @type {Map<number, {part: number, time: number, depths: number, countedUntil: number}>} */
  const functions = new Map();
  for (const host of hosts) {
    const rows = hostedBy(profile, host);
    const times = new Map(rows.map((row) => [row, active[row]]));
    const timeOf = (/** @type {number} */ row) => times.get(row) ?? 0;
    for (const row of rows.slice(1).reverse()) times.set(parent[row], timeOf(parent[row]) + timeOf(row));
    all += timeOf(host);
    for (const sum of functions.values()) sum.countedUntil = 0;
    for (const row of rows.slice(1)) {
      native += active[row];
      heldUp += Math.max(0, own.blocked_ns[row] - own.idle_ns[row]);
      if (isInAllocator(row)) allocator += active[row];
      const part = nativeOfPlace[place[row]];
      const sum = functions.get(part) ?? { part, time: 0, depths: 0, countedUntil: 0 };
      functions.set(part, sum);
      // A function that is below itself counts once.
      if (row < sum.countedUntil) continue;
      sum.countedUntil = end[row];
      sum.time += timeOf(row);
      sum.depths += timeOf(row) * (depth[row] - depth[host]);
    }
  }
  if (native <= all / 5) return undefined;
  if (allocator > native / 2) return ALLOCATOR;
  const large = [...functions.values()]
    .filter(({ part, time }) => time > native / 5 && !data.natives[part].is_primitive)
    .map(({ part, time, depths }) => ({ part, time, depth: Math.floor((depths / time) * 100) }));
  const holders = large.filter(({ part, time }) => time > native / 2 && isTelling(part));
  // All waits end in the same few system calls, so for them it is the outermost.
  return holders.length > 0 && heldUp <= native * 0.75
    ? holders.sort((a, b) => b.depth - a.depth || b.part - a.part)[0].part
    : large.sort((a, b) => b.time - a.time || a.depth - b.depth || b.part - a.part).at(0)?.part;
}

/**
 * What the time of a line is in, if the line is hot.
 * @param {Profile} profile
 * @param {number} entry Of its lines.
 */
export function causeOf(profile, entry) {
  const { lines, basis, timed } = profile;
  const isHot = Math.max(lines.own[basis][entry], lines.own.lock_ns[entry]) > timed[basis] / 100;
  const part = isHot && profile.hasNative ? namedPart(profile, lines.members[entry]) : undefined;
  return part === undefined ? undefined : partName(part);
}

/**
 * Divides the own cost of a line among its code and the native functions that it calls. The one that names the
 * line has all that runs below it. Any other has its own cost, and that of the helpers that say nothing.
 * @param {Profile} profile
 * @param {number[]} hosts Rows of the line.
 * @param {Weight} weight
 */
export function partsOfLine(profile, hosts, { style }) {
  const isTime = style === "time";
  const named = isTime && !data.comparison ? namedPart(profile, hosts) : undefined;
  /** @type {Map<number, number>} */
  const parts = new Map();
  const partOf = (/** @type {number} */ row) => parts.get(row) ?? OWN_CODE;
  const rows = hosts.flatMap((host) => hostedBy(profile, host)).sort((a, b) => a - b);
  for (const row of rows.filter((row) => profile.host[row] !== row)) {
    const [above, native] = [partOf(profile.parent[row]), nativeOfPlace[profile.place[row]]];
    if (above === named || native === named) parts.set(row, named);
    else if (isTime && isInAllocator(row)) parts.set(row, ALLOCATOR);
    // All memory comes from the allocator, so its caller says more.
    else parts.set(row, above === OWN_CODE || (isTelling(native) && !isInAllocator(row)) ? native : above);
  }
  const ranking = new Ranking(profile, rows, partOf, { keepsNative: true });
  return {
    ranking,
    named,
    partOf,
    /** The rows at which the call paths of an entry enter it. */
    entrances: (/** @type {number} */ entry) =>
      ranking.members[entry].filter((row) => partOf(profile.parent[row]) !== partOf(row)),
  };
}
