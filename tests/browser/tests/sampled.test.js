// Sampled profiles: native code, and figures that were not measured.

import assert from "node:assert/strict";
import { MS, sections } from "../support/made-up.js";
import {
  choose,
  colorAt,
  columnsOf,
  detailsOf,
  frameAt,
  keys,
  linksOf,
  openTab,
  pageTest,
  press,
  rowWith,
  rowsOf,
  search,
  selectedIn,
  textsOf,
} from "../support/page.js";
import { QUICKSORT, SORT, sampled } from "../support/programs.js";
import { rendered } from "../support/reports.js";
import { tangle } from "../support/runs.js";

const report = rendered(sampled());
const WIDE = { width: 2000 };

pageTest(
  "hot spots rank the user's lines with their native code, and name the heaviest",
  report,
  async (page) => {
    assert.equal(`timeit: ${await page.textContent("#totals")}`, report.text("tree").header);
    const rows = (await rowsOf(page, "hot")).slice(0, 4);
    assert.deepEqual(
      rows.map(({ text, shown }) => [text, shown["self-time"]]),
      [
        ["values.sort();", "600ms"],
        ["sleep(PAUSE);", "300ms"],
        ["spin();", "95.0ms"],
        ["dl_main", "5.00ms?"],
      ],
    );
    assert.match(rows[0].whole, /sort::quicksort$/);
    await rowWith(page, "hot", "dl_main").click();
    assert.match(await page.textContent("#source"), /native code/);
  },
);

pageTest(
  "what was not measured has no column, weight or figure",
  report,
  async (page) => {
    assert.deepEqual(await columnsOf(page, "source"), ["time", "time-share", "blocked"]);
    await openTab(page, "Tree");
    await press(page, "More columns");
    assert.deepEqual(await columnsOf(page, "tree"), [
      "first",
      "time",
      "time-share",
      "self-time",
      "cpu",
      "blocked",
    ]);
    assert.deepEqual(await page.getByLabel("Weigh by").locator("option").allTextContents(), [
      "time",
      "blocked time",
      "running time",
    ]);
    assert.deepEqual(await detailsOf(page), { time: "600ms", self: "40.0ms", samples: "600" });
    await openTab(page, "Flame graph");
    assert.equal((await frameAt(page, 2, 0.1))[3], "time 600ms · self 40.0ms");
  },
  WIDE,
);

pageTest(
  "Inside divides all of a line's own time, and leads with the function beside it",
  report,
  async (page) => {
    assert.deepEqual(await linksOf(page, "inside"), [
      ["sort::quicksort", "550ms", "92%"],
      ["its own code", "40.0ms", "6.7%"],
      ["slice::sort", "10.0ms", "1.7%"],
    ]);
    await page.locator("#inside button").first().click();
    assert.equal(await selectedIn(page, "source"), "values.sort();");
    assert.equal((await detailsOf(page)).time, "550ms");
    await page.click("#callees .link");
    assert.equal(
      await page.textContent("#selected p"),
      "main.rs:2 has 550ms in sort::quicksort. This is a part of that.",
    );
    await openTab(page, "Tree");
    assert.equal(await selectedIn(page, "tree"), "memcpy");
  },
);

const tangled = rendered(tangle("sampling"));

pageTest(
  "that holds for every hot line, and an entry says why one call path has less",
  tangled,
  async (page) => {
    await choose(page, "Weigh by", "time");
    const named = (await rowsOf(page, "hot"))
      .map(({ cause }, index) => ({ cause, index }))
      .filter((it) => it.cause);
    assert.ok(named.length >= 5);
    await keys(page, "Home");
    let reasons = 0;
    for (const { cause, index } of named.slice(0, 5)) {
      await page.click(`#hot-${index}`);
      const links = await linksOf(page, "inside");
      assert.equal(links[0][0], cause);
      const shares = (await page.locator("#inside").innerText()).match(/[\d.]+%/g).map(parseFloat);
      assert.ok(Math.abs(shares.reduce((sum, share) => sum + share) - 100) < 2, shares.join());
      await page.locator("#inside button").first().click();
      const reason = await page.textContent("#selected p");
      assert.ok(reason.includes(`has ${links[0][1]} in ${cause}.`), reason);
      if ((await detailsOf(page)).time === links[0][1]) continue;
      assert.match(reason, /one of its \d+ call paths/);
      reasons++;
    }
    assert.ok(reasons > 0);
  },
);

const inSort = { kind: "closure", line: 1, column: 11, text: "|a, b|", ms: 5 };
const callback = rendered({
  ...{ version: 2, method: "sampling" },
  sections: sections([
    { line: 1, text: "v.sort_by(…);", children: [{ kind: "native", text: "sort", children: [inSort] }] },
  ]),
});

