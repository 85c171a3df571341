import { fromExecutor } from "errand/integrations";
import { expect, test } from "vitest";
import { listen } from "../client/support/sockets.ts";
import { mockChild } from "../delegation/support.ts";
import { CARD, executorOf } from "../executor/executors.ts";
import { agentOf, operated, ZOE } from "./support.ts";

const events = (entries) => entries.map(({ event }) => event);

const desk = agentOf("Desk", async (task) => {
  const { text } = task.input;
  if (text === "delegate") return (await task.delegate("help", "helper", "go")).text;
  if (text === "auth") return void (await task.requireAuth("bank", "Sign in"));
  return (await task.ask("which", "Which?", { timeout: text, schema: { type: "string" } })).text;
});
const helper = agentOf("Helper", async (task) => {
  await task.cost({ amount: 2, currency: "EUR" });
  const { approved, by, relayedFrom } = await task.approve("pay", ["Pay?", { data: { eur: 40 } }], {
    timeout: "2h",
    scope: "boss",
  });
  return `${approved} ${by} ${relayedFrom}`;
});

test("the inbox has each question once, the most urgent first, and pages", async () => {
  const { ann, call } = await operated([desk, helper]);
  const [late, chain, soon] = [await ann.send("3h"), await ann.send("delegate"), await ann.send("1h")];
  const first = await call("inbox?limit=2");
  const second = await call(`inbox?limit=2&cursor=${first.cursor}`);
  expect([first.waiting, second.cursor]).toEqual([3, undefined]);
  expect([...first.questions, ...second.questions]).toMatchObject([
    {
      taskId: soon.id,
      kind: "ask",
      name: "which",
      parts: [{ text: "Which?" }],
      schema: { type: "string" },
      caller: { subject: "ann" },
    },
    { taskId: chain.id, kind: "approve", name: "pay", from: ["Helper"], scope: "boss" },
    { taskId: late.id },
  ]);
  const { askedAt, deadline } = first.questions[0];
  expect(Date.parse(deadline) - Date.parse(askedAt)).toBe(3_600_000);

  await ann.send("That one", { taskId: soon.id });
  await ann.call("CancelTask", { id: late.id });
  expect(await call("inbox")).toMatchObject({ waiting: 1, questions: [{ taskId: chain.id }] });
});

test("an approval goes down the chain, and the audit has exactly what was approved and by whom", async () => {
  const { ann, call, until, audit, ids, request } = await operated([desk, helper]);
  const { id } = await ann.send("delegate", { messageId: "m-1" });
  const [{ id: questionId }] = (await call("inbox")).questions;
  await call(`tasks/${id}/answer`, { questionId, data: { approved: true, note: "Fine\n" } });
  await expect(call(`tasks/${id}/answer`, { questionId, text: "no" })).rejects.toMatchObject({ status: 400 });
  await until(id, "COMPLETED");
  expect((await ann.get(id)).artifacts[0].parts).toEqual([{ text: "true agent:desk operator:Zoë" }]);

  const [child] = await ids({ agent: "helper" });
  const answered = {
    event: "answered",
    question: { kind: "approve", name: "pay", parts: [{ text: "Pay?" }, { data: { eur: 40 } }] },
    answer: [{ data: { approved: true, note: "Fine\n" } }],
    approved: true,
  };
  expect(await audit(id)).toMatchObject([
    { event: "accepted", taskId: id, agent: "desk", by: { subject: "ann" }, messageId: "m-1" },
    { event: "delegated", delegation: { name: "help", agent: "helper" } },
    { ...answered, by: ZOE },
    { event: "delegation-ended", delegation: { childId: child, outcome: "completed", cost: { EUR: 2 } } },
    { event: "ended", state: "TASK_STATE_COMPLETED", totalCost: { EUR: 2 } },
  ]);
  expect(await audit(child)).toMatchObject([
    { event: "accepted", parentTaskId: id, by: { subject: "agent:desk", onBehalfOf: "ann" } },
    { ...answered, by: { subject: "agent:desk" }, relayedFrom: "operator:Zoë" },
    { event: "ended" },
  ]);
  const lines = (await (await request("audit?caller=ann")).text()).split("\n");
  expect(lines).toEqual(
    [...(await audit(child)), ...(await audit(id))].map((entry) => JSON.stringify(entry)).concat(""),
  );
});

