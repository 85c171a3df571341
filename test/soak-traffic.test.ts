import { expect, onTestFinished, test } from "vitest";
import { startProbed } from "../chaos/load/stage.mjs";
import { openTraffic } from "../chaos/load/traffic.mjs";
import { startReceiver } from "../chaos/receiver.mjs";
import { tempDir } from "./support/process.ts";

// The soak is too long for a test, and shares its agent and its caller with the chaos run.
test("each of the soak's callers gets through with no refusal or logged error", async ({ signal }) => {
  const stage = { folder: tempDir(), signal, defer: (undo) => onTestFinished(async () => void (await undo())) };
  const history = { acks: [], streams: [], webhooks: [], refusals: [], retries: 0 };
  const webhookUrl = await startReceiver({ ...stage, seed: 0, history });
  const options = { allowOutbound: ["127.0.0.1"] };
  const server = await startProbed(stage, { agent: "chaos/agent.mjs", options, every: 5000 });
  const url = `http://127.0.0.1:${server.port}`;
  const { follow, ...leavers } = await openTraffic({ ...server, url, webhookUrl, history, signal });

  await Promise.all([follow(0), follow(3), ...Object.values(leavers).map((leave) => leave())]);
  expect([history.refusals, server.errors()]).toEqual([[], []]);
  expect(history.acks.filter(({ kind }) => kind === "answer")).toHaveLength(1);
});
