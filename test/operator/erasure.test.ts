import { expect, test } from "vitest";
import { behindWire } from "../delegation/support.ts";
import { everythingIn, newLocation, ON_POSTGRES } from "../support/stores.ts";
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

// It waits out the five seconds that an erasure gives a cancel.
test.skipIf(ON_POSTGRES)("a task stays until its child on another server is canceled", async () => {
  const { line, child } = await behindWire(helper);
  const parent = agentOf("Parent", async (task) => void (await task.delegate("far", line.url, "wait")));
  const { ann, call } = await operated(parent);
  const { id } = await ann.send("go");
  line.down = true;
  expect(await call("erase", { taskId: id })).toEqual({ tasks: 0, replies: 0, remaining: [id] });
  line.down = false;
  await expect.poll(async () => (await call("erase", { taskId: id })).tasks, { timeout: 30_000 }).toBe(1);
  expect((await child.only()).status.state).toBe("TASK_STATE_CANCELED");
});
