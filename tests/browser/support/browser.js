// Starts the installed browser that TEST_BROWSER names: Chromium, unless it is `firefox`.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";

const BROWSERS = {
  chromium: { driver: chromium, programs: ["chromium"], args: ["--disable-gpu", "--disable-quic"] },
  // This channel speaks WebDriver BiDi, so it needs no patched build.
  firefox: { driver: firefox, programs: ["firefox-esr", "firefox"], channel: "moz-firefox" },
};

export const BROWSER = process.env.TEST_BROWSER ?? "chromium";

/** The program is the one that CHROMIUM or FIREFOX names, or else the one on PATH. */
export function launch() {
  if (!Object.hasOwn(BROWSERS, BROWSER)) throw new Error("TEST_BROWSER must be chromium or firefox");
  const { driver, programs, ...options } = BROWSERS[BROWSER];
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    programs.map((program) => join(folder, program)),
  );
  const variable = BROWSER.toUpperCase();
  const executablePath = process.env[variable] ?? onPath.find(existsSync);
  if (!executablePath) throw new Error(`install ${programs[0]}, or set ${variable} to its path`);
  return driver.launch({ executablePath, ...options });
}
