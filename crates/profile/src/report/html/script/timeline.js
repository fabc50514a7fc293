// The run along its time, above the views. A range that is chosen in it limits all of them.

import { during, timeAxis } from "./axis.js";
import { foldable } from "./controls.js";
import { button, el, handleKey, showTooltip } from "./dom.js";
import { STATES, tracksOf } from "./lanes.js";
import { ALL_THREADS, INTERVALS, boundsOf, rangeBetween, rangeOf } from "./scope.js";
import { formatSpan } from "./units.js";
/** @import { Timeline } from "./data.js" */
/** @import { Range } from "./scope.js" */
/** @import { Store } from "./store.js" */

/** A press that moves fewer pixels is a click. */
const LEAST_DRAG = 4;

export class TimelineView {
  #store;
  #tracks;
  #axis = el("div");
  #shades = [el("div", { class: "shade before" }), el("div", { class: "shade after" })];
  #area = el("div", { class: "tracks" });
  #lanes = el("div", { id: "lanes", role: "application", "aria-label": "Timeline", tabindex: 0 });
  #tooltip = el("div", { class: "tooltip", role: "tooltip", hidden: "" });
  #status = el("output", { id: "range", class: "remark" });
  #reset = button("Whole run", () => this.#choose(undefined), { title: "Esc" });
  /** @type {{x: number, target: Element, hasMoved: boolean} | undefined} */
  #press;

  /**
   * @param {Store} store
   * @param {Timeline} timeline
   */
  constructor(store, timeline) {
    this.#store = store;
    const tracks = (this.#tracks = tracksOf(store, timeline));
    const names = tracks.map(({ name, element }) =>
      el("span", { class: element.className, title: name }, name),
    );
    this.#area.append(this.#axis, ...tracks.map(({ element }) => element), ...this.#shades);
    this.#lanes.append(el("div", { class: "names remark" }, ...names), this.#area);
    this.#lanes.classList.toggle("few", timeline.lanes.length <= 4);
    const isUsed = (/** @type {string} */ _, /** @type {number} */ state) =>
      timeline.lanes.some(({ cells }) => cells.some((cell) => cell[state] > 0));
    const legend = STATES.filter(isUsed).map((word) => el("span", { class: `key remark ${word}` }, word));
    const tools = el("div", { class: "toolbar" }, this.#status, this.#reset, ...legend);
    this.element = foldable(store, "timeline", "Timeline", el("div", {}, tools, this.#lanes, this.#tooltip));

    const drawAxis = () => this.#axis.replaceChildren(timeAxis(boundsOf(undefined)));
    drawAxis();
    addEventListener("resize", drawAxis);
    store.subscribe(() => {
      const { thread, range } = store.profile.scope;
      for (const { element, threads } of tracks)
        element.classList.toggle("aside", thread !== ALL_THREADS && threads?.includes(thread) === false);
      this.#show(range);
    });
    this.#listen();
  }

  focus() {
    if (!this.element.open) this.#store.choices.get("timeline")?.choose("on");
    this.#lanes.focus();
  }

  #listen() {
    const area = this.#area;
    area.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || !(event.target instanceof Element)) return;
      this.#press = { x: event.clientX, target: event.target, hasMoved: false };
      area.setPointerCapture(event.pointerId);
    });
    area.addEventListener("pointermove", (event) => {
      const press = this.#press;
      if (!press) return this.#hover(event);
      press.hasMoved ||= Math.abs(event.clientX - press.x) >= LEAST_DRAG;
      if (press.hasMoved) this.#show(this.#rangeOver(press.x, event.clientX));
    });
    area.addEventListener("pointerup", (event) => {
      const press = this.#press;
      this.#press = undefined;
      if (press?.hasMoved) this.#choose(this.#rangeOver(press.x, event.clientX));
      else if (press) this.#trackOf(press.target)?.pick?.(this.#momentAt(press.x), press.target);
    });
    area.addEventListener("pointercancel", () => this.#cancel());
    area.addEventListener("pointerleave", () => (this.#tooltip.hidden = true));
    this.#lanes.addEventListener("keydown", (event) => this.#key(event));
  }

  #cancel() {
    this.#press = undefined;
    this.#show(this.#store.profile.scope.range);
  }

  /** @param {number} x */
  #momentAt(x) {
    const [{ left, width }, [from, to]] = [this.#area.getBoundingClientRect(), boundsOf(undefined)];
    return from + ((x - left) / width) * (to - from);
  }

  /** @param {number[]} xs */
  #rangeOver(...xs) {
    return rangeBetween(this.#momentAt(Math.min(...xs)), this.#momentAt(Math.max(...xs)));
  }

  /** @param {Element} target */
  #trackOf(target) {
    return this.#tracks.find(({ element }) => element.contains(target));
  }

  /** @param {Range | undefined} range */
  #choose(range) {
    this.#store.setScope({ range });
  }

  /** @param {Range | undefined} range */
  #show(range) {
    const [whole, [from, to]] = [boundsOf(undefined), boundsOf(range)];
    during(this.#shades[0], [whole[0], from], whole);
    during(this.#shades[1], [to, whole[1]], whole);
    for (const shade of this.#shades) shade.hidden = !range;
    this.#reset.hidden = !range;
    this.#tooltip.hidden = true;
    const status = range ? formatSpan([from, to]) : "Drag to choose a range.";
    if (this.#status.value !== status) this.#status.value = status;
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const target = /** @type {Element} */ (event.target);
    showTooltip(
      this.#tooltip,
      event,
      this.#trackOf(target)?.describe(this.#momentAt(event.clientX), target) ?? [],
    );
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const { range } = this.#store.profile.scope;
    const [first, end] = range ?? [0, INTERVALS];
    /** @type {(value: number, least: number, most: number) => number} */
    const within = (value, least, most) => Math.max(least, Math.min(most, value));
    // Without a range, the right arrow starts one at the first interval and the left arrow at the last.
    const slide = (/** @type {number} */ step) => {
      const length = range ? end - first : 1;
      const start = within(
        range || !Number.isFinite(step) ? first + step : -step * Infinity,
        0,
        INTERVALS - length,
      );
      this.#choose(rangeOf(start, start + length));
    };
    const stretch = (/** @type {number} */ step) =>
      this.#choose(rangeOf(first, within(end + step, first + 1, INTERVALS)));
    const move = event.shiftKey ? stretch : slide;
    handleKey(event, {
      ArrowRight: () => move(1),
      ArrowLeft: () => move(-1),
      Home: () => (event.shiftKey ? this.#choose(rangeOf(0, end)) : slide(-Infinity)),
      End: () => move(Infinity),
      Escape: () => (this.#press ? this.#cancel() : this.#choose(undefined)),
    });
  }
}
