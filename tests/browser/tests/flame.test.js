// The flame graph, read through its tooltips and pixels.

import assert from "node:assert/strict";
import { madeUp, sections } from "../support/made-up.js";
import {
  FRAME_HEIGHT,
  choose,
  doubleClick,
  colorAt,
  flameLabels,
  flamePoint,
  frameAt,
  keys,
  openTab,
  pageTest,
  press,
  search,
  selectedIn,
} from "../support/page.js";
import { rendered } from "../support/reports.js";

const report = rendered(madeUp());
const [SMALL, LOOP, LARGE] = ['let small = parse("a");', "for name in names()", "let large = parse(name);"];
const SCAN = "let tokens = scan(text);";

function flameTest(name, body, shown = report) {
  pageTest(name, shown, async (page) => {
    await openTab(page, "Flame graph");
    await body(page);
  });
}

/** The titles of the frames at these shares of one level. */
async function titles(page, level, ...shares) {
  const found = [];
  for (const share of shares) found.push((await frameAt(page, level, share))[0]);
  return found;
}

flameTest("a frame is as wide as its share, and its tooltip has its figures", async (page) => {
  const expected = [LOOP, "solve();", "solve();", SMALL, SMALL, "fetch().await;"];
  assert.deepEqual(await titles(page, 2, 0.495, 0.505, 0.795, 0.805, 0.945, 0.955), expected);
  assert.deepEqual(await frameAt(page, 2, 0.2), [
    LOOP,
    "500ms, 50% of the time",
    "main.rs:3 in app::main",
    "1 call · time 500ms · self 20.0ms · 3.00KiB in 99 allocations",
  ]);
  assert.deepEqual(await frameAt(page, 3, 0.6), []);
});

flameTest("a double-click zooms in, and the button zooms out", async (page) => {
  await doubleClick(page, ...(await flamePoint(page, 2, 0.9)));
  assert.deepEqual(await titles(page, 2, 0.01, 0.99), [SMALL, SMALL]);
  assert.deepEqual(await titles(page, 4, 0.66, 0.67), [SCAN, "build(tokens)"]);
  assert.deepEqual(await titles(page, 1, 0.5), ["fn main()"]);
  await press(page, "Show all");
  assert.deepEqual(await titles(page, 2, 0.01), [LOOP]);
});

flameTest("the keyboard moves between frames and zooms", async (page) => {
  await keys(page, "v", "ArrowUp", "ArrowUp", "ArrowUp", "ArrowRight");
  assert.equal(await page.textContent("#flame-status"), "300ms, 30% of the time: solve();");
  await keys(page, "ArrowLeft", "ArrowDown", "Enter");
  assert.deepEqual(await titles(page, 3, 0.99), [LARGE]);
  await keys(page, "Backspace");
  assert.deepEqual(await titles(page, 3, 0.95, 0.99), [LARGE, undefined]);
  await keys(page, "Escape");
  assert.deepEqual(await titles(page, 2, 0.6), ["solve();"]);
});

flameTest("it is weighed by time, wait, bytes or allocations", async (page) => {
  const widest = {
    wait: ["fetch().await;", "700ms, 100% of the wait"],
    bytes: [SMALL, "6.00KiB, 60% of the bytes"],
    allocations: [LOOP, "99, 79% of the allocations"],
    time: [LOOP, "500ms, 50% of the time"],
  };
  for (const [weight, frame] of Object.entries(widest)) {
    await choose(page, "Weigh by", weight);
    assert.deepEqual((await frameAt(page, 2, 0.01)).slice(0, 2), frame);
  }
});

const future = (text, wait_ns) => ({ kind: "async", line: 2, text, wait_ns });
const joined = [
  { line: 1, text: "join!(a, b);", wait_ns: 300, children: [future("a", 300), future("b", 100)] },
];

flameTest(
  "futures that wait side by side fit under their caller",
  async (page) => {
    await choose(page, "Weigh by", "wait");
    assert.deepEqual(await titles(page, 2, 0.74, 0.76, 0.99), ["a", "b", "b"]);
    assert.match((await frameAt(page, 1, 0.99)).join("|"), /400ns, 100% of the wait.*wait 300ns/);
  },
  rendered({ sections: sections(joined) }),
);

flameTest("reversed, it starts from each line's own cost and splits that by caller", async (page) => {
  await press(page, "Reversed");
  const brief = async (level, share) => (await frameAt(page, level, share)).slice(0, 2);
  assert.deepEqual(await brief(1, 0.39), [SCAN, "400ms, 40% of the time"]);
  assert.deepEqual(await brief(2, 0.29), [LARGE, "300ms, 30% of the time"]);
  assert.deepEqual(await brief(2, 0.31), [SMALL, "100ms, 10% of the time"]);
  assert.deepEqual(await titles(page, 1, 0.41, 0.71), ["solve();", "build(tokens)"]);
  await doubleClick(page, ...(await flamePoint(page, 2, 0.35)));
  assert.equal(await selectedIn(page, "source"), SMALL);
  assert.deepEqual(await titles(page, 2, 0.99), [SMALL]);
});

