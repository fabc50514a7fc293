// The page of `cargo timeit diff`.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import {
  choose,
  colorAt,
  detailsOf,
  frameAt,
  linksOf,
  openTab,
  pageTest,
  press,
  rowWith,
  rowsOf,
  selectedIn,
} from "../support/page.js";
import { MS, sections } from "../support/made-up.js";
import { AFTER, BEFORE, straight } from "../support/programs.js";
import { compared, rendered } from "../support/reports.js";

const [before, after] = [rendered(BEFORE), rendered(AFTER)];
const report = compared(before, after);
const changes = async (page, key) =>
  (await rowsOf(page, "hot")).map(({ text, shown }) => `${text} ${shown[key]}`);

pageTest("it opens on the totals and the largest change of either sign", report, async (page) => {
  assert.match(
    await page.textContent("#totals"),
    /^time 750ms → 1.00s \(\+33.3%\), bytes 4.00KiB → 1.00KiB \(-75.0%\)/,
  );
  assert.deepEqual(await changes(page, "self-time-change"), [
    "solve(); +400ms",
    "check(); -150ms",
    "save(); -100ms",
    "report(); +100ms",
  ]);
  assert.equal(await selectedIn(page, "source"), "solve();");
  const { calls, time } = await detailsOf(page);
  assert.deepEqual([calls, time], ["2 → 4", "100ms → 500ms (+400.0%)"]);
  await choose(page, "Weigh by", "bytes");
  assert.equal((await changes(page, "self-alloc-change"))[0], "load(); -3.00KiB");
});

pageTest(
  "the source has each line's change, and the removed lines where they were",
  report,
  async (page) => {
    const rows = (await rowsOf(page, "source")).map(({ whole, shown }) => [
      whole,
      shown["time-change"],
      shown["time-growth"],
    ]);
    assert.deepEqual(rows, [
      ["1fn main() {", "+250ms", "+33.3%"],
      ["2    // Every line has moved.", "", ""],
      ["3    load();", "0", "0%"],
      ["−    check();", "-150ms", "-100.0%"],
      ["4    solve();", "+400ms", "+400.0%"],
      ["5    save();", "-100ms", "-33.3%"],
      ["+6    report();", "+100ms", "from 0"],
      ["7}", "", ""],
    ]);
    await rowWith(page, "source", "check();").click();
    await page.reload();
    assert.equal(await selectedIn(page, "hot"), "check();");
  },
  { width: 1800 },
);

pageTest("the flame graph is coloured by growth, and has the widths of either side", report, async (page) => {
  await openTab(page, "Flame graph");
  const warmth = async (share) => {
    const [red, , blue] = (await colorAt(page, 2, share)).split(",");
    return Math.abs(red - blue) < 12 ? "same" : red - blue > 0 ? "grew" : "shrank";
  };
  const frames = async (...shares) => {
    const found = [];
    for (const share of shares)
      found.push([...(await frameAt(page, 2, share)).slice(0, 2), await warmth(share)]);
    return found;
  };
  assert.deepEqual(await frames(0.4, 0.65, 0.85), [
    ["solve();", "100ms → 500ms (+400.0%)", "grew"],
    ["load();", "200ms → 200ms (0%)", "same"],
    ["save();", "300ms → 200ms (-33.3%)", "shrank"],
  ]);
  await press(page, "Old");
  assert.deepEqual(await frames(0.8), [["check();removed", "150ms → 0 (-100.0%)", "shrank"]]);
});

pageTest("--per divides each side", compared(before, after, "--per", "solve();"), async (page) => {
  assert.match(await page.textContent("#totals"), /^time 375ms → 250ms/);
  assert.ok((await changes(page, "self-time-change")).includes("solve(); +75.0ms"));
});

pageTest("a profile does not differ from itself", compared(after, after), async (page) => {
  assert.match(await page.textContent("#hot"), /No line changed/);
});

const noisy = (ms, samples) => ({ ms, samples, sampled: true });
const unsure = compared(
  rendered(
    straight(
      { text: "few();", ...noisy(100, 4) },
      { text: "many();", ...noisy(100, 10_000) },
      { text: "sum();", ms: 5 },
      { text: "rare();", ms: 1 },
    ),
  ),
  rendered(
    straight(
      { text: "// New." },
      { text: "few();", ...noisy(190, 7) },
      { text: "many();", ...noisy(120, 12_000) },
      { text: "sum();", ms: 0, fused: true },
      { text: "rare();" },
    ),
  ),
);

