// Times the page on profiles of 100,000 rows: `npm run measure`. It is no test, since machines differ.
// `npm run measure -- RENDER` also opens the pages that another build of `programs/src/bin/render.rs` writes.

import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { launch } from "./support/browser.js";
import { sections } from "./support/made-up.js";
import { rendered } from "./support/reports.js";
import { seeded } from "./support/runs.js";

const ROWS = 100_000;
const ROUNDS = 5;

const random = seeded(1);

const ALSO = { also: ["blocked_ns", "reallocs", "temporaries"] };

function costs() {
  const [allocs, ns] = [Math.floor(random() * 100), Math.ceil(1e7 * random() ** 8)];
  const causes = {
    blocked_ns: ns >> 4,
    longest_ns: ns >> 2,
    reallocs: allocs >> 3,
    temporaries: allocs >> 1,
  };
  return { ns, calls: Math.ceil(random() * 1e6), allocs, bytes: allocs * 64, ...causes };
}

/** Calls of eight lengths, as a function or label has them. */
function latency() {
  const shortest = Math.ceil(1e5 * random());
  const buckets = Array.from({ length: 8 }, (_, index) => [
    shortest * (index + 1),
    Math.ceil(random() * 999),
  ]);
  return { histogram: { max_ns: shortest * 8, untimed: 0, buckets } };
}

/** 1,000 functions of 9 statements in 50 files, which call each other at random. */
function callTree() {
  const [FILES, LINES] = [50, 200];
  const text = (line) => `let value_${line} = input.step(${line}, "text")?; // a comment`;
  const statements = [];
  const call = (id) => {
    const [file, start] = [`src/module_${id % FILES}.rs`, Math.floor(id / FILES) * 10 + 1];
    const statement = (_, index) => ({
      line: start + index + 1,
      text: text(start + index + 1),
      children: [],
      ...costs(),
    });
    const children = Array.from({ length: 9 }, statement);
    statements.push(...children);
    return {
      kind: "function",
      function: `app::f${id}`,
      file,
      line: start,
      text: `fn f${id}()`,
      children,
      ...latency(),
    };
  };
  const root = call(0);
  for (let rows = 10; rows < ROWS; rows += 10) {
    const [caller] = statements.splice(Math.floor(statements.length * random() ** 0.5), 1);
    caller.children.push(call(Math.floor(random() * 1000)));
  }
  const source = Array.from({ length: LINES }, (_, index) => `    ${text(index + 1)}\n`).join("");
  const sources = Object.fromEntries(
    Array.from({ length: FILES }, (_, id) => [`src/module_${id}.rs`, source]),
  );
  return { sources, sections: sections([root], ALSO) };
}

/** Every row a label of its own, side by side. */
function labels() {
  const label = (_, index) => ({
    kind: "section",
    line: index + 2,
    text: `input step ${index}`,
    ...costs(),
    ...latency(),
  });
  const children = Array.from({ length: ROWS - 1 }, label);
  return { sections: sections([{ kind: "function", line: 1, text: "fn main()", children }], ALSO) };
}

/** The same with a timeline of 16 intervals, in one to three of which each row ran. */
function withTimeline() {
  const profile = callTree();
  const figures = ["calls", "time_ns", "blocked_ns", "allocs", "alloc_bytes", "reallocs", "temporaries"];
  const own = profile.sections.map((row) => figures.map((name) => row[name] ?? 0));
  for (const row of profile.sections.filter(({ parent }) => parent !== null))
    figures.forEach((name, index) => name !== "calls" && (own[row.parent][index] -= row[name]));
  const slices = own.flatMap((amounts, row) => {
    const [count, first] = [1 + (row % 3), Math.floor(random() * 14)];
    const share = (part) => (amount) => Math.floor((amount + part) / count);
    return Array.from({ length: count }, (_, part) => [row, first + part, 0, ...amounts.map(share(part))]);
  });
  const intervals = Array.from({ length: 16 }, (_, index) => ({ end_ns: (index + 1) * 125e6 }));
  return { ...profile, version: 3, timeline: { start_ns: 0, intervals, lanes: [0], figures, slices } };
}

