// What the page opens on, and how one selection moves through all views.

import assert from "node:assert/strict";
import { madeUp } from "../support/made-up.js";
import {
  choose,
  flamePoint,
  frameAt,
  keys,
  openTab,
  pageTest,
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

const links = (page, list) =>
  page
    .locator(`#${list} .link`)
    .evaluateAll((links) => links.map((link) => [...link.children].map((part) => part.textContent)));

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
  assert.deepEqual(await links(page, "callers"), [
    ["let large = parse(name);", "300ms", "main.rs:4", "9 calls"],
    ['let small = parse("a");', "100ms", "main.rs:2", "1 call"],
  ]);
  await page.locator("#callers .link").last().click();
  assert.equal(await selectedIn(page, "source"), 'let small = parse("a");');
  assert.deepEqual(await links(page, "callees"), [
    ["fn parse(text: &str) -> Tree", "150ms", "parse.rs:3", "1 call"],
  ]);
  await rowWith(page, "source", "fn main()").click();
  assert.deepEqual(await links(page, "callers"), []);
  assert.deepEqual(await links(page, "callees"), [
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

pageTest("bars are in proportion, with the line's own part marked", report, async (page) => {
  await rowWith(page, "files", "main.rs").click();
  const bars = await rowWith(page, "source", "for name in")
    .locator(".bar")
    .evaluateAll((bars) => bars.map((bar) => getComputedStyle(bar).backgroundSize));
  assert.deepEqual(bars, ["2% 100%, 50% 100%", "0% 100%, 30% 100%"]);
});

pageTest("the arrow keys skip source lines that have no figures", report, async (page) => {
  await rowWith(page, "files", "main.rs").click();
  await keys(page, "s", "ArrowUp", "ArrowUp");
  assert.equal(await selectedIn(page, "source"), "let large = parse(name);");
  await keys(page, "End");
  assert.equal(await selectedIn(page, "source"), "solve();");
});

pageTest(
  "Enter goes through the matches from the heaviest down, and Esc ends the search",
  report,
  async (page) => {
    await keys(page, "/");
    await page.keyboard.type("let ");
    const seen = [];
    for (const key of ["Enter", "Enter", "Shift+Enter"]) {
      await keys(page, key);
      seen.push(await selectedIn(page, "source"));
    }
    assert.deepEqual(seen, [
      'let small = parse("a");',
      "let large = parse(name);",
      'let small = parse("a");',
    ]);
    await keys(page, "Escape", "Home");
    assert.equal(await selectedIn(page, "hot"), SCAN);
  },
);