flameTest("by function, the calls of one function from several lines merge", async (page) => {
  await press(page, "Functions");
  const parse = ["fn parse(text: &str) -> Tree", "630ms, 63% of the time"];
  assert.deepEqual((await frameAt(page, 2, 0.62)).slice(0, 2), parse);
  await press(page, "Reversed");
  assert.deepEqual((await frameAt(page, 1, 0.62)).slice(0, 2), parse);
  assert.deepEqual(await titles(page, 2, 0.62, 0.64), ["fn main()", undefined]);
});

flameTest("a search highlights its matches and gives their share", async (page) => {
  const before = await colorAt(page, 5, 0.2);
  await search(page, "scan");
  const [large, small, other] = [
    await colorAt(page, 5, 0.2),
    await colorAt(page, 4, 0.85),
    await colorAt(page, 5, 0.4),
  ];
  assert.equal(large, small);
  assert.notEqual(large, other);
  assert.notEqual(large, before);
  assert.equal(await page.textContent("#found"), "1 line, 40% of the time");
  await choose(page, "Weigh by", "bytes");
  assert.equal(await page.textContent("#found"), "1 line, 80% of the bytes");
});

flameTest("reversed, a selection whose time is all below it says so", async (page) => {
  await page.mouse.click(...(await flamePoint(page, 2, 0.9)));
  await press(page, "Reversed");
  assert.equal(
    await page.textContent("#flame-status"),
    `150ms, 15% of the time, all in the rows below: ${SMALL}`,
  );
  await choose(page, "Weigh by", "wait");
  assert.equal(await page.textContent("#flame-status"), `No wait on this call path: ${SMALL}`);
});

const chain = (depth) => ({
  kind: "section",
  text: `level ${depth}`,
  ms: 1,
  children: depth < 60 ? [chain(depth + 1)] : [],
});

flameTest(
  "zooming into the lowest frame in view brings its children into view",
  async (page) => {
    const last = Math.floor((await page.locator("#flame").boundingBox()).height / FRAME_HEIGHT) - 1;
    await doubleClick(page, ...(await flamePoint(page, last, 0.1)));
    assert.deepEqual(await titles(page, 1, 0.99), [`level ${last}`]);
    assert.deepEqual(await titles(page, last, 0.01), [`level ${2 * last - 1}`]);
  },
  rendered({ sections: sections([chain(1)]) }),
);

const named = [
  {
    kind: "function",
    function: "app::StreamingTokenizer::skip",
    text: "fn skip<T: Into<u8>>(&mut self, byte: T)",
  },
  { text: "let mut remaining_words: Vec<String> = dedup(words);" },
  { text: "self.state.borrow.entries.sort();" },
  { text: "total += Ok(std::fs::read(path)?.len());" },
  { text: "if a == b { return; }" },
  { kind: "native", function: "", file: "", text: "<alloc::vec::Vec<T, A> as core::clone::Clone>::clone" },
].map((row, index) => ({ line: index + 1, ms: 8, ...row }));

flameTest(
  "a name that does not fit keeps its most telling part",
  async (page) => {
    const labels = (await flameLabels(page)).map(({ text }) => text);
    // How much of a name fits depends on the font.
    const starts = labels.slice(2).map((label) => label.slice(0, 9));
    assert.deepEqual(starts, ["skip", "dedup(wor", "sort();", "read(path", "if a == b", "Vec::clon"]);
  },
  rendered({ sections: sections([{ line: 9, text: "rest", ms: 52 }, ...named]) }),
);

const crowd = Array.from({ length: 20_000 }, (_, line) => ({ line, text: `step ${line}`, ns: 1000 }));

flameTest(
  "frames too narrow to see are grouped, and a double-click spreads a group out",
  async (page) => {
    const [group, , first] = await frameAt(page, 1, 0.5);
    assert.match(group, /^9\d\d narrow frames$/);
    await doubleClick(page, ...(await flamePoint(page, 1, 0.5)));
    assert.deepEqual((await frameAt(page, 1, 0.001))[2], first);
    await doubleClick(page, ...(await flamePoint(page, 1, 0.001)));
    await page.reload();
    assert.deepEqual(await titles(page, 1, 0.001), [first.replace(/^\d+: /, "")]);
    await search(page, "step 19999");
    await keys(page, "Enter");
    await press(page, "Zoom in");
    assert.deepEqual(await titles(page, 1, 0.5), ["step 19999"]);
  },
  rendered({ sections: sections(crowd) }),
);
