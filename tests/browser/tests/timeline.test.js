// The timeline, the range that limits every view, and the futures that wait.

import assert from "node:assert/strict";
import { madeUp } from "../support/made-up.js";
import {
  choose,
  detailsOf,
  follow,
  keys,
  openTab,
  pageTest,
  press,
  rowWith,
  rowsOf,
  search,
  selectedIn,
  textsOf,
  travel,
} from "../support/page.js";
import { rendered } from "../support/reports.js";
import { batch, pool } from "../support/runs.js";

const report = rendered(batch());
const namesOf = (page) => page.locator("#lanes .names > *").allTextContents();
const rangeOf = (page) => page.textContent("#range");
const weightsOf = (page) => page.getByLabel("Weigh by").locator("option").allTextContents();

/** The point of a track at a second of the run, and at a share of its height. */
async function pointOf(page, name, seconds, height = 0.5) {
  const box = await page
    .locator(".tracks .track")
    .nth((await namesOf(page)).indexOf(name))
    .boundingBox();
  return [box.x + (box.width * seconds) / 2, box.y + box.height * (1 - height)];
}

async function tooltipAt(page, name, seconds) {
  await page.mouse.move(...(await pointOf(page, name, seconds)));
  return (await page.locator("#timeline .tooltip:visible > div").allTextContents()).map((line) =>
    line.trim(),
  );
}

async function drag(page, from, to) {
  await page.mouse.move(...(await pointOf(page, "main", from)));
  await page.mouse.down();
  await page.mouse.move(...(await pointOf(page, "main", to)), { steps: 2 });
  await page.mouse.up();
}

pageTest(
  "each thread has a lane, coloured by what it did, beside the heap and the stalls",
  report,
  async (page) => {
    const HEAP = "heap, to 4.00KiB";
    assert.deepEqual(await namesOf(page), [HEAP, "stalls", "main", "worker (1)", "worker (2)"]);
    const areas = [
      ["main", 0.2, 0.8, "running"],
      ["main", 1, 0.5, null],
      ["main", 1.8, 0.25, "running"],
      ["main", 1.8, 0.75, "blocked"],
      ["worker (1)", 1.2, 0.5, "running"],
      ["worker (2)", 1.2, 0.5, null],
      [HEAP, 0.1, 0.5, null],
      [HEAP, 0.4, 0.9, "bytes"],
    ];
    for (const [name, seconds, height, expected] of areas) {
      const point = await pointOf(page, name, seconds, height);
      const area = await page.evaluate(
        ([x, y]) => document.elementFromPoint(x, y).getAttribute("class"),
        point,
      );
      assert.equal(area, expected, `${name} at ${seconds}s`);
    }
    assert.deepEqual(await tooltipAt(page, "main", 1.6), [
      "main, 1.50s to 1.75s",
      "100% in save(); main.rs:5",
      "running 50% · blocked 50%",
    ]);
    assert.deepEqual(await tooltipAt(page, HEAP, 1.6), ["The heap at 1.75s: 2.00KiB"]);
    assert.deepEqual((await tooltipAt(page, "stalls", 0.2)).slice(0, 2), [
      "150ms at 100ms",
      "load(); main.rs:2",
    ]);
    await page.mouse.click(...(await pointOf(page, "main", 1.6)));
    assert.equal(await selectedIn(page, "source"), "save();");
    await page.mouse.click(...(await pointOf(page, "stalls", 0.2)));
    assert.equal(await selectedIn(page, "source"), "load();");
  },
);