test("the link that takes a credential is shown nowhere", async () => {
  const parent = agentOf("Parent", async (task) => void (await task.delegate("in", "desk", "auth")));
  const { ann, call, ids, request, until } = await operated([parent, desk]);
  const { id, status } = await ann.send("go");
  const token = status.message.metadata.question.url.split("/").at(-1);
  const all = async () => {
    const paths = (await ids()).flatMap((one) => ["", "/tree", "/content"].map((end) => `tasks/${one}${end}`));
    return (
      await Promise.all([...paths, "tasks", "inbox", "audit"].map(async (path) => (await request(path)).text()))
    ).join();
  };
  expect(await all()).toContain("Sign in");
  expect(await all()).not.toContain(token);
  const [{ id: questionId }] = (await call("inbox")).questions;
  await expect(call(`tasks/${id}/answer`, { questionId, text: "s3cret" })).rejects.toMatchObject({
    message: expect.not.stringContaining(token),
  });
  await call(`tasks/${id}/answer`, { questionId, data: { approved: false } });
  await until(id, "FAILED");
  expect(await all()).not.toMatch(new RegExp(`${token}|s3cret`));
});

test("a cancel takes the tree with it, and each task's audit says who and why", async () => {
  const { ann, call, until, audit, ids } = await operated([desk, helper]);
  const { id } = await ann.send("delegate");
  const [child] = await ids({ agent: "helper" });
  expect(await call(`tasks/${id}/cancel`, { reason: "Fraud" })).toMatchObject({
    task: { state: "TASK_STATE_CANCELED" },
  });
  await until(child, "CANCELED");
  await expect
    .poll(async () => events(await audit(id)))
    .toEqual(["accepted", "delegated", "canceled", "ended", "delegation-ended"]);
  expect((await audit(id))[2]).toMatchObject({ by: ZOE, reason: "Fraud" });
  expect((await audit(child))[1]).toMatchObject({ event: "canceled", relayedFrom: "operator:Zoë", reason: "Fraud" });
  await expect(call(`tasks/${id}/cancel`, { reason: "Again" })).rejects.toMatchObject({ code: "TASK_NOT_CANCELABLE" });
});

test("a failed task is resumed once, for its own caller, from its last checkpoint", async () => {
  const ran = [];
  const agent = agentOf("Desk", async (task) => {
    await task.step("reserve", () => ran.push("reserve"));
    await task.step("pay", () => (ran.push("pay") < 3 ? Promise.reject(new Error("Bank down")) : 1));
    return `${task.input.text} for ${task.caller.subject}`;
  });
  const { ann, call, until, audit } = await operated(agent);
  const failed = await ann.send("Booked");
  const [one, two] = await Promise.all([1, 2].map(() => call(`tasks/${failed.id}/resume`, {})));
  const { id } = one.task;
  await until(id, "COMPLETED");
  expect([two.task.id, ran]).toEqual([id, ["reserve", "pay", "pay"]]);
  expect(await ann.get(id)).toMatchObject({
    contextId: failed.contextId,
    artifacts: [{ parts: [{ text: "Booked for ann" }] }],
  });
  const resumed = { event: "resumed", by: ZOE, from: failed.id, as: id };
  expect(await audit(failed.id)).toMatchObject([{ event: "accepted" }, { event: "ended" }, resumed]);
  expect(await audit(id)).toMatchObject([{ event: "accepted" }, resumed, { event: "ended" }]);
});

