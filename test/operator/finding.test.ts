import { expect, test } from "vitest";
import { rpc } from "../support/rpc.ts";
import { newLocation, rowsIn } from "../support/stores.ts";
import { agentOf, bearer, operated, operatorAt, ZOE } from "./support.ts";

const till = agentOf("Till", {
  version: "2.0.0",
  async run(task) {
    if (task.input.text.startsWith("!")) throw new Error(task.input.text.slice(1));
  },
});
const front = agentOf("Front", (task) => task.delegate("pay", "till", task.input.text).then(() => {}));

test("search takes what people paste", async () => {
  const { as, ids } = await operated([till, front]);
  const top = await as("ann", "front").send("!Out of stock", { messageId: "Order-7" });
  const [child] = await ids({ agent: "till" });
  const [reference] = /(?<=reference )[\da-f-]{36}/.exec(top.status.message.parts[0].text);
  for (const id of [`${reference}.`, reference.toUpperCase(), `under the reference ${reference}.`])
    expect(await ids({ id }), id).toEqual([child, top.id]);
  const short = top.id.slice(-8);
  for (const id of [
    short,
    `Front ${short.toUpperCase()}`,
    `"${top.id}",`,
    `http://x/#/tasks/${top.id}/audit`,
    "ORDER-7.",
  ])
    expect(await ids({ id }), id).toEqual([top.id]);
  const logLine = JSON.stringify({ taskId: child, traceId: "ab".repeat(16), error: `No order ${crypto.randomUUID()}` });
  expect(await ids({ id: logLine })).toEqual([child]);
});

