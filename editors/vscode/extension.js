// Starts `cargo timeit lsp` and adds three commands. All figures and their wording come from the server.

const { execFile } = require("node:child_process");
const { promisify } = require("node:util");
const vscode = require("vscode");
const { LanguageClient, State } = require("vscode-languageclient/node");

/** @typedef {{label: string, location: import("vscode-languageclient").Location}} HotLine */

const HIDDEN = "hidden";

/** @type {LanguageClient | undefined} */
let client;

/** @param {vscode.ExtensionContext} context */
async function activate({ subscriptions, workspaceState }) {
  const settings = () => {
    const { profile, minShare } = vscode.workspace.getConfiguration("timeit");
    return { profile, minShare, hidden: workspaceState.get(HIDDEN, false) };
  };
  const sendSettings = async () => {
    if (client?.state !== State.Running) return;
    await client.sendNotification("workspace/didChangeConfiguration", { settings: settings() });
  };
  /** @param {boolean} isHidden */
  const setHidden = async (isHidden) => {
    await workspaceState.update(HIDDEN, isHidden);
    await sendSettings();
  };
  subscriptions.push(
    vscode.commands.registerCommand("timeit.profile", async () => {
      // The server may have failed to start because `cargo timeit` had not been installed yet.
      if (client?.state !== State.Running) await start(settings);
      await setHidden(false);
      await profile();
    }),
    vscode.commands.registerCommand("timeit.hottestLines", goToHottestLines),
    vscode.commands.registerCommand("timeit.toggleHints", () => setHidden(!settings().hidden)),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      const changed = (/** @type {string} */ name) => event.affectsConfiguration(name);
      if (changed("timeit.cargo") || changed("timeit.manifestPath")) await start(settings);
      else if (changed("timeit")) await sendSettings();
    }),
  );
  await start(settings);
}

/**
 * `cargo timeit` with these arguments, for the project that the settings name.
 * @param {string[]} words
 */
function commandLine([subcommand = "run", ...rest]) {
  const { cargo, manifestPath } = vscode.workspace.getConfiguration("timeit");
  const project = manifestPath ? ["--manifest-path", manifestPath] : [];
  return { command: cargo || "cargo", args: ["timeit", subcommand, ...project, ...rest] };
}

/** @param {() => object} settings */
async function start(settings) {
  await deactivate();
  const server = commandLine(["lsp"]);
  try {
    // Where the subcommand is missing, the client would start Cargo five times and report a crash.
    const cwd = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
    await promisify(execFile)(server.command, [...server.args, "--help"], { cwd });
  } catch {
    const advice = "Install timeit-cli with `cargo install`, or set timeit.cargo.";
    return void vscode.window.showErrorMessage(
      `timeit: cannot run \`${server.command} timeit lsp\`. ${advice}`,
    );
  }
  client = new LanguageClient("timeit", "timeit", server, {
    documentSelector: [{ scheme: "file", language: "rust" }],
    initializationOptions: settings,
  });
  await client.start();
}

async function deactivate() {
  if (client?.state === State.Running) await client.dispose();
}

async function profile() {
  const document = vscode.window.activeTextEditor?.document;
  const around = document && vscode.workspace.getWorkspaceFolder(document.uri);
  const folder = around ?? vscode.workspace.workspaceFolders?.[0];
  if (!folder) return void vscode.window.showErrorMessage("timeit: open the project's folder first.");
  /** @type {string[]} */
  const words = vscode.workspace.getConfiguration("timeit", folder).get("runArguments", []);
  const { command, args } = commandLine(words);
  const execution = new vscode.ProcessExecution(command, args);
  // VS Code saves all files before it runs a task.
  await vscode.tasks.executeTask(new vscode.Task({ type: "timeit" }, folder, "profile", "timeit", execution));
}

async function goToHottestLines() {
  if (client?.state !== State.Running) {
    return void vscode.window.showErrorMessage("timeit: the server is not running. See timeit under Output.");
  }
  const { asLocation } = client.protocol2CodeConverter;
  /** @type {HotLine[]} */
  const lines = await client.sendRequest("timeit/hottestLines");
  if (lines.length === 0) {
    return void vscode.window.showInformationMessage(
      "timeit: no line has figures. Profile the project first.",
    );
  }
  const items = lines.map((line) => {
    const { uri, range } = asLocation(line.location);
    const description = `${vscode.workspace.asRelativePath(uri)}:${range.start.line + 1}`;
    return { label: line.label, description, uri, start: range.start };
  });
  const options = { placeHolder: "The lines with the most time of their own", matchOnDescription: true };
  const chosen = await vscode.window.showQuickPick(items, options);
  if (!chosen) return;
  await vscode.window.showTextDocument(chosen.uri, {
    selection: new vscode.Range(chosen.start, chosen.start),
  });
}

module.exports = { activate, deactivate };
