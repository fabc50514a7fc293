// What is around the views: themes, tabs, panes and help.

import assert from "node:assert/strict";
import { madeUp } from "../support/made-up.js";
import {
  colorAt,
  columnsOf,
  currentTab,
  keys,
  openTab,
  pageTest,
  press,
  selectedIn,
  sortBy,
} from "../support/page.js";
import { rendered } from "../support/reports.js";

const report = rendered(madeUp());

const isDark = (page) =>
  page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0] < 128);

for (const colorScheme of ["light", "dark"]) {
  const body = async (page) => {
    await openTab(page, "Flame graph");
    const before = await colorAt(page, 1, 0.5);
    assert.equal(await isDark(page), colorScheme === "dark");
    await keys(page, "t");
    assert.equal(await isDark(page), colorScheme !== "dark");
    assert.notEqual(await colorAt(page, 1, 0.5), before);
  };
  pageTest(`the theme follows a ${colorScheme} system, until it is changed`, report, body, { colorScheme });
}

pageTest("the keyboard reaches the tabs, the weight, a heading and the help", report, async (page) => {
  await page.getByRole("tab", { name: "Hot spots" }).focus();
  await keys(page, "ArrowLeft", "ArrowLeft");
  assert.equal(await currentTab(page), "Tree");
  await keys(page, "w");
  assert.equal(await page.getByLabel("Weigh by").inputValue(), "wait");
  await keys(page, "v", "Tab", "Enter", "Enter");
  assert.equal(await page.textContent('#tree [aria-sort="ascending"]'), "calls");
  await keys(page, "?");
  assert.ok(await page.getByRole("dialog").isVisible());
});

pageTest(
  "the splitter moves by mouse and keyboard, and the Source tab takes all the room",
  report,
  async (page) => {
    const height = async () => (await page.locator("#source").boundingBox()).height;
    const start = await height();
    await page.hover("#splitter");
    await page.mouse.down();
    await page.mouse.move(500, 700);
    await page.mouse.up();
    const dragged = await height();
    assert.ok(dragged < start - 200);
    await page.press("#splitter", "ArrowUp");
    assert.ok((await height()) > dragged);
    await openTab(page, "Source");
    assert.ok((await height()) > start + 200);
    assert.ok(!(await page.isVisible("#hot")));
  },
);

pageTest(
  "a narrow window does not scroll sideways",
  report,
  async (page) => {
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 420);
    assert.equal(await selectedIn(page, "source"), "let tokens = scan(text);");
  },
  { width: 420 },
);

pageTest("keys go on working after a control is clicked", report, async (page) => {
  const controls = {
    "a tab": () => openTab(page, "Tree"),
    "a button": () => press(page, "Expand all"),
    "a heading": () => sortBy(page, "tree", "calls"),
    "the theme": () => press(page, "Theme"),
    "the help": () => press(page, "Keys").then(() => press(page, "Close")),
    "a list": async () => {
      await page.getByLabel("Weigh by").dispatchEvent("pointerdown");
      await page.getByLabel("Weigh by").focus();
      await page.getByLabel("Weigh by").selectOption("bytes");
    },
    "the totals": () => page.click("#totals"),
  };
  for (const [name, use] of Object.entries(controls)) {
    await use();
    await keys(page, "Home", "ArrowRight");
    assert.notEqual(await selectedIn(page, "tree"), "fn main()", name);
    await keys(page, "Home");
    assert.equal(await selectedIn(page, "tree"), "fn main()", name);
    await keys(page, "End");
  }
  await page.getByLabel("Weigh by").focus();
  await keys(page, "4");
  assert.equal(await currentTab(page), "Flame graph");
});

pageTest("code keeps half the width, and the columns that are sorted by stay", report, async (page) => {
  const share = (grid) =>
    page.locator(`#${grid}`).evaluate((grid) => {
      const { right, width } = grid.getBoundingClientRect();
      return (right - grid.querySelector(".rows code").getBoundingClientRect().left) / width;
    });
  await page.setViewportSize({ width: 2400, height: 900 });
  await keys(page, "w", "w");
  const all = await columnsOf(page, "source");
  for (const width of [1600, 1200, 900]) {
    await page.setViewportSize({ width, height: 900 });
    await page.evaluate(() => new Promise(requestAnimationFrame));
    for (const grid of ["source", "hot"]) assert.ok((await share(grid)) >= 0.5, `${grid} at ${width}`);
    assert.ok((await columnsOf(page, "source")).includes("alloc"));
    assert.ok((await columnsOf(page, "hot")).includes("self-alloc"));
  }
  assert.equal((await page.locator("#source").boundingBox()).width, 900);
  assert.ok((await columnsOf(page, "source")).length < all.length);
});
