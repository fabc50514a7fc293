// The flame graph: its modes, zoom and selection.

import { nativeToggle, segments, toggle } from "./controls.js";
import { data } from "./data.js";
import { button, el, handleKey, showTooltip } from "./dom.js";
import { FlameCanvas } from "./flame-canvas.js";
import { isInZoom } from "./flame-layout.js";
import { FrameWords } from "./flame-tooltip.js";
import { Frames } from "./frames.js";
import { pathOfRow, rowOfPath } from "./paths.js";
import { largest } from "./ranking.js";
import { watcher } from "./store.js";
/** @import { Scene } from "./flame-canvas.js" */
/** @import { Frame, FrameModes } from "./frames.js" */
/** @import { Store, View } from "./store.js" */

/** @implements {View} */
export class FlameView {
  #store;
  #canvas;
  /** Names the selected frame, where the selected row has several. */
  #picked;
  /** @type {() => FrameModes} */
  #modes;
  /** @type {(Scene & {words: FrameWords}) | undefined} */
  #shown;
  #changed = { frames: watcher(), selection: watcher(), zoom: watcher(), direction: watcher() };
  #tooltip = el("div", { id: "tooltip", class: "tooltip", role: "tooltip", hidden: "" });
  #status = el("output", { id: "flame-status", class: "remark" });
  #zoomIn = button("Zoom in", () => this.#zoomToCursor(), { title: "Enter, or double-click" });
  #zoomReset = button("Show all", () => this.#zoomTo([]), { title: "Esc" });

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
    this.#canvas = new FlameCanvas(store);
    this.#picked = store.choice("frame", [""], { form: /^\w+\.\d+$/ });
    const detail = segments(store, "frames", "Frames", ["Lines", "Functions"]);
    const title = "Starts from each row's own cost, with its callers below (r)";
    const [reverse, native] = [toggle(store, "reversed", "Reversed", { title }), nativeToggle(store)];
    const side = data.comparison && segments(store, "widths", "Widths", ["New", "Old"]);
    this.#modes = () => ({
      isReversed: reverse.isOn(),
      byFunction: detail.choice.word === "functions",
      hasNative: native.isOn(),
      isOld: side?.choice.word === "old",
    });
    const key = (/** @type {string} */ word) => el("span", { class: `key ${word}` }, word);
    const compared = side ? [side.element, key("grew"), key("shrank")] : [];
    const tools = [
      detail.element,
      reverse.element,
      ...native.elements,
      this.#zoomIn,
      this.#zoomReset,
      ...compared,
    ];
    const toolbar = el("div", { class: "toolbar" }, ...tools, this.#status);
    this.element = el("section", { id: "flame-view" }, toolbar, this.#canvas.element, this.#tooltip);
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
    graph.addEventListener(
      "click",
      (event) => event.detail < 2 && this.#pick(this.#canvas.boxAt(event)?.frame),
    );
    graph.addEventListener("dblclick", (event) => {
      const box = this.#canvas.boxAt(event);
      this.#zoomTo(box ? (box.narrow ?? [box.frame]) : []);
    });
    graph.addEventListener("mousemove", (event) => this.#hover(event));
    graph.addEventListener("mouseleave", () => (this.#tooltip.hidden = true));
  }

  focus() {
    this.#canvas.element.focus();
  }

  get scroller() {
    return this;
  }

  /** As a `Scroller` has it. */
  get position() {
    const { level, canScroll } = this.#canvas;
    return canScroll && (level > 0 || this.#target()) ? String(level) : "";
  }

  set position(text) {
    this.#canvas.level = Number(text) || 0;
    this.#paint(text === "" ? this.#target() : undefined);
  }

  /** What a graph that has just opened scrolls to. */
  #target() {
    return this.#store.zoom ? "zoom" : this.#store.selection.isDefault ? undefined : "cursor";
  }

  update() {
    const store = this.#store;
    const [{ profile, weight, selection }, modes] = [store, this.#modes()];
    const isNewGraph = this.#changed.frames(profile, weight, ...Object.values(modes));
    if (isNewGraph || !this.#shown) {
      const [frames, words] = [new Frames(profile, weight.metric, modes), new FrameWords(store, modes)];
      const changeOf = data.comparison && ((/** @type {Frame} */ frame) => words.change(frame));
      this.#shown = { frames, words, zoom: [frames.root], changeOf };
      this.#canvas.element.scrollTop = 0;
    }
    const shown = this.#shown;
    const [isNewSelection, isNewZoom] = [this.#changed.selection(selection), this.#changed.zoom(store.zoom)];
    // A frame stays itself in another graph of the same direction, but a group of narrow ones does not.
    const isSameFrame = !this.#changed.direction(modes.isReversed) && store.zoom?.count === 1;
    const isZoomSought = isNewZoom || (isNewGraph && isSameFrame);
    if (isZoomSought) shown.zoom = this.#zoomedFrames(shown.frames);
    if (isNewGraph || isNewSelection) shown.cursor = this.#selectedFrame(shown.frames);
    if (!isNewZoom && isNewSelection && shown.cursor && !isInZoom(shown.cursor, shown.zoom)) {
      shown.zoom = [shown.frames.root];
    }
    if (shown.zoom[0] === shown.frames.root) this.#changed.zoom((store.zoom = undefined));
    // The graph stays at its top until the user selects a row.
    const isChosen = (isNewSelection || isNewGraph) && !selection.isDefault;
    this.#paint(isZoomSought && (store.zoom || !isChosen) ? "zoom" : isChosen ? "cursor" : undefined);
  }

  /**
   * A reversed graph has a row in many frames, and the one that was picked stays selected.
   * @param {Frames} frames
   */
  #selectedFrame(frames) {
    const { profile, selection } = this.#store;
    const [path, depth] = this.#picked.word.split(".");
    const picked =
      path && this.#modes().isReversed ? frames.holding(rowOfPath(path), Number(depth)) : undefined;
    const identityOf = (/** @type {number} */ row) => profile.placeOf(row)?.identity;
    if (picked && identityOf(picked.row) === identityOf(selection.row)) return picked;
    this.#picked.word = "";
    return frames.find(selection.row);
  }

  /** @param {Frames} frames */
  #zoomedFrames(frames) {
    const { zoom } = this.#store;
    const first = zoom && frames.holding(zoom.row, zoom.depth);
    if (!first?.parent) return [frames.root];
    const siblings = frames.children(first.parent);
    return siblings.slice(siblings.indexOf(first)).slice(0, zoom?.count);
  }

  /** @param {"cursor" | "zoom"} [target] What to scroll to. */
  #paint(target) {
    // While it is hidden, the frames may be those of another thread.
    if (!this.#shown || this.element.classList.contains("away")) return;
    const { frames, zoom, cursor, words } = this.#shown;
    this.#canvas.paint(this.#shown, target);
    this.#tooltip.hidden = true;
    this.#zoomIn.disabled = !cursor || (zoom.length === 1 && cursor === zoom[0]);
    this.#zoomReset.disabled = zoom[0] === frames.root;
    const status = cursor
      ? `${words.amount(cursor)}: ${this.#store.profile.placeOf(cursor.row).title}`
      : words.absence();
    if (this.#status.value !== status) this.#status.value = status;
  }

  /** @param {Frame | undefined} frame */
  #pick(frame) {
    if (!this.#shown || !frame || frame.row < 0) return;
    const source = this.#modes().isReversed && frame.depth > 1 ? this.#zoomOf([frame])?.row : undefined;
    this.#picked.word = source === undefined ? "" : `${pathOfRow(source)}.${frame.depth}`;
    if (!isInZoom(frame, this.#shown.zoom)) this.#store.zoom = this.#zoomOf([frame]);
    this.#store.selectRow(frame.row);
  }

  /** @param {Frame[]} siblings */
  #zoomOf([first, ...others]) {
    if (!first?.parent) return undefined;
    const part = this.#modes().isReversed ? "own" : "total";
    const row = largest(first.sources, this.#store.profile[part][this.#store.weight.metric]);
    return { row, depth: first.depth, count: others.length + 1 };
  }

  /** @param {Frame[]} siblings None shows all. */
  #zoomTo(siblings) {
    this.#store.setZoom(this.#zoomOf(siblings));
    this.focus();
  }

  #zoomToCursor() {
    if (this.#shown?.cursor) this.#zoomTo([this.#shown.cursor]);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (!this.#shown) return;
    const { frames, zoom, cursor } = this.#shown;
    const pickSibling = (/** @type {number} */ step) => {
      const siblings = frames.children(cursor?.parent ?? zoom[0]);
      this.#pick(siblings[cursor ? siblings.indexOf(cursor) + step : 0]);
    };
    handleKey(event, {
      ArrowUp: () => this.#pick(cursor?.parent),
      ArrowDown: () => this.#pick(frames.children(cursor ?? zoom[0])[0]),
      ArrowLeft: () => pickSibling(-1),
      ArrowRight: () => pickSibling(1),
      Enter: () => this.#zoomToCursor(),
      Backspace: () => this.#zoomTo(zoom[0].parent ? [zoom[0].parent] : []),
      Escape: () => this.#zoomTo([]),
    });
  }

  /** @param {MouseEvent} event */
  #hover(event) {
    const box = this.#canvas.boxAt(event);
    showTooltip(this.#tooltip, event, box && this.#shown ? this.#shown.words.tooltip(box) : []);
  }
}