pageTest("the user's code below native code stays when that folds", callback, async (page) => {
  await keys(page, "3", "n", "End");
  const rows = (await rowsOf(page, "tree")).map(({ depth, text }) => `${depth} ${text}`);
  assert.deepEqual(rows, ["0 v.sort_by(…);", "1 |a, b|"]);
  await keys(page, "ArrowLeft");
  assert.equal(await selectedIn(page, "tree"), "v.sort_by(…);");
});

pageTest(
  "native rows of the tree have their own colour, and fold",
  report,
  async (page) => {
    await openTab(page, "Tree");
    assert.deepEqual((await textsOf(page, "tree")).slice(1, 4), ["values.sort();", SORT, "sleep(PAUSE);"]);
    const color = (text) =>
      rowWith(page, "tree", text)
        .locator(".title")
        .evaluate((title) => getComputedStyle(title).color);
    assert.notEqual(await color(SORT), await color("spin"));
    await keys(page, "ArrowDown", "*", "ArrowDown");
    assert.equal(await selectedIn(page, "tree"), QUICKSORT);
    await press(page, "Native code");
    assert.equal(await selectedIn(page, "tree"), "values.sort();");
    const rows = await rowsOf(page, "tree");
    assert.deepEqual(
      rows.map(({ text }) => text),
      ["fn main()", "values.sort();", "sleep(PAUSE);", "spin();", "dl_main"],
    );
    assert.deepEqual([rows[1].shown["self-time"], (await detailsOf(page)).self], ["600ms", "600ms"]);
  },
  WIDE,
);

pageTest("native frames have their own colour, and fold", report, async (page) => {
  await openTab(page, "Flame graph");
  assert.equal((await frameAt(page, 4, 0.1))[0], QUICKSORT);
  const [line, sort, sleep] = [
    await colorAt(page, 2, 0.5),
    await colorAt(page, 4, 0.5),
    await colorAt(page, 3, 0.8),
  ];
  assert.ok(sort === sleep && sort !== line);
  await keys(page, "n");
  assert.deepEqual(await frameAt(page, 3, 0.1), []);
  await keys(page, "r");
  assert.deepEqual((await frameAt(page, 1, 0.1)).slice(0, 2), ["values.sort();", "600ms, 60% of the time"]);
});

pageTest("a search for a native function finds the lines that it runs under", report, async (page) => {
  await search(page, "memcpy");
  assert.equal(await page.textContent("#found"), "1 line, 15% of the time");
  assert.deepEqual(await textsOf(page, "hot"), ["values.sort();"]);
});

const counted = { calls: 3, allocs: 2, alloc_bytes: 64, frees: 0, freed_bytes: 0 };
const [line, inside] = sections(
  [{ line: 1, text: "a.sort();", ms: 5, children: [{ kind: "native", text: "sort", ms: 5 }] }],
  { hasMemory: false, hasCalls: false },
);
const withCounts = rendered({
  version: 2,
  method: "sampling+counts",
  sections: [{ ...line, ...counted }, inside],
});

pageTest(
  "with counts, a row that had no probe has blanks, not zeros",
  withCounts,
  async (page) => {
    await openTab(page, "Tree");
    const rows = (await rowsOf(page, "tree")).map(({ shown }) => [shown.calls, shown.allocs, shown.alloc]);
    assert.deepEqual(rows, [
      ["3", "2", "64B"],
      ["", "", ""],
    ]);
  },
  WIDE,
);

const pool = [
  { line: 1, text: "jobs.recv();", ms: 200_000, blocked_ns: 200_000 * MS, idle_ns: 200_000 * MS },
  { line: 2, text: "work();", ms: 1000 },
];
const idle = rendered({
  version: 3,
  method: "sampling",
  sections: sections(pool, {
    hasMemory: false,
    hasCalls: false,
    also: ["blocked_ns", "preempted_ns", "idle_ns"],
  }),
});

pageTest("idle threads do not bury the busy one", idle, async (page) => {
  assert.equal(await page.getByLabel("Weigh by").inputValue(), "active time");
  const [busy, waiting] = await rowsOf(page, "hot");
  assert.equal(busy.text, "work();");
  assert.match(waiting.whole, /idle$/);
});

pageTest("each kind of wait has a column, a weight, and a button in the header", tangled, async (page) => {
  const sums = tangled.text("tree", "--columns", "lock,sleep,io,idle").tables[0][0];
  const kinds = { lock: "on locks", sleep: "asleep", io: "on I/O", idle: "idle" };
  for (const [key, words] of Object.entries(kinds)) {
    await press(page, `${sums[key]} ${words}`);
    assert.match(await page.getByLabel("Weigh by").inputValue(), new RegExp(words));
    const [first] = await rowsOf(page, "hot");
    assert.equal(first.shown[`self-${key}`], tangled.text("hot", "--sort", key).tables[0][0][key], key);
  }
});
