// What must stay readable and in sight, in windows of several widths.

import assert from "node:assert/strict";
import { sections } from "../support/made-up.js";
import { isWithin, keys, openTab, pageTest, press, rowsOf, selectedIn, sortBy } from "../support/page.js";
import { rendered } from "../support/reports.js";
import { batch, tangle } from "../support/runs.js";

const large = rendered({
  sections: sections([
    { line: 1, text: "push();", ms: 5, calls: 4_950_000, allocs: 1_234_567_890_123, bytes: 9 },
  ]),
});

pageTest("the panel breaks no number", large, async (page) => {
  for (const width of [1280, 900, 390]) {
    await page.setViewportSize({ width, height: 900 });
    const figures = await page.locator("#selected dd").evaluateAll((figures) =>
      figures.map((figure) => {
        const range = document.createRange();
        range.selectNodeContents(figure);
        const [box, ...more] = range.getClientRects();
        const isWhole =
          more.length === 0 && box.right <= figure.closest("dl").getBoundingClientRect().right + 1;
        return isWhole && figure.textContent;
      }),
    );
    assert.deepEqual(figures, ["4,950,000", "5.00ms", "5.00ms", "1,234,567,890,123", "9B"], `at ${width}`);
  }
});

const sampled = rendered(tangle("sampling"));

pageTest(
  "one button orders the tree by first run, and the sorted column stays in sight",
  sampled,
  async (page) => {
    const isInSight = (key) =>
      isWithin(page.locator(`#tree .head [data-column="${key}"]`), page.locator("#tree"));
    await openTab(page, "Tree");
    await press(page, "Order of first run");
    const firsts = (await rowsOf(page, "tree"))
      .filter((row) => row.depth === 1)
      .map((row) => row.exact.first);
    assert.deepEqual(
      firsts,
      firsts.toSorted((a, b) => a - b),
    );
    assert.ok(firsts.length === 3 && (await isInSight("first")));
    await press(page, "More columns");
    await keys(page, "End", "Shift+ArrowRight", "Shift+ArrowRight");
    assert.ok(await page.locator("#tree").evaluate((tree) => tree.scrollLeft > 100));
    assert.ok(await isInSight("first"));
    await sortBy(page, "tree", "allocs");
    assert.ok(await isInSight("allocs"));
  },
  { width: 1280 },
);

const nest = (level) => ({
  ...{ kind: "section", line: level + 1, text: `level ${level} ${"and so on ".repeat(9)}`.trim(), ms: level },
  children: level < 60 ? [nest(level + 1)] : [],
});

pageTest(
  "guides leave a deep row its room, and a key scrolls it",
  rendered({ sections: sections([nest(0)]) }),
  async (page) => {
    await keys(page, "3", "End");
    const guides = await page.locator("#tree .guides").evaluateAll((all) => all.map((it) => it.offsetWidth));
    assert.ok(Math.max(...guides) <= 150);
    await keys(page, "ArrowUp");
    assert.equal(await page.textContent('#tree [aria-selected="true"] .deeper'), "+45");
    const left = () => page.locator("#tree").evaluate((tree) => tree.scrollLeft);
    await keys(page, "Shift+ArrowRight");
    assert.ok((await left()) > 100);
    await keys(page, "Shift+ArrowLeft");
    assert.equal(await left(), 0);
  },
  { width: 900 },
);

pageTest(
  "the selection stays in sight when all is expanded, and when native code folds",
  sampled,
  async (page) => {
    await openTab(page, "Tree");
    await press(page, "Native code");
    await keys(page, "End", "ArrowUp", "ArrowUp");
    const selected = await selectedIn(page, "tree");
    for (const name of ["Native code", "Expand all", "Native code"]) {
      await press(page, name);
      assert.equal(await selectedIn(page, "tree"), selected, name);
    }
  },
);

for (const [name, report] of Object.entries({ sampled, probed: rendered(batch()) })) {
  const body = async (page) => {
    for (const index of (await page.getByRole("tab").all()).keys()) {
      await keys(page, String(index + 1));
      const overlaps = await page.evaluate(() => {
        const headings = [
          ...document.querySelectorAll("h1, h2, summary, [role=tab], [role=columnheader], .ticks > *"),
        ];
        const boxes = headings
          .filter((heading) => heading.checkVisibility({ visibilityProperty: true }) && heading.textContent)
          .map((heading) => {
            const range = document.createRange();
            range.selectNodeContents(heading);
            return {
              text: heading.textContent,
              pane: heading.closest(".grid, #details"),
              box: range.getBoundingClientRect(),
            };
          });
        const meet = (a, b) =>
          a.left < b.right && b.left < a.right && a.top < b.bottom - 1 && b.top < a.bottom - 1;
        return boxes.flatMap((one, index) =>
          boxes
            .slice(0, index)
            .flatMap((other) =>
              one.pane === other.pane && meet(one.box, other.box) ? `${one.text} on ${other.text}` : [],
            ),
        );
      });
      assert.deepEqual(overlaps, []);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 390));
    }
  };
  pageTest(`no headings of a ${name} page overlap on a phone`, report, body, { width: 390 });
}
