// The flame graph: its modes, zoom, selection and tooltip.

import { data, locationOf } from "./data.js";
import { button, el, handleKey, segments, toggle } from "./dom.js";
import { FlameCanvas, weightOf } from "./flame-canvas.js";
import { Frames } from "./frames.js";
import { flagsOf, remark, titleOf } from "./labels.js";
import { Ranking } from "./ranking.js";
import { watcher } from "./store.js";
import { counted, formatBytes, formatShare, formatTime, fraction } from "./units.js";
/** @import { Box } from "./flame-canvas.js" */
/** @import { Frame } from "./frames.js" */
/** @import { Store, View } from "./store.js" */

/**
 * Whether the frame is `ancestor` or below it.
 * @param {Frame | undefined} frame
 * @param {Frame} ancestor
 */
function isWithin(frame, ancestor) {
  while (frame && frame !== ancestor) frame = frame.parent;
  return frame === ancestor;
}

/** @implements {View} */
export class FlameView {
  #store;
  #canvas;
  #isReversed = false;
  #byFunction = false;
  /** @type {{frames: Frames, zoom: Frame, cursor?: Frame} | undefined} */
  #shown;
  #changed = { frames: watcher(), selection: watcher() };
  #tooltip = el("div", { id: "tooltip", role: "tooltip", hidden: "" });
  #status = el("output", { id: "flame-status", class: "remark" });
  #zoomIn = button("Zoom in", () => this.#zoomTo(this.#shown?.cursor), { title: "Enter, or double-click" });
  #zoomReset = button("Show all", () => this.#zoomTo(this.#shown?.frames.root), { title: "Esc" });
  reverse = toggle("Reversed", (isOn) => {
    this.#isReversed = isOn;
    this.update();
  });

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
    this.#canvas = new FlameCanvas(store);
    const detail = segments("Frames", ["Lines", "Functions"], (index) => {
      this.#byFunction = index === 1;
      this.update();
    });
    this.reverse.title = "Starts from each row's own cost, with its callers below (r)";
    const toolbar = el(
      "div",
      { class: "toolbar" },
      detail,
      this.reverse,
      this.#zoomIn,
      this.#zoomReset,
      this.#status,
    );
    this.element = el("section", {}, toolbar, this.#canvas.element, this.#tooltip);
    this.#listen();
  }

