// Works in the workbench with a real browser, and keeps the workspace that this leaves.
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { serve } from "errand";
import { chromium } from "playwright-core";
import { startWorkbench } from "../../dist/cli/start-workbench.js";
import { findChromium } from "../../scripts/chromium.mjs";
import { OPTIONS } from "./agents.mjs";
import { PARCELS } from "./parcels.mjs";
import { until } from "./writing.mjs";

export async function writeWorkspace(to) {
  const folder = mkdtempSync(join(tmpdir(), "errand-workspace-"));
  const file = join(folder, ".errand/workbench/workspace.db");
  const server = await serve(PARCELS, { ...OPTIONS, tokens: undefined, store: ":memory:", log: "silent" });
  const workbench = await startWorkbench({ port: 0, folder });
  const args = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const browser = await chromium.launch({ executablePath: findChromium(), args });
  try {
    const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
    await page.goto(workbench.link);
    await work(page, server.url);
    await until("the last edit to be saved", () => readFileSync(file, "utf8").includes("Jane Austen"));
  } finally {
    await browser.close();
    await workbench.close();
    await server.close();
  }
  copyFileSync(file, to);
  rmSync(folder, { recursive: true });
}

/** Leaves a conversation with a draft, a request with its response, the history of both, and an environment. */
async function work(page, url) {
  const field = (label) => page.getByLabel(label, { exact: true }).and(page.locator(":not([role=tabpanel])"));
  const click = (name) => page.getByRole("button", { name, exact: true }).last().click();
  const show = (name) => page.getByRole("tab", { name, exact: true }).click();
  const sees = (name, text) =>
    until(text, async () => (await page.getByRole("region", { name, exact: true }).innerText()).includes(text));

  await click("Open a new request");
  await show("Agent Card");
  await field("Agent Card URL").fill(url);
  await click("Fetch public Agent Card");
  await page.getByRole("group", { name: "JSONRPC 1.0" }).getByRole("button", { name: "Use this interface" }).click();
  await show("Conversation");
  await field("Message").fill("Where is parcel 7?");
  await click("Send message");
  await sees("Conversation", "Parcel 7 is in Oslo");
  await field("Message").fill("And parcel 8?");

  await click("Open a new request");
  await field("URL").fill(`${url}/rest`);
  await field("Binding").last().selectOption("HTTP+JSON");
  await field("Request body").focus();
  await page.keyboard.press("ControlOrMeta+a");
  const message = { messageId: "m1", role: "ROLE_USER", parts: [{ text: "Where is parcel 9?" }] };
  await page.keyboard.insertText(JSON.stringify({ message }));
  await show("Headers");
  await field("Header 1 name").fill("X-Team");
  await field("Header 1 value").fill("blue");
  await click("Send");
  await sees("Response", "Parcel 9 is in Oslo");

  await click("Edit environments");
  await click("New environment");
  await field("Variable 1 name").fill("author");
  await field("Variable 1 value").fill("Jane Austen");
  await click("Done");
}
