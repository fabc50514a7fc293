// Says in words what a frame of the flame graph stands for.

import { changeOver, describeChange } from "./changes.js";
import { data, locationOf } from "./data.js";
import { el } from "./dom.js";
import { HAS_CALLS, HAS_MEMORY } from "./figures.js";
import { weightOf } from "./frames.js";
import { croppedName, flagsOf, remark, titleOf } from "./labels.js";
import { markAt, markedTime } from "./marks.js";
import { Ranking } from "./ranking.js";
import { scopeWords } from "./scope.js";
import { counted, formatBytes, formatShare, formatTime, fraction } from "./units.js";
/** @import { Box } from "./flame-layout.js" */
/** @import { Frame, FrameModes } from "./frames.js" */
/** @import { Store } from "./store.js" */

/** The frames of a group that its tooltip names. */
const NAMED_FRAMES = 4;

export class FrameWords {
  #store;
  #modes;

  /**
   * @param {Store} store
   * @param {FrameModes} modes
   */
  constructor(store, modes) {
    this.#store = store;
    this.#modes = modes;
  }

  /** @param {number[]} rows */
  #sum(rows) {
    const { hasNative, isReversed } = this.#modes;
    return new Ranking(this.#store.profile, rows, () => 0, { keepsNative: hasNative || isReversed });
  }

  #part() {
    return this.#modes.isReversed ? "own" : "total";
  }

  /** @param {Frame} frame */
  change(frame) {
    return changeOver(this.#store.profile, frame.sources, this.#part(), this.#store.weight.metric);
  }

  /**
   * @param {number} value
   * @param {string} figure
   */
  #withShare(value, figure = this.#store.weight.format(value)) {
    const { profile, weight } = this.#store;
    const { whole } = (this.#modes.isOld && profile.oldProfile) || profile;
    return `${figure}, ${formatShare(fraction(value, whole[weight.metric]))} of the ${weight.word}`;
  }

  /** @param {Frame} frame */
  amount(frame) {
    const { metric, format } = this.#store.weight;
    if (frame.row < 0) return this.#withShare(frame.weight);
    if (data.comparison) return describeChange(this.change(frame), format);
    const marked =
      metric === "time_ns" ? markedTime(this.#sum(frame.sources), 0, this.#part(), frame.weight) : undefined;
    return this.#withShare(frame.weight, marked);
  }

  /** Says why the selection has no frame. */
  absence() {
    const { profile, weight, selection } = this.#store;
    const [{ row }, { metric, word }] = [selection, weight];
    const side = (this.#modes.isOld && profile.oldProfile) || profile;
    if (side.timed[metric] === 0) return `No ${word} ${scopeWords(profile.scope)}.`;
    if (row < 0) return "The selected line has no row here.";
    const [total, { title }] = [side.total[metric][row], profile.placeOf(row)];
    if (total > 0) return `${this.#withShare(total)}, all in the rows below: ${title}`;
    const mark = weight.style === "time" && markAt("instead", side, row);
    const [holder] = mark ? side.holdersOf([row]) : [];
    if (holder !== undefined) {
      const [place, own] = [side.placeOf(holder), side.own[metric][holder]];
      return `${title} is fused into ${place.title} at ${locationOf(place)}, which has ${this.#withShare(own)}`;
    }
    return `No ${word} ${data.comparison ? `in the ${this.#modes.isOld ? "old" : "new"} profile` : "on this call path"}: ${title}`;
  }

  /**
   * The lines of its tooltip.
   * @param {Box} box
   * @returns {(Node | string)[][]}
   */
  tooltip({ frame, narrow }) {
    const { profile } = this.#store;
    if (narrow && narrow.length > 1) {
      const name = (/** @type {Frame} */ { row }) => [
        titleOf(profile.placeOf(row), croppedName(profile.placeOf(row), 60)),
      ];
      return [
        [counted(narrow.length, "narrow frame")],
        [el("b", {}, this.#withShare(weightOf(narrow)))],
        ...narrow.slice(0, NAMED_FRAMES).map(name),
        [remark("A double-click spreads them out.")],
      ];
    }
    if (frame.row < 0) return [["all"], [this.amount(frame)]];
    const place = profile.placeOf(frame.row);
    const where = [locationOf(place), data.functions[place.function]].filter(Boolean).join(" in ");
    const lines = [
      [titleOf(place), ...flagsOf(place, profile.flags[frame.row])],
      [el("b", {}, this.amount(frame))],
      [remark(place.isNative ? "native code" : where)],
    ];
    // A reversed frame is only a part of its row.
    if (this.#modes.isReversed || data.comparison) return lines;
    const sum = this.#sum(frame.sources);
    const { blocked_ns, alloc_bytes, allocs } = sum.total;
    const figures = [
      sum.flags[0] & HAS_CALLS && counted(sum.calls[0], "call"),
      `time ${markedTime(sum, 0, "total")}`,
      !this.#modes.byFunction && `self ${markedTime(sum, 0, "own")}`,
      blocked_ns[0] && `blocked ${formatTime(blocked_ns[0])}`,
      sum.wait[0] && `wait ${formatTime(sum.wait[0])}`,
      sum.flags[0] & HAS_MEMORY && `${formatBytes(alloc_bytes[0])} in ${counted(allocs[0], "allocation")}`,
    ];
    return [...lines, [figures.filter(Boolean).join(" · ")]];
  }
}
