// A reload, a link and Back show the very rows that were in view.

import assert from "node:assert/strict";
import { madeUp } from "../support/made-up.js";
import {
  choose,
  currentTab,
  flamePoint,
  follow,
  keys,
  openTab,
  pageTest,
  press,
  rowsInView,
  sortBy,
  travel,
} from "../support/page.js";
import { service } from "../support/programs.js";
import { rendered } from "../support/reports.js";
import { tangle } from "../support/runs.js";

const GRIDS = { "Hot spots": "hot", Tree: "tree", Stalls: "stalls" };

async function inView(page) {
  const tab = await currentTab(page);
  return {
    tab,
    rows: tab in GRIDS ? await rowsInView(page, GRIDS[tab]) : await page.textContent("#flame-status"),
    source: await rowsInView(page, "source"),
    panel: await page.textContent("#details"),
    ground: await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor),
  };
}

async function assertSurvivesReload(page, where) {
  const seen = await inView(page);
  await page.reload();
  assert.deepEqual(await inView(page), seen, where);
  return seen;
}

/** The address follows a moment after the scrolling. */
async function scroll(page, grid, top) {
  const before = await page.evaluate(() => location.hash);
  await page.locator(`#${grid}`).evaluate((grid, top) => (grid.scrollTop = top), top);
  await page.waitForFunction((before) => location.hash !== before, before);
}

pageTest(
  "the rows in view are the same after a reload, after Back, and from a link",
  rendered(tangle("sampling")),
  async (page) => {
    const steps = {
      "a new order, far from the selection": async () => {
        await keys(page, "End");
        await sortBy(page, "hot", "name");
        await choose(page, "Weigh by", "bytes");
      },
      "scrolled lists": async () => {
        await scroll(page, "hot", 47);
        await scroll(page, "source", 13);
      },
      "rows that were opened and shut": async () => {
        await keys(page, "3", "Home", "ArrowDown", "*", "ArrowDown", "ArrowDown", "ArrowLeft", "PageDown");
      },
      "another theme, height and range": async () => {
        await page.press("#splitter", "ArrowUp");
        await keys(page, "t", "l", "Home", "Shift+ArrowRight");
      },
      "a selection inside a shut row": () => press(page, "Collapse all"),
    };
    const sights = [];
    for (const [name, step] of Object.entries(steps)) {
      await step();
      sights.push({ seen: await assertSurvivesReload(page, name), fragment: new URL(page.url()).hash });
    }
    assert.ok(!sights[0].seen.rows.some((row) => row.startsWith(">")));
    assert.notEqual(sights[3].seen.ground, sights[2].seen.ground);
    assert.equal(sights[4].seen.rows.length, 1);

    await follow(page, sights[1].fragment);
    assert.deepEqual(await inView(page), sights[1].seen);
    await press(page, "Total");
    assert.notDeepEqual(await inView(page), sights[1].seen);
    await travel(page, -1);
    assert.deepEqual(await inView(page), sights[1].seen);
  },
);

pageTest("a reload keeps the frame of a reversed graph", rendered(madeUp()), async (page) => {
  await keys(page, "4", "r");
  await page.mouse.click(...(await flamePoint(page, 2, 0.35)));
  const { rows } = await assertSurvivesReload(page);
  assert.equal(rows, '100ms, 10% of the time: let small = parse("a");');
});

pageTest("a reload keeps the stall, of several on one line", rendered(service()), async (page) => {
  await openTab(page, "Stalls");
  await page.click("#stalls-1");
  const { rows } = await assertSurvivesReload(page);
  assert.match(rows[1], /^> 500ms/);
});
