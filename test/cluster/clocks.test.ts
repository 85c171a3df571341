/** Replicas whose clocks disagree with each other's and the database's. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { ROOT, serveProcess, tempDir } from "../support/process.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { newSchemaUrl } from "../support/stores.ts";
import { webhook } from "../trust/support.ts";

const AGENT = `import { defineAgent } from "${pathToFileURL(join(ROOT, "dist/index.js"))}";
export default defineAgent({
  name: "Chat",
  description: "Repeats the conversation",
  async run(task) {
    if (task.input.text === "ask") return (await task.ask("which", "Which?", { timeout: "10m" })).text;
    if (task.input.text === "nap") return task.sleep("nap", "2s").then(() => "rested");
    const asked = (await task.conversation()).filter(({ role }) => role === "ROLE_USER");
    return "after " + asked.map(({ parts }) => parts[0].text).join(" ");
  },
});`;

test("order, deadlines and timers follow the database's clock", async () => {
  const [dir, store] = [tempDir(), newSchemaUrl()];
  writeFileSync(join(dir, "agent.mjs"), AGENT);
  const replica = async (skew) => {
    const NODE_OPTIONS = `--import ${pathToFileURL(join(ROOT, "scripts/skewed-clock.mjs"))}`;
    const CLOCK_SKEW_FILE = join(dir, `skew${skew}`);
    writeFileSync(CLOCK_SKEW_FILE, String(skew));
    const args = ["--store", store, "--grpc-port", "off", "--allow-outbound", "127.0.0.1"];
    const server = await serveProcess("agent.mjs", dir, { args, env: { NODE_OPTIONS, CLOCK_SKEW_FILE } });
    return { ...server, ...rpc(server.url) };
  };
  const [ahead, behind] = [await replica(3_600_000), await replica(-3000)];

  const replies = [];
  for (const [index, server] of [ahead, behind, ahead, behind].entries())
    replies.push(await server.send(`${index}`, { contextId: "chat" }));
  expect(replies.map(({ artifacts }) => textOf(artifacts[0]))).toEqual([
    "after ",
    "after 0",
    "after 0 1",
    "after 0 1 2",
  ]);
  const { tasks } = await behind.call("ListTasks", { contextId: "chat" });
  expect(tasks.map(({ id }) => id)).toEqual(replies.map(({ id }) => id).reverse());

  const { id } = await behind.send("ask");
  expect(textOf((await ahead.send("this", { taskId: id })).artifacts[0])).toBe("this");

  const napping = await ahead.start("nap");
  const hook = await webhook();
  await ahead.call("CreateTaskPushNotificationConfig", { taskId: napping.id, url: hook.url });
  // The first replica is the one that delivers.
  await ahead.kill();
  await hook.until("COMPLETED");
  expect(ahead.output.stderr).toContain("clock differs from the database's");
});
