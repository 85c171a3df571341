import { join } from "node:path";
import { expect, test } from "vitest";
import { serveOn } from "../bindings/support/callers.ts";
import { tempDir } from "../support/process.ts";
import { textOf } from "../support/rpc.ts";
import { gate } from "../support/server.ts";
import { adapted, echo, handlerFor, MIB, never, says, status } from "./support.ts";

const durable = (answer, options = {}, serving = {}) =>
  adapted(answer, { durable: true, backoff: 1, ...options }, serving);
const keys = ({ calls }) => calls.map(({ headers }) => headers["idempotency-key"]);
const inTurn =
  (...answers) =>
  (...args) =>
    answers.shift()(...args);

test("a message becomes a task, and a repeat of it calls the handler no more", async () => {
  const desk = await durable(echo);
  const task = await desk.send("Hi", { messageId: "m1" });
  expect(task).toMatchObject({
    status: { state: "TASK_STATE_COMPLETED" },
    artifacts: [{ name: "result", ...says("You said: Hi") }],
  });
  expect(await desk.send("Hi", { messageId: "m1" })).toEqual(task);
  expect(desk.handler.calls.map(({ body }) => body)).toEqual([{ message: task.history[0], contextId: task.contextId }]);
  expect(task.history[0].taskId).toBe(task.id);
});

test("what may pass is tried again, with the same key and body", async () => {
  const cut = (_, response) => void response.destroy();
  const desk = await durable(inTurn(status(500), status(503), status(429), status(409), cut, echo));
  expect(textOf((await desk.send("Hi")).artifacts[0])).toBe("You said: Hi");
  const [key] = keys(desk.handler);
  expect(key).toMatch(/^[\da-f-]{36}$/);
  expect(keys(desk.handler)).toEqual(Array(6).fill(key));
  expect(new Set(desk.handler.calls.map(({ body }) => JSON.stringify(body))).size).toBe(1);
});

test.each([
  ["keeps failing", status(502), 6, /HTTP 502/],
  ["refuses", status(400), 1, /HTTP 400/],
  ["returns nonsense", () => ({ parts: [] }), 1, /at least one part/],
])("a handler that %s fails the task with the reason", async (_, answer, attempts, message) => {
  const desk = await durable(answer);
  const { status } = await desk.send("Hi");
  expect([status.state, textOf(status.message)]).toEqual(["TASK_STATE_FAILED", expect.stringMatching(message)]);
  expect(desk.handler.calls).toHaveLength(attempts);
});

test("a slow handler is tried again too", async () => {
  const desk = await durable(never, { callTimeout: 20, retries: 1 });
  expect(textOf((await desk.send("Hi")).status.message)).toMatch(/did not answer within/);
  expect(desk.server.logs.filter(({ message }) => message === "An attempt failed")).toHaveLength(2);
});

test("an answer of exactly 1 MiB fits in the journal", async () => {
  const desk = await durable(() => says("x".repeat(MIB - 23)));
  expect(textOf((await desk.send("Hi")).artifacts[0])).toHaveLength(MIB - 23);
});

test("each answer to a question is a new call, with a new key and the history", async () => {
  const question = (words) => () => says(words, { inputRequired: true });
  const desk = await durable(inTurn(question("Where?"), question("When?"), echo));
  const asked = await desk.send("Book");
  expect(asked.status).toMatchObject({ state: "TASK_STATE_INPUT_REQUIRED", message: says("Where?") });
  expect(textOf((await desk.send("Leith", { taskId: asked.id })).status.message)).toBe("When?");
  expect(textOf((await desk.send("Monday", { taskId: asked.id })).artifacts[0])).toBe("You said: Monday");

  expect(new Set(keys(desk.handler)).size).toBe(3);
  const { message, contextId, history } = desk.handler.calls[2].body;
  expect([message.taskId, contextId]).toEqual([asked.id, asked.contextId]);
  expect(history.map((one) => `${one.role} ${textOf(one)}`)).toEqual([
    "ROLE_USER Book",
    "ROLE_AGENT Where?",
    "ROLE_USER Leith",
    "ROLE_AGENT When?",
  ]);
});

test("tasks wait for their turn, and a cancel closes a call or leaves the line", async () => {
  const { open, opened } = gate();
  const desk = await durable((call) => opened.then(() => echo(call)), { concurrency: 1 });
  const first = await desk.start("first");
  await expect.poll(() => desk.handler.calls.length).toBe(1);
  const [second, third] = [await desk.start("second"), await desk.start("third")];
  await desk.cancel(second.id);
  expect(desk.handler.calls).toHaveLength(1);
  expect((await desk.cancel(first.id)).status.state).toBe("TASK_STATE_CANCELED");
  await expect.poll(() => desk.handler.calls[0].open).toBe(false);
  open();
  await expect.poll(() => desk.state(third.id)).toBe("TASK_STATE_COMPLETED");
  expect(desk.handler.calls.map(({ body }) => textOf(body.message))).toEqual(["first", "third"]);
});

test("a call that a restart cut short is made again with its key", async () => {
  const store = join(tempDir(), "errand.db");
  const desk = await durable(inTurn(never, echo), {}, { store });
  const { id } = await desk.start("Hi");
  await expect.poll(() => desk.handler.calls.length).toBe(1);
  await desk.server.close();
  const next = await serveOn("JSONRPC", desk.agent, { store });
  await expect.poll(() => next.state(id)).toBe("TASK_STATE_COMPLETED");
  const [first, second] = keys(desk.handler);
  expect(second).toBe(first);
});

test("a webhook hears that the task has ended", async () => {
  const webhook = await handlerFor(() => "");
  const desk = await durable(echo, {}, { allowOutbound: ["127.0.0.1"] });
  await desk.send("Hi", {}, { taskPushNotificationConfig: { url: webhook.url } });
  await expect.poll(() => JSON.stringify(webhook.calls.at(-1)?.body ?? "")).toContain("TASK_STATE_COMPLETED");
});