test("a held task is in the inbox, to be released or failed", async () => {
  let changed = false;
  const agent = agentOf("Desk", async (task) => {
    if (changed) return;
    await task.step("look", () => 1);
    await task.ask("which", "Which?");
  });
  const { ann, call, until, audit } = await operated(agent);
  const [kept, lost] = [await ann.send("go"), await ann.send("go")];
  changed = true;
  for (const { id } of [kept, lost]) await ann.send("That", { taskId: id });
  expect((await call("inbox")).held).toMatchObject([
    { id: kept.id, held: expect.stringContaining('step "look"') },
    { id: lost.id },
  ]);
  const { actions, timeline } = await call(`tasks/${kept.id}`);
  expect(actions).toEqual(["release", "fail", "cancel"]);
  expect(timeline.find(({ kind }) => kind === "question")).toMatchObject({ outcome: "answered", by: "ann" });

  await call(`tasks/${lost.id}/fail`, { reason: "The old code is gone" });
  changed = false;
  await call(`tasks/${kept.id}/release`, {});
  await until(kept.id, "COMPLETED");
  expect((await ann.get(lost.id)).status).toMatchObject({
    state: "TASK_STATE_FAILED",
    message: { parts: [{ text: "The task was failed by its operator: The old code is gone" }] },
  });
  expect((await audit(kept.id)).slice(2, 4)).toMatchObject([{ event: "held" }, { event: "released", by: ZOE }]);
  expect((await audit(lost.id))[3]).toMatchObject({
    event: "failed-by-operator",
    by: ZOE,
    reason: "The old code is gone",
  });
  expect((await call("inbox")).held).toEqual([]);
});

test("a dead webhook is in the inbox, and its retry and its tries are on record", async () => {
  let status = 500;
  const { url: origin } = await listen((_request, response) => response.writeHead(status).end());
  const { ann, call, audit, spans } = await operated(desk, { push: { retries: 1, backoff: 1 } });
  const { id } = await ann.send("1h");
  await ann.call("CreateTaskPushNotificationConfig", { taskId: id, id: "w", url: `${origin}/hush`, token: "hush" });
  await ann.send("That", { taskId: id });
  const dead = { taskId: id, id: "w", destination: origin, pending: 3, error: "The receiver answered HTTP 500." };
  await expect.poll(async () => (await call("inbox")).deadWebhooks).toMatchObject([dead]);

  status = 204;
  await call(`tasks/${id}/retry-webhook`, { id: "w" });
  await expect
    .poll(async () => (await call(`tasks/${id}`)).webhooks)
    .toEqual([{ id: "w", destination: origin, state: "idle", delivered: 3 }]);
  const [{ attempts }] = await spans(id, "webhook");
  expect(attempts.map(({ outcome }) => outcome)).toEqual(["failed", "failed", "done", "done", "done"]);
  expect((await audit(id)).at(-1)).toMatchObject({ event: "webhook-retried", by: ZOE, webhookId: "w" });
  expect(JSON.stringify(await call(`tasks/${id}`))).not.toContain("hush");
});

test("an executor is told of a cancel, and is not offered a resume", async () => {
  const executor = executorOf((out, { userMessage }) => out.snapshot(userMessage.parts[0].content.value, "So"));
  const { ann, call } = await operated(fromExecutor(executor, CARD));
  const [paused, failed] = [await ann.send("INPUT_REQUIRED"), await ann.send("FAILED")];
  await call(`tasks/${paused.id}/cancel`, { reason: "Fraud" });
  await expect.poll(() => executor.cancels).toEqual([paused.id]);
  expect((await call(`tasks/${failed.id}`)).actions).toEqual([]);
  await expect(call(`tasks/${failed.id}/resume`, {})).rejects.toThrow("its agent keeps no checkpoints");
});

test("a child's question is in the inbox whatever deadline it names", async () => {
  const metadata = { questionId: "q", question: { deadline: "0001-01-01T00:00:00Z" } };
  const message = { messageId: "m", role: "ROLE_AGENT", parts: [{ text: "Which?" }], metadata };
  const task = { id: "t", contextId: "c", status: { state: "TASK_STATE_INPUT_REQUIRED", message } };
  const child = await mockChild(
    { SendMessage: (call) => call.result({ task }), GetTask: (call) => call.result(task) },
    {},
  );
  const { ann, call } = await operated(
    agentOf("Desk", async (one) => void (await one.delegate("far", child.url, "go"))),
  );
  const { id } = await ann.send("go");
  expect(await call("inbox")).toMatchObject({ waiting: 1, questions: [{ taskId: id }] });
});
