// The page's whole lists read as the text views do: with probes, sampling and counts, and in a window.

import assert from "node:assert/strict";
import { choose, columnsOf, follow, linksOf, openTab, pageTest, press, rowsOf } from "../support/page.js";
import { fixture, rendered } from "../support/reports.js";
import { tangle } from "../support/runs.js";
import { assertSameTable } from "../support/tables.js";

/** Has room for every column. */
const WIDE = { width: 3400 };
const OF_ROWS = ["calls", "waiting", "oldest"];
const COSTS = "elapsed cpu blocked lock sleep io idle preempted wait allocs alloc".split(" ");

/** Compares all columns that both have. `known` has the text's heading for each of the page's. */
function assertSameColumns(rows, table, known, where) {
  const shared = Object.entries(known).filter(
    ([key, heading]) => key in rows[0].shown && heading in table[0],
  );
  assert.ok(shared.length >= 2, where);
  assertSameTable(rows, table, Object.fromEntries(shared), where);
}

const headings = (keys, prefix = "") => Object.fromEntries(keys.map((key) => [prefix + key, key]));
const TOTALS = { ...headings([...OF_ROWS, ...COSTS, "time"]), "time-share": "%tot" };
const OWN = { ...headings([...OF_ROWS, "time"]), ...headings(COSTS, "self-"), "self-time": "self" };
const labelOf = (row) => Object.values(row)[0];

async function assertSameLists(page, report, ...flags) {
  const hot = report.text("hot", ...flags);
  assert.equal(`timeit: ${await page.textContent("#totals")}`, hot.header);
  const sentences = await page.locator("#division > *").allTextContents();
  for (const start of ["Processor time:", "Threads overlapped"]) {
    const starts = (text) => text.startsWith(start);
    assert.equal(sentences.find(starts), hot.paragraphs.find(starts));
  }

  // The text may list the lines that wait apart, which the page does by its weights.
  const weight = await page.getByLabel("Weigh by").inputValue();
  const lists = {
    Line: [weight, "time"],
    "Lines that compute": ["running time", "cpu"],
    "Lines that wait": ["blocked time", "blocked"],
  };
  for (const table of hot.tables) {
    const [subject] = Object.keys(table[0]);
    const [by, key] = lists[subject] ?? lists[Object.keys(hot.tables[0][0])[0]];
    await choose(page, "Weigh by", by);
    await press(page, subject === "Function" ? "Functions" : "Lines");
    const isOf = ({ text, location }, row) =>
      labelOf(row).startsWith(text) && (location === "native" || labelOf(row).includes(`${location})`));
    let rows = await rowsOf(page, "hot");
    if (subject.startsWith("Lines that")) rows = rows.filter((it) => table.some((row) => isOf(it, row)));
    const known = {
      ...OWN,
      [`self-${key === "time" ? ({ "elapsed time": "elapsed", "active time": "active" }[by] ?? key) : key}-share`]:
        "%self",
    };
    if (subject === "Function") delete known["self-wait"];
    assertSameColumns(rows, table, known, subject);
    if (subject === "Function") continue;
    const causes = table.map((row) => /\) in (.*)$/.exec(labelOf(row))?.[1]);
    const isLine = (_, index) => rows[index].location !== "native";
    assert.deepEqual(rows.map((row) => row.cause).filter(isLine), causes.filter(isLine));
  }

  await choose(page, "Weigh by", "time");
  assertSameColumns(
    await rowsOf(page, "source"),
    report.text("source", ...flags).tables[0],
    TOTALS,
    "source",
  );
  await openTab(page, "Tree");
  await press(page, "Expand all");
  assertSameColumns(await rowsOf(page, "tree"), report.text("tree", ...flags).tables[0], TOTALS, "tree");
}

const [probed, sampled] = [rendered(tangle("probes")), rendered(tangle("sampling"))];
const reports = {
  probes: fixture("v3-probes.json"),
  sampling: fixture("v3-sampled.json"),
  counts: fixture("v2-counts.json"),
  "sampled threads that overlap": sampled,
};

for (const [name, report] of Object.entries(reports))
  pageTest(`the lists are the text's with ${name}`, report, (page) => assertSameLists(page, report), WIDE);

const counted = { ...tangle("sampling"), method: "sampling+counts" };
for (const row of counted.sections.filter(({ kind }) => kind !== "native"))
  for (const figures of [row, ...Object.values(row.by_thread)])
    Object.assign(figures, { calls: 3, frees: 0 });

for (const [name, report, from, to] of [
  ["probes", probed, "120ms", "0.44s"],
  ["sampling", sampled, "0.3s", "1s"],
  ["counts", rendered(counted), "0s", "400ms"],
]) {
  const body = async (page) => {
    await follow(page, `#from=${from}&to=${to}`);
    await assertSameLists(page, report, "--from", from, "--to", to);
    assert.equal((await columnsOf(page, "tree")).includes("calls"), name === "probes");
  };
  pageTest(`the lists are the text's in a window with ${name}`, report, body, WIDE);
}

pageTest("Callers has the figures of `--view callers`", probed, async (page) => {
  const [table] = probed.text("callers").tables;
  // The callers of a line that calls others, so that its own time is not its total.
  const start = table.findIndex((row) => labelOf(row).startsWith("step_1_1();"));
  const end = table.findIndex((row, index) => index > start && /^\w/.test(labelOf(row)));
  const callers = table.slice(start + 1, end).filter((row) => /^[├└]/.test(labelOf(row)));
  await follow(page, "#at=main.rs:7");
  for (const more of await page.locator("#callers > button:not(.link)").all()) await more.click();
  const links = await linksOf(page, "callers");
  assert.ok(links.some((link) => link[3].includes("with the rows below")));
  assert.deepEqual(
    links.map(([text, time]) => `${text} ${time}`).sort(),
    callers.map((row) => `${/step\S+/.exec(labelOf(row))} ${row.time}`).sort(),
  );
});
