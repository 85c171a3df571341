/** Every release opens the workbench's workspace of every earlier one. */
import { copyFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect, test } from "vitest";
import { tempDir } from "../support/process.ts";
import { serveForTest } from "../support/server.ts";
import { ON_POSTGRES } from "../support/stores.ts";
import { openApp, workbenchForTest } from "../workbench/support.ts";
import { SINCE_2 } from "./copies.ts";
import { PARCELS } from "./parcels.mjs";

/** The copy names this agent's address in place of the one that it was written with. */
function copyOfWorkspace(format, url) {
  const folder = tempDir();
  const file = join(folder, ".errand/workbench/workspace.db");
  mkdirSync(dirname(file), { recursive: true });
  copyFileSync(join(import.meta.dirname, format, "workspace.db"), file);
  const db = new DatabaseSync(file);
  const { all } = db.prepare("SELECT group_concat(text) AS 'all' FROM entries").get();
  const [, old] = /(127\.0\.0\.1:\d+)\/rpc/.exec(all);
  db.prepare("UPDATE entries SET key = replace(key, ?1, ?2), text = replace(text, ?1, ?2)").run(old, new URL(url).host);
  db.close();
  return folder;
}

describe.skipIf(ON_POSTGRES).each(SINCE_2)("a workspace from format %s", (format) => {
  test("has its tabs, responses, history and environment, and its conversation goes on", async (context) => {
    const server = await serveForTest(PARCELS);
    const app = await openApp(context, await workbenchForTest({ folder: copyOfWorkspace(format, server.url) }));
    const holds = (label, value) => expect.poll(() => app.field(label).inputValue()).toBe(value);

    await holds("URL", `${server.url}/rest`);
    await holds("Header 1 value", "blue");
    await app.sees(/HTTP 200.*Parcel 9 is in Oslo/s, app.region("Response"));
    await app.sees(/Where is parcel 9\?/, app.region("History"));
    await app.click("Edit environments");
    await holds("Variable 1 value", "Jane Austen");
    await app.click("Done");

    await app.page
      .getByRole("button", { name: /^Close / })
      .last()
      .click();
    await app.sees(/Where is parcel 7\?.*Parcel 7 is in Oslo/s, app.region("Conversation"));
    await holds("Message", "And parcel 8?");
    await app.click("Send message");
    await app.sees(/Parcel 7 is in Oslo.*Parcel 8 is in Oslo/s, app.region("Conversation"));
  }, 180_000);
});
