// Every view of each kind of profile, in both themes: axe-core's rules, and the contrast that it cannot see.

import assert from "node:assert/strict";
import axe from "axe-core";
import { flameLabels, keys, pageTest, search } from "../support/page.js";
import { AFTER, BEFORE, sampled, service } from "../support/programs.js";
import { compared, recorded, rendered } from "../support/reports.js";
import { batch } from "../support/runs.js";

/** WCAG's level AA for small text. */
const LEAST_CONTRAST = 4.5;

function contrast(...colors) {
  const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  const luminance = (rgb) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, index) => sum + weight * linear(rgb[index] / 255), 0.05);
  return Math.max(...colors.map(luminance)) / Math.min(...colors.map(luminance));
}

async function assertAccessible(page, where) {
  const violations = await page.evaluate(async () => {
    const { violations } = await window.axe.run({ resultTypes: ["violations"] });
    return violations.map(
      ({ id, impact, nodes }) => `${impact} ${id}: ${nodes[0].target} ${nodes[0].failureSummary}`,
    );
  });
  assert.deepEqual(violations, [], where);
}

const reports = {
  probed: rendered(service()),
  origins: recorded({ TIMEIT_MEMORY: "origins" }),
  sampled: rendered(sampled()),
  timeline: rendered(batch()),
  compared: compared(rendered(BEFORE), rendered(AFTER)),
};

for (const [colorScheme, width] of [
  ["light", 1400],
  ["dark", 900],
]) {
  for (const [kind, report] of Object.entries(reports)) {
    const body = async (page) => {
      await page.evaluate(axe.source);
      const tabs = await page.getByRole("tab").allTextContents();
      for (const [index, tab] of tabs.entries()) {
        if (kind === "origins" && !["Drops", "Origins"].includes(tab)) continue;
        if (kind === "timeline" && tab !== "Awaits") continue;
        if (kind === "timeline") await keys(page, "l", "End");
        await keys(page, String(index + 1));
        await assertAccessible(page, tab);
      }
      if (kind === "timeline") return;
      await keys(page, "4");
      const labels = await flameLabels(page);
      await keys(page, "Enter");
      await search(page, "s");
      for (const { text, color, ground } of [...labels, ...(await flameLabels(page))]) {
        assert.ok(contrast(color, ground) >= LEAST_CONTRAST, `${text}: ${color} on ${ground}`);
      }
      assert.ok(labels.length > 3);
    };
    pageTest(`the ${kind} views are accessible in the ${colorScheme} theme`, report, body, {
      colorScheme,
      width,
    });
  }

  const body = async (page) => {
    const colors = (names) =>
      page.locator("#flame").evaluate((element, names) => {
        const resolve = (name) => {
          element.style.color = `var(--${name})`;
          return [name, getComputedStyle(element).color.match(/\d+/g)];
        };
        return names.split(" ").map(resolve);
      }, names);
    const shades = (name, ...numbers) => numbers.map((number) => `${name}-${number}`).join(" ");
    const hues = [
      shades("function", 0, 1, 2, 3, 4),
      shades("line", 0, 1, 2, 3, 4),
      shades("grew", 1, 2, 3),
      shades("shrank", 1, 2, 3),
    ];
    const pairs = {
      "text quiet accent native keyword type call literal": "page panel hover selected related match",
      text: `frame narrow native-frame ${hues.join(" ")}`,
    };
    for (const [inks, grounds] of Object.entries(pairs)) {
      const behind = await colors(grounds);
      for (const [ink, color] of await colors(inks)) {
        for (const [name, ground] of behind)
          assert.ok(contrast(color, ground) >= LEAST_CONTRAST, `${ink} on ${name}`);
      }
    }
    const hint = await page
      .getByRole("searchbox")
      .evaluate((box) => getComputedStyle(box, "::placeholder").color.match(/\d+/g));
    assert.ok(contrast(hint, (await colors("page"))[0][1]) >= LEAST_CONTRAST, "the placeholder");
    await page.evaluate(axe.source);
    await search(page, "no such text");
    await assertAccessible(page, "an empty list");
    await keys(page, "Escape", "?");
    await assertAccessible(page, "the help");
  };
  pageTest(`each ${colorScheme} text colour stands out from each ground`, reports.probed, body, {
    colorScheme,
  });
}
