// Reads what `data.rs` wrote into the page. An index of -1 is none, and a figure of -1 was not measured.

/**
 * @typedef {Partial<Record<string, number[]>>} FigureColumns By the names in a saved profile. Costs are own.
 *   A column may end early.
 * @typedef {{flags: number[], figures: FigureColumns, samples_behind?: number[]}} Side What one profile
 *   measured on the rows. A comparison has the samples that each row's own times rest on, or 0.
 *
 * @typedef {object} RunEvent One run of one row.
 * @property {number} at_ns
 * @property {number} time_ns
 * @property {string} thread
 * @property {number[]} threads Those that it may have run on: several, if only their name was saved.
 * @property {string} call_path
 * @property {number[]} path Places, from the top level down to the row.
 *
 * @typedef {{frees: number, freed_bytes: number}} Freed
 * @typedef {RunEvent & Freed & {origins: (Freed & {place: number})[]}} DropEvent
 * @typedef {RunEvent & {blocked_ns: number, preempted_ns: number, held_worker: boolean}} Stall
 *
 * @typedef {object} Latency The whole calls of a function or label. Its bars are even on a log scale.
 * @property {number} p50
 * @property {number} p99
 * @property {number} low Where the first bar starts.
 * @property {number} max
 * @property {number} untimed
 * @property {number[]} bars
 *
 * @typedef {object} Test One condition of a mark, by whichever field it has.
 * @property {number} [flag]
 * @property {[string, number]} [under]
 * @property {string} [over_half] Of the time.
 * @property {number} [has] Another mark.
 * @property {Test} [not]
 *
 * @typedef {object} Mark
 * @property {string} sign
 * @property {string} meaning
 * @property {"before" | "after" | "instead"} position
 * @property {boolean} reads_own Whether an own time is judged by own costs, not by the totals.
 * @property {Test[]} tests All must hold.
 *
 * @typedef {object} Cost A figure that adds up the tree.
 * @property {string} metric Its name in a saved profile.
 * @property {string} column The key of the column that shows it, and its name in the address.
 * @property {string} word What a sentence calls it.
 * @property {string} meaning
 * @property {boolean} needs_probes
 * @property {"time" | "bytes" | "count"} unit
 * @property {"time" | "memory"} style The colour of its bars.
 *
 * @typedef {object} Rules The library's.
 * @property {Cost[]} costs
 * @property {string[]} weights The metrics that can make a row hot.
 * @property {string[]} kinds_of_wait The parts of the blocked time.
 * @property {number} least_nanos Nothing is slow in a shorter time.
 * @property {Record<string, string>} meanings Of each figure, by its word.
 * @property {Mark[]} marks
 * @property {string[]} called_kinds
 * @property {{nanos: number, nanos_each: number, notable_nanos: number}} idle_drop
 *
 * @typedef {object} Comparison
 * @property {[number, number]} per What the old and the new figures are divided by.
 * @property {number} noise_sigmas A change in time within this many standard deviations is noise.
 * @property {{metric: string, variances: number[]}} [scatter] Of each row's change, as repeated runs show it.
 * @property {boolean} [is_single] Whether each side is one run, so that its time is the total.
 * @property {Side} old
 * @property {number[]} added Places.
 * @property {[number, number][]} removed Places, each with the new line that it would follow.
 *
 * @typedef {object} NativeFunction All instances of a generic function are one.
 * @property {string} name
 * @property {boolean} [is_primitive] Whether it is inlined everywhere, and says nothing that its line does not.
 * @property {boolean} [is_obscure] Whether its caller says more.
 * @property {number[]} places
 *
 * @typedef {object} Causes
 * @property {string[]} names The first is the allocator.
 * @property {number[]} rows What each is busy with.
 * @property {number[]} unknown Places whose lines have no part in the division of the processor's time.
 *
 * @typedef {object} Lane One that is drawn.
 * @property {number[]} members The recorded lanes that it stands for: one, or all that hardly ran.
 * @property {number[][]} cells For each interval: the running, preempted, blocked and idle time, and then the
 *   leading line's place and time, if there is one.
 *
 * @typedef {object} Timeline
 * @property {number[]} bounds When each interval begins, and when the last one ends.
 * @property {number[]} heap The live bytes at the end of each interval.
 * @property {number[]} threads That of each recorded lane.
 * @property {Lane[]} lanes
 *
 * @typedef {object} Slices What one lane added to one row in one interval, row by row.
 * @property {number[]} counts How many each row has.
 * @property {number[]} interval
 * @property {number[]} lane Without the zeros at its end.
 * @property {FigureColumns} figures
 *
 * @typedef {object} Data
 * @property {string} title
 * @property {number} wall_ns
 * @property {string} [sampling] The method, if it is one that samples.
 * @property {Rules} rules
 * @property {string[]} warnings
 * @property {string[]} notes
 * @property {{place: number, text: string}[]} findings
 * @property {[number, number]} [window] The part of its run that the profile was cut to.
 * @property {Timeline} [timeline]
 * @property {string} [weight] The metric by which the page opens.
 * @property {NativeFunction[]} natives In the order of their full names.
 * @property {Causes} [causes] With native rows.
 * @property {Partial<Record<string, number>>} untimed What no row allocated.
 * @property {string[]} threads
 * @property {Side & {parent: number[], place: number[]}} rows In pre-order.
 * @property {{row: number[], thread: number[], figures: FigureColumns}} [parts] With several threads.
 * @property {Record<"rows" | "places", string>} latencies Lists of lists in JSON, for `latencyOf`.
 * @property {DropEvent[]} drops
 * @property {number} drop_limit
 * @property {Stall[]} stalls
 * @property {Comparison} [comparison]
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
 * @property {string} title The text, with a method's type. A native function's is its short name.
 * @property {number} lineId The index of the first place on its line. A native function is a line of its own.
 * @property {boolean} isCalled Whether the row above called it, instead of containing it in the source.
 * @property {boolean} isNative
 * @property {"added" | "removed" | undefined} edit In a comparison. A removed place has its old line.
 */

