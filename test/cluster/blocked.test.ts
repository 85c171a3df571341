/** Two replicas, each a process, and a step that blocks the event loop of one of them. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, start, tempDir } from "../support/process.ts";
import { rpc } from "../support/rpc.ts";
import { newSchemaUrl } from "../support/stores.ts";

const PROGRAM = `import { appendFileSync } from "node:fs";
import { defineAgent, serve } from ${JSON.stringify(join(ROOT, "dist/index.js"))};
const [store, maxBlocked, blockMs] = process.argv.slice(2);
const run = (task) => task.step("compute", () => {
  appendFileSync("runs", "x");
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number(blockMs));
  return "done";
});
const options = { store, maxBlocked, port: 0, grpcPort: false, encryptionKey: false };
console.log((await serve(defineAgent({ name: "Busy", description: "Computes", run }), options)).url);`;

test.each([
  ["keeps its task", "5m", 13_000, "x"],
  ["loses its task after maxBlocked", "2s", 600_000, "xx"],
])("a replica that is blocked %s", async (_, maxBlocked, blockMs, runs) => {
  const cwd = tempDir();
  const store = newSchemaUrl();
  writeFileSync(join(cwd, "replica.mjs"), PROGRAM);
  const replica = async (ms) =>
    rpc((await start(process.execPath, ["replica.mjs", store, maxBlocked, String(ms)], { cwd }).printed(/http\S+/))[0]);
  const [blocked, other] = await Promise.all([replica(blockMs), replica(0)]);
  const { id } = await blocked.start("go");
  await expect.poll(() => other.state(id), { timeout: 40_000, interval: 100 }).toBe("TASK_STATE_COMPLETED");
  expect(readFileSync(join(cwd, "runs"), "utf8")).toBe(runs);
});
