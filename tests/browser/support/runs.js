// Made-up profiles that have a timeline.

import { MS } from "./made-up.js";

export const PROBED = ["calls", "wait_ns", "time_ns", "blocked_ns", "preempted_ns", "allocs", "alloc_bytes"];
export const SAMPLED = `time_ns blocked_ns preempted_ns lock_ns sleep_ns io_ns idle_ns elapsed_ns samples
  allocs alloc_bytes`.split(/\s+/);

/**
 * A saved profile from nested rows. A row's `slices` are what it alone cost, each with its `interval`, `lane` and
 * figures. `ends` are those of the intervals in milliseconds, and `lanes` has the name of each lane's thread.
 */
export function overTime(roots, { ends, lanes = ["main"], figures = PROBED, heap = [], ...header }) {
  const threads = [...new Set(lanes)];
  const [sections, slices] = [[], []];
  const blank = () => ({ self_ns: 0, ...Object.fromEntries(figures.map((name) => [name, 0])) });
  const add = ({ children = [], slices: own = [], ...fields }, parent) => {
    const { file, function: name } = sections[parent] ?? { file: "src/main.rs", function: "app::main" };
    const row = { parent, kind: "statement", function: name, file, column: 1, ...blank(), by_thread: {} };
    const index = sections.push(Object.assign(row, fields)) - 1;
    const count = (thread, amounts, names) => {
      for (const sums of [row, (row.by_thread[thread] ??= blank())]) {
        for (const name of names) sums[name] += amounts[name] ?? 0;
        if ("first_ns" in amounts) sums.first_ns = Math.min(sums.first_ns ?? Infinity, amounts.first_ns);
      }
    };
    for (const { interval, lane = 0, ...amounts } of own) {
      slices.push([index, interval, lane, ...figures.map((name) => amounts[name] ?? 0)]);
      const derived = { self_ns: amounts.time_ns, first_ns: (ends[interval - 1] ?? 0) * MS + index };
      count(threads.indexOf(lanes[lane]), { ...amounts, ...derived }, [...figures, "self_ns"]);
    }
    const costs = figures.filter((name) => name !== "calls" && name !== "wait_ns");
    for (const child of children.map((child) => add(child, index)))
      for (const [thread, amounts] of Object.entries(child.by_thread)) count(thread, amounts, costs);
    return row;
  };
  for (const root of roots) add(root, null);
  const timeline = {
    start_ns: 0,
    intervals: ends.map((end, index) => ({ end_ns: end * MS, heap_bytes: heap[index] })),
    lanes: lanes.map((name) => threads.indexOf(name)),
    figures,
    slices,
  };
  const wall_ns = ends.at(-1) * MS;
  return { version: 3, wall_ns, threads: threads.map((name) => ({ name })), sections, timeline, ...header };
}

const BATCH = `fn main() {
    load();
    solve();
    jobs.recv();
    save();
    reply().await;
}
`;

/**
 * Two seconds with probes: loading until 0.5s, solving on two workers until 1.5s, and saving, half of it blocked.
 * Futures still wait at the end.
 */
export function batch() {
  const ends = [250, 500, 1000, 1500, 1750, 2000];
  const during = (intervals, lane, amounts = {}, blocked = 0) =>
    intervals.map((interval) => {
      const time_ns = (ends[interval] - (ends[interval - 1] ?? 0)) * MS;
      return { interval, lane, calls: 1, time_ns, blocked_ns: time_ns * blocked, ...amounts };
    });
  const children = [
    { line: 2, text: "load();", slices: during([0, 1], 0, { allocs: 5, alloc_bytes: 1024 }) },
    { line: 3, text: "solve();", slices: [...during([2, 3], 1), ...during([2], 2)] },
    { line: 5, text: "save();", longest_ns: 200 * MS, slices: during([4, 5], 0, {}, 0.5) },
    {
      line: 6,
      text: "reply().await;",
      ...{ waiting: 12, oldest_wait_ns: 1900 * MS, longest_wait_ns: 3 * MS },
      slices: during([0, 5], 0, { time_ns: 0, wait_ns: 900 * MS }),
    },
  ];
  const main = { kind: "function", line: 1, text: "fn main()" };
  const step = (row) => ({
    kind: "statement",
    function: "app::main",
    file: "src/main.rs",
    column: 1,
    ...row,
  });
  const stall = (at, ms, line, text) => ({
    ...{ at_ns: at * MS, time_ns: ms * MS, blocked_ns: 0, thread: "main" },
    path: [step(main), step({ line, text })],
  });
  return overTime([{ ...main, slices: [{ interval: 0, calls: 1 }], children }], {
    ends,
    lanes: ["main", "worker", "worker"],
    heap: [1024, 4096, 4096, 4096, 2048, 1024],
    sources: { "src/main.rs": BATCH },
    stalls: [stall(1600, 200, 5, "save();"), stall(100, 150, 2, "load();")],
  });
}

