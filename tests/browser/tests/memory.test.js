// The drop history and the origins of memory.

import assert from "node:assert/strict";
import { sections } from "../support/made-up.js";
import {
  choose,
  openTab,
  pageTest,
  press,
  rowWith,
  rowsOf,
  selectedIn,
  sortBy,
  textsOf,
} from "../support/page.js";
import { recorded, rendered } from "../support/reports.js";

const sample = recorded({ TIMEIT_MEMORY: "origins" });
const BUFFER = "black_box(vec![1; size])";

pageTest("the drops and their origins equal the JSON's", sample, async (page) => {
  await openTab(page, "Drops");
  await sortBy(page, "drops", "at");
  const events = sample.saved.drops.filter(({ frees }) => frees > 0).sort((a, b) => a.at_ns - b.at_ns);
  const expected = events
    .flatMap((event) => [{ ...event, text: event.path.at(-1).text }, ...(event.origins ?? [])])
    .map((part) => [part.text, part.at_ns, part.time_ns, part.frees, part.freed_bytes]);
  const rows = await rowsOf(page, "drops");
  assert.deepEqual(
    rows.map(({ text, exact }) => [text, exact.at, exact.time, exact.frees, exact.freed]),
    expected,
  );
  await sortBy(page, "drops", "frees");
  const [drop, origin] = await rowsOf(page, "drops");
  assert.deepEqual([drop.text, origin.text, origin.shown.frees], ["} drop words, worker", BUFFER, "300"]);
});

pageTest("a drop and its origin are selected in the other views", sample, async (page) => {
  await openTab(page, "Drops");
  await rowWith(page, "drops", "Vec::with_capacity").click();
  assert.equal(await selectedIn(page, "source"), "let mut words = Vec::with_capacity(count);");
  await rowWith(page, "drops", "} drop scratch").click();
  await openTab(page, "Tree");
  assert.equal(await selectedIn(page, "tree"), "} drop scratch");
  await rowWith(page, "tree", "} drop words").click();
  await openTab(page, "Drops");
  assert.equal(await selectedIn(page, "drops"), "} drop words, worker");
});

pageTest("origins give each line's live and peak bytes", sample, async (page) => {
  await openTab(page, "Origins");
  const [top] = await rowsOf(page, "origins");
  const rows = sample.saved.sections.filter((section) => section.text === BUFFER);
  const peak = rows.reduce((sum, row) => sum + row.peak_bytes, 0);
  assert.deepEqual([top.text, top.exact["self-live"], top.exact["self-peak"]], [BUFFER, 3000, peak]);
  assert.match(await page.textContent("footer"), /Allocated by untimed code/);
});

pageTest("the thread filter applies to the drops, the totals and the selection", sample, async (page) => {
  await choose(page, "Weigh by", "peak bytes");
  await choose(page, "Thread", String(sample.saved.threads.findIndex(({ name }) => name === "worker")));
  assert.match(await page.textContent("#totals"), /1\.91MiB in 1 allocation$/);
  assert.equal(await page.getByLabel("Weigh by").inputValue(), "time");
  assert.ok(!(await textsOf(page, "hot")).includes("fn main()"));
  assert.ok(await selectedIn(page, "hot"));
  await openTab(page, "Drops");
  assert.deepEqual(await textsOf(page, "drops"), ["} drop scratch", BUFFER]);
  await openTab(page, "Origins");
  assert.equal((await textsOf(page, "origins"))[0], BUFFER);
  assert.ok(await page.getByText("Of all threads in the whole run").isVisible());
  await choose(page, "Thread", "all");
  assert.equal(await page.getByLabel("Weigh by").inputValue(), "peak bytes");
});

pageTest("without origins, the drops say how to get them", recorded(), async (page) => {
  assert.equal(await page.getByRole("tab", { name: "Origins" }).count(), 0);
  await openTab(page, "Drops");
  assert.ok(await page.getByText("TIMEIT_MEMORY=origins adds").isVisible());
});

const place = (line) => ({ kind: "statement", file: "src/main.rs", line, text: `line ${line}` });
const origins = [{}, ...[2, 3, 4, 5].map(place)].map((origin) => ({ ...origin, frees: 1, freed_bytes: 100 }));
const busy = rendered({
  sections: sections([{ ...place(1), live_bytes: 0, peak_bytes: 0 }]),
  drop_limit: 1,
  drops: [
    { at_ns: 1, thread: "main", time_ns: 900, frees: 5, freed_bytes: 500, path: [place(1)], origins },
    { at_ns: 2, thread: "main", time_ns: 100, frees: 1, freed_bytes: 800, path: [place(9)] },
  ],
});

