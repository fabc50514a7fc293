// Makes reports with the programs in `programs/`, in a folder that goes when the process ends.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const REPOSITORY = fileURLToPath(new URL("../../..", import.meta.url));

const scratch = mkdtempSync(join(tmpdir(), "timeit-browser-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** The path of each program, by its name. Asking Cargo once costs less than running each through it. */
const programs = Object.fromEntries(
  execFileSync(
    "cargo",
    ["build", "--quiet", "--message-format=json", "-p", "timeit-browser-tests", "-p", "timeit-cli"],
    { cwd: REPOSITORY, encoding: "utf8", maxBuffer: Infinity },
  )
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ executable }) => executable)
    .map(({ target, executable }) => [target.name, executable]),
);

function run(program, args, env = {}) {
  execFileSync(programs[program], args, { cwd: REPOSITORY, env: { ...process.env, ...env }, stdio: "pipe" });
}

class Report {
  folder = mkdtempSync(join(scratch, "report-"));
  html = join(this.folder, "report.html");
  json = join(this.folder, "profile.json");

  get saved() {
    return JSON.parse(readFileSync(this.json, "utf8"));
  }

  /** The share that `cargo timeit show --search` gives, if it finds anything. */
  shareOf(pattern) {
    const { stderr } = spawnSync(programs["cargo-timeit"], ["show", this.json, "--search", pattern]);
    return /matches ((at most )?\S+%)/.exec(stderr)?.[1];
  }

  /** A text view's first line, paragraphs, findings and tables. A table is a list of rows, each by heading. */
  text(view, ...flags) {
    const path = join(this.folder, `${view}.md`);
    run("cargo-timeit", ["show", this.json, "--view", view, "--top", "all", "-o", path, ...flags]);
    const [header, ...blocks] = readFileSync(path, "utf8").split("\n\n");
    const unescape = (cell) =>
      cell
        .trim()
        .replaceAll("&nbsp;", " ")
        .replace(/\\(.)|`/g, "$1");
    const tables = blocks
      .filter((block) => block.startsWith("|"))
      .map((block) => {
        const lines = block.trim().split("\n");
        const [headings, , ...rows] = lines.map((line) =>
          line
            .split(/(?<!\\)\|/)
            .slice(1, -1)
            .map(unescape),
        );
        // The second `%tot` and `avg` are of the bytes.
        const keys = headings.map((key, index) => (headings.indexOf(key) < index ? `alloc ${key}` : key));
        return rows.map((cells) => Object.fromEntries(keys.map((key, index) => [key, cells[index]])));
      });
    const findings = blocks.flatMap((block) => block.split("\n")).filter((line) => line.startsWith("- "));
    return {
      header,
      paragraphs: blocks.map(unescape),
      findings: findings.map((line) => unescape(line.slice(2))),
      tables,
    };
  }
}

/** The page and the JSON that one run of the sample program writes at its exit. */
export function recorded(env = {}) {
  const report = new Report();
  run("sample", [], { TIMEIT_OUTPUT: `${report.html},${report.json}`, ...env });
  return report;
}

/** The hash that tells a source file has not changed: FNV-1a. */
function hash(text) {
  const step = (hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return Buffer.from(text).reduce(step, 0xcbf29ce484222325n).toString(16).padStart(16, "0");
}

/** The page of a made-up profile. `sources` has files as they were compiled, and `edits` as they are now. */
export function rendered({ sources = {}, edits = {}, ...fields }) {
  const report = new Report();
  for (const [path, text] of Object.entries({ ...sources, ...edits })) {
    mkdirSync(dirname(join(report.folder, path)), { recursive: true });
    writeFileSync(join(report.folder, path), text);
  }
  const files = Object.entries(sources).map(([path, text]) => ({
    path,
    root: report.folder,
    hash: hash(text),
  }));
  const header = { format: "timeit-profile", version: 1, wall_ns: 2e9, threads: [{ name: "main" }], files };
  writeFileSync(report.json, JSON.stringify({ ...header, ...fields }));
  run("render", [report.json, report.html]);
  return report;
}

/** The page of a profile in `tests/fixtures/profiles`. */
export function fixture(name) {
  const report = new Report();
  report.json = join(REPOSITORY, "tests/fixtures/profiles", name);
  run("render", [report.json, report.html]);
  return report;
}

/** The page that `cargo timeit diff` writes of two reports. */
export function compared(old, now, ...flags) {
  const report = new Report();
  run("cargo-timeit", ["diff", old.json, now.json, "-o", report.html, ...flags]);
  return report;
}