/** One sampled second, in which `main` runs and each of 300 more threads runs for so many milliseconds. */
export function pool(ms) {
  const lanes = ["main", ...Array.from({ length: 300 }, () => "worker")];
  const slices = (lanes, amounts) =>
    [0, 1].flatMap((interval) => lanes.map((lane) => ({ interval, lane, ...amounts })));
  const [workers, running] = [[...lanes.keys()].slice(1), (ms / 2) * MS];
  const idle = 500 * MS - running;
  const roots = [
    { line: 1, text: "serve();", slices: slices([0], { time_ns: 500 * MS }) },
    { line: 2, text: "work();", slices: slices(workers, { time_ns: running }) },
    {
      line: 3,
      text: "jobs.recv();",
      slices: slices(workers, { time_ns: idle, blocked_ns: idle, idle_ns: idle }),
    },
  ];
  return overTime(roots, { method: "sampling", figures: SAMPLED, ends: [500, 1000], lanes });
}

/** The same numbers from 0 to 1 on every run. */
export function seeded(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

const NATIVES =
  `alloc::vec::Vec<u8>::push malloc core::fmt::write memcpy core::ptr::read<u8> [libc.so.6] write
  core::slice::sort::quicksort<u8> core::slice::sort::quicksort<u64> core::hash::sip::Hasher<S>::finish`.split(
    /\s+/,
  );

/** Three threads in four functions that call each other and, if it is `sampling`, native code, all at random. */
export function tangle(method) {
  const [random, isSampled] = [seeded(7), method === "sampling"];
  const below = (limit) => Math.floor(random() * limit);
  const slice = (interval) => {
    const [running, preempted_ns] = [1 + Math.floor(30 * MS * random() ** 4), below(MS)];
    const blocked_ns = isSampled && random() < 0.2 ? below(20 * MS) : 0;
    const [time_ns, kind] = [running + preempted_ns + blocked_ns, ["lock", "sleep", "io", "idle"][below(4)]];
    const costs = {
      time_ns,
      blocked_ns,
      preempted_ns,
      [`${kind}_ns`]: blocked_ns,
      elapsed_ns: below(time_ns),
    };
    const counts = { calls: 1 + below(99), samples: below(30), allocs: below(9), alloc_bytes: below(9999) };
    return { interval, lane: below(3), ...costs, ...counts };
  };
  const slices = () =>
    [below(2), 2 + below(2), 4 + below(2)].filter((_, index) => index === 0 || below(2)).map(slice);
  const some = (most, make) => [...new Set(Array.from({ length: most }, () => below(10)))].map(make);
  const natives = (depth) =>
    some(isSampled && depth < 3 ? below(3) : 0, (index) => ({
      ...{ kind: "native", function: NATIVES[index], text: NATIVES[index], file: "", line: 0 },
      ...{ slices: slices(), children: natives(depth + 1) },
    }));
  const body = (id, depth) => ({
    ...{ kind: "function", function: `app::f${id}`, line: 5 * id + 1, text: `fn f${id}()`, slices: slices() },
    children: [1, 2, 3].map((line) => ({
      ...{ line: 5 * id + line + 1, text: `step_${id}_${line}();`, slices: slices() },
      children: [...natives(0), ...(depth < 2 && below(3) ? [body(1 + below(3), depth + 1)] : [])],
    })),
  });
  const text = (id) => `fn f${id}() {\n${[1, 2, 3].map((line) => `    step_${id}_${line}();\n`).join("")}}\n`;
  return overTime([body(0, 0)], {
    ...{ method, figures: isSampled ? SAMPLED : PROBED, lanes: ["main", "left", "right"] },
    ends: [100, 300, 400, 450, 800, 1000],
    sources: { "src/main.rs": [0, 1, 2, 3].map(text).join("") + "// The end.\n".repeat(20) },
  });
}
