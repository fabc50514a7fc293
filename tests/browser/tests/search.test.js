// What a search finds, and that the count, the list and Enter agree.

import assert from "node:assert/strict";
import { madeUp, sections } from "../support/made-up.js";
import {
  keys,
  openTab,
  pageTest,
  press,
  rowsOf,
  search,
  selectedIn,
  sortBy,
  textsOf,
} from "../support/page.js";
import { rendered } from "../support/reports.js";

const report = rendered(madeUp());
const [SCAN, BUILD] = ["let tokens = scan(text);", "build(tokens)"];

pageTest("a search filters the hot spots and marks the tree and the source", report, async (page) => {
  await search(page, "TOKENS");
  assert.deepEqual(await textsOf(page, "hot"), [SCAN, BUILD]);
  await openTab(page, "Tree");
  const matches = async (grid) =>
    (await rowsOf(page, grid)).filter((row) => row.isMatch).map((row) => row.text.trim());
  assert.deepEqual(await matches("tree"), [SCAN, BUILD, SCAN, BUILD]);
  assert.deepEqual(await matches("source"), [SCAN, BUILD]);
});

async function assertFinds(page, results) {
  for (const [pattern, result] of Object.entries(results)) {
    await search(page, pattern);
    assert.equal(await page.textContent("#found"), result, pattern);
  }
}

pageTest(
  "it takes a function's path, a file or a place, and a match inside another counts once",
  report,
  (page) =>
    assertFinds(page, {
      parse: "3 lines, 63% of the time",
      "app::parse": "1 line, 63% of the time",
      "parse.rs": "3 lines, 63% of the time",
      "src/parse.rs:": "3 lines, 63% of the time",
      "main.rs:7": "1 line, 30% of the time",
      " main.rs:7:9 ": "1 line, 30% of the time",
      "C:\\work\\app\\src\\main.rs:7:1": "1 line, 30% of the time",
      "ain.rs:7": "No match",
      "main.rs:70": "No match",
      src: "No match",
      "/": "No match",
      "\\": "No match",
      "./": "No match",
      "(.*": "No match",
      "": "",
    }),
);

const method = {
  kind: "function",
  function: "app::Lexer::next",
  line: 1,
  text: "fn next()",
  ms: 10,
  recursive: true,
};
const pair = [
  { line: 2, text: "a();", ms: 30 },
  { line: 2, column: 6, text: "b();", ms: 60 },
];
const shown = rendered({
  sources: { "src/main.rs": "fn next() {\na(); b(); // Warm up.\n}\n" },
  sections: sections([{ ...method, children: pair }]),
});

pageTest("it finds a title, a flag, and a line whatever the column", shown, (page) =>
  assertFinds(page, {
    "fn Lexer::next": "1 line, 100% of the time",
    recursive: "1 line, 100% of the time",
    "warm up": "No match",
    "main.rs:2:6": "1 line, 90% of the time",
    "main.rs:2": "1 line, 90% of the time",
  }),
);

pageTest("its share is that of `--search`", shown, async (page) => {
  const places = ["main.rs", "./src/main.rs:2:", "/work/app/src/main.rs:1:9", "ain.rs", "main", "main.rs:3"];
  for (const pattern of [
    "LEXER",
    "fn Lexer::next",
    "recursive",
    "recur",
    "b(",
    "warm up",
    "/",
    "\\",
    ".",
    ...places,
  ]) {
    await search(page, pattern);
    assert.equal(/\S+%/.exec(await page.textContent("#found"))?.[0], shown.shareOf(pattern), pattern);
  }
});

const drop = (line, fields) => ({ kind: "drop", line, text: `} drop v${line}`, ...fields });
const path = (line) => ({ line, text: `step${line}();`, children: [drop(20, { ns: 6000 })] });
const drops = rendered({
  sections: sections([
    drop(1, { ms: 5 }),
    // Nothing to drop, alone and before an `else`.
    drop(2),
    drop(3),
    { kind: "branch", line: 3, column: 3, text: "else", ms: 9 },
    // Two matches on one line.
    { line: 4, text: "drop(a);", ms: 1 },
    { line: 4, column: 10, text: "drop(b);", ms: 1 },
    // Slight on each call path, but not over both.
    path(10),
    path(11),
  ]),
});

pageTest("the count, the list and the stops of Enter are the same matches", drops, async (page) => {
  await keys(page, "/");
  await page.keyboard.type("drop");
  assert.match(await page.textContent("#found"), /^3 lines/);
  const listed = await textsOf(page, "hot");
  assert.deepEqual(listed, ["} drop v1", "drop(a);", "} drop v20"]);
  const stops = [];
  for (const key of ["Enter", "Enter", "Enter", "Enter", "Shift+Enter"]) {
    await keys(page, key);
    stops.push(await selectedIn(page, "hot"));
  }
  assert.deepEqual(stops, [...listed, listed[0], listed[2]]);
  await keys(page, "Escape", "Home");
  assert.equal(await selectedIn(page, "hot"), "else");
  await search(page, "v20");
  await keys(page, "Enter", "Escape", "3");
  assert.equal(await selectedIn(page, "tree"), "} drop v20");
});

pageTest("Enter goes down the list as it is ordered, and the count is that list's", report, async (page) => {
  const walk = async (grid, noun, listed) => {
    await keys(page, "/");
    const start = listed.indexOf(await selectedIn(page, grid).catch(() => ""));
    const offset = / of \d+ /.test(await page.textContent("#found")) ? start + 1 : 0;
    for (let step = 0; step <= listed.length; step++) {
      await keys(page, "Enter");
      const index = (offset + step) % listed.length;
      assert.equal(await selectedIn(page, grid), listed[index]);
      assert.match(
        await page.textContent("#found"),
        new RegExp(`^${index + 1} of ${listed.length} ${noun}s,`),
      );
    }
  };
  await search(page, "parse");
  for (const [noun, change] of [
    ["line", () => press(page, "Total")],
    ["line", () => sortBy(page, "hot", "name")],
    ["function", () => press(page, "Functions")],
  ]) {
    await change();
    await walk("hot", noun, await textsOf(page, "hot"));
  }
  await search(page, "(");
  await openTab(page, "Tree");
  await press(page, "Order of first run");
  await keys(page, "Home");
  await walk(
    "tree",
    "row",
    (await rowsOf(page, "tree")).filter((row) => row.isMatch).map((row) => row.text),
  );
});
