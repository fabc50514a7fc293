// Reads what `data.rs` wrote into the page. An index of -1 is none, and a figure of -1 was not measured.

/**
 * @typedef {Partial<Record<string, number[]>>} FigureColumns By the names in a saved profile. Costs are own.
 *
 * @typedef {object} DropEvent
 * @property {number} at_ns
 * @property {number} time_ns
 * @property {number} frees
 * @property {number} freed_bytes
 * @property {string} thread
 * @property {string} call_path
 * @property {number[]} path Places, from the top level down to the drop.
 * @property {{place: number, frees: number, freed_bytes: number}[]} origins
 *
 * @typedef {object} Data
 * @property {string} title
 * @property {number} wall_ns
 * @property {number} drop_limit
 * @property {string[]} notes
 * @property {string[]} threads
 * @property {{parent: number[], place: number[], flags: number[], figures: FigureColumns}} rows In pre-order.
 * @property {{row: number[], thread: number[], figures: FigureColumns}} [parts] With several threads.
 * @property {DropEvent[]} drops
 * @property {[number, string, number, number, number, number, string, string?][]} places
 * @property {string[]} functions
 * @property {{path: string, lines?: string[], problem?: string}[]} files
 *
 * @typedef {object} Place
 * @property {number} identity The same for one label on several lines.
 * @property {string} kind
 * @property {number} function
 * @property {number} file
 * @property {number} line
 * @property {number} column
 * @property {string} text
 * @property {string} title The text, with a method's type.
 * @property {number} lineId The same for all places on one line of one file.
 * @property {boolean} isCalled Whether the row above called it, instead of containing it in the source.
 */

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

const CALLED_KINDS = new Set(["function", "closure", "async", "section"]);

/** For each file, the `lineId` of each line that has a place. */
export const lineIds = data.files.map(() => /** @type {Map<number, number>} */ (new Map()));

/** @type {Place[]} */
export const places = data.places.map((fields, index) => {
  // Taking it apart as an array would be several times slower.
  const { 0: identity, 1: kind, 2: fn, 3: file, 4: line, 5: column, 6: text, 7: title } = fields;
  const lineId = lineIds[file].get(line) ?? index;
  lineIds[file].set(line, lineId);
  const isCalled = CALLED_KINDS.has(kind);
  return { identity, kind, function: fn, file, line, column, text, title: title ?? text, lineId, isCalled };
});

/**
 * Without the folders that all of them start with, which tell no file from another.
 * @param {string[]} paths
 */
function withoutSharedFolders(paths) {
  let shared = paths[0] ?? "";
  for (const path of paths) while (!path.startsWith(shared)) shared = shared.slice(0, -1);
  const start = Math.max(shared.lastIndexOf("/"), shared.lastIndexOf("\\")) + 1;
  return paths.map((path) => path.slice(start));
}

export const shortPaths = withoutSharedFolders(data.files.map((file) => file.path));

/** @param {Place} place */
export function locationOf(place) {
  const path = shortPaths[place.file];
  return path && `${path}:${place.line}`;
}
