// Made-up profiles of a service that stalls, of a sampled program, and of a program before and after a change.

import { MS, sections } from "./made-up.js";

const SERVICE = `async fn handle(request: Request) {
    let guard = STATE.lock();
    for byte in request.bytes() {
        sum += byte;
    }
    log.push(format!("{sum}"));
}

fn main() {
    handle(first);
    handle(second);
}
`;

/** 98 quick calls of `handle` from one line, and two slow ones from another. */
export function service() {
  const place = { function: "app::handle", file: "src/main.rs" };
  const head = { ...place, kind: "function", line: 1, text: "fn handle(request: Request)", column: 7 };
  const lock = { ...place, kind: "statement", line: 2, text: "let guard = STATE.lock();", column: 5 };
  const main = {
    kind: "function",
    function: "app::main",
    file: "src/main.rs",
    line: 9,
    text: "fn main()",
    column: 1,
  };
  const call = (line, name) => ({ ...main, kind: "statement", line, text: `handle(${name});`, column: 5 });
  const handle = (calls, bucket, locking, ...others) => ({
    ...head,
    calls,
    histogram: { max_ns: bucket, untimed: 0, buckets: [[bucket, calls]] },
    children: [{ ...lock, calls, ...locking }, ...others],
  });
  const sum = { line: 4, text: "sum += byte;", calls: 5000, fused: true };
  const quick = handle(
    98,
    2 * MS,
    { ms: 20, longest_ns: MS },
    { kind: "loop", line: 3, text: "for byte in request.bytes()", calls: 98, ms: 100, children: [sum] },
    {
      line: 6,
      text: 'log.push(format!("{sum}"));',
      calls: 98,
      ms: 80,
      allocs: 40,
      bytes: 4096,
      reallocs: 7,
      temporaries: 30,
    },
  );
  const slow = handle(2, 400 * MS, { ms: 800, blocked_ns: 750 * MS, longest_ns: 450 * MS });
  const children = [
    { ...call(10, "first"), children: [quick] },
    { ...call(11, "second"), children: [slow] },
  ];
  const stall = (at, ms, blocked, path) => ({
    at_ns: at * MS,
    thread: "main",
    time_ns: ms * MS,
    blocked_ns: blocked * MS,
    path,
  });
  const locked = [main, call(11, "second"), head, lock];
  return {
    sources: { "src/main.rs": SERVICE },
    sections: sections([{ ...main, children }], { also: ["blocked_ns", "reallocs", "temporaries"] }),
    stalls: [
      stall(100, 1, 0, [main, call(10, "first"), head, lock]),
      stall(500, 350, 350, locked),
      { ...stall(1000, 450, 400, locked), held_worker: true },
    ],
  };
}

const native = (name, ms, ...children) => ({
  kind: "native",
  function: name,
  file: "",
  line: 0,
  text: name,
  ms,
  samples: ms,
  children,
});

export const QUICKSORT = "core::slice::sort::quicksort::<u64>";
export const SORT = "alloc::slice::<impl [u64]>::sort";

/** 600ms in sorting, 300ms asleep, 95ms in a line of its own, and 5ms before `main`. */
export function sampled() {
  const sort = native(SORT, 10, native(QUICKSORT, 400, native("memcpy", 150)));
  const children = [
    { line: 2, text: "values.sort();", ms: 40, samples: 40, children: [sort] },
    { line: 3, text: "sleep(PAUSE);", children: [{ ...native("nanosleep", 300), blocked_ns: 300 * MS }] },
    { line: 4, text: "spin();", ms: 95, samples: 95 },
  ];
  const roots = [{ kind: "function", line: 1, text: "fn main()", children }, native("dl_main", 5)];
  return {
    version: 2,
    method: "sampling",
    sources: { "src/main.rs": "fn main() {\n    values.sort();\n    sleep(PAUSE);\n    spin();\n}\n" },
    sections: sections(roots, { hasMemory: false, hasCalls: false, also: ["samples", "blocked_ns"] }),
  };
}

/** A `main` of these lines. One without figures is a comment. */
export function straight(...lines) {
  const rows = lines.map((row, index) => ({ line: index + 2, column: 5, ...row }));
  const children = rows.filter(({ ms }) => ms !== undefined);
  const source = `fn main() {\n${lines.map(({ text }) => `    ${text}\n`).join("")}}\n`;
  return {
    sources: { "src/main.rs": source },
    sections: sections([{ kind: "function", line: 1, text: "fn main()", children }]),
  };
}

export const BEFORE = straight(
  { text: "load();", ms: 200, allocs: 4, bytes: 4096 },
  { text: "check();", ms: 150 },
  { text: "solve();", ms: 100, calls: 2 },
  { text: "save();", ms: 300 },
);

export const AFTER = straight(
  { text: "// Every line has moved." },
  { text: "load();", ms: 200, allocs: 1, bytes: 1024 },
  { text: "solve();", ms: 500, calls: 4 },
  { text: "save();", ms: 200 },
  { text: "report();", ms: 100 },
);