pageTest("a range that is dragged limits every view, and is part of the link", report, async (page) => {
  await drag(page, 1.8, 0.95);
  assert.equal(await rangeOf(page), "1.00s to 1.75s");
  const totals = "750ms measured in 750ms of wall time (100%) from 1.00s to 1.75s, no allocations";
  assert.equal(await page.textContent("#totals"), totals);
  const times = async (grid, key) =>
    (await rowsOf(page, grid))
      .filter((row) => row.shown[key])
      .map((row) => `${row.text.trim()} ${row.shown[key]}`);
  const lines = ["solve(); 500ms", "save(); 250ms"];
  assert.deepEqual(await times("hot", "self-time"), [...lines, "fn main() 0"]);
  assert.deepEqual(await times("source", "time"), ["fn main() { 750ms", ...lines]);
  await rowWith(page, "source", "save").click();
  // The longest run cannot be cut to a range.
  assert.deepEqual(await detailsOf(page), {
    calls: "1",
    time: "250ms",
    self: "250ms",
    cpu: "125ms",
    blocked: "125ms",
  });
  await openTab(page, "Tree");
  assert.deepEqual(await times("tree", "time"), ["fn main() 750ms", ...lines]);
  await openTab(page, "Flame graph");
  assert.equal(await page.textContent("#flame-status"), "250ms, 33% of the time: save();");
  await openTab(page, "Stalls");
  assert.deepEqual(await textsOf(page, "stalls"), ["save();"]);
  await search(page, "load");
  assert.equal(await page.textContent("#found"), "No match");

  assert.match(page.url(), /&from=1s&to=1.75s/);
  await page.reload();
  assert.equal(await page.textContent("#totals"), totals);
  await choose(page, "Thread", "0");
  assert.match(await page.textContent("#totals"), /^250ms measured in 750ms/);
  await press(page, "Whole run");
  assert.match(await page.textContent("#totals"), /^1.00s measured in 2.00s of wall time \(50%\),/);
  await travel(page, -1);
  assert.equal(await rangeOf(page), "1.00s to 1.75s");
});

pageTest("keys choose a range, and so does an address as people type it", report, async (page) => {
  await keys(page, "l");
  const ranges = [
    ["ArrowRight", "0 to 250ms"],
    ["Shift+ArrowRight", "0 to 500ms"],
    ["ArrowRight", "250ms to 1.00s"],
    ["Shift+End", "250ms to 2.00s"],
    ["Shift+ArrowLeft", "250ms to 1.75s"],
    ["Escape", "Drag"],
    ["ArrowLeft", "1.75s to 2.00s"],
    ["ArrowRight", "1.75s to 2.00s"],
  ];
  for (const [key, range] of ranges) {
    await keys(page, key);
    assert.ok((await rangeOf(page)).startsWith(range), `${key}: ${await rangeOf(page)}`);
  }
  const typed = { "from=480ms": "500ms to 2.00s", "from=.6&to=0.7s": "500ms to 1.00s", "to=1m": "Drag" };
  for (const [fragment, range] of Object.entries({
    ...typed,
    "from=3s": "Drag",
    "from=1s&to=0.5s": "Drag",
  })) {
    await follow(page, `#${fragment}`);
    assert.ok((await rangeOf(page)).startsWith(range), fragment);
    assert.equal(
      await page.getByText("The link names something").isVisible(),
      !(fragment in typed),
      fragment,
    );
  }
});

pageTest("hundreds of idle threads fold into one lane", rendered(pool(0)), async (page) => {
  assert.deepEqual(await namesOf(page), ["main", "300 idle threads"]);
  assert.match((await tooltipAt(page, "300 idle threads", 0.1))[1], /^150s in jobs.recv/);
});

pageTest("a busy pool folds too, and is not called idle", rendered(pool(4)), async (page) => {
  assert.deepEqual(await namesOf(page), ["main", "300 other threads"]);
  assert.match((await tooltipAt(page, "300 other threads", 0.1))[1], /^600ms in work/);
});

pageTest("a profile without a timeline has none on its page", rendered(madeUp()), async (page) => {
  assert.equal(await page.locator("#timeline, #awaits").count(), 0);
});

pageTest(
  "a weight with nothing in it is not offered, and the flame graph says where it lacks",
  report,
  async (page) => {
    assert.ok(!(await weightsOf(page)).includes("preempted time"));
    await choose(page, "Weigh by", "bytes");
    await choose(page, "Thread", "1");
    await openTab(page, "Flame graph");
    assert.equal(await page.textContent("#flame-status"), "No bytes on this thread.");
    assert.deepEqual(await weightsOf(page), ["time", "active time", "running time", "bytes"]);
  },
);

pageTest("the awaits at which futures wait are listed, at the end of the run", report, async (page) => {
  await openTab(page, "Awaits");
  const [{ text, shown }, ...others] = await rowsOf(page, "awaits");
  assert.deepEqual(
    [text, shown.waiting, shown.oldest, shown["longest-wait"], others],
    ["reply().await;", "12", "1.90s", "3.00ms", []],
  );
  await page.click("#awaits-0");
  const { waiting, oldest } = await detailsOf(page);
  assert.deepEqual([waiting, oldest], ["12", "1.90s"]);
  await keys(page, "l", "End");
  assert.deepEqual(await textsOf(page, "awaits"), ["reply().await;"]);
  await keys(page, "Home");
  assert.match(await page.textContent("#awaits"), /known only at the end/);
});