const click = (text) => (page) => page.locator("button:visible", { hasText: text }).first().click();
const key = (name) => (page) => page.keyboard.press(name);

const STEPS = {
  "next hot spot": key("ArrowDown"),
  "hot spots by total": click("Total"),
  "open the tree": key("3"),
  "expand all": click("Expand all"),
  "sort by calls": click("calls"),
  "sort by name": click("section"),
  "focus the tree": key("v"),
  "go to the end": key("End"),
  "page up": key("PageUp"),
  "open the flame graph": key("4"),
  "previous frame": key("ArrowLeft"),
  zoom: key("Enter"),
  reverse: key("r"),
  "next weight": key("w"),
  "focus the search": key("/"),
  "search for most rows": key("p"),
  "next match": key("Enter"),
};

const RANGE_STEPS = {
  "focus the timeline": key("l"),
  "first range": key("Shift+ArrowLeft"),
  "another range": key("Shift+ArrowLeft"),
  "tree of a range": key("3"),
  "focus the timeline again": key("l"),
  "a range in the tree": key("ArrowRight"),
  "flame graph of a range": key("4"),
  "focus the timeline once more": key("l"),
  "a range in the flame graph": key("ArrowRight"),
};

/** The page's clock once the next frame has been painted. */
const painted = (page) =>
  page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))),
  );

async function round(browser, html, steps) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.on("pageerror", (error) => {
    throw error;
  });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  await page.goto(pathToFileURL(html).href);
  await page.waitForSelector("#hot .rows .row");
  const times = { open: await painted(page) };
  // Unlike the others, this figure hardly depends on what else the machine is doing.
  const running = async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ThreadTime").value *
    1000;
  times["open, main thread's CPU"] = await running();
  await page.evaluate(() => {
    for (const type of ["keydown", "mousedown"])
      addEventListener(type, (event) => (window.inputAt = event.timeStamp), true);
  });
  for (const [name, step] of Object.entries(steps)) {
    const before = await running();
    await step(page);
    times[name] = (await painted(page)) - (await page.evaluate(() => window.inputAt));
    if (name.includes("range")) times[`${name}, main thread's CPU`] = (await running()) - before;
  }
  await page.close();
  return times;
}

const browser = await launch();
const table = {};
for (const shape of [callTree, labels, withTimeline]) {
  const profile = shape();
  const report = rendered(profile);
  const steps = profile.timeline ? RANGE_STEPS : STEPS;
  const pages = [{ name: shape.name, html: report.html, steps, rounds: [] }];
  // An earlier release cannot read a timeline.
  for (const render of profile.timeline ? [] : process.argv.slice(2)) {
    const html = `${report.html}.${pages.length}.html`;
    execFileSync(render, [report.json, html]);
    pages.push({ name: `${shape.name}, other ${pages.length}`, html, steps: {}, rounds: [] });
  }
  // In turn, so that all meet the same load.
  for (let count = 0; count < ROUNDS; count++) {
    for (const { html, steps, rounds } of pages) rounds.push(await round(browser, html, steps));
  }
  for (const { name, html, rounds } of pages) {
    console.log(`${name}: ${profile.sections.length} rows, ${(statSync(html).size / 1e6).toFixed(1)} MB`);
    for (const step of Object.keys(rounds[0])) {
      const sorted = rounds.map((times) => times[step]).sort((a, b) => a - b);
      (table[step] ??= {})[name] = Math.round(sorted[Math.floor(ROUNDS / 2)]);
    }
  }
}
console.log(
  `Chromium ${browser.version()}: milliseconds from the input to the next paint, median of ${ROUNDS}`,
);
console.table(table);
await browser.close();