/** @type {Data} */
export const data = {
  // A comparison has none of these.
  ...{ notes: [], findings: [], untimed: {}, threads: [], drops: [], stalls: [] },
  latencies: { rows: "", places: "" },
  ...JSON.parse(document.getElementById("data")?.textContent ?? ""),
};

const calledKinds = new Set(data.rules.called_kinds);
const addedPlaces = new Set(data.comparison?.added);

/** For each place that only the old profile has, the line of the new file that it would follow. */
export const removedAfter = new Map(data.comparison?.removed);

/** For each file, the `lineId` of each line that has a place. */
export const lineIds = data.files.map(() => /** @type {Map<number, number>} */ (new Map()));

/**
 * Those of native functions, and of removed lines.
 * @type {Map<number | string, number>}
 */
const otherLineIds = new Map();

/** @type {Place[]} */
export const places = data.places.map((fields, index) => {
  // Taking it apart as an array would be several times slower.
  const { 0: identity, 1: kind, 2: fn, 3: file, 4: line, 5: column, 6: text, 7: title = text } = fields;
  const [isCalled, isNative] = [calledKinds.has(kind), kind === "native"];
  const edit = removedAfter.has(index) ? "removed" : addedPlaces.has(index) ? "added" : undefined;
  /** @type {Map<number | string, number>} */
  const ids = isNative || edit === "removed" ? otherLineIds : lineIds[file];
  const key = isNative ? fn : edit === "removed" ? `${file}:${line}` : line;
  const lineId = ids.get(key) ?? index;
  ids.set(key, lineId);
  return { identity, kind, function: fn, file, line, column, text, title, lineId, isCalled, isNative, edit };
});

/**
 * Without the folders that all of them start with, which tell no file from another.
 * @param {string[]} paths Some may be empty.
 */
function withoutSharedFolders(paths) {
  let shared = paths.find(Boolean) ?? "";
  for (const path of paths.filter(Boolean)) while (!path.startsWith(shared)) shared = shared.slice(0, -1);
  const start = Math.max(shared.lastIndexOf("/"), shared.lastIndexOf("\\")) + 1;
  return paths.map((path) => path.slice(start));
}

export const shortPaths = withoutSharedFolders(data.files.map((file) => file.path));

/** @param {Place} place */
export function locationOf(place) {
  const path = shortPaths[place.file];
  return path && `${path}:${place.line}`;
}

/**
 * Whether a path as people give it, with more or fewer folders, names a file of the profile.
 * @param {string} given
 * @param {number} file
 */
export function namesFile(given, file) {
  const partsOf = (/** @type {string} */ path) =>
    path
      .toLowerCase()
      .split(/[/\\]/)
      .filter((part) => part !== "." && part !== "…")
      .reverse();
  const [known, parts] = [partsOf(data.files[file].path), partsOf(given)];
  return parts.length > 0 && known[0] !== "" && parts.every((part, index) => part === (known[index] ?? part));
}

/**
 * The file and line of `parse.rs`, `parse.rs:12` or `parse.rs:12:9`.
 * @param {string} text
 */
export function splitLocation(text) {
  const [, file = "", line] = /^(.*?)(?::(\d+)(?::\d+)*)?:*$/s.exec(text.trim()) ?? [];
  return { file, line: line === undefined ? undefined : Number(line) };
}

/** @type {Map<string, number>} */
const namesakes = new Map();
const ordinals = data.threads.map((name) => {
  namesakes.set(name, (namesakes.get(name) ?? 0) + 1);
  return namesakes.get(name);
});

/** Threads that share a name are numbered. */
export const threadNames = data.threads.map((name, thread) =>
  namesakes.get(name) === 1 ? name : `${name} #${ordinals[thread]}`,
);

/**
 * @param {keyof Data["latencies"]} list
 * @param {number} key A row, or the identity of a place that has several.
 * @param {number} thread
 * @returns {Latency | undefined}
 */
export function latencyOf(list, key, thread) {
  const text = data.latencies[list];
  const start = text.indexOf(`[${key},${thread},`);
  if (start < 0) return undefined;
  const [, , p50, p99, max, low, untimed, ...bars] = JSON.parse(
    text.slice(start, text.indexOf("]", start) + 1),
  );
  return { p50, p99, max, low, untimed, bars };
}

/** @type {Slices | undefined} */
let parsedSlices;

/** @returns {Slices} */
export function timelineSlices() {
  const { content } = /** @type {HTMLTemplateElement} */ (document.getElementById("slices"));
  return (parsedSlices ??= JSON.parse(content.firstChild?.textContent ?? ""));
}
