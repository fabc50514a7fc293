// Lays out the frames that are wide enough to see, and paints those in view.

import { el } from "./dom.js";
import { counted } from "./units.js";
/** @import { Frame, Frames } from "./frames.js" */
/** @import { Store } from "./store.js" */

/** In pixels. */
const FRAME_HEIGHT = 18;
const LEAST_WIDTH = 2;
const NUMBERED_WIDTH = 120;
/** Levels laid out below the view, which is how far the scroll bar sees. */
const SPARE_LEVELS = 64;
const HUES = 5;

/**
 * @typedef {object} Box
 * @property {Frame} frame
 * @property {number} left
 * @property {number} width
 * @property {Frame[]} [narrow] The siblings, from `frame` on, that share the box for being too narrow.
 */

/**
 * @param {Frames} frames
 * @param {Frame} zoom The frame that fills the width.
 * @param {number} fullWidth
 * @param {number} lastLevel
 */
function layOut(frames, zoom, fullWidth, lastLevel) {
  /** @type {Box[]} */
  const boxes = [];
  for (let frame = zoom.parent; frame; frame = frame.parent) boxes.push({ frame, left: 0, width: fullWidth });
  const scale = fullWidth / zoom.weight;
  const pending = [zoom];
  for (let frame; (frame = pending.pop());) {
    boxes.push({ frame, left: (frame.start - zoom.start) * scale, width: frame.weight * scale });
    if (frame.depth >= lastLevel) continue;
    const children = frames.children(frame);
    let index = 0;
    while (index < children.length && children[index].weight * scale >= LEAST_WIDTH)
      pending.push(children[index++]);
    if (index === children.length) continue;
    const [first, last] = [children[index], children[children.length - 1]];
    const [left, width] = [
      (first.start - zoom.start) * scale,
      (last.start + last.weight - first.start) * scale,
    ];
    boxes.push({ frame: first, left, width, narrow: children.slice(index) });
  }
  return boxes;
}