pageTest(
  "lesser origins are summed until asked for, and each size has its own largest drops",
  busy,
  async (page) => {
    await openTab(page, "Drops");
    const rows = await rowsOf(page, "drops");
    assert.match(rows[1].whole, /untimed code$/);
    assert.match(rows[4].whole, /2 other lines$/);
    assert.deepEqual(
      rows.map((row) => row.shown.freed),
      ["500B", "100B", "100B", "100B", "200B"],
    );
    await press(page, "All origins");
    // The profile has no row on this line.
    await rowWith(page, "drops", "line 5").click();
    assert.equal(await selectedIn(page, "source"), "line 5");
    await sortBy(page, "drops", "freed");
    assert.deepEqual(await textsOf(page, "drops"), ["line 9"]);
  },
);

const outside = { kind: "section", function: "", line: 9, text: "load", peak_bytes: 100 };
const holding = rendered({
  untimed_peak_bytes: 600,
  untimed_live_bytes: 30,
  sections: sections([{ ...place(1), peak_bytes: 300, live_bytes: 10 }, outside], {
    also: ["live_bytes", "peak_bytes"],
  }),
});

pageTest("origins list all that held memory, as shares of all memory", holding, async (page) => {
  await openTab(page, "Origins");
  const shares = async () =>
    (await rowsOf(page, "origins")).map(({ text, shown }) => [
      text,
      shown["self-peak-share"],
      shown["self-live-share"],
    ]);
  assert.deepEqual(await shares(), [
    ["line 1", "30%", "25%"],
    ["load", "10%", "0.0%"],
  ]);
  assert.ok(
    await page.getByText("Untimed code held 600B (60%) at the peak, and 30B (75%) at the end.").isVisible(),
  );
  // A label outside annotated code is in no function.
  await press(page, "Functions");
  assert.deepEqual(await textsOf(page, "origins"), ["app::main", "load"]);
  await choose(page, "Weigh by", "peak bytes");
  await openTab(page, "Flame graph");
  assert.equal(await page.textContent("#flame-status"), "300B, 30% of the peak bytes: line 1");
});

const drop = (line, time_ns, frees, freed_bytes) => ({
  at_ns: line,
  thread: "main",
  time_ns,
  frees,
  freed_bytes,
  path: [place(line)],
});
const varied = rendered({
  sections: sections([{ ...place(1), allocs: 1, bytes: 1 }]),
  drops: [drop(1, 9000, 0, 0), drop(2, 800, 1, 10), drop(3, 70, 2, 5000), drop(4, 6, 90, 100)],
});

pageTest(
  "drops follow the weight, and those that freed nothing wait behind a button",
  varied,
  async (page) => {
    await openTab(page, "Drops");
    for (const [weight, lines] of Object.entries({
      bytes: [3, 4, 2],
      allocations: [4, 3, 2],
      time: [2, 3, 4],
    })) {
      await choose(page, "Weigh by", weight);
      assert.deepEqual(
        await textsOf(page, "drops"),
        lines.map((line) => `line ${line}`),
      );
    }
    await press(page, "With the 1 that freed nothing");
    assert.equal((await textsOf(page, "drops"))[0], "line 1");
  },
);

const ran = (ms) => ({ calls: 1, time_ns: ms * 1e6 });
const namesakes = rendered({
  threads: [{ name: "worker" }, { name: "worker" }],
  sections: sections([{ ...place(1), ms: 3, by_thread: { 0: ran(1), 1: ran(2) } }]),
  drops: [
    { ...drop(1, 9, 1, 1), thread: "worker", thread_index: 0 },
    { ...drop(2, 8, 1, 1), thread: "worker", thread_index: 1 },
    { ...drop(3, 7, 1, 1), thread: "worker" },
  ],
});

pageTest("threads of one name are told apart", namesakes, async (page) => {
  const options = await page.getByLabel("Thread").locator("option").allTextContents();
  assert.deepEqual(options, ["all", "worker #2 (2.00ms)", "worker #1 (1.00ms)"]);
  await choose(page, "Thread", "1");
  await openTab(page, "Drops");
  await page.reload();
  assert.match(await page.textContent("#totals"), /^2.00ms/);
  const [own, unknown, ...others] = await rowsOf(page, "drops");
  assert.match(own.whole, /^line 2.*on thread worker #2/);
  assert.match(unknown.whole, /^line 3.*on one of 2 threads named worker/);
  assert.deepEqual(others, []);
});
