/** What an executor gains from Errand's server. */
import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { fromExecutor } from "errand/integrations";
import { expect, onTestFinished, test, vi } from "vitest";
import after from "../../examples/executor/after.ts";
import { underTest } from "../support/agent.ts";
import { rpc, textOf, userMessage } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { newLocation } from "../support/stores.ts";
import { LOOPBACK, secretOf, webhook } from "../trust/support.ts";
import { CARD, executorOf, forever, said } from "./executors.ts";

async function served(executor, serverOptions, options) {
  const server = await serveForTest(fromExecutor(executor, CARD, options), serverOptions);
  return { ...rpc(server.url), server };
}

function greeter(door) {
  return executorOf(async (out, { userMessage }) => {
    await door?.opened;
    if (said(userMessage) === "hello") return out.reply("Hello to you");
    out.open();
    out.status("COMPLETED");
  });
}

test("the guide's executor does the same before and after", async () => {
  vi.stubEnv("PORT", "0");
  const { default: before } = await import("../../examples/executor/before.ts");
  onTestFinished(() => void before.close().closeAllConnections());
  if (!before.listening) await once(before, "listening");
  for (const url of [`http://127.0.0.1:${before.address().port}`, (await serveForTest(after)).url]) {
    const { id, status } = await rpc(url).send("A vase");
    expect(textOf(status.message)).toBe("Where to?");
    expect(textOf((await rpc(url).send("Oslo", { taskId: id })).artifacts[0])).toBe("A vase, to Oslo");
  }
});

test.each(["hello", "work"])(
  "a retry of %s never reaches the executor: at once, later, or after a restart",
  async (text) => {
    const [door, store] = [gate(), newLocation({ lasts: true })];
    const executor = greeter(door);
    const request = { message: userMessage(text) };
    const first = await served(executor, { store });
    const together = Promise.all([1, 2, 3].map(() => first.call("SendMessage", request)));
    await expect.poll(() => executor.calls).toHaveLength(1);
    door.open();
    const results = [...(await together), await first.call("SendMessage", request)];
    await first.server.close();
    results.push(await (await served(executor, { store })).call("SendMessage", request));
    expect(Object.keys(results[0])).toEqual([text === "hello" ? "message" : "task"]);
    expect(results).toEqual(Array(5).fill(results[0]));
    expect(executor.calls).toHaveLength(1);
  },
);

test("a direct Message is listed as a completed task, and a list has the history and metadata that GetTask has", async () => {
  const agent = await served(
    executorOf((out, { userMessage }) => {
      if (said(userMessage) === "hello") return out.reply("Hello to you");
      out.status("WORKING", "Under way", { metadata: { step: 1 } });
      out.status("COMPLETED", "Done");
    }),
  );
  await agent.send("hello");
  const task = await agent.send("work");
  const { tasks } = await agent.call("ListTasks", {});
  expect(tasks.find(({ id }) => id === task.id)).toEqual(task);
  expect(tasks.map(({ status }) => textOf(status.message)).sort()).toEqual(["Done", "Hello to you"]);
});

test("a parent that delegates to it gets its Message, or its question", async () => {
  const run = async (task) => (await task.delegate("child", task.input.text, "hello")).text;
  const parent = underTest(run, { agents: [fromExecutor(greeter(), CARD), after] });
  expect((await parent.send("clerk")).text).toBe("Hello to you");
  const task = await parent.send("shipping");
  expect(task.status).toContain("Where to?");
  expect((await parent.answer(task, "Oslo")).text).toBe("hello, to Oslo");
});

test("the user is the server's caller", async () => {
  const executor = greeter();
  const authenticate = () => ({ tenant: "acme", subject: "ada", scopes: ["orders"] });
  const { server } = await served(executor, { authenticate });
  await rpc(server.url, { authorization: `Bearer ${secretOf("ada")}` }).send("work");
  const { tenant, user, state } = executor.calls[0].context;
  expect([tenant, state.get("headers")]).toEqual(["acme", {}]);
  expect(user).toMatchObject({ isAuthenticated: true, userName: "ada", scopes: ["orders"] });
});

test("a webhook gets each artifact whole, also one with no lastChunk that grows over two turns", async () => {
  const executor = executorOf((out, { task }) => {
    for (const text of task ? ["c", "d"] : ["a", "b"]) out.artifact("letters", text, { append: text !== "a" });
    out.status(task ? "COMPLETED" : "INPUT_REQUIRED");
  });
  const [agent, hook] = [await served(executor, LOOPBACK), await webhook()];
  const configuration = { taskPushNotificationConfig: { url: hook.url } };
  const { task } = await agent.call("SendMessage", { message: userMessage("go"), configuration });
  await agent.send("more", { taskId: task.id });
  await hook.until("COMPLETED");
  expect(hook.outline().slice(2)).toEqual(["artifact ab", "INPUT_REQUIRED", "WORKING", "artifact abcd", "COMPLETED"]);
});

test("a pause holds no slot and no memory", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const held = [];
  const executor = {
    async execute(context, bus) {
      held.push(new WeakRef(context), new WeakRef(bus));
      await executorOf((out) => out.status("INPUT_REQUIRED", "Which?")).execute(context, bus);
    },
    async cancelTask() {},
  };
  const agent = await served(executor, { concurrency: 1 });
  for (const text of ["a", "b", "c"]) await agent.send(text);
  const alive = () => {
    collectGarbage();
    return held.filter((one) => one.deref()).length;
  };
  expect(held).toHaveLength(6);
  await expect.poll(alive, { interval: 100 }).toBe(0);
});

test("a shutdown lets a turn finish within its grace", async () => {
  const [door, store] = [gate(), newLocation({ lasts: true })];
  const executor = executorOf(async (out, { task }) => {
    out.open();
    await door.opened;
    out.status(task ? "COMPLETED" : "INPUT_REQUIRED", "So");
  });
  const first = await served(executor, { store, shutdownGrace: "1m" });
  const { id } = await first.start("go");
  const closed = first.server.close();
  await expect.poll(() => first.start("refused").catch(() => "closing")).toBe("closing");
  door.open();
  await closed;
  const second = await served(executor, { store });
  await expect.poll(() => second.state(id)).toBe("TASK_STATE_INPUT_REQUIRED");
  expect((await second.send("on", { taskId: id })).status.state).toBe("TASK_STATE_COMPLETED");
  expect(executor.calls.filter(({ taskId }) => taskId === id)).toHaveLength(2);
  expect(executor.cancels).toEqual([]);
});

test.each([
  [false, "FAILED", { calls: 1, cancels: 1 }],
  [true, "COMPLETED", { calls: 2, cancels: 0 }],
])("a turn that outlasts the grace, with rerun: %s, ends as %s", async (rerun, state, counts) => {
  const store = newLocation({ lasts: true });
  const executor = executorOf(async (out) => {
    out.open();
    if (executor.calls.length === 1) await forever();
    out.status("COMPLETED");
  });
  const first = await served(executor, { store }, { rerun });
  const { id } = await first.start("go");
  await first.server.close();
  const second = await served(executor, { store }, { rerun });
  await expect.poll(() => second.state(id)).toBe(`TASK_STATE_${state}`);
  expect({ calls: executor.calls.length, cancels: executor.cancels.length }).toEqual(counts);
});
