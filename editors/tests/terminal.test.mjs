// Neovim and Helix, set up as the manual says, in a terminal whose screen is read.

import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Project, fromManual, line, see } from "./project.mjs";

/**
 * @param {Project} project
 * @param {string} editor
 */
function start(project, editor) {
  const tmux = (/** @type {string[]} */ ...words) =>
    project.run("tmux", ["-u", "-f", "/dev/null", "-S", join(project.home, "terminal"), ...words]);
  tmux("new-session", "-d", "-x", "150", "-y", "60", editor, "src/lib.rs");
  project.endings.push(() => tmux("kill-server"));
  /** @param {string[]} keys */
  const type = async (...keys) => {
    for (const key of keys) {
      tmux("send-keys", key);
      // Otherwise Escape and the next key would be read as one.
      if (key === "Escape") await setTimeout(500);
    }
  };
  /** @param {string[]} keys */
  const look = async (keys) => {
    await type(...keys);
    await setTimeout(500);
    return tmux("capture-pane", "-p");
  };
  return {
    type,
    /**
     * The keys are typed before each look.
     * @type {(what: string, isDone: (screen: string) => boolean, ...keys: string[]) => Promise<void>}
     */
    see: (what, isDone, ...keys) => see(what, () => look(keys), isDone),
  };
}

/**
 * What the two editors do with the same keys: a hint follows its line, and goes while the line is edited.
 * @param {ReturnType<typeof start>} editor
 */
async function edit(editor) {
  await editor.type("gg", "O", "// One more line", "Escape");
  await editor.see(
    "the hint on its line",
    (screen) => screen.includes("One more") && line.hinted.test(screen),
  );
  await editor.type(`:${line.number + 1}`, "Enter", "I", "black_box(); ", "Escape");
  await editor.see(
    "an edited line without a hint, and the next with one",
    (screen) =>
      /black_box\(\); let word = word.to_lowercase\(\); *$/m.test(screen) &&
      /== word\);.*16,000×/.test(screen),
  );
  await editor.type("u");
  await editor.see("the hint again", (screen) => !screen.includes("black_box") && line.hinted.test(screen));
}

test("Neovim shows hints, lenses and hovers, and picks up a run", async (context) => {
  const project = new Project(context);
  project.write("CONFIG/nvim/init.lua", fromManual("init.lua"));
  const editor = start(project, "nvim");
  await editor.see("that there is no run", (screen) => screen.includes("no run is saved"));
  project.profile();
  await editor.see("a hint", (screen) => line.hinted.test(screen));
  await editor.see("a lens", (screen) => /[▁-█] [\d.]+% · [\d.]+m?s · 2,000 calls/.test(screen));
  await edit(editor);
  await editor.type("K");
  await editor.see("a hover", (screen) => /calls +16,000/.test(screen) && screen.includes("words::main at"));
  await editor.type(":lua vim.lsp.inlay_hint.enable(false)", "Enter");
  await editor.see("no hints", (screen) => screen.includes("fn add_line") && !screen.includes("×"));
});

test("Helix shows hints and hovers", async (context) => {
  const project = new Project(context);
  for (const file of ["languages.toml", "config.toml"])
    project.write(`CONFIG/helix/${file}`, fromManual(file));
  project.profile();
  const editor = start(project, "hx");
  await editor.see("the file", (screen) => screen.includes("fn add_line"));
  // Helix asks for hints only after a key.
  await editor.see("a hint", (screen) => line.hinted.test(screen), "Escape");
  await editor.see("a function's hint", (screen) => /fn add_line.* · 2,000×/.test(screen));
  project.profile(1000);
  const refresh = ["false", "true"].flatMap((value) => [
    `:set lsp.display-inlay-hints ${value}`,
    "Enter",
    "Escape",
  ]);
  await editor.see("the next run", (screen) => screen.includes("8,000×"), ...refresh);
  project.profile();
  await editor.see("the run after that", (screen) => line.hinted.test(screen), ...refresh);
  await edit(editor);
  await editor.type("Space", "k");
  await editor.see("a hover", (screen) => /calls +16,000/.test(screen) && screen.includes("words::main at"));
});
