import { expect, test } from "vitest";
import { Overview } from "../../src/operator/queries.ts";
import { findTasks } from "../../src/operator/search.ts";
import { openTasks } from "../support/records.ts";
import { ADMIN, agentOf, bearer, operated, operatorAt } from "./support.ts";

const desk = agentOf("Desk", async (task) => {
  if (task.input.text === "fail") throw new Error("Out of stock");
  if (task.input.text === "ask") await task.ask("which", "Which?");
  if (task.input.text === "delegate") await task.delegate("help", "helper", "go");
});
const helper = agentOf("Helper", async () => {});

test("tasks are listed newest first across agents and callers, and filtered by each", async () => {
  const { ann, bob, as, ids, call } = await operated([desk, helper]);
  const done = await ann.send("go");
  const failed = await bob.send("fail");
  const asking = await ann.send("ask");
  const foreign = await as("cyd", "helper").send("go");
  const parent = await bob.send("delegate");
  const [child] = await ids();

  expect(await ids()).toEqual([child, parent.id, foreign.id, asking.id, failed.id, done.id]);
  expect(await ids({ agent: "helper" })).toEqual([child, foreign.id]);
  expect(await ids({ state: "Input-Required" })).toEqual([asking.id]);
  expect(await ids({ state: "TASK_STATE_FAILED" })).toEqual([failed.id]);
  expect(await ids({ state: "completed", agent: "desk" })).toEqual([parent.id, done.id]);
  expect(await ids({ caller: "bob" })).toEqual([child, parent.id, failed.id]);
  expect(await ids({ caller: "bob", state: "failed" })).toEqual([failed.id]);
  expect(await ids({ caller: "agent:desk" })).toEqual([child]);
  expect(await ids({ tenant: "other" })).toEqual([foreign.id]);
  expect(await ids({ caller: "cyd", tenant: "default" })).toEqual([]);
  expect(await ids({ caller: "ann\0" })).toEqual([]);

  const [hourAgo, inAnHour] = [-1, 1].map((hours) => new Date(Date.now() + hours * 3_600_000).toISOString());
  expect(await ids({ since: hourAgo, until: inAnHour })).toHaveLength(6);
  expect(await ids({ since: inAnHour })).toEqual([]);
  expect(await ids({ until: hourAgo })).toEqual([]);

  const first = await call("tasks?limit=2&caller=bob");
  const second = await call(`tasks?limit=2&caller=bob&cursor=${first.cursor}`);
  expect([first, second].map(({ tasks }) => tasks.map(({ id }) => id))).toEqual([[child, parent.id], [failed.id]]);
  expect(second.cursor).toBeUndefined();
});

test("a task is found by any id that its caller or the log shows", async () => {
  const { ann, ids, call } = await operated([desk, helper]);
  const parent = await ann.send("delegate", { contextId: 'order "7"', messageId: "m-1" });
  const failed = await ann.send("fail");
  const [child] = await ids({ agent: "helper" });
  const { traceId, requestId } = (await call(`tasks/${parent.id}`)).task;

  expect(await ids({ id: ` ${parent.id.toUpperCase()} ` })).toEqual([parent.id]);
  expect(await ids({ id: 'order "7"' })).toEqual([parent.id]);
  expect(await ids({ id: "m-1" })).toEqual([parent.id]);
  expect(await ids({ id: requestId })).toEqual([parent.id]);
  expect(await ids({ id: traceId })).toEqual([child, parent.id]);
  expect(await ids({ id: failed.status.message.metadata.reference })).toEqual([failed.id]);
  expect(await ids({ id: "m-" })).toEqual([]);
  expect(await ids({ id: "status" })).toEqual([]);
  const { id } = await ann.send("go", { messageId: "AB".repeat(16) });
  expect(await ids({ id: "AB".repeat(16) })).toEqual([id]);
  expect(await ids({ id: "\0%" })).toEqual([]);
});

