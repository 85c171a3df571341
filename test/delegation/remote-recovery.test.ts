/** Lost replies, outages and restarts, in one process. */
import { describe, expect, test } from "vitest";
import { mockServer, task } from "../client/support/mock.ts";
import { clerk, newScript } from "../client/support/script.ts";
import { recordsIn } from "../support/stores.ts";
import { agentOf, behindWire, dataOf, mockChild, newStore, parentOf, resultText, serving } from "./support.ts";
import { childrenIn, isCancel, isFirstMessage, pollChildren, settled } from "./wire.ts";

const warnings = ({ logs }) => logs.filter(({ level }) => level === "warn").map(({ message }) => message);

describe("when the reply to the first message is lost", () => {
  async function lostReply({ idempotency = true, a2aVersion = "1.0", contextId = undefined, resend = undefined }) {
    const { child, line } = await behindWire(clerk(newScript(), { idempotency }));
    const store = newStore();
    const parent = await serving(parentOf({ contextId, resend }), {
      store,
      registry: { child: { card: child.url, a2aVersion } },
    });
    if (contextId) await child.send("another's", { contextId });
    const hold = line.hold("reply", isFirstMessage);
    const { id } = await parent.start("ask");
    await hold.reached;
    const states = async () =>
      (await child.list()).tasks
        .filter(({ history }) => history[0].parts[0].text === "ask")
        .map(({ status }) => status.state);
    return { parent, id, hold, line, states, store };
  }
  const FINDABLE = [
    ["lists tasks and recognises no repeat", { idempotency: false }],
    ["lists them in a context that has others", { idempotency: false, contextId: "shared" }],
    ["recognises a repeat and lists nothing", { a2aVersion: "0.3" }],
  ];

  test.each(FINDABLE)("an agent that %s gets no second task", async (_, kind) => {
    const { parent, id, hold, states } = await lostReply(kind);
    hold.lose();
    await parent.until(id, "INPUT_REQUIRED");
    expect(await states()).toEqual(["TASK_STATE_INPUT_REQUIRED"]);
  });

  test.each(FINDABLE)("an agent that %s has its task found and canceled", async (_, kind) => {
    const { parent, id, states, store } = await lostReply(kind);
    await parent.cancel(id);
    await settled(store);
    expect(await states()).toEqual(["TASK_STATE_CANCELED"]);
  });

  test("an agent that does neither gets no second task, and the parent is told of the doubt", async () => {
    const { parent, id, hold, states } = await lostReply({ idempotency: false, a2aVersion: "0.3" });
    hold.lose();
    expect(dataOf(await parent.until(id, "COMPLETED"))).toMatchObject({ code: "IN_DOUBT" });
    expect(await states()).toHaveLength(1);
  });

  test("with resend, it gets a second task, and the log warns of it", async () => {
    const { parent, id, hold, states } = await lostReply({ idempotency: false, a2aVersion: "0.3", resend: true });
    hold.lose();
    await parent.until(id, "INPUT_REQUIRED");
    expect(await states()).toHaveLength(2);
    expect(warnings(parent.server)).toContainEqual(expect.stringContaining("may make a second child"));
  });
});

test("a first message that arrives after its parent's cancel makes a task that is canceled too", async () => {
  const { child, line } = await behindWire(clerk(newScript(), { idempotency: false }));
  const { start, cancel } = await serving(parentOf(), { registry: { child: child.url } });
  const hold = line.hold("request", isFirstMessage);
  const { id } = await start("ask");
  await hold.reached;
  await cancel(id);
  await expect.poll(() => line.count("ListTasks")).toBeGreaterThan(1);
  await hold.deliver();
  await child.until((await child.only()).id, "CANCELED");
});

test("a cancel waits for an unreachable child through a restart, and retention waits for the cancel", async () => {
  const { child, line } = await behindWire(clerk());
  const store = newStore();
  const options = { store, retention: 1, registry: { child: child.url } };
  const first = await serving(parentOf(), options);
  const [{ id }] = await Promise.all([first.send("ask"), first.send("echo")]);
  const paused = (await child.list({ status: "TASK_STATE_INPUT_REQUIRED" })).tasks[0];
  line.down = true;
  await first.cancel(id, { reason: "Plans changed" });
  await pollChildren(store, ([row]) => row.failures).toBeGreaterThan(0);
  await first.server.close();

  const second = await serving(parentOf(), options);
  await expect.poll(async () => (await recordsIn(store)).map((record) => record.id)).toEqual([id]);
  expect(await child.state(paused.id)).toBe("TASK_STATE_INPUT_REQUIRED");
  line.down = false;
  const { status } = await child.until(paused.id, "CANCELED");
  expect(status.message.metadata).toMatchObject({ reason: "Plans changed" });
  await expect.poll(() => recordsIn(store)).toEqual([]);
  expect(second.server.logs).toContainEqual(expect.objectContaining({ childId: paused.id, outcome: "canceled" }));
});

