// The tracks of the timeline: the heap, the stalls, and what each thread was doing. Each can say what it shows.

import { data, places, threadNames } from "./data.js";
import { el } from "./dom.js";
import { lineOfEvent, pickedEntry, selectEvent, whereabouts } from "./events.js";
import { indices } from "./figures.js";
import { located, remark } from "./labels.js";
import { BOUNDS, INTERVALS, boundsOf, intervalAt } from "./scope.js";
import { stallMark } from "./stalls.js";
import { counted, formatBytes, formatShare, formatSpan, formatTime, fraction } from "./units.js";
/** @import { Lane, Timeline } from "./data.js" */
/** @import { Store } from "./store.js" */

/**
 * @typedef {object} Track
 * @property {string} name
 * @property {HTMLElement} element
 * @property {number[]} [threads] Those that it shows, unless it is of the whole program.
 * @property {(nanos: number, target: Element) => (Node | string)[][]} describe The lines of its tooltip.
 * @property {(nanos: number, target: Element) => void} [pick]
 */

/** As a cell of a lane has them, and from the bottom of the lane up. */
export const STATES = ["running", "preempted", "blocked", "idle"];

/**
 * Areas that stretch with their track.
 * @param {string} style
 * @param {Record<string, (interval: number) => number[]>} areas By class: from and to what height, from 0 to 1.
 */
function chartOf(style, areas) {
  const SVG = "http://www.w3.org/2000/svg";
  const chart = document.createElementNS(SVG, "svg");
  chart.setAttribute("viewBox", "0 0 1000 100");
  chart.setAttribute("preserveAspectRatio", "none");
  const xs = BOUNDS.map((bound) => 1000 * fraction(bound - BOUNDS[0], BOUNDS[INTERVALS] - BOUNDS[0]));
  for (const [name, heights] of Object.entries(areas)) {
    const boxes = indices(INTERVALS).map((interval) => {
      const [low, high] = heights(interval).map((height) => 100 - 100 * height);
      return high < low ? `M${xs[interval]} ${low}V${high}H${xs[interval + 1]}V${low}Z` : "";
    });
    const path = chart.appendChild(document.createElementNS(SVG, "path"));
    path.setAttribute("class", name);
    path.setAttribute("d", boxes.join(""));
  }
  return el("div", { class: `track ${style}` }, chart);
}

/**
 * @param {Timeline} timeline
 * @param {Lane} lane
 */
function laneName({ threads }, { members: [lane, ...others], cells }) {
  // Each thread of a large pool runs little, however busy the pool is.
  const engaged = cells.reduce(
    (sum, [running, preempted, blocked]) => sum + running + preempted + blocked,
    0,
  );
  const isIdle = engaged < (BOUNDS[INTERVALS] - BOUNDS[0]) / 20;
  if (others.length > 0) return counted(others.length + 1, isIdle ? "idle thread" : "other thread");
  const namesakes = indices(threads.length).filter((other) => threads[other] === threads[lane]);
  return `${threadNames[threads[lane]]}${namesakes.length > 1 ? ` (${namesakes.indexOf(lane) + 1})` : ""}`;
}

/**
 * @param {Store} store
 * @param {Timeline} timeline
 * @param {Lane} lane
 * @returns {Track}
 */
function threadTrack(store, timeline, lane) {
  const [{ members, cells }, name] = [lane, laneName(timeline, lane)];
  const length = (/** @type {number} */ interval) => BOUNDS[interval + 1] - BOUNDS[interval];
  // Folded threads are drawn as one that did all their work, which their idling would hide otherwise.
  const heightBelow = (/** @type {number} */ interval, /** @type {number} */ state) =>
    Math.min(
      1,
      cells[interval].slice(0, state).reduce((sum, nanos) => sum + fraction(nanos, length(interval)), 0),
    );
  const areas = STATES.map((word, state) => [
    word,
    (/** @type {number} */ interval) => [heightBelow(interval, state), heightBelow(interval, state + 1)],
  ]);
  const leaderAt = (/** @type {number} */ nanos) => cells[intervalAt(nanos)].slice(STATES.length);
  return {
    name,
    element: chartOf("thread", Object.fromEntries(areas)),
    threads: members.map((member) => timeline.threads[member]),
    describe(nanos) {
      const [interval, [place, time]] = [intervalAt(nanos), leaderAt(nanos)];
      const amount = (/** @type {number} */ nanos) =>
        members.length > 1 ? formatTime(nanos) : formatShare(Math.min(1, fraction(nanos, length(interval))));
      const states = STATES.flatMap((word, state) =>
        cells[interval][state] > length(interval) / 2000 ? `${word} ${amount(cells[interval][state])}` : [],
      );
      const heading = [`${name}, ${formatSpan(BOUNDS.slice(interval))}`];
      if (place === undefined) return [heading, [remark("No timed code ran.")]];
      const leader = [
        el("b", {}, amount(time)),
        " in ",
        ...located(places[place]).flatMap((it) => [it, " "]),
      ];
      return [heading, leader, [states.join(" · ")]];
    },
    pick(nanos) {
      const [place] = leaderAt(nanos);
      if (place !== undefined) store.goTo(places[place]);
    },
  };
}

/**
 * @param {Timeline} timeline
 * @returns {Track[]}
 */
function heapTrack({ heap }) {
  const most = Math.max(...heap);
  /** @type {Track} */
  const track = {
    name: `heap, to ${formatBytes(most)}`,
    element: chartOf("heap", { bytes: (interval) => [0, fraction(heap[interval], most)] }),
    describe(nanos) {
      const interval = intervalAt(nanos);
      const size = heap[interval] < 0 ? "not known" : formatBytes(heap[interval]);
      return [[`The heap at ${formatTime(BOUNDS[interval + 1])}: `, el("b", {}, size)]];
    },
  };
  return most > 0 ? [track] : [];
}

/**
 * @param {Store} store
 * @returns {Track[]}
 */
function stallTrack(store) {
  // Short marks are drawn last, over long ones.
  const entries = indices(data.stalls.length).sort((a, b) => data.stalls[b].time_ns - data.stalls[a].time_ns);
  const marks = entries.map((entry) => stallMark(entry, boundsOf(undefined)));
  for (const mark of marks) mark.removeAttribute("title");
  const entryOf = (/** @type {Element} */ target) =>
    entries[marks.findIndex((mark) => mark.contains(target))];
  /** @type {Track} */
  const track = {
    name: "stalls",
    element: el("div", { class: "track stalls" }, ...marks),
    describe(_, target) {
      const stall = data.stalls[entryOf(target)];
      if (!stall) return [];
      const line = located(places[lineOfEvent(stall)]).flatMap((it) => [it, " "]);
      return [
        [el("b", {}, formatTime(stall.time_ns)), ` at ${formatTime(stall.at_ns)}`],
        line,
        [whereabouts(stall)],
      ];
    },
    pick(_, target) {
      const entry = entryOf(target);
      if (entry === undefined) return;
      pickedEntry(store, "stall").word = String(entry);
      selectEvent(store, data.stalls[entry]);
    },
  };
  return marks.length > 0 ? [track] : [];
}

/**
 * The threads come last, since there may be many.
 * @param {Store} store
 * @param {Timeline} timeline
 */
export function tracksOf(store, timeline) {
  const threads = timeline.lanes.map((lane) => threadTrack(store, timeline, lane));
  return [...heapTrack(timeline), ...stallTrack(store), ...threads];
}
