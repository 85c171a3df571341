import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fileAgent, mirror, sha256 } from "../client/support/file-agent.ts";
import { serveForTest } from "../support/server.ts";
import { openApp, workbenchForTest } from "./support.ts";

const LONG = { timeout: 180_000 };
const BYTES = randomBytes(12_000_000);

async function withAttachment(context, url) {
  const app = await openApp(context, await workbenchForTest());
  await app.useCard(url);
  await app.show("Conversation");
  const file = { name: "scan.bin", mimeType: "application/octet-stream", buffer: BYTES };
  await app.page.locator(".composer input[type=file]").setInputFiles(file);
  return app;
}

test("a large attachment goes up to a real server, and comes back", LONG, async (context) => {
  const app = await withAttachment(context, (await serveForTest(mirror)).url);
  await app.say("Mirror this");
  await app.sees(/scan.bin.*12.0 MB.*scan.bin.*12.0 MB.*uploaded/s);
  const { name, path } = await app.download("Download scan.bin");
  expect([name, sha256(readFileSync(path))]).toEqual(["scan.bin", sha256(BYTES)]);
});

test("an upload can be canceled or refused, and a download outlives its link", LONG, async (context) => {
  const refusal = JSON.stringify({ error: { code: 429, message: "Your files are over their quota." } });
  const agent = await fileAgent(BYTES, {
    onUpload: ({ nth, response }) => nth === 1 || (nth === 2 && response.writeHead(429).end(refusal)),
    onDownload: ({ nth, start }) => nth === 2 && start().end(randomBytes(BYTES.length)),
  });
  const app = await withAttachment(context, agent.url);
  await app.say("Look at this");
  await app.sees(/Uploading scan.bin\s+100% of 12.0 MB/);
  await expect.poll(() => agent.uploads.length).toBe(1);
  await app.click("Cancel upload");
  await app.sees(/The upload was canceled/);
  await app.click("Send message");
  await app.sees(/over their quota/);
  expect(agent.calls).toEqual([]);

  await app.click("Send message");
  await app.sees(/Look at this.*film.bin/s);
  expect(sha256(agent.uploads[2].body)).toBe(sha256(BYTES));
  agent.expire();
  expect(sha256(readFileSync((await app.download("Download film.bin")).path))).toBe(sha256(BYTES));
  // This time the agent sends other bytes.
  await expect(app.download("Download film.bin")).rejects.toThrow();
});
