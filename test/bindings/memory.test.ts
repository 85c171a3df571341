import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { rpc } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";

test("a subscriber that has caught up holds no copy of its task", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const heap = () => collectGarbage() ?? process.memoryUsage().heapUsed;
  const size = 4_000_000;
  const run = (task) => task.artifact("large", "x".repeat(size)).then(() => task.ask("go on", "Go on?"));
  const client = rpc((await serveForTest({ name: "Large", description: "Has much to say", run })).url);
  const { id } = await client.send("go");

  const before = heap();
  const leave = new AbortController();
  onTestFinished(() => leave.abort());
  for (let subscribers = 0; subscribers < 20; subscribers++) {
    const reader = (await client.post("SubscribeToTask", { id }, {}, leave.signal)).body.getReader();
    for (let read = 0; read < size; ) read += (await reader.read()).value.length;
  }
  await expect.poll(() => heap() - before).toBeLessThan(5 * size);
});
