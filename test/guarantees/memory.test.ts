import { expect, test } from "vitest";
import { ADMIN, operatorAt } from "../operator/support.ts";
import { MODES, underTest } from "../support/agent.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { everythingIn, newLocation } from "../support/stores.ts";
import { agentOf, secretOf } from "../trust/support.ts";

const notes = agentOf(async ({ memory, input, id, ask }) => {
  if (input.text !== "read") await memory.set(`note:${id}`, input.text);
  if (input.text === "wait") await ask("go", "Go?");
  return [...(await memory.list({ prefix: "note:" })).values()].join();
});

test.each(MODES)("a read outside a step is recorded, and one inside is live, %s", async (_, mode) => {
  const agent = underTest(async (task) => {
    const { memory } = task;
    if (task.input.text === "change") return memory.set("at", new Date(2));
    void memory.set("at", new Date(1));
    const before = await memory.get("at");
    await task.ask("go", "Go?");
    const after = await task.step("look", async () => {
      const now = await memory.get("at");
      await memory.delete("at");
      return [now, await memory.get("at")];
    });
    return `${before.getTime()} ${after[0].getTime()} ${after[1]}`;
  }, mode);
  const asked = await agent.send("go");
  await agent.send("change", { contextId: asked.contextId });
  expect((await agent.answer(asked, "yes")).text).toBe("1 2 undefined");
});

test("list gives the last entries of a prefix that fit", async () => {
  const agent = underTest(async ({ memory }) => {
    for (const key of ['a"3', 'a"1', 'a"2', "a", "b\0"]) await memory.set(key, "x".repeat(100));
    const keys = async (options) => [...(await memory.list(options)).keys()];
    return {
      data: [await keys({ prefix: 'a"' }), await keys({ last: 1 }), await keys({ prefix: "a", maxBytes: 250 })],
    };
  });
  expect((await agent.send("go")).data).toEqual([['a"1', 'a"2', 'a"3'], ["b\0"], ['a"2', 'a"3']]);
});

test("it is private to a caller's context, and an erasure removes it", async () => {
  const store = newLocation({ lasts: true });
  const tokens = { ann: secretOf("ann"), bob: secretOf("bob") };
  const server = await serveForTest(notes, { store, tokens, consolePort: 0, adminToken: ADMIN });
  const [ann, bob] = Object.values(tokens).map((token) => rpc(server.url, { authorization: `Bearer ${token}` }));
  const read = async (caller, contextId) => textOf((await caller.send("read", { contextId })).artifacts[0]);
  const { id } = await ann.send("her-own-words", { contextId: "c" });
  expect([await read(bob, "c"), await read(ann, "other")]).toEqual(["", ""]);
  await operatorAt(server.consoleUrl).call("erase", { taskId: id });
  expect(await everythingIn(store)).not.toContain("her-own-words");
});

test("it is kept as long as any task of the context is", async () => {
  const store = newLocation({ lasts: true });
  const caller = rpc((await serveForTest(notes, { store, retention: "1s" })).url);
  const count = async () => (await caller.call("ListTasks", {})).totalSize;
  await caller.send("first-words", { contextId: "c" });
  const waiting = await caller.send("wait", { contextId: "c" });
  await expect.poll(count).toBe(1);
  expect(textOf((await caller.send("yes", { taskId: waiting.id })).artifacts[0])).toBe("first-words,wait");
  await expect.poll(count).toBe(0);
  await expect.poll(() => everythingIn(store), { interval: 200 }).not.toContain("first-words");
});
