// Users' text: it stays text, it is coloured as Rust, and it may be missing.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { madeUp, sections } from "../support/made-up.js";
import { frameAt, openTab, pageTest, press, rowWith, rowsOf, search, textsOf } from "../support/page.js";
import { REPOSITORY, recorded, rendered } from "../support/reports.js";

const MARKUP = `</script><img src=x onerror="alert(1)"><!-- <script>alert(2)</script> &amp; \\" \${x} <!-- data -->`;
const file = "src/<img src=x onerror=alert(3)>.rs";
const markupPlace = { kind: "function", function: MARKUP, file, line: 1, text: MARKUP };
const figures = { calls: 1, time_ns: 5e6 };
const child = {
  kind: "section",
  line: 2,
  text: `label ${MARKUP}`,
  ms: 5,
  by_thread: { 0: figures, 1: figures },
};
const markup = rendered({
  sources: { [file]: `${MARKUP}\nlet s = "${MARKUP}";\n\tlet reordered = '\u202e';\n` },
  threads: [{ name: MARKUP }, { name: "other" }],
  sections: sections([{ ...markupPlace, children: [child] }]),
  stalls: [{ at_ns: 1, thread: MARKUP, time_ns: 5e8, held_worker: true, path: [markupPlace] }],
  drops: [{ at_ns: 1, thread: MARKUP, time_ns: 1, path: [markupPlace], origins: [markupPlace] }],
});

pageTest("markup in source, labels, paths and thread names stays text", markup, async (page) => {
  assert.deepEqual(await textsOf(page, "source"), [
    MARKUP,
    `let s = "${MARKUP}";`,
    "    let reordered = '\\u{202e}';",
  ]);
  assert.deepEqual(await textsOf(page, "hot"), [`label ${MARKUP}`, MARKUP]);
  await press(page, "Functions");
  assert.deepEqual(await textsOf(page, "hot"), [MARKUP]);
  assert.equal(await page.textContent("#source .head .text"), file);
  assert.ok((await page.getByLabel("Thread").textContent()).includes(MARKUP));
  await openTab(page, "Tree");
  assert.deepEqual(await textsOf(page, "tree"), [MARKUP, `label ${MARKUP}`]);
  await openTab(page, "Flame graph");
  assert.equal((await frameAt(page, 1, 0.5))[0], MARKUP);
  await openTab(page, "Drops");
  assert.ok((await rowsOf(page, "drops"))[0].whole.includes(`on thread ${MARKUP}`));
  await openTab(page, "Stalls");
  assert.ok((await rowsOf(page, "stalls"))[0].whole.includes(`on thread ${MARKUP}`));
  await search(page, MARKUP);
  await page.reload();
  assert.equal(await page.textContent("#found"), "1 stall, 100% of the time");
  assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 2]);
});

const RUST = `fn first<'a>(x: &'a str) -> Größe { // "no string
    /* outer /* inner */ fn
    still */ let raw = r#"a "quoted" \\"#; let c = ['"', '\\''];
    println!("two \\" // lines
    {x}", 1.5e-3, 0..10);
    "never closed
`;
const rust = rendered({
  sources: { "src/main.rs": RUST },
  sections: sections([{ line: 1, text: "x", ms: 1 }]),
});

pageTest("Rust is coloured across lines, and no character is lost", rust, async (page) => {
  const styled = (style) => page.locator(`#source code .${style}`).allTextContents();
  assert.equal(`${(await textsOf(page, "source")).join("\n")}\n`, RUST);
  assert.deepEqual(await styled("keyword"), ["fn", "let", "let"]);
  assert.deepEqual(await styled("lifetime"), ["'a", "'a"]);
  assert.deepEqual(await styled("type"), ["str", "Größe"]);
  assert.deepEqual(await styled("number"), ["1.5e-3", "0", "10"]);
  assert.deepEqual(await styled("comment"), ['// "no string', "/* outer /* inner */ fn", "    still */"]);
  const strings = ['r#"a "quoted" \\"#', `'"'`, "'\\''", '"two \\" // lines', '    {x}"', '"never closed'];
  assert.deepEqual(await styled("string"), strings);
});

const { sources, ...profile } = madeUp();
const moved = rendered({
  ...profile,
  sources: { "src/main.rs": sources["src/main.rs"] },
  edits: { "src/main.rs": "// new\n" },
});

pageTest("a missing or changed file falls back to the recorded text", moved, async (page) => {
  assert.equal(
    await page.textContent(".problem"),
    "src/parse.rs was not found, so this is the recorded text.",
  );
  const rows = (await rowsOf(page, "source")).map((row) => [row.whole, row.shown.time]);
  assert.deepEqual(rows, [
    ["3fn parse(text: &str) -> Tree", "630ms"],
    ["4let tokens = scan(text);", "400ms"],
    ["5build(tokens)", "230ms"],
  ]);
  await rowWith(page, "files", "main.rs").click();
  assert.equal(await page.textContent(".problem"), "src/main.rs has changed, so this is the recorded text.");
  assert.ok((await textsOf(page, "source")).includes("solve();"));
});

pageTest("an empty profile says what to do", rendered({ sections: [] }), async (page) => {
  assert.match(
    await page.locator("body").innerText(),
    /^Nothing was timed\s+Put #\[timeit_all\] on a function that runs/,
  );
});

test("the page does not name the folders of the machine that made it", () => {
  const sample = recorded();
  const root = REPOSITORY.replace(/[/\\]$/, "");
  assert.ok(sample.saved.files.some((file) => file.root.startsWith(root)));
  assert.ok(!readFileSync(sample.html, "utf8").includes(root));
  const outside = rendered({
    sections: sections([{ file: "/home/user/work/mesh/src/lib.rs", line: 1, text: "x" }]),
  });
  const html = readFileSync(outside.html, "utf8");
  assert.ok(html.includes("…/mesh/src/lib.rs") && !html.includes("/home/user"));
});
