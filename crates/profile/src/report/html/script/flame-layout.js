// Lays out the frames that are wide enough to see, and groups the others.

import { weightOf } from "./frames.js";
/** @import { Frame, Frames } from "./frames.js" */

/** In pixels. */
const LEAST_WIDTH = 3;
/** Zooming into a group this wide spreads its frames some twenty times. */
const GROUP_WIDTH = 64;

/**
 * @typedef {object} Box
 * @property {Frame} frame
 * @property {number} left
 * @property {number} width
 * @property {Frame[]} [narrow] The siblings, from `frame` on, that share the box for being too narrow.
 */

/**
 * @param {Frames} frames
 * @param {Frame[]} zoom The siblings that fill the width.
 * @param {number} fullWidth
 * @param {number} lastLevel
 */
export function layOut(frames, zoom, fullWidth, lastLevel) {
  /** @type {Box[]} */
  const boxes = [];
  for (let frame = zoom[0].parent; frame; frame = frame.parent)
    boxes.push({ frame, left: 0, width: fullWidth });
  const scale = fullWidth / weightOf(zoom);
  const pending = [zoom];
  for (let siblings; (siblings = pending.pop());) {
    for (let index = 0; index < siblings.length;) {
      const [frame, first] = [siblings[index], index++];
      const left = (frame.start - zoom[0].start) * scale;
      let width = frame.weight * scale;
      if (width >= LEAST_WIDTH) {
        boxes.push({ frame, left, width });
        if (frame.depth < lastLevel) pending.push(frames.children(frame));
      } else {
        while (index < siblings.length && width < GROUP_WIDTH) width += siblings[index++].weight * scale;
        boxes.push({ frame, left, width, narrow: siblings.slice(first, index) });
      }
    }
  }
  return boxes;
}

/**
 * Whether the frame is one of the zoomed ones, below one or above them.
 * @param {Frame} frame
 * @param {Frame[]} zoom
 */
export function isInZoom(frame, zoom) {
  /** @type {(frame: Frame, depth: number) => Frame} */
  const above = (frame, depth) => {
    while (frame.parent && frame.depth > depth) frame = frame.parent;
    return frame;
  };
  return zoom.includes(above(frame, zoom[0].depth)) || above(zoom[0], frame.depth) === frame;
}