pageTest(
  "noise does not lead, a fused row has no change, and a line that did not run is not removed",
  unsure,
  async (page) => {
    assert.deepEqual(await changes(page, "self-time-change"), [
      "many(); +20.0ms",
      "rare(); -1.00ms",
      "few(); ~+90.0ms",
      "sum(); fused",
    ]);
    assert.match(await page.textContent("footer"), /fused.*~ within sampling noise/);
    const rows = await rowsOf(page, "source");
    assert.deepEqual(
      [rows.length, rows[5].whole, rows[5].shown["time-change"]],
      [7, "6    rare();", "-1.00ms"],
    );
  },
);

const drifting = (ms, samples) => {
  const work = { line: 6, text: "work();", ms, samples, blocked_ns: 0 };
  const callee = { kind: "function", function: "app::job", line: 5, text: "fn job()", children: [work] };
  const roots = [{ line: 1, text: "job();", children: [callee] }];
  return rendered({
    version: 2,
    method: "sampling",
    sections: sections(roots, { also: ["blocked_ns", "samples"] }),
  });
};

pageTest(
  "noise is marked in every list, whichever time it is weighed by",
  compared(drifting(100, 20), drifting(130, 26)),
  async (page) => {
    for (const [weight, key] of [
      ["time", "time"],
      ["running time", "cpu"],
    ]) {
      await choose(page, "Weigh by", weight);
      assert.deepEqual(await changes(page, `self-${key}-change`), ["work(); ~+30.0ms"], weight);
      assert.equal((await rowsOf(page, "files"))[0].whole, "~+30.0ms", weight);
      assert.equal((await linksOf(page, "callers"))[0][1], "~+30.0ms", weight);
    }
  },
);

// Only `compare` tells how runs scatter, and it takes builds, so its figures are put into this page.
const repeated = compared(before, after);
const scatter = { metric: "time_ns", variances: [0, 0, (20 * MS) ** 2, (40 * MS) ** 2, 0, 0] };
const written = readFileSync(repeated.html, "utf8");
writeFileSync(repeated.html, written.replace('"is_single":true', `"scatter":${JSON.stringify(scatter)}`));

pageTest(
  "a change within the scatter of repeated runs is noise, and their time is no total",
  repeated,
  async (page) => {
    const listed = await changes(page, "self-time-change");
    assert.deepEqual([listed[0], listed.at(-1)], ["solve(); +400ms", "save(); ~-100ms"]);
    assert.match(await page.textContent("#totals"), /^bytes /);
  },
);

pageTest(
  "it opens on the figure that the text ranks by",
  compared(before, after, "--sort", "alloc"),
  async (page) => {
    assert.equal(await page.getByLabel("Weigh by").inputValue(), "bytes");
  },
);

const helper = (line, ms) => ({
  kind: "function",
  function: "app::helper",
  line,
  text: "fn helper()",
  children: [{ line: line + 1, text: "work();", ms }],
});
const calling = (...children) =>
  rendered({ sections: sections([{ kind: "function", line: 1, text: "fn main()", children }]) });
const moved = compared(
  calling(
    { line: 2, text: "a(helper);", children: [helper(8, 30)] },
    { line: 3, text: "b(helper);", children: [helper(8, 10)] },
    { line: 4, text: "c();", ms: 1 },
  ),
  calling({ line: 2, text: "b(helper);", children: [helper(5, 70)] }, { line: 3, text: "c();", ms: 1 }),
);

pageTest("the tree compares call paths, and a line adds up all of its own", moved, async (page) => {
  assert.equal((await changes(page, "self-time-change"))[0], "work(); +30.0ms");
  await openTab(page, "Tree");
  const rows = (await rowsOf(page, "tree")).map(
    ({ depth, whole, shown }) => `${depth} ${whole} ${shown["time-change"]}`,
  );
  assert.deepEqual(rows, [
    "0 fn main()main.rs:1 +30.0ms",
    "1 2:b(helper); +60.0ms",
    "2 fn helper()main.rs:5 +60.0ms",
    "3 6:work(); +60.0ms",
    "1 2:a(helper);removed -30.0ms",
    "2 fn helper()main.rs:5 -30.0ms",
    "3 6:work(); -30.0ms",
    "1 3:c(); 0",
  ]);
});
