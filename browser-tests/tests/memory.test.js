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
  const events = sample.saved.drops.sort((a, b) => a.at_ns - b.at_ns);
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
  assert.match(await page.textContent("#origins"), /not kept by thread/);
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
