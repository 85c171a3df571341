/** One byte of one task's rows is changed while no server runs. */
import { expect, test } from "vitest";
import { execute } from "../formats/copies.ts";
import { ADMIN, operatorAt } from "../operator/support.ts";
import { errand } from "../support/process.ts";
import { rpc } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { newLocation } from "../support/stores.ts";
import { agentOf, LOOPBACK, webhook } from "../trust/support.ts";

const agent = agentOf(async (task) => {
  await task.sleep("nap", "2s");
  return "rested";
});

test.each([
  ["tasks", "record", '"caller":', '"cbller":'],
  ["tasks", "record", '"private"', '"private~'],
  ["task_rows", "body", '"until":', '"until"~'],
  ["journal", "body", '"private"', '"private~'],
  ["webhooks", "record", '"attempts":', '"attempts"~'],
])("damage in %s.%s (%s) stops that task alone, until it is repaired", async (table, column, good, bad) => {
  const store = newLocation({ lasts: true });
  const serve = () =>
    serveForTest(agent, { store, ...LOOPBACK, consolePort: 0, adminToken: ADMIN, push: { backoff: 20 } });
  const check = () => errand(["store", "check", "--store", store]).exited;
  const hook = await webhook();
  const first = await serve();
  const configuration = { returnImmediately: true, taskPushNotificationConfig: { url: hook.url } };
  const start = async (url) => {
    const message = {
      messageId: crypto.randomUUID(),
      contextId: "private",
      role: "ROLE_USER",
      parts: [{ text: "go" }],
    };
    return (await rpc(url).call("SendMessage", { message, configuration })).task.id;
  };
  const [id, other] = [await start(first.url), await start(first.url)];
  await hook.until("WORKING");
  await first.close();
  const change = (from, to) =>
    execute(
      store,
      `UPDATE ${table} SET ${column} = replace(${column}, '${from}', '${to}') WHERE ${table === "tasks" ? "id" : "task_id"} = '${id}'`,
    );
  await change(good, bad);

  const server = await serve();
  const [caller, operator] = [rpc(server.url), operatorAt(server.consoleUrl)];
  const later = await start(server.url);
  const pushed = () =>
    hook
      .taken()
      .flatMap(({ body }) => (body.statusUpdate?.status.state.endsWith("COMPLETED") ? body.statusUpdate.taskId : []));
  await expect.poll(pushed).toEqual(expect.arrayContaining([other, later]));
  await expect.poll(() => operator.call("inbox")).toMatchObject({ damaged: [{ taskId: id, table }] });
  expect(server.warnings).toContainEqual(expect.objectContaining({ taskId: id, table, level: "error" }));
  expect(JSON.stringify(server.warnings)).not.toContain("private");
  expect((await caller.call("ListTasks", {})).tasks.map((task) => task.id)).toEqual(
    expect.arrayContaining([other, later]),
  );
  expect((await operator.call("tasks")).tasks.map((task) => task.id)).toEqual([later, other, id]);
  expect(await check()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(new RegExp(`^(${table} +${id}.*\n)+$`)),
  });

  await server.close();
  await change(bad, good);
  expect(await check()).toMatchObject({ code: 0, stdout: "" });
  const repaired = await serve();
  await expect.poll(pushed).toContain(id);
  expect(await operatorAt(repaired.consoleUrl).call("inbox")).toMatchObject({ damaged: [] });
});

test.each([
  ["tasks", "record"],
  ["events", "body"],
  ["audit_log", "body"],
  ["replies", "record"],
])("damage in %s fails no later turn of its context, and its caller can be erased", async (table, column) => {
  const store = newLocation({ lasts: true });
  const chat = agentOf({
    reply: ({ text }) => (text === "hello" ? "Hello" : undefined),
    run: async (task) =>
      task.input.text === "wait" ? (await task.ask("go", "Go?")).text : `${(await task.conversation()).length}`,
  });
  const serve = () => serveForTest(chat, { store, consolePort: 0, adminToken: ADMIN });
  const first = await serve();
  await rpc(first.url).send("hello", { contextId: "private" });
  const { id } = await rpc(first.url).send("wait", { contextId: "private" });
  await first.close();
  await execute(store, `UPDATE ${table} SET ${column} = '~' || ${column}`);

  const server = await serve();
  expect((await rpc(server.url).send("count", { contextId: "private" })).status.state).toBe("TASK_STATE_COMPLETED");
  const page = operatorAt(server.consoleUrl).call(`tasks/${id}`);
  if (table === "tasks" || table === "audit_log") await expect(page).rejects.toThrow(`${id} has a damaged row`);
  else await page;
  const exported = await fetch(`${server.consoleUrl}/api/audit`, { headers: { authorization: `Bearer ${ADMIN}` } });
  const events = (await exported.text())
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).event);
  expect(events).toContain("ended");
  expect(events.filter((event) => event === "damaged")).toHaveLength(column === "record" ? 1 : 0);
  expect(await operatorAt(server.consoleUrl).call("erase", { caller: "anonymous" })).toEqual({
    tasks: 2,
    replies: 1,
    remaining: [],
  });
  expect(server.warnings.filter(({ level }) => level === "error")).toMatchObject([{ table }]);
  expect(JSON.stringify(server.warnings)).not.toContain("~");
});
