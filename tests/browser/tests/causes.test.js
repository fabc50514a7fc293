// Why a line is slow: findings, blocked time, latency, stalls, and the marks of fused loops.

import assert from "node:assert/strict";
import { MS, madeUp, sections } from "../support/made-up.js";
import {
  choose,
  colorAt,
  detailsOf,
  frameAt,
  keys,
  linksOf,
  openTab,
  pageTest,
  piecesOf,
  press,
  rowWith,
  rowsOf,
  search,
  selectedIn,
  textsOf,
} from "../support/page.js";
import { service } from "../support/programs.js";
import { rendered } from "../support/reports.js";

const report = rendered(service());
const LOCK = "let guard = STATE.lock();";

const stalled = service();
const push = { ...stalled.stalls[0].path[3], line: 6, column: 1, text: 'log.push(format!("{sum}"));' };
const path = [...stalled.stalls[0].path.slice(0, 3), push];
stalled.stalls.push({ ...stalled.stalls[2], time_ns: 70 * MS, blocked_ns: 0, path });
const twice = rendered(stalled);

pageTest("the findings are the text report's, and each leads to its line", twice, async (page) => {
  const { findings } = twice.text("tree");
  const links = page.locator("#findings button");
  assert.ok(findings.length >= 2);
  assert.deepEqual(
    await links.allTextContents(),
    findings.map((text) => text.replaceAll("`", "").replace("src/", "")),
  );
  for (const [index, text] of findings.entries()) {
    await rowWith(page, "source", "fn main").click();
    await links.nth(index).click();
    const number = await page.textContent('#source [aria-selected="true"] .line-number');
    assert.ok(text.startsWith(`src/main.rs:${number} `), text);
  }
});

pageTest("a healthy profile has no findings, stalls or blocked time", rendered(madeUp()), async (page) => {
  assert.equal(await page.locator("#findings, #stalls, .blocked").count(), 0);
  assert.doesNotMatch(await page.textContent("header"), /blocked|realloc/);
});

pageTest("blocked time is a part of each time bar and frame, and a weight", report, async (page) => {
  const bar = (grid, text) => piecesOf(rowWith(page, grid, text).locator(".bar-time").first());
  assert.deepEqual(await bar("source", LOCK), { own: 7, "own blocked": 75 });
  assert.deepEqual(await bar("source", "fn main"), { below: 25, "below blocked": 75 });
  assert.deepEqual(await bar("hot", LOCK), { own: 9, "own blocked": 91 });
  assert.deepEqual(await bar("files", "main.rs"), { own: 25, "own blocked": 75 });
  await openTab(page, "Flame graph");
  const isStriped = async (share) => {
    const under = await Promise.all([0, 0.002].map((step) => colorAt(page, 1, share + step, 15)));
    const plain = await colorAt(page, 1, share);
    return under.some((color) => color !== plain);
  };
  assert.deepEqual([await isStriped(0.2), await isStriped(0.3), await isStriped(0.9)], [false, true, true]);
  await choose(page, "Weigh by", "blocked time");
  assert.deepEqual((await frameAt(page, 4, 0.99)).slice(0, 2), [LOCK, "750ms, 100% of the blocked time"]);
  await choose(page, "Weigh by", "running time");
  await openTab(page, "Hot spots");
  assert.equal((await textsOf(page, "hot"))[0], "for byte in request.bytes()");
});

pageTest("the selected line has its longest run, reallocations and temporaries", report, async (page) => {
  assert.deepEqual(await detailsOf(page), {
    calls: "100",
    time: "820ms",
    self: "820ms",
    cpu: "70.0ms",
    blocked: "750ms",
    longest: "450ms",
  });
  await choose(page, "Weigh by", "temporaries");
  const { reallocs, temporaries } = await detailsOf(page);
  assert.deepEqual([reallocs, temporaries], ["7", "30"]);
  assert.equal((await rowsOf(page, "hot"))[0].shown["self-temporaries"], "30");
});

pageTest(
  "a function has its percentiles and a histogram, over all call paths or on one",
  report,
  async (page) => {
    const latency = async () => {
      const { p50, p99, max } = await detailsOf(page);
      const bars = await page
        .locator(".histogram > :has(*)")
        .evaluateAll((bars) => bars.map((bar) => parseInt(bar.title)));
      return { p50: parseFloat(p50), p99: Math.round(parseFloat(p99) / 50) * 50, max, bars };
    };
    await rowWith(page, "source", "fn handle").click();
    const { p50, ...tail } = await latency();
    assert.ok(Math.abs(p50 - 2) < 0.2);
    assert.deepEqual(tail, { p99: 400, max: "400ms", bars: [98, 2] });
    assert.ok(await page.getByText("Over 2 call paths").isVisible());
    await openTab(page, "Tree");
    await rowWith(page, "tree", "fn handle").last().click();
    assert.deepEqual(await latency(), { p50: 2, p99: 0, max: "2.00ms", bars: [98] });
    assert.ok(await page.getByText("On one of 2 call paths").isVisible());
  },
);

