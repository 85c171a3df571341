import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { localServerOf } from "../../src/cli/local-server.ts";
import { startWorkbench } from "../../src/cli/start-workbench.ts";
import { DEMO_AGENTS, DEMO_TOKEN } from "../../src/demo/agents.ts";
import { newPage } from "../support/browser.ts";
import { tempDir } from "../support/process.ts";
import { serveForTest } from "../support/server.ts";

/** The workbench's process, in this one, until the test ends. The page that it serves is the built one. */
export async function workbenchForTest(options = {}) {
  const { folder = tempDir() } = options;
  const workbench = await startWorkbench({ port: 0, ...options, folder });
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= workbench.close());
  onTestFinished(close);
  return { ...workbench, folder, close };
}

/** Every byte of the workspace's file, and the page's localStorage. */
export async function onDisk({ folder }, page) {
  const file = await readFile(join(folder, ".errand/workbench/workspace.db"), "utf8").catch(() => "");
  return file + (await page.evaluate(() => JSON.stringify(localStorage)));
}

/** Serves agents beside the workbench, as `errand demo` does. */
export async function serveBeside(workbench, agents = DEMO_AGENTS, more = {}) {
  const options = { tokens: { demo: DEMO_TOKEN }, allowOutbound: ["127.0.0.1"], ...more };
  const server = await serveForTest(agents, options);
  workbench.show(await localServerOf({ server, openConsole: server.openConsole }, agents, options));
  return server;
}

/** The app in a browser. The test fails if the page throws, breaks its own policy, or asks another origin than that of `alsoAt()` for anything. */
export async function openApp(context, { link, alsoAt = undefined }, options = {}) {
  const page = await newPage(context, { viewport: { width: 1360, height: 860 }, ...options });
  return appIn(page, link, alsoAt);
}

/** The app in another tab of the same browser. */
export async function openBeside({ page }, { link }) {
  return appIn(await page.context().newPage(), link);
}

async function appIn(page, link, alsoAt = () => link) {
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`A script opened a dialog: ${dialog.message()}`));
  page.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => {
    if (
      /^http/.test(request.url()) &&
      ![link, alsoAt() ?? link].some((url) => request.url().startsWith(new URL(url).origin))
    )
      faults.push(request.url());
  });
  onTestFinished(() => {
    if (faults.length > 0) throw new Error(`The page misbehaved:\n${faults.join("\n")}`);
  });
  await page.goto(link);

  const field = (label) => page.getByLabel(label, { exact: true }).and(page.locator(":not([role=tabpanel])"));
  const app = {
    page,
    field,
    button: (name) => page.getByRole("button", { name, exact: true }),
    region: (name) => page.getByRole("region", { name, exact: true }),
    dialog: page.getByRole("dialog"),
    click: (name) => app.button(name).last().click(),
    /** Shows a view or a pane. */
    show: (name) => page.getByRole("tab", { name: new RegExp(`^${name}( [\\d,]+)?$`) }).click(),
    choose: (label, option) => field(label).last().selectOption(option),
    /** Says something in the conversation. */
    async say(text) {
      await field("Message").fill(text);
      await app.click("Send message");
    },
    /** Opens a tab with the card at this address, and uses the interface of that name. */
    async useCard(url, name = "JSONRPC 1.0") {
      await app.click("Open a new request");
      await app.show("Agent Card");
      await field("Agent Card URL").fill(url);
      await app.click("Fetch public Agent Card");
      await page.getByRole("group", { name }).getByRole("button", { name: "Use this interface" }).click();
    },
    /** Puts the method's template in the editor, with `edit` applied to its text. */
    async generate(operation, edit = undefined) {
      await app.choose("Method", operation);
      await app.click("Generate request body");
      await app.click("Replace request body");
      if (edit) await app.write("Request body", edit(await app.textIn("Request body")));
    },
    /** Waits until the place's text has this in it. */
    sees: (pattern, place = page.locator("body")) =>
      expect.poll(() => place.innerText(), { interval: 40, timeout: 30_000 }).toMatch(pattern),
    /** All of an editor's text, of which the page holds only the lines in view. */
    async textIn(label) {
      await field(label).focus();
      await page.keyboard.press("ControlOrMeta+a");
      await page.keyboard.press("ControlOrMeta+c");
      return page.evaluate(() => navigator.clipboard.readText());
    },
    /** Replaces an editor's text. */
    async write(label, value) {
      await field(label).focus();
      await page.keyboard.press("ControlOrMeta+a");
      await page.keyboard.insertText(typeof value === "string" ? value : JSON.stringify(value));
    },
    /** Resolves to the name and the path of the file that the button gives. */
    async download(name) {
      const [file] = await Promise.all([page.waitForEvent("download"), app.click(name)]);
      return { name: file.suggestedFilename(), path: await file.path() };
    },
  };
  return app;
}
