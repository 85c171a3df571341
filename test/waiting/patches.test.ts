import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { defineAgent } from "../../src/index.ts";
import { operated } from "../operator/support.ts";
import { underTest } from "../support/agent.ts";
import { serveProcess, tempDir } from "../support/process.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { newLocation } from "../support/stores.ts";

/** Sends a task to code that kills its process at `die()`. Resolves to the store and the task's id. */
async function killedIn(body) {
  const [dir, store] = [tempDir(), newLocation({ lasts: true })];
  const code = `const die = () => process.kill(process.pid, "SIGKILL");
    export default { name: "Test", description: "Dies", version: "1", async run(task) {
      await task.ask("start", "Start?");
      ${body}
    } };`;
  writeFileSync(join(dir, "agent.mjs"), code);
  const server = await serveProcess("agent.mjs", dir, { args: ["--grpc-port", "off", "--store", store] });
  const client = rpc(server.url);
  const { id } = await client.send("go");
  await client.send("go", { taskId: id }).catch(() => {});
  await server.kill();
  return { store, id };
}

const after = (version, rest) =>
  defineAgent({
    name: "Test",
    description: "Goes on",
    version,
    run: async (task) => (await task.ask("start", "Start?")) && rest(task),
  });
const resultIn = async ({ until, server }, id) => {
  await until(id, "COMPLETED");
  return textOf((await rpc(server.url).get(id)).artifacts[0]);
};
const heldIn = async ({ call }) => {
  await expect.poll(async () => (await call("inbox")).held).toHaveLength(1);
  return (await call("inbox")).held[0];
};

test("results that were stored before a kill do not make a task an old one", async () => {
  const { store, id } = await killedIn(`await Promise.all(["a", "b"].map((x) => task.step(x, () => 1).then(die)));`);
  const branch = (task) => (x) => task.step(x, () => 1).then(() => task.patched("fraud"));
  const run = async (task) => `path:${(await Promise.all(["a", "b"].map(branch(task)))).join("_")}`;
  expect(await resultIn(await operated(after("1", run), { store, tokens: undefined }), id)).toBe("path:true_true");
});

test("a task that another version was killed in is held, until an operator decides", async () => {
  const { store, id } = await killedIn(`await task.step("pay", die);`);
  const v2 = after("2", (task) => `path:${task.patched("pay")}`);
  const first = await operated(v2, { store });
  expect((await heldIn(first)).held).toContain('patched "pay"');
  await first.server.close();

  const second = await operated(v2, { store, tokens: undefined });
  await expect.poll(async () => (await second.audit(id)).filter(({ event }) => event === "held")).toHaveLength(2);
  await second.call(`tasks/${id}/accept`, { changeId: (await second.call(`tasks/${id}`)).change.id });
  expect(await resultIn(second, id)).toBe("path:true");
});

test("a task that failed past a patch keeps the old path and its key when it is resumed", async () => {
  const keys = [];
  const pay = ({ idempotencyKey }) => keys.push(idempotencyKey) > 1 || Promise.reject(new Error("Timed out"));
  const code = (hasPatch) => ({
    name: "Test",
    description: "Pays",
    resume: true,
    async run(task) {
      await task.step("load", () => 1);
      await task.step(hasPatch && task.patched("pay") ? "pay anew" : "pay", pay);
    },
  });
  const agent = underTest(code(false));
  const failed = await agent.send("go");
  await agent.redefine(code(true));
  expect((await agent.send("again", { referenceTaskIds: [failed.id] })).state).toBe("completed");
  expect(keys).toEqual([keys[0], keys[0]]);
});

test("a task that timed out in the step past a patch is held when it is resumed", async () => {
  const payments = [];
  const code = (hasPatch) => ({
    name: "Test",
    description: "Pays",
    resume: true,
    timeout: "1h",
    async run(task) {
      await task.step("load", () => 1);
      const name = hasPatch && task.patched("pay") ? "pay anew" : "pay";
      await task.step(name, () => payments.push(name) > 1 || new Promise(() => {}));
    },
  });
  const agent = underTest(code(false));
  const failed = await agent.start("go");
  await expect.poll(() => payments).toHaveLength(1);
  await agent.advance("2h");
  await agent.redefine(code(true));
  const { status } = await agent.send("again", { referenceTaskIds: [failed.id] });
  expect([status, payments]).toEqual([expect.stringContaining('patched "pay"'), ["pay"]]);
});

test("after I/O outside a step, the branch's own next call shows that it has passed", async () => {
  const code = (hasPatch) => ({
    name: "Test",
    description: "Asks",
    async run(task) {
      await nextTurn();
      const isNew = hasPatch && task.patched("fraud");
      await task.approve("refund", "Refund?");
      return String(isNew);
    },
  });
  const store = newLocation({ lasts: true });
  const first = await operated(code(false), { store });
  const { id } = await first.ann.send("go");
  await first.server.close();
  const { ann } = await operated(code(true), { store });
  expect(textOf((await ann.send("yes", { taskId: id })).artifacts[0])).toBe("false");
});

test("after I/O outside a step, another branch's calls prove nothing, so the task is held", async () => {
  const other = `task.step("a", () => 1).then(() => task.step("b", () => 1)).then(die)`;
  const { store } = await killedIn(`await Promise.all([new Promise(() => {}), ${other}]);`);
  const run = async (task) => {
    const patched = nextTurn().then(() => task.patched("fraud"));
    await task.step("a", () => 1);
    await task.step("b", () => 1);
    return `path:${await patched}`;
  };
  expect((await heldIn(await operated(after("1", run), { store }))).held).toContain('patched "fraud"');
});