test("a graceful shutdown hears a first message out, cancels nothing, and the next server goes on", async () => {
  const script = newScript();
  const { child, line } = await behindWire(clerk(script, { idempotency: false }));
  const store = newStore();
  const options = { store, shutdownGrace: "1h", delegation: { quietAfter: "1h" }, registry: { child: child.url } };
  const first = await serving(parentOf(), options);
  const streaming = await first.start("stream");
  await pollChildren(store, ([row]) => row?.taskId).toBeDefined();
  const hold = line.hold("reply", isFirstMessage);
  const sending = await first.start("echo");
  await hold.reached;
  const closed = first.server.close();
  await expect.poll(line.open).toHaveLength(1);
  await hold.deliver();
  await closed;
  // The next server need not wait for the sync attempts' leases to run out.
  const left = (await childrenIn(store)).map(({ taskId, syncing }) => [typeof taskId, syncing]);
  expect(left).toEqual(Array(2).fill(["string", undefined]));
  await expect.poll(line.open).toEqual([]);

  const { until } = await serving(parentOf(), options);
  script.open();
  const ended = await Promise.all([streaming, sending].map(({ id }) => until(id, "COMPLETED")));
  expect(ended.map(resultText)).toEqual(["Northwind", "echo"]);
  expect([line.calls.filter(isFirstMessage).length, line.calls.filter(isCancel).length]).toEqual([2, 0]);
});

test("a shutdown does not wait for a card that never comes", async () => {
  const { url, calls } = await mockServer(() => {});
  const { start, server } = await serving(parentOf(), { shutdownGrace: "1h", registry: { child: url } });
  await start("go");
  await expect.poll(() => calls).toHaveLength(1);
  await Promise.all([server.close(), expect.poll(() => calls[0].closed).toBe(true)]);
});

test.each([500, 404, 522, 401, 503])("a child is not given up while a proxy answers %i for it", async (code) => {
  const { url } = await mockChild({
    SendStreamingMessage: (call) => call.events({ task: task("WORKING") }).end(),
    GetTask: (call) =>
      call.nth > 2 ? call.result(task("COMPLETED", "Done")) : call.send(code, "<html>Back soon</html>"),
    other: (call) => call.send(code, "<html>Back soon</html>"),
  });
  const { send } = await serving(parentOf(), { registry: { child: url } });
  expect((await send("go")).artifacts[0].parts).toEqual([{ text: "Done" }]);
});

test("an agent that refuses a context which it did not make is sent the message without one", async () => {
  const { url } = await mockChild({
    SendStreamingMessage: (call) =>
      call.params.message.contextId
        ? call.error(-32602, "Unknown contextId")
        : call.events({ task: task("COMPLETED", "Done") }).end(),
  });
  const { send } = await serving(parentOf(), { registry: { child: url } });
  expect(resultText(await send("go"))).toBe("Done");
});

test("a child whose agent has forgotten it is lost", async () => {
  const { url } = await mockChild({
    SendStreamingMessage: (call) => call.events({ task: task("WORKING") }).end(),
    other: (call) => call.error(-32001),
  });
  const store = newStore();
  const { send } = await serving(parentOf(), { store, registry: { child: url } });
  expect(dataOf(await send("go")).code).toBe("CHILD_LOST");
  await settled(store);
});

test("many children in parallel each run once, and share their parent's transactions", async () => {
  const child = await serving(agentOf("Echo", ({ input }) => input.text));
  const texts = Array.from({ length: 100 }, (_, at) => String(at));
  const fan = agentOf("Fan", async (task) => {
    const results = await Promise.all(texts.map((text) => task.delegate("one", "child", text)));
    return results.map(({ text }) => text).join();
  });
  const store = newStore();
  const { send } = await serving(fan, { store, registry: { child: child.url } });
  expect(resultText(await send("go"))).toBe(texts.join());
  expect((await child.list()).totalSize).toBe(texts.length);
  // Alone, each child would take four.
  expect((await recordsIn(store))[0].version).toBeLessThan(texts.length * 3);
  expect(await childrenIn(store)).toEqual([]);
});
