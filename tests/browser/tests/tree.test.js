// The tree and the hot spots: sorting, folding and ranking.

import assert from "node:assert/strict";
import { madeUp, sections } from "../support/made-up.js";
import {
  choose,
  doubleClick,
  keys,
  openTab,
  pageTest,
  press,
  rowWith,
  rowsOf,
  selectedIn,
  sortBy,
  textsOf,
} from "../support/page.js";
import { rendered } from "../support/reports.js";

const report = rendered(madeUp());
const [SMALL, LOOP, FETCH, SOLVE] = [
  'let small = parse("a");',
  "for name in names()",
  "fetch().await;",
  "solve();",
];
const [SCAN, BUILD] = ["let tokens = scan(text);", "build(tokens)"];

const statements = async (page) =>
  (await rowsOf(page, "tree")).filter((row) => row.depth === 1).map((row) => row.text);

pageTest(
  "each column sorts the tree, and a second press reverses it",
  report,
  async (page) => {
    await openTab(page, "Tree");
    assert.deepEqual(await statements(page), [LOOP, SOLVE, SMALL, FETCH]);
    const orders = {
      first: [SMALL, LOOP, FETCH, SOLVE],
      calls: [SOLVE, SMALL, LOOP, FETCH],
      "self-time": [SOLVE, FETCH, LOOP, SMALL],
      wait: [FETCH, SMALL, LOOP, SOLVE],
      allocs: [LOOP, SOLVE, SMALL, FETCH],
      name: [FETCH, LOOP, SMALL, SOLVE],
      line: [SMALL, LOOP, FETCH, SOLVE],
      alloc: [SMALL, LOOP, SOLVE, FETCH],
    };
    for (const [key, order] of Object.entries(orders)) {
      await sortBy(page, "tree", key);
      assert.deepEqual(await statements(page), order, key);
    }
    await sortBy(page, "tree", "alloc");
    assert.deepEqual(await statements(page), orders.alloc.toReversed());
    assert.equal(await page.textContent('#tree [aria-sort="ascending"]'), "alloc");
  },
  { width: 2000 },
);

pageTest("the mouse folds rows", report, async (page) => {
  await openTab(page, "Tree");
  assert.equal((await textsOf(page, "tree")).length, 12);
  await rowWith(page, "tree", LOOP).locator(".arrow").click();
  assert.equal((await textsOf(page, "tree")).length, 8);
  await press(page, "Collapse all");
  assert.deepEqual(await textsOf(page, "tree"), ["fn main()"]);
  const { x, y } = await rowWith(page, "tree", "fn main()").locator("code").boundingBox();
  await doubleClick(page, x + 5, y + 5);
  assert.deepEqual(await textsOf(page, "tree"), ["fn main()", LOOP, SOLVE, SMALL, FETCH]);
});

pageTest("the keyboard walks and folds the tree", report, async (page) => {
  await keys(page, "3", "Home", "ArrowRight", "ArrowLeft");
  assert.equal(await selectedIn(page, "tree"), LOOP);
  await keys(page, "ArrowDown");
  assert.equal(await selectedIn(page, "tree"), SOLVE);
  await keys(page, "ArrowLeft", "ArrowLeft");
  assert.deepEqual(await textsOf(page, "tree"), ["fn main()"]);
  await keys(page, "*");
  assert.equal((await textsOf(page, "tree")).length, 12);
});

pageTest("hot spots rank by self or total cost, over all call paths", report, async (page) => {
  const top = async (column) =>
    (await rowsOf(page, "hot")).slice(0, 3).map((row) => [row.text, row.shown[column]]);
  assert.deepEqual(await top("self-time"), [
    [SCAN, "400ms"],
    [SOLVE, "300ms"],
    [BUILD, "230ms"],
  ]);
  await choose(page, "Weigh by", "allocations");
  assert.deepEqual(await top("self-allocs"), [
    [BUILD, "90"],
    [SOLVE, "25"],
    [SCAN, "10"],
  ]);
  await choose(page, "Weigh by", "time");
  await press(page, "Total");
  assert.deepEqual(await top("time"), [
    ["fn main()", "1.00s"],
    ["fn parse(text: &str) -> Tree", "630ms"],
    [LOOP, "500ms"],
  ]);
  await press(page, "Functions");
  assert.deepEqual(await top("self-time"), [
    ["app::main", "370ms"],
    ["app::parse", "630ms"],
  ]);
});

const labels = Array.from({ length: 5000 }, (_, index) => ({
  kind: "section",
  line: 1,
  text: `job ${index}`,
  ns: index + 1,
}));

pageTest(
  "a long tree draws only the rows in view",
  rendered({ sections: sections(labels) }),
  async (page) => {
    await keys(page, "3", "End");
    assert.equal(await selectedIn(page, "tree"), "job 0");
    await keys(page, "PageUp", "PageDown", "ArrowUp");
    assert.equal(await selectedIn(page, "tree"), "job 1");
    assert.ok((await page.locator("#tree .row").count()) < 100);
    await sortBy(page, "tree", "first");
    assert.equal(await selectedIn(page, "tree"), "job 1");
  },
);

const tail = {
  kind: "section",
  text: "deep",
  children: [{ kind: "section", line: 2, text: "worst", ms: 5 }],
};
const jobs = labels.map((label, index) => ({
  ...label,
  line: index + 3,
  children: [{ kind: "section", line: index + 6000, text: "part", ms: 3 }],
  ms: 3,
  ns: undefined,
}));

pageTest(
  "a large tree opens on the hottest line",
  rendered({ sections: sections([...jobs, tail]) }),
  async (page) => {
    await openTab(page, "Tree");
    assert.equal(await selectedIn(page, "tree"), "worst");
  },
);

const DEPTH = 30_000;
const chain = Array.from({ length: DEPTH }, (_, index) => ({
  parent: index === 0 ? null : index - 1,
  ...{ kind: "section", text: `level ${index}`, calls: 1, self_ns: 1, time_ns: DEPTH - index },
}));

pageTest("a very deep tree opens in every view", rendered({ sections: chain }), async (page) => {
  await openTab(page, "Tree");
  await press(page, "Expand all");
  await keys(page, "v", "End");
  assert.equal(await selectedIn(page, "tree"), `level ${DEPTH - 1}`);
  await keys(page, "4", "r", "ArrowDown");
  assert.match(await page.textContent("#flame-status"), new RegExp(`level ${DEPTH - 2}$`));
});