pageTest(
  "stalls are listed, lie along the run's time, and lead to their call paths",
  report,
  async (page) => {
    await openTab(page, "Stalls");
    const rows = await rowsOf(page, "stalls");
    assert.deepEqual(
      rows.map(({ shown }) => Object.values(shown).join()),
      ["1.00s,450ms,400ms", "500ms,350ms,350ms", "100ms,1.00ms,0"],
    );
    assert.match(rows[0].whole, /held an async worker.*on thread main, in main:11 > handle:2$/);
    assert.doesNotMatch(rows[1].whole, /held/);
    const lane = await page.locator(".lane").boundingBox();
    const held = await page.locator(".stall.held").boundingBox();
    const shares = [(held.x - lane.x) / lane.width, held.width / lane.width].map((share) => share.toFixed(3));
    assert.deepEqual(shares, ["0.500", "0.225"]);
    await page.locator(".stall").first().click();
    assert.equal(await page.textContent('#stalls [aria-selected="true"] [data-column="at"]'), "100ms");
    await press(page, "Only in async polls");
    assert.equal((await rowsOf(page, "stalls")).length, 1);
    await keys(page, "4");
    assert.equal(await page.textContent("#flame-status"), `20.0ms, 2.0% of the time: ${LOCK}`);
  },
);

pageTest(
  "a fused row shows its calls and its mark, never a time of zero",
  report,
  async (page) => {
    await rowWith(page, "source", "sum += byte").click();
    for (const [tab, grid, key] of [
      ["Hot spots", "hot", "self-time"],
      ["Tree", "tree", "time"],
      ["Source", "source", "time"],
    ]) {
      await openTab(page, tab);
      const { shown } = (await rowsOf(page, grid)).find(({ text }) => text.includes("sum +="));
      assert.deepEqual([shown.calls, shown[key], shown[`${key}-share`]], ["5,000", "fused", ""], grid);
    }
    assert.equal((await detailsOf(page)).time, "fused");
    await openTab(page, "Flame graph");
    assert.match(await page.textContent("footer"), /fused.*--sample/);
  },
  { width: 1800 },
);

pageTest("a fused line names the loop that has its time, and a search counts that", report, async (page) => {
  const LOOP = "for byte in request.bytes()";
  await search(page, "sum +=");
  assert.equal(await page.textContent("#found"), "1 line, at most 10% of the time");
  assert.equal(report.shareOf("sum +="), "at most 10%");
  assert.match((await rowsOf(page, "hot"))[0].whole, /fused into main.rs:3$/);
  await keys(page, "Enter", "Escape", "4");
  assert.equal(
    await page.textContent("#flame-status"),
    `sum += byte; is fused into ${LOOP} at main.rs:3, which has 100ms, 10% of the time`,
  );
  assert.deepEqual(await linksOf(page, "fused-into"), [[LOOP, "100ms", "main.rs:3", "10% of the time"]]);
  await page.click("#fused-into .link");
  assert.equal(await selectedIn(page, "source"), `${LOOP} {`);
  // The loop matches too, so the share is exact.
  await search(page, "byte");
  assert.deepEqual(
    [await page.textContent("#found"), report.shareOf("byte")],
    ["1 of 2 lines, 10% of the time", "10%"],
  );
});

const sleep = (at, ms) => ({
  ...{ at_ns: at * MS, time_ns: ms * MS, blocked_ns: ms * MS, thread: "tokio-worker" },
  path: [
    { kind: "statement", function: "app::main", file: "src/main.rs", line: 1, column: 1, text: "park();" },
  ],
});
const workers = rendered({
  ...{ version: 2, method: "sampling", threads: [{ name: "tokio-worker" }] },
  sections: sections([{ line: 1, text: "park();", ms: 2000, blocked_ns: 2000 * MS }]),
  stalls: [sleep(0, 1500), sleep(100, 900), sleep(200, 50), sleep(220, 50), sleep(1000, 20)],
});

pageTest(
  "stalls of threads of one name do not cover each other, and labels stand at their times",
  workers,
  async (page) => {
    await openTab(page, "Stalls");
    const lanes = await page
      .locator(".lane")
      .evaluateAll((lanes) => lanes.map((lane) => lane.children.length));
    assert.deepEqual(lanes, [1, 2, 1, 1]);
    const label = await page.locator("#strip .ticks > *", { hasText: /^1s$/ }).boundingBox();
    const mark = await page.locator('#strip .stall[title^="20.0ms at 1.00s"]').boundingBox();
    assert.ok(Math.abs(label.x - mark.x) < 1);
    assert.ok(await page.getByText("The longest single waits").isVisible());
  },
);

const slowed = rendered({ sections: sections([{ line: 1, text: "x", ms: 90, probe_ns: 54 * MS }]) });

pageTest("the page says when probes slowed the run", slowed, async (page) => {
  assert.match(await page.textContent(".warning"), /slowed this run.*--sample/);
  assert.equal(await selectedIn(page, "hot"), "x");
});
