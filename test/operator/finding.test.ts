import { expect, test } from "vitest";
import { agentOf, operated } from "./support.ts";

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
