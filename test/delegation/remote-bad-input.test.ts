/** Children that misbehave. The parent does not catch, so its status is what its caller reads. */
import { expect, test } from "vitest";
import { agentMessage, chunk, mockServer, status, task } from "../client/support/mock.ts";
import { listen } from "../client/support/sockets.ts";
import { agentOf, costOf, EXTENSION, mockChild, newStore, serving, statusText } from "./support.ts";
import { settled, wire } from "./wire.ts";

const LIMITS = { delegateResultBytes: 200_000, requestBytes: 100_000 };
const HUGE = "x".repeat(300_000);
const KILO = "x".repeat(1000);

async function failureOf(url, options = {}) {
  const store = newStore();
  const parent = agentOf("Parent", (task) => task.delegate("job", url, "go", { patience: 300, ...options }));
  const { send, server } = await serving(parent, { store, limits: LIMITS });
  const ended = await send("go");
  expect(ended.status.state).toBe("TASK_STATE_FAILED");
  expect(JSON.stringify(ended)).not.toMatch(new RegExp(`127\\.0\\.0\\.1|:${new URL(url).port}\\b`));
  return { ended, code: ended.status.message.metadata?.code, text: statusText(ended), store, logs: server.logs };
}

test.each([
  ["is not listening", () => listen(() => {}).then((server) => server.close().then(() => server))],
  ["hangs up", () => listen((request) => request.destroy())],
  ["is always busy", () => mockChild({ other: (call) => call.send(503, "", { "retry-after": "3600" }) })],
  ["has no card", () => mockServer((call) => call.send(404))],
  ["has a card that is no card", () => mockServer((call) => call.send(200, "{ not"))],
])("an agent that %s is unreachable, and the log has its address", async (_, serve) => {
  const { url } = await serve();
  const { code, logs, store } = await failureOf(url);
  expect(code).toBe("UNREACHABLE");
  expect(JSON.stringify(logs)).toContain(url);
  await settled(store);
});

test("an agent whose card fails for a moment is waited for", async () => {
  const { url } = await mockChild({ SendStreamingMessage: (call) => call.events({ task: task("FAILED") }).end() });
  const flaky = await mockServer(async (call) =>
    call.nth === 1
      ? call.send(500, "<html>Starting</html>")
      : call.send(200, await (await fetch(url + call.method.slice(4))).json()),
  );
  expect((await failureOf(flaky.url, { patience: "1m" })).code).toBe("CHILD_FAILED");
});

test.each([
  ["HTML", (call) => call.send(200, "<html>Hello</html>"), "INVALID_AGENT_RESPONSE"],
  ["bytes", (call) => call.send(200, Buffer.from([255, 254])), "INVALID_AGENT_RESPONSE"],
  ["a task with no status", (call) => call.result({ task: { id: "t1" } }), "INVALID_AGENT_RESPONSE"],
  ["a redirect", (call) => call.send(307, "", { location: `${call.origin}/elsewhere` }), "INVALID_AGENT_RESPONSE"],
  ["too large a task", (call) => call.result({ task: task("COMPLETED", HUGE) }), "INVALID_AGENT_RESPONSE"],
  ["a body with no end", (call) => call.flood(), "INVALID_AGENT_RESPONSE"],
  ["a proxy's 405", (call) => call.send(405, "No"), "CHILD_REFUSED"],
  ["a proxy's 413", (call) => call.send(413, "No"), "CHILD_REFUSED"],
  ["an error with its address", (call) => call.error(-32603, `No database at ${call.origin}/db`), "CHILD_REFUSED"],
])("%s in reply to the message is a typed error", async (_, reply, code) => {
  expect((await failureOf((await mockChild({ other: reply })).url)).code).toBe(code);
});

/** A child that begins well, then sends `next(0)`, `next(1)` and so on for as long as it is listened to. */
function endless(next) {
  const stream = async (call) => {
    call.events({ task: task("WORKING") });
    for (let at = 0; !call.closed; at++) {
      const event = next(at);
      if (!event) return;
      call.events(event);
      if (at % 20 === 0) await new Promise((resolve) => call.response.write(": on\n\n", () => setImmediate(resolve)));
    }
  };
  return mockChild({
    SendStreamingMessage: stream,
    SubscribeToTask: stream,
    GetTask: (call) => call.result(task("WORKING")),
    CancelTask: (call) => call.result(task("CANCELED")),
  });
}
const update = (artifact, append = true) => ({
  artifactUpdate: {
    ...chunk("x", append).artifactUpdate,
    artifact: { artifactId: "a1", parts: [{ text: "x" }], ...artifact },
  },
});
const saying = (state, text) => ({
  statusUpdate: {
    ...status(state).statusUpdate,
    status: {
      state: `TASK_STATE_${state}`,
      message: agentMessage("m", { messageId: text.slice(0, 20), parts: [{ text }] }),
    },
  },
});

