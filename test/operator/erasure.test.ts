import { fromExecutor } from "errand/integrations";
import { expect, test, vi } from "vitest";
import { behindWire } from "../delegation/support.ts";
import { CARD, executorOf, said } from "../executor/executors.ts";
import { gate } from "../support/server.ts";
import { everythingIn, newLocation, ON_POSTGRES, query } from "../support/stores.ts";
import { agentOf, operated } from "./support.ts";

const desk = agentOf("Desk", {
  reply: ({ text }) => (text.startsWith("hello") ? `You said ${text}` : undefined),
  async run(task) {
    const { text } = task.input;
    await task.step("copy", () => text);
    await task.delegate("greet", "helper", `hello ${text}`);
    return (await task.delegate("help", "helper", text)).text;
  },
});
const helper = agentOf("Helper", {
  reply: ({ text }) => (text.startsWith("hello") ? text : undefined),
  async run(task) {
    if (task.input.text.startsWith("wait")) await task.approve("sure", `Sure of ${task.input.text}?`);
    return task.input.text;
  },
});

test("a task goes with all that it delegated, to the last byte, and its retry does not run again", async () => {
  const store = newLocation({ lasts: true });
  const { ann, call, ids } = await operated([desk, helper], { store });
  const { id } = await ann.send("wait marmalade", { messageId: "m-1" });
  await ann.send("yes", { taskId: id });
  await ann.send("quince");
  expect(await everythingIn(store)).toContain("marmalade");

  expect(await call("erase", { taskId: id })).toEqual({ tasks: 2, replies: 1, remaining: [] });
  const stored = await everythingIn(store);
  expect([stored.includes("marmalade"), stored.includes("quince"), (await ids()).length]).toEqual([false, true, 2]);
  await expect(ann.get(id)).rejects.toThrow("not found");
  await expect(ann.send("wait marmalade", { messageId: "m-1" })).rejects.toThrow("has since been deleted");
  expect(await call("erase", { taskId: id })).toEqual({ tasks: 0, replies: 0, remaining: [] });
});

test("a caller goes with its unfinished tasks and its replies, and no one else's", async () => {
  const store = newLocation({ lasts: true });
  const { ann, bob, call, ids, server, request } = await operated([desk, helper], { store });
  await ann.send("wait marmalade");
  await ann.send("marmalade");
  await ann.send("hello marmalade");
  const kept = await bob.send("wait quince");
  expect((await call("statistics")).agents).toHaveLength(2);
  expect((await (await request("audit?caller=ann&agent=desk")).text()).match(/"event":"replied"/g)).toHaveLength(1);

  expect(await call("erase", { caller: "ann", tenant: "other" })).toMatchObject({ tasks: 0, replies: 0 });
  expect(await call("erase", { caller: "ann" })).toEqual({ tasks: 4, replies: 3, remaining: [] });
  expect(await everythingIn(store)).not.toMatch(/marmalade|"ann\\?"/);
  expect([(await ids()).length, await bob.state(kept.id)]).toEqual([2, "TASK_STATE_INPUT_REQUIRED"]);
  expect((await call("statistics")).agents).toEqual([]);
  expect(server.warnings.at(-1)).toMatchObject({ message: "An operator has erased data", operator: "Zoë", tasks: 4 });
  expect(JSON.stringify(server.warnings)).not.toContain("ann");
});

test("a context goes in one tenant", async () => {
  const { ann, as, call, ids } = await operated(helper);
  for (const text of ["one", "hello"]) await ann.send(text, { contextId: "c" });
  const kept = [await ann.send("two"), await as("cyd").send("three", { contextId: "c" })];
  expect(await call("erase", { contextId: "c" })).toEqual({ tasks: 1, replies: 1, remaining: [] });
  expect(await ids()).toEqual(kept.map(({ id }) => id).reverse());
});

test("a context's id that two callers use is erased for one of them, who must be named", async () => {
  const { ann, bob, call, ids } = await operated(helper);
  await ann.send("one", { contextId: "c" });
  await bob.send("hello", { contextId: "c" });
  const kept = await ann.send("two");
  await expect(call("erase", { contextId: "c" })).rejects.toMatchObject({
    status: 400,
    message: expect.stringContaining("caller is needed"),
  });
  expect(await call("erase", { contextId: "c", caller: "ann" })).toEqual({ tasks: 1, replies: 0, remaining: [] });
  expect(await ids()).toEqual([kept.id]);
});

test("an executor's direct Message goes with its parent, and another's child in the same context stays", async () => {
  const clerk = fromExecutor(
    executorOf((out, { userMessage }) => out.reply(said(userMessage))),
    CARD,
  );
  const parent = agentOf("Parent", async (task) => {
    await task.delegate("ask", "clerk", task.input.text, { contextId: "shared" });
    await task.delegate("greet", "helper", `hello ${task.input.text}`, { contextId: "shared" });
  });
  const store = newLocation({ lasts: true });
  const { ann, call, ids } = await operated([parent, clerk, helper], { store });
  const [{ id }] = [await ann.send("marmalade"), await ann.send("quince")];
  expect(await call("erase", { taskId: id })).toEqual({ tasks: 2, replies: 1, remaining: [] });
  expect([(await everythingIn(store)).includes("marmalade"), (await ids()).length]).toEqual([false, 2]);
});

// The cancel and the deletion may both come before another replica has looked.
test.runIf(ON_POSTGRES)("a replica stops its work on a task that is erased, and tells those who wait", async () => {
  const [store, signals, after] = [newLocation(), {}, vi.fn()];
  const quick = gate();
  const agent = agentOf("Desk", async (task) => {
    const { text } = task.input;
    await task.step("first", ({ signal }) => {
      signals[text] = signal;
      return (text === "quick" ? quick : gate()).opened;
    });
    await task.step("second", after);
  });
  const { ann } = await operated(agent, { store });
  const sent = Promise.allSettled([ann.send("slow"), ann.send("quick")]);
  await expect.poll(() => Object.keys(signals)).toHaveLength(2);
  await query(store, "DELETE FROM tasks");
  quick.open();
  await expect.poll(() => signals.slow.aborted).toBe(true);
  expect((await sent).map(({ reason }) => reason.message)).toEqual(Array(2).fill(expect.stringContaining("not found")));
  expect(after).not.toHaveBeenCalled();
});

// It waits out the five seconds that an erasure gives a cancel.
test.skipIf(ON_POSTGRES)("a task stays until its child on another server is canceled", async () => {
  const { line, child } = await behindWire(helper);
  const parent = agentOf("Parent", async (task) => void (await task.delegate("far", line.url, "wait")));
  const { ann, call } = await operated(parent);
  const ids = await Promise.all(Array.from({ length: 11 }, async () => (await ann.send("go")).id));
  const warned = vi.spyOn(process, "emitWarning");
  line.down = true;
  expect(await call("erase", { caller: "ann" })).toEqual({ tasks: 0, replies: 0, remaining: ids.sort().reverse() });
  expect(warned).not.toHaveBeenCalled();
  line.down = false;
  await expect.poll(async () => (await call("erase", { caller: "ann" })).remaining, { timeout: 30_000 }).toEqual([]);
  expect((await child.list({ status: "TASK_STATE_CANCELED" })).totalSize).toBe(11);
});
