// What the page opens on, and how one selection moves through all views.

import assert from "node:assert/strict";
import { MS, madeUp, sections } from "../support/made-up.js";
import {
  choose,
  detailsOf,
  flamePoint,
  frameAt,
  keys,
  linksOf,
  openTab,
  pageTest,
  piecesOf,
  press,
  rowWith,
  rowsOf,
  selectedIn,
} from "../support/page.js";
import { rendered } from "../support/reports.js";

const report = rendered(madeUp());
const SCAN = "let tokens = scan(text);";

async function assertSelectedEverywhere(page, text) {
  assert.equal(await selectedIn(page, "source"), text);
  await openTab(page, "Hot spots");
  assert.equal(await selectedIn(page, "hot"), text);
  await openTab(page, "Tree");
  assert.equal(await selectedIn(page, "tree"), text);
  await openTab(page, "Flame graph");
  assert.ok((await page.textContent("#flame-status")).endsWith(`: ${text}`));
}

pageTest("it opens on the totals, the hottest line and its source", report, async (page) => {
  const totals = "1.00s measured in 2.00s of wall time (50%), 10.0KiB in 125 allocations";
  assert.equal(await page.textContent("#totals"), totals);
  await assertSelectedEverywhere(page, SCAN);
});

pageTest("until a row is chosen, the selection is the hottest by the weight", report, async (page) => {
  await choose(page, "Weigh by", "allocations");
  await assertSelectedEverywhere(page, "build(tokens)");
  await rowWith(page, "source", "fn parse").click();
  await choose(page, "Weigh by", "time");
  assert.equal(await selectedIn(page, "source"), "fn parse(text: &str) -> Tree {");
});

pageTest("a hot spot is selected in the other views, even in a folded tree", report, async (page) => {
  await openTab(page, "Tree");
  await press(page, "Collapse all");
  await openTab(page, "Hot spots");
  await rowWith(page, "hot", "build(tokens)").click();
  await assertSelectedEverywhere(page, "build(tokens)");
});

pageTest("a row of the tree keeps its call path in the flame graph", report, async (page) => {
  await openTab(page, "Tree");
  await rowWith(page, "tree", SCAN).last().click();
  assert.equal(await page.locator("#tree .related").count(), 2);
  await assertSelectedEverywhere(page, SCAN);
  assert.match(await page.textContent("#flame-status"), /^100ms/);
});

pageTest("a frame is selected in the other views", report, async (page) => {
  await openTab(page, "Flame graph");
  await page.mouse.click(...(await flamePoint(page, 2, 0.6)));
  await assertSelectedEverywhere(page, "solve();");
});

pageTest("a source line is selected in the other views, even outside the zoom", report, async (page) => {
  await openTab(page, "Flame graph");
  await press(page, "Zoom in");
  await rowWith(page, "source", "build(tokens)").click();
  await assertSelectedEverywhere(page, "build(tokens)");
  assert.equal((await frameAt(page, 5, 0.4))[0], "build(tokens)");
});

pageTest("a line leads to its callers and callees", report, async (page) => {
  assert.deepEqual(await linksOf(page, "callers"), [
    ["let large = parse(name);", "300ms", "main.rs:4", "9 calls to parse, 9 runs of this line"],
    ['let small = parse("a");', "100ms", "main.rs:2", "1 call to parse, 1 run of this line"],
  ]);
  await page.locator("#callers .link").last().click();
  assert.equal(await selectedIn(page, "source"), 'let small = parse("a");');
  assert.deepEqual(await linksOf(page, "callees"), [
    ["fn parse(text: &str) -> Tree", "150ms", "parse.rs:3", "1 call"],
  ]);
  await rowWith(page, "source", "fn main()").click();
  assert.deepEqual(await linksOf(page, "callers"), []);
  assert.deepEqual(await linksOf(page, "callees"), [
    ["fn parse(text: &str) -> Tree", "630ms", "parse.rs:3", "10 calls"],
  ]);
  await keys(page, "]");
  assert.equal(await selectedIn(page, "source"), "fn parse(text: &str) -> Tree {");
  await keys(page, "[");
  assert.equal(await selectedIn(page, "source"), "let large = parse(name);");
});

pageTest("files are listed hottest first, and open at their hottest line", report, async (page) => {
  const files = (await rowsOf(page, "files")).map((row) => `${row.text} ${row.whole}`);
  assert.deepEqual(files, ["parse.rs 63%", "main.rs 37%"]);
  await rowWith(page, "files", "main.rs").click();
  assert.equal(await selectedIn(page, "source"), "solve();");
});

pageTest(
  "bars are in proportion, with the line's own part marked",
  report,
  async (page) => {
    await rowWith(page, "files", "main.rs").click();
    const bars = rowWith(page, "source", "for name in").locator(".bar");
    assert.deepEqual(await piecesOf(bars.first()), { own: 2, below: 48 });
    assert.deepEqual(await piecesOf(bars.last()), { below: 30 });
  },
  { width: 2000 },
);

pageTest("the arrow keys skip source lines that have no figures", report, async (page) => {
  await rowWith(page, "files", "main.rs").click();
  await keys(page, "s", "ArrowUp", "ArrowUp");
  assert.equal(await selectedIn(page, "source"), "let large = parse(name);");
  await keys(page, "End");
  assert.equal(await selectedIn(page, "source"), "solve();");
});

const inner = { line: 12, text: "step();", calls: 500, ms: 9 };
const walk = {
  kind: "function",
  function: "app::walk",
  line: 10,
  text: "fn walk()",
  calls: 2,
  children: [inner],
};
const looping = rendered({ sections: sections([{ line: 2, text: "walk();", calls: 7, children: [walk] }]) });

pageTest("a caller's card tells its calls of the function from the line's runs", looping, async (page) => {
  const card = (own, note) => [["walk();", own, "main.rs:2", note]];
  assert.deepEqual(await linksOf(page, "callers"), card("9.00ms", "2 calls to walk, 500 runs of this line"));
  await rowWith(page, "source", "fn walk").click();
  assert.deepEqual(await linksOf(page, "callers"), card("0", "9.00ms with the rows below; 2 calls to walk"));
});

const sleeping = { line: 8, text: "sleep().await;", wait_ns: 70 * MS };
const reply = { kind: "function", function: "app::reply", line: 7, text: "fn reply()", wait_ns: 70 * MS };
const awaiting = {
  line: 2,
  column: 15,
  text: "reply().await",
  wait_ns: 70 * MS,
  children: [{ ...reply, children: [sleeping] }],
};
const block = { kind: "async", line: 2, column: 7, text: "async", wait_ns: 70 * MS, children: [awaiting] };
const spawning = rendered({
  sections: sections([
    { line: 2, text: "spawn(async { reply().await });", wait_ns: 0, ms: 1, children: [block] },
  ]),
});

pageTest("a line that awaits a timed function in a block has that wait, once", spawning, async (page) => {
  await press(page, "Total");
  for (const grid of ["hot", "source"]) assert.equal((await rowsOf(page, grid))[0].shown.wait, "70.0ms");
  assert.equal((await detailsOf(page)).wait, "70.0ms");
  assert.equal(spawning.text("source").tables[0][0].wait, "70.0ms");
  await openTab(page, "Tree");
  await rowWith(page, "tree", "reply().await").last().click();
  await choose(page, "Weigh by", "wait");
  await keys(page, "4", "r");
  assert.match(await page.textContent("#flame-status"), /^70.0ms, 100% of the wait/);
});
