// A project to profile, and the manual's set-up for each editor.

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";

export const repository = join(import.meta.dirname, "../..");

/** It has probes, so the calls are exact: 2,000 lines of 8 words. */
export const runArguments = ["run", "--all", "--profile", "dev", "--", "2000"];

/** The line of src/lib.rs that the tests look at, and its hint. */
export const line = {
  number: 9,
  hinted: /to_lowercase\(\);\s*[▁-█] [\d.]+% · 16,000× · [\d.]+KiB/,
};

export class Project {
  /**
   * A copy of the guides' project, which is deleted after the test.
   * @param {import("node:test").TestContext} test
   */
  constructor(test) {
    this.home = mkdtempSync(join(tmpdir(), "timeit-"));
    this.folder = join(this.home, "my words");
    /** @type {(() => unknown)[]} What must end before the folder goes. */
    this.endings = [];
    test.after(async () => {
      for (const end of this.endings.reverse()) await end();
      rmSync(this.home, { recursive: true, maxRetries: 10 });
    });
    // The editors keep out of the user's own settings and state.
    const folders = ["CONFIG", "DATA", "STATE"].map((kind) => [`XDG_${kind}_HOME`, join(this.home, kind)]);
    /** @type {NodeJS.ProcessEnv} */
    this.env = { ...process.env, ...Object.fromEntries(folders), LANG: "C.UTF-8" };

    delete this.env.CARGO_TARGET_DIR;
    cpSync(join(repository, "examples/words/src"), join(this.folder, "src"), { recursive: true });
    this.write("my words/Cargo.toml", '[package]\nname = "words"\nedition = "2024"\n');
  }

  /**
   * @param {string} name From the folder that holds the project and the editors' settings.
   * @param {string} text
   */
  write(name, text) {
    mkdirSync(dirname(join(this.home, name)), { recursive: true });
    writeFileSync(join(this.home, name), text);
  }

  /**
   * @param {string} program
   * @param {string[]} words
   */
  run(program, words) {
    return execFileSync(program, words, { cwd: this.folder, env: this.env, encoding: "utf8", stdio: "pipe" });
  }

  profile(lines = 2000) {
    this.run("cargo", ["timeit", ...runArguments.with(-1, String(lines))]);
  }
}

/**
 * The block of docs/editors.md that the reader is told to put in this file.
 * @param {string} file
 */
export function fromManual(file) {
  const manual = readFileSync(join(repository, "docs/editors.md"), "utf8");
  const block = manual.split(`In \`${file}\`:`)[1]?.match(/```\w+\n(.*?)```/s)?.[1];
  if (!block) throw new Error(`the manual has nothing for ${file}`);
  return block;
}

/**
 * Waits until what the editor shows passes the test.
 * @param {string} what
 * @param {() => string | Promise<string>} look
 * @param {(screen: string) => boolean} isDone
 */
export async function see(what, look, isDone) {
  const deadline = Date.now() + 300_000;
  for (let screen = await look(); !isDone(screen); screen = await look()) {
    if (Date.now() > deadline) throw new Error(`did not see ${what} in:\n${screen}`);
    await setTimeout(250);
  }
}