test("the list has inputs, causes and chains, and failures are grouped by cause", async () => {
  const { ann, as, call, ids } = await operated([till, front]);
  const first = await ann.send("!No order 17 (HTTP 404)");
  const second = await ann.send("!No order A-9 (HTTP 404)");
  await ann.send("!No order 17 (HTTP 503)");
  const top = await as("ann", "front").send(`long "${"é\n".repeat(5000)}`);
  await call(`tasks/${first.id}/resume`, {});
  await expect.poll(() => ids({ state: "failed" })).toHaveLength(4);

  const { tasks } = await call("tasks?top=true");
  expect(tasks).toHaveLength(5);
  expect(tasks[0]).toMatchObject({ input: "!No order 17 (HTTP 404)", cause: "Error: No order 17 (HTTP 404)" });
  expect(tasks[1]).toMatchObject({ id: top.id, children: 1, input: expect.stringMatching(/^long "é\n.{290,}…$/s) });
  expect((await call(`tasks?parent=${top.id}`)).tasks).toMatchObject([{ agent: "till", delegatedBy: top.id }]);
  expect(await ids({ resumed: true })).toEqual([first.id]);
  expect(await ids({ resumed: false, state: "completed" })).toEqual([]);
  expect(await call("totals?version=2.0.0")).toEqual({
    total: 5,
    states: { TASK_STATE_FAILED: 4, TASK_STATE_COMPLETED: 1 },
  });

  const { causes, total } = await call("failures");
  expect([total, ...causes.map(({ count, notResumed }) => [count, notResumed])]).toEqual([2, [3, 2], [1, 1]]);
  expect(await ids({ cause: causes[0].cause, resumed: false })).toEqual([tasks[0].id, second.id]);
  expect(await call("failures?caller=bob")).toEqual({ causes: [], total: 0 });
});

test("a chain's top shows the error of its child, and addresses do not split a cause", async () => {
  const top = agentOf("Top", (task) => task.delegate("on", "front", task.input.text).then(() => {}));
  const { as, call } = await operated([top, front, till]);
  for (const text of [
    "ann@example.com at https://mail.example/to/ann",
    "bob@example.org at https://mail.example/to/bob?x",
  ])
    await as("ann", "top").send(`!No mailbox for ${text}`);
  await as("ann", "till").send("!No mailbox for ann@example.com at https://other.example/to/ann");
  expect((await call("tasks?top=true&agent=top")).tasks.map(({ cause }) => cause)).toEqual([
    "In till: Error: No mailbox for bob@example.org at https://mail.example/to/bob?x",
    "In till: Error: No mailbox for ann@example.com at https://mail.example/to/ann",
  ]);
  expect((await call("failures?agent=till")).causes.map(({ count }) => count)).toEqual([2, 1]);
  expect((await call("failures?agent=top")).causes).toMatchObject([
    { count: 2, text: expect.stringMatching(/^An error in till/) },
  ]);
});

test("a secret in an input or a cause is masked, and the caller is not shown the cause", async () => {
  const { ann, call } = await operated(till);
  const task = await ann.send("!Cannot reach https://app:hunter2hunter2@db.example.com/orders");
  expect(JSON.stringify(task.status)).not.toContain("Cannot reach");
  const shown = JSON.stringify([await call("tasks"), await call("failures")]);
  expect(shown).toContain("Cannot reach");
  expect(shown).not.toContain("hunter2");
});

test("a dry run of an erasure counts its tasks and their users, and erases nothing", async () => {
  const { as, call, ids } = await operated([till, front]);
  const top = await as("ann", "front").send("go");
  await as("bob", "front").send("go");
  const count = (what) => call("erase", { ...what, dryRun: true });
  expect(await count({ taskId: top.id })).toEqual({ tasks: 2, replies: 0, unfinished: 0, users: 1 });
  expect(await count({ caller: "ann" })).toMatchObject({ tasks: 2, users: 1 });
  expect(await count({ caller: "agent:front" })).toMatchObject({ tasks: 2, users: 2 });
  expect(await ids()).toHaveLength(4);
});

test("a trace, a remote parent and each open question are found, as they are pasted", async () => {
  const asker = agentOf("Asker", (task) => task.ask("which", "Which?").then(() => {}));
  const both = agentOf("Both", async (task) => {
    await Promise.all(["a", "b"].map((name) => task.delegate(name, "asker", "go")));
  });
  const { server, ann, as, ids, call } = await operated([asker, both]);
  const trace = "0af7651916cd43dd8448eb211c80319c";
  const traceparent = `00-${trace}-b7ad6b7169203331-01`;
  const traced = await rpc(server.url, { ...bearer("ann".padEnd(32, "x")), traceparent }).send("go");
  for (const id of [
    traceparent,
    trace.toUpperCase(),
    `https://traces.example.com/trace/${trace}?x=1`,
    `traceId=${trace},`,
  ])
    expect(await ids({ id }), id).toEqual([traced.id]);

  const { questionId } = traced.status.message.metadata;
  expect(await ids({ id: questionId })).toEqual([traced.id]);
  await ann.send("this", { taskId: traced.id });
  expect(await ids({ id: questionId })).toEqual([]);

  const top = await as("ann", "both").send("go");
  await expect.poll(async () => (await call(`tasks/${top.id}`)).questions).toHaveLength(2);
  for (const { id } of (await call(`tasks/${top.id}`)).questions) expect(await ids({ id })).toEqual([top.id]);

  const far = await operated(asker);
  const agent = { card: far.server.url, auth: `Bearer ${"ann".padEnd(32, "x")}` };
  const near = await operated(
    agentOf("Near", (task) => task.delegate("far", "far", "go").then(() => {})),
    { registry: { far: agent } },
  );
  expect(await far.ids({ id: (await near.ann.send("go")).id })).toHaveLength(1);
});

test("a search and chosen ids both limit a bulk action", async () => {
  const { ann, call } = await operated(till);
  const [one, other] = [await ann.send("!A"), await ann.send("!B")];
  const matched = async (ids) => {
    const filter = { id: one.status.message.metadata.reference, ids };
    return (await call("bulk", { action: "resume", filter, dryRun: true })).matched;
  };
  expect([await matched([one.id, other.id]), await matched([other.id])]).toEqual([1, 0]);
});

test("a preview is audited once for each operator who is shown it, and goes with its task", async () => {
  const store = newLocation({ lasts: true });
  const { server, ann, call, request } = await operated(till, { store });
  const [older, newer] = [await ann.send("My address"), await ann.send("My number")];
  const previews = async ({ id }) => (await call(`tasks/${id}/audit`)).previews;
  expect((await call("tasks?previews=false")).tasks.map(({ input }) => input)).toEqual([undefined, undefined]);
  expect(await previews(newer)).toEqual([]);

  await Promise.all([call("tasks?limit=1"), call("tasks?limit=1")]);
  await operatorAt(server.consoleUrl).call("tasks?limit=1");
  const read = { event: "content-read", what: "preview", taskId: newer.id };
  const expected = [ZOE, { ...ZOE, subject: "operator" }].map((by) => expect.objectContaining({ ...read, by }));
  expect(await previews(newer)).toEqual(expect.arrayContaining(expected));
  expect([await previews(newer), await previews(older)].map(({ length }) => length)).toEqual([2, 0]);
  const lines = (await (await request("audit")).text()).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toEqual(expect.arrayContaining(expected));

  await call("erase", { taskId: newer.id });
  await server.close();
  expect(await rowsIn(store, "SELECT 1 FROM preview_reads")).toEqual([]);
});
