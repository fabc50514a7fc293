// A made-up profile with round figures, so that tests know every order and width in advance.

export const MS = 1_000_000;

/**
 * Turns nested rows, whose costs are their own, into the `sections` of a saved profile. `also` names further
 * costs, which are 0 where a row has none.
 */
export function sections(roots, { hasMemory = true, hasCalls = true, also = [] } = {}) {
  const flat = [];
  const add = ({ children = [], ms = 0, ns = ms * MS, allocs = 0, bytes = 0, ...fields }, parent) => {
    const { file, function: name } = flat[parent] ?? { file: "src/main.rs", function: "app::main" };
    const place = { kind: "statement", function: name, file, column: 1 };
    const usual = { ...Object.fromEntries(also.map((cost) => [cost, 0])), ...(hasCalls && { calls: 1 }) };
    const row = { parent, ...place, ...usual, first_ns: flat.length, self_ns: ns, time_ns: ns, ...fields };
    if (hasMemory) Object.assign(row, { allocs, alloc_bytes: bytes, frees: row.frees ?? 0, freed_bytes: 0 });
    const index = flat.push(row) - 1;
    for (const child of children.map((child) => add(child, index))) {
      for (const cost of ["time_ns", "allocs", "alloc_bytes", ...also])
        if (cost in row) row[cost] += child[cost];
    }
    return row;
  };
  for (const root of roots) add(root, null);
  return flat;
}

const sources = {
  "src/main.rs": `fn main() {
    let small = parse("a");
    for name in names() {
        let large = parse(name);
    }
    fetch().await;
    solve();
}
`,
  "src/parse.rs": `/* Reads
   text. */
fn parse(text: &str) -> Tree {
    let tokens = scan(text);
    build(tokens)
}
`,
};

function parse(calls, scan, build) {
  const children = [
    { line: 4, text: "let tokens = scan(text);", calls, ...scan },
    { line: 5, text: "build(tokens)", calls, ...build },
  ];
  const text = "fn parse(text: &str) -> Tree";
  return { kind: "function", function: "app::parse", file: "src/parse.rs", line: 3, text, calls, children };
}

/** One second in all: 500ms under the loop, 300ms in `solve`, 150ms under `small`, 50ms in `fetch`. */
export function madeUp(options) {
  const small = parse(1, { ms: 100, allocs: 1, bytes: 6144 }, { ms: 50 });
  const large = parse(9, { ms: 300, allocs: 9, bytes: 2048 }, { ms: 180, allocs: 90, bytes: 1024 });
  const body = [{ line: 4, text: "let large = parse(name);", calls: 9, children: [large] }];
  const children = [
    { line: 2, text: 'let small = parse("a");', children: [small] },
    { line: 3, text: "for name in names()", kind: "loop", ms: 20, children: body },
    { line: 6, text: "fetch().await;", ms: 50, wait_ns: 700 * MS },
    { line: 7, text: "solve();", ms: 300, calls: 4, allocs: 25, bytes: 1024 },
    { line: 8, text: "} drop small", kind: "drop" },
  ];
  const main = { kind: "function", line: 1, text: "fn main()", wait_ns: 700 * MS, children };
  return { sources, sections: sections([main], options) };
}