  #listen() {
    const graph = this.#canvas.element;
    const repaint = () => this.#paint();
    graph.addEventListener("scroll", repaint);
    new ResizeObserver(repaint).observe(graph);
    new MutationObserver(repaint).observe(document.documentElement, { attributeFilter: ["data-theme"] });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
    graph.addEventListener("keydown", (event) => this.#press(event));
    graph.addEventListener("click", (event) => this.#pick(this.#canvas.boxAt(event)?.frame));
    graph.addEventListener("dblclick", (event) => {
      this.#zoomTo(this.#canvas.boxAt(event)?.frame ?? this.#shown?.frames.root);
    });
    graph.addEventListener("mousemove", (event) => this.#hover(event));
    graph.addEventListener("mouseleave", () => (this.#tooltip.hidden = true));
  }

  focus() {
    this.#canvas.element.focus();
  }

  update() {
    // The key that reverses the graph also works from other views.
    if (this.#isHidden()) return;
    const { profile, weight, selection } = this.#store;
    const isNewGraph = this.#changed.frames(profile, weight, this.#isReversed, this.#byFunction);
    if (isNewGraph || !this.#shown) {
      const frames = new Frames(profile, weight.metric, this.#isReversed, this.#byFunction);
      this.#shown = { frames, zoom: frames.root };
      this.#canvas.element.scrollTop = 0;
    }
    const shown = this.#shown;
    const isNewSelection = this.#changed.selection(selection);
    // A reversed graph has a row in many frames, and the one that was picked stays selected.
    if (isNewGraph || (isNewSelection && shown.cursor?.row !== selection.row)) {
      const cursor = (shown.cursor = shown.frames.find(selection.row));
      if (cursor && !isWithin(cursor, shown.zoom) && !isWithin(shown.zoom, cursor))
        shown.zoom = shown.frames.root;
    }
    // The graph stays at its top until the user selects a row.
    this.#paint(isNewSelection && !selection.isDefault ? shown.cursor : undefined);
  }

  #isHidden() {
    return this.element.classList.contains("away");
  }

  /** @param {Frame} [wanted] A frame to scroll to. */
  #paint(wanted) {
    // While it is hidden, the frames may be those of another thread.
    if (!this.#shown || this.#isHidden()) return;
    const { frames, zoom, cursor } = this.#shown;
    const { word } = this.#store.weight;
    this.#canvas.paint(frames, zoom, cursor, wanted);
    this.#tooltip.hidden = true;
    this.#zoomIn.disabled = !cursor || cursor === zoom;
    this.#zoomReset.disabled = zoom === frames.root;
    const status = cursor
      ? `${this.#amount(cursor)}: ${this.#store.profile.placeOf(cursor.row).title}`
      : `${zoom.weight > 0 ? "The selected row has" : "There are"} no ${word}.`;
    if (this.#status.value !== status) this.#status.value = status;
  }

  /** @param {Frame | undefined} frame */
  #pick(frame) {
    if (!this.#shown || !frame || frame.row < 0) return;
    this.#shown.cursor = frame;
    if (!isWithin(frame, this.#shown.zoom) && !isWithin(this.#shown.zoom, frame)) this.#shown.zoom = frame;
    this.#store.selectRow(frame.row);
  }

  /** @param {Frame | undefined} frame */
  #zoomTo(frame) {
    if (!this.#shown || !frame) return;
    this.#shown.zoom = frame;
    this.#paint(frame);
    this.focus();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (!this.#shown) return;
    const { frames, zoom, cursor } = this.#shown;
    const pickSibling = (/** @type {number} */ step) => {
      const siblings = frames.children(cursor?.parent ?? zoom);
      this.#pick(siblings[cursor ? siblings.indexOf(cursor) + step : 0]);
    };
    handleKey(event, {
      ArrowUp: () => this.#pick(cursor?.parent),
      ArrowDown: () => this.#pick(frames.children(cursor ?? zoom)[0]),
      ArrowLeft: () => pickSibling(-1),
      ArrowRight: () => pickSibling(1),
      Enter: () => this.#zoomTo(cursor),
      Backspace: () => this.#zoomTo(zoom.parent),
      Escape: () => this.#zoomTo(frames.root),
    });
  }

  /** @param {MouseEvent} event */
  #hover(event) {
    const box = this.#canvas.boxAt(event);
    const tooltip = this.#tooltip;
    tooltip.hidden = !box;
    if (!box) return;
    tooltip.replaceChildren(...this.#describe(box).map((line) => el("div", {}, ...line)));
    const left = Math.max(0, Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 4));
    const fitsBelow = event.clientY + 18 + tooltip.offsetHeight < innerHeight;
    const top = fitsBelow ? event.clientY + 18 : event.clientY - 8 - tooltip.offsetHeight;
    tooltip.style.translate = `${left}px ${top}px`;
  }

  /** @param {Frame} frame */
  #sum(frame) {
    return new Ranking(this.#store.profile, frame.sources, () => 0);
  }

  /**
   * @param {Frame | undefined} frame Whose marks the figure gets.
   * @param {number} value
   */
  #amount(frame, value = frame?.weight ?? 0) {
    const { profile, weight } = this.#store;
    const figure =
      frame && weight.metric === "time_ns" ? this.#sum(frame).markedTime(0, value) : weight.format(value);
    return `${figure}, ${formatShare(fraction(value, profile.whole[weight.metric]))} of the ${weight.word}`;
  }

  /** @param {Box} box */
  #describe({ frame, narrow }) {
    if (narrow && narrow.length > 1) {
      return [[counted(narrow.length, "narrow frame")], [this.#amount(undefined, weightOf(narrow))]];
    }
    if (frame.row < 0) return [["all"], [this.#amount(undefined, frame.weight)]];
    const { profile } = this.#store;
    const place = profile.placeOf(frame.row);
    const lines = [
      [titleOf(place), ...flagsOf(profile.flags[frame.row])],
      [el("b", {}, this.#amount(frame))],
      [remark([locationOf(place), data.functions[place.function]].filter(Boolean).join(" in "))],
    ];
    // A reversed frame is only a part of its row.
    if (this.#isReversed) return lines;
    const sum = this.#sum(frame);
    const figures = [counted(sum.calls[0], "call"), `time ${sum.markedTime(0, sum.total.time_ns[0])}`];
    if (!this.#byFunction) figures.push(`self ${sum.markedTime(0, sum.own.time_ns[0])}`);
    if (sum.wait[0] > 0) figures.push(`wait ${formatTime(sum.wait[0])}`);
    if (profile.has("allocs")) {
      figures.push(
        `${formatBytes(sum.total.alloc_bytes[0])} in ${counted(sum.total.allocs[0], "allocation")}`,
      );
    }
    return [...lines, [figures.join(" · ")]];
  }
}
