// Paints the flame graph's boxes that are in view.

import { characterWidth, el, fontOf } from "./dom.js";
import { layOut } from "./flame-layout.js";
import { weightOf } from "./frames.js";
import { cropped, croppedName } from "./labels.js";
import { counted, formatCount, fraction } from "./units.js";
/** @import { Change } from "./changes.js" */
/** @import { Box } from "./flame-layout.js" */
/** @import { Frame, Frames } from "./frames.js" */
/** @import { Store } from "./store.js" */

/** In pixels. */
const FRAME_HEIGHT = 18;
/** The dashes under the blocked part of a frame. */
const [DASH_WIDTH, DASH_HEIGHT] = [4, 2];
/** Levels laid out below the view, which is how far the scroll bar sees. */
const SPARE_LEVELS = 64;
const HUES = 5;
/** A change of more than each of these parts of the larger figure is a shade stronger. */
const SHADES = [0.02, 0.15, 0.4];

/**
 * @typedef {object} Scene
 * @property {Frames} frames
 * @property {Frame[]} zoom The siblings that fill the width.
 * @property {Frame} [cursor]
 * @property {(frame: Frame) => Change} [changeOf] In a comparison.
 */

/** @param {Change} change */
function changeColor({ old, now, by, isNoise }) {
  const shade = SHADES.filter((least) => Math.abs(by) > least * Math.max(old, now)).length;
  return isNoise || shade === 0 ? "frame" : `${by > 0 ? "grew" : "shrank"}-${shade}`;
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

  get canScroll() {
    return this.element.scrollHeight > this.element.clientHeight;
  }

  /** The levels above the view. */
  get level() {
    return Number((this.element.scrollTop / FRAME_HEIGHT).toFixed(2));
  }

  set level(level) {
    // Deep levels are laid out only once they are near, and the next painting sets the real height.
    this.#extent.style.height = `${level * FRAME_HEIGHT + this.element.clientHeight + 1}px`;
    this.element.scrollTop = Math.round(level * FRAME_HEIGHT);
  }

  /** @param {MouseEvent} event */
  boxAt({ clientX, clientY }) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    const [x, depth] = [clientX - left, Math.floor((clientY - top + this.element.scrollTop) / FRAME_HEIGHT)];
    return this.#boxes.find((box) => box.frame.depth === depth && x >= box.left && x < box.left + box.width);
  }

  /**
   * @param {Scene} scene
   * @param {"cursor" | "zoom"} [target] What to scroll to.
   */
  paint(scene, target) {
    const { frames, zoom, cursor } = scene;
    const [{ depth, start }, wanted] = [zoom[0], target === "zoom" ? zoom[0] : target && cursor];
    const { clientWidth: width, clientHeight: height } = this.element;
    const lastInView = Math.ceil((this.element.scrollTop + height) / FRAME_HEIGHT);
    const lastLevel = Math.max(lastInView, wanted?.depth ?? 0) + SPARE_LEVELS;
    this.#boxes = weightOf(zoom) > 0 ? layOut(frames, zoom, width, lastLevel) : [];
    const levels = this.#boxes.reduce((most, box) => Math.max(most, box.frame.depth), cursor?.depth ?? 0) + 1;
    this.#extent.style.height = `${Math.max(height, levels * FRAME_HEIGHT)}px`;
    // What was zoomed into goes to the top, under its parent, which leaves the room to its children.
    if (target === "zoom") this.element.scrollTop = (depth - 1) * FRAME_HEIGHT;
    else if (wanted) this.#scrollTo(wanted.depth * FRAME_HEIGHT);

    const { scrollTop } = this.element;
    Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(this.#canvas.style, { width: `${width}px`, height: `${height}px` });
    const context = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -scrollTop);
    context.textBaseline = "middle";
    this.#colors.clear();
    context.font = fontOf(this.element);
    this.#characterWidth = characterWidth(this.element);
    const inView = this.#boxes.filter(({ frame }) => {
      const top = frame.depth * FRAME_HEIGHT - scrollTop;
      return top > -FRAME_HEIGHT && top < height;
    });
    for (const box of inView) {
      if (box.narrow) this.#paintNarrow(context, box, box.narrow);
      else this.#paintFrame(context, box, scene);
    }
    context.strokeStyle = this.#color("text");
    const { profile, selection } = this.#store;
    for (const { frame, left, width, narrow } of inView) {
      const isRelated =
        !narrow && frame.row >= 0 && profile.placeOf(frame.row).lineId === selection.place.lineId;
      if (isRelated || (frame === cursor && !narrow))
        outline(context, frame, left, width, frame === cursor ? 2 : 1);
    }
    if (cursor && !this.#boxes.some((box) => box.frame === cursor && !box.narrow)) {
      outline(context, cursor, ((cursor.start - start) * width) / weightOf(zoom), 0, 2);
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
   * @param {Scene} scene
   */
  #paintFrame(context, box, { frames, zoom, changeOf }) {
    const { frame, left, width } = box;
    const { profile, search, weight } = this.#store;
    const place = frame.row < 0 ? undefined : profile.placeOf(frame.row);
    const isMatch = place && search?.matches(frame.row);
    let color = isMatch ? "found" : "frame";
    if (place && !search) {
      // A function has one hue, which is stronger in its first frame.
      const hue = `${place.isCalled ? "function" : "line"}-${place.function % HUES}`;
      color = changeOf ? changeColor(changeOf(frame)) : place.isNative ? "native-frame" : hue;
    }
    const bottom = (frame.depth + 1) * FRAME_HEIGHT - 1;
    context.globalAlpha = frame.depth < zoom[0].depth && !isMatch ? 0.5 : 1;
    context.fillStyle = this.#color(color);
    context.fillRect(left, bottom, width - 1, 1 - FRAME_HEIGHT);
    if (weight.metric === "time_ns" && !changeOf) {
      const blocked = Math.round((width - 1) * fraction(frames.sum(frame, "blocked_ns"), frame.weight));
      context.fillStyle = this.#color("quiet");
      for (let x = 0; x < blocked; x += 1.5 * DASH_WIDTH) {
        context.fillRect(left + width - 1 - x, bottom, -Math.min(DASH_WIDTH, blocked - x), -DASH_HEIGHT);
      }
    }
    context.globalAlpha = 1;
    const name = (/** @type {number} */ room) => (place ? croppedName(place, room) : "all");
    this.#paintLabel(context, box, name, isMatch ? "found-text" : "text");
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Box} box
   * @param {(room: number) => string} label
   * @param {string} color
   */
  #paintLabel(context, { frame, left, width }, label, color) {
    const room = Math.floor((width - 7) / this.#characterWidth);
    if (room < 3) return;
    context.fillStyle = this.#color(color);
    context.fillText(label(room), left + 3, (frame.depth + 0.5) * FRAME_HEIGHT - 0.5, width - 6);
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
    fill("narrow", Math.max(1, width - 1));
    const found = search ? weightOf(narrow.filter(({ row }) => search.matches(row))) : 0;
    const [long, short] = [counted(narrow.length, "frame"), `+${formatCount(narrow.length)}`];
    if (found > 0) fill("found", Math.max(1, (width * found) / weightOf(narrow)));
    else
      this.#paintLabel(context, box, (room) => (long.length <= room ? long : cropped(short, room)), "text");
  }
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
