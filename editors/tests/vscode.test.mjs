// The packaged extension in code-server, driven through Chromium. SCREENSHOT names a file for the manual's picture.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";
import { chromium } from "playwright-core";
import { Project, line, repository, runArguments, see } from "./project.mjs";

const settings = {
  "timeit.runArguments": runArguments,
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Light Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "files.autoSave": "off",
};

/**
 * Starts code-server on a free port of this machine alone, and opens the project's src/lib.rs.
 * @param {Project} project
 */
async function start(project) {
  project.write("DATA/code-server/User/settings.json", JSON.stringify(settings));
  // With an empty gallery, it asks no marketplace about extensions.
  project.env.EXTENSIONS_GALLERY = "{}";
  // Otherwise it takes its PATH from a login shell, and would not find this build of the command.
  project.env.VSCODE_CLI = "1";
  project.run("code-server", ["--install-extension", join(repository, "editors/vscode/timeit.vsix")]);
  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"];
  const words = ["--bind-addr", "127.0.0.1:0", "--auth", "password", ...quiet];
  const password = crypto.randomUUID();
  const server = spawn("code-server", words, { env: { ...project.env, PASSWORD: password }, detached: true });
  project.endings.push(() => server.pid && process.kill(-server.pid) && once(server, "exit"));
  let log = "";
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (text) => (log += text));
  const listening = /listening on (http:\S+)/;
  await see(
    "an address",
    () => log,
    (text) => listening.test(text),
  );

  const executablePath = process.env.CHROMIUM ?? project.run("which", ["chromium"]).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  project.endings.push(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1200, height: 680 } });
  page.setDefaultTimeout(300_000);
  const address = new URL(log.match(listening)?.[1] ?? "");
  await page.request.post(new URL("login", address).href, { form: { password } });
  const file = `vscode-remote://${address.host}${encodeURI(project.folder)}/src/lib.rs`;
  address.search = `folder=${encodeURIComponent(project.folder)}&payload=${encodeURIComponent(JSON.stringify([["openFile", file]]))}`;
  await page.goto(address.href);
  return page;
}

test("VS Code profiles the project, shows the figures, goes to the hottest line and hides them", async (context) => {
  const project = new Project(context);
  const page = await start(project);
  /** @type {(what: string, selector: string, isDone: (text: string) => boolean) => Promise<void>} */
  const seeIn = (what, selector, isDone) => {
    const look = async () => (await page.locator(selector).allInnerTexts()).join("\n");
    return see(what, async () => (await look()).replace(/[^\S\n]/g, " "), isDone);
  };
  /** @param {string} name */
  const command = async (name) => {
    await page.keyboard.press("F1");
    await page.locator(".quick-input-box input").fill(`>${name}`);
    await page.locator(".quick-input-list .monaco-list-row", { hasText: name }).first().click();
  };
  const [code, lenses, hover] = [".view-line", ".codelens-decoration", ".monaco-hover"];

  await seeIn("that there is no run", ".notification-toast", (text) => text.includes("no run is saved"));
  await command("timeit: Profile the Project");
  await seeIn("a hint", code, (text) => line.hinted.test(text));
  await seeIn("a lens", lenses, (text) => text.includes("2,000 calls"));
  await command("Notifications: Clear All Notifications");
  await command("View: Toggle Panel Visibility");
  await command("View: Toggle Primary Side Bar Visibility");

  await command("timeit: Go to the Hottest Lines");
  await seeIn("the hottest line", ".quick-input-list", (text) => /^[\d.]+% +let known = /.test(text));
  await page.keyboard.press("Enter");
  await seeIn("the cursor there", ".statusbar", (text) => text.includes(`Ln ${line.number + 1}, Col 13`));

  project.profile();
  await see(
    "a hover with the second run",
    async () => {
      await page.mouse.move(0, 0);
      await page.locator(code, { hasText: "position" }).getByText("16,000×").hover();
      await page.waitForTimeout(1500);
      return (await page.locator(hover).allInnerTexts()).join("\n");
    },
    (text) =>
      /calls\s+16,000/.test(text) && text.includes("words::main at") && text.includes("the run before"),
  );
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
  await page.mouse.move(0, 0);

  await page.keyboard.press("Control+Home");
  await page.keyboard.press("Control+Shift+Enter");
  await page.keyboard.insertText("// One more line");
  await seeIn("the hint on its line", code, (text) => text.includes("One more") && line.hinted.test(text));
  await page.locator(code).getByText("to_lowercase").dblclick();
  await page.keyboard.insertText("to_uppercase");
  await seeIn(
    "an edited line without a hint, and the next with one",
    code,
    (text) => /to_uppercase\(\); *$/m.test(text) && /== word\);.*16,000×/.test(text),
  );

  await command("timeit: Hide or Show the Hints");
  await seeIn(
    "no figures",
    `${code}, ${lenses}`,
    (text) => text.includes("fn add_line") && !/×|calls/.test(text),
  );
  await command("timeit: Hide or Show the Hints");
  await seeIn("the hints again", code, (text) => text.includes("16,000×"));
});