async function expectCanceled({ calls, methods }, store) {
  await settled(store);
  expect(methods()).toContain("CancelTask");
  await expect.poll(() => calls.filter(({ closed }) => !closed)).toEqual([]);
}

test.each([
  ["text", () => chunk(KILO)],
  ["metadata on its parts", () => update({ parts: [{ text: "x", metadata: { note: KILO } }] })],
  ["metadata on its artifact", (at) => update({ metadata: { [at]: KILO } })],
  ["artifacts with long descriptions", (at) => update({ artifactId: `a${at}`, description: KILO }, false)],
  ["one huge event", () => chunk(HUGE)],
  ["a huge question", () => saying("INPUT_REQUIRED", HUGE.slice(150_000))],
  ["events that are not A2A", () => ({ surprise: true })],
  ["events of another task", () => ({ statusUpdate: { ...status("WORKING").statusUpdate, taskId: "t2" } })],
])("a child that streams %s without end is given up and canceled", async (_, next) => {
  const child = await endless(next);
  const { code, store } = await failureOf(child.url, { relay: true });
  expect(code).toBe("INVALID_AGENT_RESPONSE");
  await expectCanceled(child, store);
});

test("a child cannot fill its parent's record with relayed artifacts", async () => {
  const child = await endless((at) => (at < 1500 ? update({ artifactId: `${at}` }, false) : undefined));
  const { code, text, ended } = await failureOf(child.url, { relay: true });
  expect([code, text]).toEqual(["INVALID_AGENT_RESPONSE", expect.stringContaining("1000 artifacts")]);
  expect(ended.artifacts).toHaveLength(1000);
});

test.each([
  ["says nothing more", () => undefined],
  ["reports progress for ever", (at) => saying("WORKING", `${at}`)],
  ["replaces its artifact for ever", () => chunk(KILO, false)],
])("a child that %s is canceled at the timeout", async (_, next) => {
  const child = await endless(next);
  const { code, store } = await failureOf(child.url, { relay: "progress", timeout: 700 });
  expect(code).toBe("TIMEOUT");
  await expectCanceled(child, store);
});

test.each([
  ["the card", () => mockServer(() => {})],
  ["the message", () => mockChild({ other: () => {} })],
])("an agent that never answers for %s ends in the timeout", async (_, serve) => {
  expect((await failureOf((await serve()).url, { timeout: 300 })).code).toBe("TIMEOUT");
});

test("a child that spends without end is stopped at its budget", async () => {
  const child = await endless((at) => ({
    statusUpdate: { ...status("WORKING").statusUpdate, metadata: { [EXTENSION]: { cost: { USD: at } } } },
  }));
  const { code, ended, store } = await failureOf(child.url, { budget: { USD: 5 } });
  expect([code, costOf(ended)]).toEqual(["BUDGET_EXCEEDED", { USD: 6 }]);
  await expectCanceled(child, store);
});

test.each([
  ["has ended", () => HUGE],
  ["works on", (task) => task.artifact("big", HUGE).then(() => task.sleep("long", "1d"))],
])("a child that is too large to read and %s is canceled, and then left alone", async (_, run) => {
  const child = await serving(agentOf("Big", run));
  const { code, store } = await failureOf(child.url);
  expect(code).toBe("INVALID_AGENT_RESPONSE");
  await settled(store);
  expect((await child.only()).status.state).toMatch(/COMPLETED|CANCELED/);
});

test("two servers that delegate to each other stop at the depth limit, with nothing left open", async () => {
  const back = await wire();
  const to = (name, url) => agentOf(name, (task) => task.delegate("on", url, "go"));
  const pong = await serving(to("Pong", back.url));
  const ping = await serving(to("Ping", pong.url), { limits: { delegationDepth: 4 } });
  back.port = Number(new URL(ping.url).port);
  const { status } = await ping.send("go");
  expect([status.state, status.message.metadata.code]).toEqual(["TASK_STATE_FAILED", "DEPTH_EXCEEDED"]);
  const tasks = [...(await ping.list()).tasks, ...(await pong.list()).tasks];
  expect(tasks.map((one) => one.status.state)).toEqual(Array(5).fill("TASK_STATE_FAILED"));
});
