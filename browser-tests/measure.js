// Times the page on profiles of 100,000 rows: `npm run measure`. It is no test, since machines differ.

import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { launch } from "./support/browser.js";
import { sections } from "./support/made-up.js";
import { rendered } from "./support/reports.js";

const ROWS = 100_000;
const ROUNDS = 5;

let seed = 1;
function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}

function costs() {
  const allocs = Math.floor(random() * 100);
  return { ns: Math.ceil(1e7 * random() ** 8), calls: Math.ceil(random() * 1e6), allocs, bytes: allocs * 64 };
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
    return { kind: "function", function: `app::f${id}`, file, line: start, text: `fn f${id}()`, children };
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
  return { sources, sections: sections([root]) };
}

/** Every row a label of its own, side by side. */
function labels() {
  const label = (_, index) => ({ kind: "section", line: index + 2, text: `input step ${index}`, ...costs() });
  const children = Array.from({ length: ROWS - 1 }, label);
  return { sections: sections([{ kind: "function", line: 1, text: "fn main()", children }]) };
}

const click = (text) => (page) => page.locator("button:visible", { hasText: text }).first().click();
const key = (name) => (page) => page.keyboard.press(name);

const STEPS = {
  "next hot spot": key("ArrowDown"),
  "hot spots by total": click("Total"),
  "open the tree": key("3"),
  "expand all": click("Expand all"),
  "sort by first": click("first"),
  "sort by name": click("section"),
  "focus the tree": key("v"),
  "go to the end": key("End"),
  "page up": key("PageUp"),
  "open the flame graph": key("4"),
  "previous frame": key("ArrowLeft"),
  zoom: key("Enter"),
  reverse: key("r"),
  "weigh by bytes": key("w"),
  "focus the search": key("/"),
  "search for most rows": key("p"),
  "next match": key("Enter"),
};

/** The page's clock once the next frame has been painted. */
const painted = (page) =>
  page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))),
  );

async function round(browser, report) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.on("pageerror", (error) => {
    throw error;
  });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  await page.goto(pathToFileURL(report.html).href);
  await page.waitForSelector("#hot .rows .row");
  const times = { open: await painted(page) };
  // Unlike the others, this figure hardly depends on what else the machine is doing.
  const { metrics } = await devtools.send("Performance.getMetrics");
  times["open, main thread's CPU"] = metrics.find(({ name }) => name === "ThreadTime").value * 1000;
  await page.evaluate(() => {
    for (const type of ["keydown", "mousedown"])
      addEventListener(type, (event) => (window.inputAt = event.timeStamp), true);
  });
  for (const [name, step] of Object.entries(STEPS)) {
    await step(page);
    times[name] = (await painted(page)) - (await page.evaluate(() => window.inputAt));
  }
  await page.close();
  return times;
}

const browser = await launch();
const table = {};
for (const shape of [callTree, labels]) {
  const profile = shape();
  const report = rendered(profile);
  console.log(
    `${shape.name}: ${profile.sections.length} rows, ${(statSync(report.html).size / 1e6).toFixed(1)} MB`,
  );
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(await round(browser, report));
  for (const step of Object.keys(rounds[0])) {
    const sorted = rounds.map((times) => times[step]).sort((a, b) => a - b);
    (table[step] ??= {})[shape.name] = Math.round(sorted[Math.floor(ROUNDS / 2)]);
  }
}
console.log(
  `Chromium ${browser.version()}: milliseconds from the input to the next paint, median of ${ROUNDS}`,
);
console.table(table);
await browser.close();