export class FlameCanvas {
  #store;
  #canvas = el("canvas");
  #extent = el("div", {}, this.#canvas);
  /** @type {Box[]} */
  #boxes = [];
  /** @type {Map<string, string>} */
  #colors = new Map();
  #characterWidth = 0;
  element = el(
    "div",
    { id: "flame", role: "application", "aria-label": "Flame graph", tabindex: 0 },
    this.#extent,
  );

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
  }

  /** @param {MouseEvent} event */
  boxAt({ clientX, clientY }) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    const [x, depth] = [clientX - left, Math.floor((clientY - top + this.element.scrollTop) / FRAME_HEIGHT)];
    return this.#boxes.find((box) => box.frame.depth === depth && x >= box.left && x < box.left + box.width);
  }

  /**
   * @param {Frames} frames
   * @param {Frame} zoom
   * @param {Frame | undefined} cursor
   * @param {Frame} [wanted] A frame to scroll to.
   */
  paint(frames, zoom, cursor, wanted) {
    const { clientWidth: width, clientHeight: height } = this.element;
    const lastInView = Math.ceil((this.element.scrollTop + height) / FRAME_HEIGHT);
    const lastLevel = Math.max(lastInView, wanted?.depth ?? 0) + SPARE_LEVELS;
    this.#boxes = zoom.weight > 0 ? layOut(frames, zoom, width, lastLevel) : [];
    const levels = this.#boxes.reduce((most, box) => Math.max(most, box.frame.depth), cursor?.depth ?? 0) + 1;
    this.#extent.style.height = `${Math.max(height, levels * FRAME_HEIGHT)}px`;
    if (wanted) this.#scrollTo(wanted.depth * FRAME_HEIGHT);

    const { scrollTop } = this.element;
    Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(this.#canvas.style, { width: `${width}px`, height: `${height}px` });
    const context = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -scrollTop);
    context.textBaseline = "middle";
    this.#colors.clear();
    const { fontSize, fontFamily } = getComputedStyle(this.element);
    context.font = `${fontSize} ${fontFamily}`;
    this.#characterWidth = context.measureText("0").width;
    const inView = this.#boxes.filter(({ frame }) => {
      const top = frame.depth * FRAME_HEIGHT - scrollTop;
      return top > -FRAME_HEIGHT && top < height;
    });
    for (const box of inView) {
      context.globalAlpha = box.frame.depth < zoom.depth ? 0.6 : 1;
      if (box.narrow) this.#paintNarrow(context, box, box.narrow);
      else this.#paintFrame(context, box);
    }
    context.globalAlpha = 1;
    context.strokeStyle = this.#color("text");
    const { profile, selection } = this.#store;
    for (const { frame, left, width, narrow } of inView) {
      const isRelated =
        !narrow && frame.row >= 0 && profile.placeOf(frame.row).lineId === selection.place.lineId;
      if (isRelated || frame === cursor) outline(context, frame, left, width, frame === cursor ? 2 : 1);
    }
    if (cursor && !this.#boxes.some((box) => box.frame === cursor)) {
      outline(context, cursor, ((cursor.start - zoom.start) * width) / zoom.weight, 0, 2);
    }
  }

  /** @param {number} top */
  #scrollTo(top) {
    const { scrollTop, clientHeight } = this.element;
    const nearest = Math.min(top, Math.max(scrollTop, top + FRAME_HEIGHT - clientHeight));
    // A jump would take the frame from under the second click of a double-click.
    const isNear = Math.abs(nearest - scrollTop) <= FRAME_HEIGHT;
    this.element.scrollTop = isNear
      ? nearest
      : top - Math.floor(clientHeight / 2 / FRAME_HEIGHT) * FRAME_HEIGHT;
  }

  /**
   * A canvas cannot read the theme's variables, so an element resolves them.
   * @param {string} name
   */
  #color(name) {
    if (!this.#colors.has(name)) {
      this.#canvas.style.color = `var(--${name})`;
      this.#colors.set(name, getComputedStyle(this.#canvas).color);
    }
    return this.#colors.get(name) ?? "";
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Box} box
   */
  #paintFrame(context, box) {
    const { frame, left, width } = box;
    const { profile, search } = this.#store;
    const place = frame.row < 0 ? undefined : profile.placeOf(frame.row);
    const isMatch = place && search?.matches(frame.row);
    // A function has one hue, which is stronger in its first frame.
    const hue = place && !search && `${place.isCalled ? "function" : "line"}-${place.function % HUES}`;
    const top = frame.depth * FRAME_HEIGHT;
    context.fillStyle = this.#color(isMatch ? "found" : hue || "frame");
    context.fillRect(left, top, width - 1, FRAME_HEIGHT - 1);
    let label = place?.title ?? "all";
    // `then` and `else` say little without their line, but in a narrow frame it would be all there is.
    if (place?.kind === "function") label = label.replace(/^fn /, "");
    else if (place && !place.isCalled && width >= NUMBERED_WIDTH) label = `${place.line}: ${label}`;
    this.#paintLabel(context, box, label, isMatch ? "found-text" : "text");
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Box} box
   * @param {string} label
   * @param {string} color
   */
  #paintLabel(context, { frame, left, width }, label, color) {
    const room = Math.floor((width - 7) / this.#characterWidth);
    if (room < 3) return;
    const cropped = label.length > room ? `${label.slice(0, room - 1)}…` : label;
    context.fillStyle = this.#color(color);
    context.fillText(cropped, left + 3, (frame.depth + 0.5) * FRAME_HEIGHT, width - 6);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Box} box
   * @param {Frame[]} narrow
   */
  #paintNarrow(context, box, narrow) {
    const { frame, left, width } = box;
    const { search } = this.#store;
    const fill = (/** @type {string} */ color, /** @type {number} */ width) => {
      context.fillStyle = this.#color(color);
      context.fillRect(left, frame.depth * FRAME_HEIGHT, width, FRAME_HEIGHT - 1);
    };
    fill("rule", width);
    const found = search ? weightOf(narrow.filter(({ row }) => search.matches(row))) : 0;
    if (found > 0) fill("found", Math.max(1, (width * found) / weightOf(narrow)));
    else this.#paintLabel(context, box, counted(narrow.length, "narrow frame"), "quiet");
  }
}

/** @param {Frame[]} frames */
export function weightOf(frames) {
  return frames.reduce((sum, frame) => sum + frame.weight, 0);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {number} left
 * @param {number} width
 * @param {number} thickness
 */
function outline(context, frame, left, width, thickness) {
  const inset = thickness / 2;
  const [top, height] = [frame.depth * FRAME_HEIGHT, FRAME_HEIGHT - 1 - thickness];
  context.lineWidth = thickness;
  context.strokeRect(left + inset, top + inset, Math.max(1, width - 1 - thickness), height);
}
