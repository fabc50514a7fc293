// The URL's fragment: reloading, Back and Forward, and links.

import assert from "node:assert/strict";
import { madeUp, sections } from "../support/made-up.js";
import {
  choose,
  doubleClick,
  currentTab,
  flamePoint,
  follow,
  frameAt,
  keys,
  openTab,
  pageTest,
  press,
  rowWith,
  search,
  selectedIn,
  sortBy,
  textsOf,
  travel,
} from "../support/page.js";
import { recorded, rendered } from "../support/reports.js";

const report = rendered(madeUp());
const [SMALL, SCAN] = ['let small = parse("a");', "let tokens = scan(text);"];
const fragmentOf = (page) => page.evaluate(() => location.hash);

async function sightOf(page) {
  return {
    tab: await currentTab(page),
    line: await selectedIn(page, "source"),
    search: await page.getByRole("searchbox").inputValue(),
    weight: await page.getByLabel("Weigh by").inputValue(),
    frame: (await currentTab(page)) === "Flame graph" && (await frameAt(page, 2, 0.99))[0],
  };
}

pageTest(
  "Back and Forward step through the sights, and a link or a reload opens each",
  report,
  async (page) => {
    const steps = [
      () => {},
      () => openTab(page, "Flame graph"),
      async () => page.mouse.click(...(await flamePoint(page, 2, 0.9))),
      () => press(page, "Zoom in"),
      () => choose(page, "Weigh by", "bytes"),
      () => keys(page, "/").then(() => page.keyboard.type('a & "b"#%')),
      () => openTab(page, "Tree"),
    ];
    const [sights, fragments] = [[], []];
    for (const step of steps) {
      await step();
      sights.push(await sightOf(page));
      fragments.push(await fragmentOf(page));
    }
    assert.equal(fragments[0], "");
    assert.deepEqual(sights[5], {
      tab: "Flame graph",
      line: SMALL,
      search: 'a & "b"#%',
      weight: "bytes",
      frame: SMALL,
    });
    for (const sight of sights.toReversed().slice(1)) {
      await travel(page, -1);
      assert.deepEqual(await sightOf(page), sight);
    }
    for (const sight of sights.slice(1)) {
      await travel(page, 1);
      assert.deepEqual(await sightOf(page), sight);
    }
    await page.reload();
    assert.deepEqual(await sightOf(page), sights.at(-1));
    for (const index of [3, 5]) {
      await follow(page, fragments[index]);
      assert.deepEqual(await sightOf(page), sights[index]);
    }
  },
);

pageTest("a link keeps the call path, the order and a zoom in the reversed graph", report, async (page) => {
  await openTab(page, "Tree");
  await rowWith(page, "tree", SCAN).last().click();
  await sortBy(page, "tree", "calls");
  const listed = await textsOf(page, "tree");
  await follow(page, await fragmentOf(page));
  assert.deepEqual(await textsOf(page, "tree"), listed);
  await openTab(page, "Flame graph");
  assert.match(await page.textContent("#flame-status"), /^100ms/);
  await press(page, "Reversed");
  await doubleClick(page, ...(await flamePoint(page, 2, 0.35)));
  await follow(page, await fragmentOf(page));
  assert.deepEqual((await frameAt(page, 2, 0.99)).slice(0, 2), [SMALL, "100ms, 10% of the time"]);
  assert.equal(await page.textContent("#flame-status"), `100ms, 10% of the time: ${SMALL}`);
});

const sample = recorded();

pageTest("a link keeps the thread", sample, async (page) => {
  await choose(page, "Thread", String(sample.saved.threads.findIndex(({ name }) => name === "worker")));
  const totals = await page.textContent("#totals");
  assert.match(await fragmentOf(page), /^#thread=worker(&|$)/);
  await follow(page, "#thread=worker");
  assert.equal(await page.textContent("#totals"), totals);
  assert.match(await page.getByLabel("Thread").locator(":checked").textContent(), /^worker/);
});

pageTest("a held key is one step", report, async (page) => {
  const start = await sightOf(page);
  for (let repeat = 0; repeat < 4; repeat++) await page.keyboard.down("ArrowDown");
  await page.keyboard.up("ArrowDown");
  const line = await selectedIn(page, "source");
  await page.reload();
  assert.equal(await selectedIn(page, "source"), line);
  // The first press, and then its repeats.
  await travel(page, -1);
  await travel(page, -1);
  assert.deepEqual(await sightOf(page), start);
});

pageTest("a stale or malformed fragment opens the default, and says so", report, async (page) => {
  const start = await sightOf(page);
  const notice = page.getByText("The link names something");
  const fields =
    "view=nothing path=abc path=%FF at=main.rs:99 weight=peak thread=other zoom=1.2 zoom=abc.1.1 from=1s top=x folds=up __proto__=x %E0%A4%A <b>";
  for (const field of fields.split(" ")) {
    await search(page, "x");
    await page.evaluate((fragment) => (location.hash = fragment), `reversed=on&search=y&${field}`);
    await notice.waitFor();
    assert.deepEqual([await sightOf(page), await fragmentOf(page)], [start, ""], field);
  }
  await follow(page, "#view=tree&path=abc");
  assert.deepEqual(await sightOf(page), start);
  await follow(page, "#at=main.rs:7");
  assert.equal(await selectedIn(page, "source"), "solve();");
  assert.ok(await notice.isHidden());
});

const namesake = (folder, ms) => ({
  file: `crate/src/${folder}/parse.rs`,
  line: 849,
  text: `${folder}();`,
  ms,
});
const nested = rendered({
  sections: sections([{ line: 1, text: "main();", ms: 90 }, namesake("hir", 1), namesake("ast", 9)]),
});

pageTest("a line may be named with as many folders as tell it apart", nested, async (page) => {
  const lines = {
    "parse.rs:849": "ast();",
    "hir/parse.rs:849:12": "hir();",
    "/work/crate/src/hir/parse.rs:849": "hir();",
    "arse.rs:849": "main();",
  };
  for (const [location, text] of Object.entries(lines)) {
    await follow(page, `#at=${location}`);
    assert.equal(await selectedIn(page, "source"), text, location);
  }
});
