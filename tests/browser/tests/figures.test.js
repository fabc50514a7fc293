// The figures on the page equal those in the JSON, and read as they do in the text reports.

import assert from "node:assert/strict";
import { madeUp, sections } from "../support/made-up.js";
import { assertSameTable, same } from "../support/tables.js";
import { choose, openTab, pageTest, press, rowsOf, sortBy } from "../support/page.js";
import { recorded, rendered } from "../support/reports.js";

const sample = recorded({ TIMEIT_MEMORY: "origins" });

/** Has room for every column. */
const WIDE = { width: 2400 };

/** The tree's columns, with their fields in a saved profile. */
const FIELDS = {
  calls: "calls",
  first: "first_ns",
  time: "time_ns",
  "self-time": "self_ns",
  wait: "wait_ns",
  drop: "drop_ns",
  blocked: "blocked_ns",
  longest: "longest_ns",
  p50: "p50_ns",
  p99: "p99_ns",
  min: "min_ns",
  max: "max_ns",
  std: "std_ns",
  allocs: "allocs",
  alloc: "alloc_bytes",
  frees: "frees",
  freed: "freed_bytes",
  live: "live_bytes",
  peak: "peak_bytes",
};

async function wholeTree(page) {
  await openTab(page, "Tree");
  await press(page, "Expand all");
  await press(page, "More columns");
}

/** Walks the page's tree and the saved one together. Only drops that free nothing may be left out. */
function assertSameTree(rows, saved, figuresOf, columns) {
  let next = 0;
  for (const [index, section] of saved.entries()) {
    const figures = figuresOf(section);
    if (!figures) continue;
    if (section.kind === "drop" && figures.frees === 0 && rows[next]?.text !== section.text) continue;
    const { text, exact } = rows[next++];
    assert.equal(text, section.text);
    for (const column of columns)
      assert.equal(exact[column], figures[FIELDS[column]], `${column} of row ${index}`);
  }
  assert.equal(next, rows.length);
}

const COMMON = { ...same("calls", "time", "wait", "allocs", "alloc"), "time-share": "%tot" };

pageTest("every figure of the tree equals the JSON's", sample, async (page) => {
  await wholeTree(page);
  await sortBy(page, "tree", "first");
  const rows = await rowsOf(page, "tree");
  assert.ok(rows.length > 40);
  assertSameTree(rows, sample.saved.sections, (section) => section, Object.keys(FIELDS));
});

pageTest("the thread filter shows the JSON's figures for each thread", sample, async (page) => {
  await wholeTree(page);
  const { threads, sections } = sample.saved;
  assert.deepEqual(threads.map(({ name }) => name).sort(), ["main", "worker"]);
  for (const thread of threads.keys()) {
    await choose(page, "Thread", String(thread));
    await sortBy(page, "tree", "time");
    await sortBy(page, "tree", "first");
    // The worker never waits, and calls nothing twice.
    const untelling = threads[thread].name === "main" ? [] : ["wait", "p50", "p99", "max"];
    const columns = Object.keys(FIELDS).filter((column) => !untelling.includes(column));
    assertSameTree(await rowsOf(page, "tree"), sections, (section) => section.by_thread[thread], columns);
  }
});

pageTest("the totals and the tree read as in the text report", sample, async (page) => {
  const { header, tables } = sample.text("tree");
  assert.equal(`timeit: ${await page.textContent("#totals")}`, header);
  await wholeTree(page);
  assertSameTable(await rowsOf(page, "tree"), tables[0], {
    ...COMMON,
    ...same("avg", "min", "max", "std", "frees", "freed", "live", "peak"),
    "alloc-share": "alloc %tot",
    "alloc-avg": "alloc avg",
  });
});

pageTest(
  "the source reads as in the text report",
  sample,
  async (page) => {
    const [table] = sample.text("source").tables;
    const rows = await rowsOf(page, "source");
    assertSameTable(rows, table, COMMON);
    assert.deepEqual(
      rows.map((row) => row.text),
      table.map((row) => row.Source.replace(/^ *\d+ │ ?/, "")),
    );
  },
  WIDE,
);

const then = {
  kind: "branch",
  line: 1,
  text: "then",
  children: [{ kind: "drop", line: 2, text: "} drop a", calls: 9, ms: 1 }],
};
const orElse = rendered({
  sections: sections([then, { kind: "branch", line: 2, text: "else", calls: 5, ms: 50 }]),
});

pageTest(
  "a line that ends one branch and starts another has the calls of the second",
  orElse,
  async (page) => {
    const rows = await rowsOf(page, "source");
    assert.deepEqual([rows[1].text, rows[1].shown.calls, rows[1].shown.time], ["else", "5", "51.0ms"]);
    assertSameTable(rows, orElse.text("source").tables[0], same("calls", "time"));
  },
);

const edgeRows = [
  { sampled: true, ns: 4_999_999, samples: 9 },
  { sampled: true, ns: 5_000_000, samples: 9 },
  { sampled: true, ns: 4000, samples: 10, probe_ns: 2001 },
  { ns: 3000, probe_ns: 1500 },
  { kind: "drop", ns: 10_399, calls: 2 },
  { kind: "drop", ns: 10_400, calls: 2 },
  { kind: "drop", ns: 1, frees: 1 },
  ...[1125, 1375, 10_250, 100_500, 999_499, 999_500, 9995].map((ns) => ({ ns, bytes: 1152, calls: 2 })),
  ...[1, 5, 13, 25].map((ns) => ({ ns, bytes: 1000, calls: 4 })),
  { ns: 7e12, bytes: 2 ** 50, allocs: 1_234_567_890, calls: 0 },
].map((row, line) => ({ line, text: `row ${line}`, samples: 0, probe_ns: 0, ...row }));
const edges = rendered({ sections: sections(edgeRows) });

pageTest("marks, idle drops and rounding agree with the text report at their edges", edges, async (page) => {
  await wholeTree(page);
  const rows = await rowsOf(page, "tree");
  const headings = { ...same("calls", "time", "avg", "allocs", "alloc"), "alloc-avg": "alloc avg" };
  assertSameTable(rows, edges.text("tree").tables[0], headings);
  const times = edgeRows.slice(0, 7).map(({ text }) => rows.find((row) => row.text === text)?.shown.time);
  assert.deepEqual(times, ["~5.00ms?", "~5.00ms", "~4.00µs*", "3.00µs", undefined, "10.4µs", "1ns"]);
  assert.match(await page.textContent("footer"), /sampled time.*few samples.*cost of probes/);
});

pageTest(
  "memory that was not counted has no figures",
  rendered(madeUp({ hasMemory: false })),
  async (page) => {
    await wholeTree(page);
    const headings = await page.locator(".head").allTextContents();
    assert.doesNotMatch(headings.join() + (await page.textContent("header")), /alloc|bytes|free/);
    assert.match(await page.textContent("footer"), /Memory was not counted/);
  },
);