test("a search by id finds each match once, across pages", async () => {
  const { store, add } = openTasks();
  const ids = Array.from({ length: 300 }, (_, at) => at.toString(16).padStart(8, "0")).reverse();
  const wanted = [0, 99, 100, 101, 201, 202, ids.length - 1].map((at) => ids[at]);
  const create = (id) => add(id, { chain: { requestId: wanted.includes(id) ? "needle" : "hay" } });
  await Promise.all(ids.map(create));
  const page = (cursor, limit) => findTasks(new Overview(store), { id: "needle" }, cursor, limit);
  const idsIn = (...pages) => pages.flatMap(({ tasks }) => tasks.map(({ id }) => id));
  const first = await page(undefined, 4);
  expect(idsIn(await page(undefined, 50))).toEqual(wanted);
  expect([idsIn(first), idsIn(await page(first.cursor, 4))]).toEqual([wanted.slice(0, 4), wanted.slice(4)]);
});

test("bad requests name their fault", async () => {
  const { ann, call } = await operated(desk);
  const { id } = await ann.send("ask");
  const cases = [
    ["tasks?state=done", undefined, 400, /state must be one of submitted, working/],
    ["tasks?limit=500", undefined, 400, /limit must be a whole number from 1 to 200/],
    ["tasks?agnet=desk", undefined, 400, /no option "agnet" \(there are: agent,/],
    ["tasks?since=yesterday", undefined, 400, /since must be/],
    ["tasks?agent=%00", undefined, 400, /agent must be an agent's id/],
    ["tasks?cursor=x", undefined, 400, /cursor must be a cursor that this server gave/],
    ["inbox?cursor=x", undefined, 400, /cursor must be a cursor that this server gave/],
    ["statistics?range=1y", undefined, 400, /range must be one of 1h, 24h/],
    ["tasks/a%00b/tree", undefined, 404, /was not found/],
    ["task", undefined, 404, /no route GET/],
    [`tasks/${id}/cancel`, {}, 400, /reason is required/],
    [`tasks/${id}/answer`, { questionId: "q" }, 400, /the body must have text or data/],
    [`tasks/${id}/answer`, { questionId: "q", text: "a" }, 400, /does not name the open question/],
    [`tasks/${id}/release`, {}, 400, /is input-required, and not held/],
    [`tasks/${id}/fail`, { reason: "r" }, 400, /not held/],
    [`tasks/${id}/resume`, {}, 400, /it is input-required, and has not failed/],
    [`tasks/${id}/retry-webhook`, { id: "w" }, 400, /no webhook "w" that was given up/],
    ["erase", {}, 400, /must have a taskId alone, or a contextId, a caller or both/],
    ["erase", { tenant: "default" }, 400, /a taskId alone/],
    ["erase", { taskId: id, caller: "ann" }, 400, /a taskId alone/],
  ];
  for (const [path, body, status, message] of cases) {
    await expect(call(path, body), path).rejects.toMatchObject({ status, message: expect.stringMatching(message) });
  }
  expect(await ann.state(id)).toBe("TASK_STATE_INPUT_REQUIRED");
});

test("only the admin token opens the API, and only on the console port", async () => {
  const { server } = await operated(desk);
  for (const token of ["ann".padEnd(32, "x"), "none"]) {
    const refused = operatorAt(server.consoleUrl, bearer(token));
    await expect(refused.call("tasks")).rejects.toMatchObject({ status: 401, code: "UNAUTHENTICATED" });
    await expect(refused.call("erase", { caller: "ann" })).rejects.toMatchObject({ status: 401 });
  }
  expect((await fetch(`${server.url}/api/tasks`, { headers: bearer(ADMIN) })).status).toBe(404);
  const response = await operatorAt(server.consoleUrl).request("server");
  expect(response.headers.get("cache-control")).toBe("no-store");
  expect(await response.json()).toMatchObject({ agents: [{ id: "desk", name: "Desk" }] });
});
