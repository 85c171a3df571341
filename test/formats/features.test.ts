/** Every release reads the tasks of features.mjs from every frozen store, and carries each on to its right end. */
import { expect, test } from "vitest";
import { bearer, operatorAt } from "../operator/support.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { rowsIn } from "../support/stores.ts";
import { webhook } from "../trust/support.ts";
import { TOKEN } from "./agents.mjs";
import { copyOfFeatures, execute, SINCE_2 } from "./copies.ts";
import { featureAgents, LARGE, optionsFor } from "./features.mjs";
import { FRAMEWORKS } from "./models.mjs";
import { BYSTANDER, readAll } from "./read-all.mjs";

const LONG = { timeout: 240_000 };
const PATIENT = { timeout: 60_000, interval: 50 };

test.each(SINCE_2)("format %s gives back the audit, steps and content of every task", LONG, async (format) => {
  const { store, ids, read } = await copyOfFeatures(format);
  const server = await serveForTest(BYSTANDER, optionsFor(store));
  expect(await readAll(server, ids)).toMatchObject(read);

  expect(read.streaming.content.artifacts.map(textOf)).toEqual(["done", "Once upon a "]);
  expect(Buffer.from(read.files.content.artifacts[1].parts[0].raw, "base64").equals(Buffer.alloc(LARGE, 7))).toBe(true);
  expect(read.remembered.audit.previews).toHaveLength(1);
  expect(read.erased.entries.at(-1)).toMatchObject({ event: "erased" });
  expect(await operatorAt(server.consoleUrl).call("inbox")).toMatchObject({
    held: [{ id: ids.held }],
    deadWebhooks: [{ taskId: ids.secrets }],
    damaged: [{ taskId: ids.damaged }],
  });
});

test.each(SINCE_2)("the open tasks of format %s go on, and repeat no effect", LONG, async (format) => {
  const { store, ids, given, jobId } = await copyOfFeatures(format);
  // As if no server had run for years, so that the schedule has missed a tick on any day.
  await execute(store, `UPDATE marks SET value = 0 WHERE key LIKE '["schedule"%'`);
  const effects = [];
  const agents = featureAgents((what, key) => effects.push([what, key]) && "done later");
  const registry = {};
  const server = await serveForTest(agents, { ...optionsFor(store), registry });
  Object.assign(registry, { remote: { card: `${server.url}/agents/children`, auth: `Bearer ${TOKEN}` } });
  const operator = operatorAt(server.consoleUrl);

  const clientFor = async (id) => {
    const { agent } = (await operator.call(`tasks/${id}`)).task;
    return rpc(`${server.url}/agents/${agent}`, bearer(TOKEN));
  };
  const answer = async (taskId, text) => (await clientFor(taskId)).start(text, { taskId });
  const go = (id) => server.sendEvent(id, "go", "went");
  /** A stored link has the address of the server that made it. */
  const post = async (link, body, headers = {}) => {
    const response = await fetch(server.url + new URL(link).pathname, { method: "POST", body, headers });
    expect(response.ok, await response.text()).toBe(true);
  };
  const endsWith = async (id, ...texts) => {
    const client = await clientFor(id);
    await expect.poll(() => client.state(id), PATIENT).toBe("TASK_STATE_COMPLETED");
    expect((await client.get(id)).artifacts.slice(-texts.length).map(textOf)).toEqual(texts);
  };

  await post(given.invoice, new URLSearchParams({ amount: "11" }), { "x-signature": "ok" });
  await endsWith(ids.events, "11,ship,read correction,unread correction,true,0,22,ok");

  await answer(ids.remembering, "yes");
  await endsWith(ids.remembering, "hello; Paris,Rome; Rome");
  const later = await (await clientFor(ids.remembering)).start("Bern", { contextId: "trip" });
  await endsWith(later.id, "hello; Oslo,Paris,Rome; Oslo");

  // Both slots of the rate are taken for a hundred years, so this task must have no effect.
  await (await clientFor(ids.running)).start("over the rate");
  for (const id of [ids.running, ids.limited, ids.sleeping, ids.retrying]) await endsWith(id, "done later");
  await endsWith(ids.streaming, "done", "Once upon a time");
  await go(ids.first);
  await endsWith(ids.queued, "done later");

  await expect.poll(async () => (await operator.call(`tasks/${ids.held}`)).change, PATIENT).toBeDefined();
  const { change } = await operator.call(`tasks/${ids.held}`);
  await operator.call(`tasks/${ids.held}/accept`, { changeId: change.id });
  const afterGo = {
    held: "Old terms",
    accepted: "Old terms",
    unpatched: "old path",
    patched: "new path",
    oldVersion: "1.0.0",
    newVersion: "2.0.0",
  };
  for (const [name, text] of Object.entries(afterGo)) await go(ids[name]).then(() => endsWith(ids[name], text));

  await post(given.notify, new URLSearchParams({ approved: "true" }));
  await endsWith(ids.files, "link|true|uploaded|a,b\n1,2\n");

  await expect.poll(() => operator.call(`bulk/${jobId}`), PATIENT).toMatchObject({ state: "done", done: 1 });
  const { resumedAs } = (await (await clientFor(ids.inBulk)).get(ids.inBulk)).metadata;
  for (const text of ["by hand", "in bulk"]) await post(given[`reserve ${text}`], "went");
  for (const id of [ids.resumed, resumedAs]) await endsWith(id, "410 went");
  await answer(ids.rerun, "yes");
  await endsWith(ids.rerun, "done later");

  for (const id of [ids.localParent, ids.remoteParent]) {
    await answer(id, "40");
    await endsWith(id, "41 EUR");
    expect((await operator.audit(id)).at(-1)).toMatchObject({ event: "ended", totalCost: { EUR: 0.5 } });
  }

  const owner = await clientFor(ids.secrets);
  const config = await owner.call("GetTaskPushNotificationConfig", { taskId: ids.secrets, id: "hook" });
  const hook = await webhook();
  await owner.call("CreateTaskPushNotificationConfig", { ...config, url: hook.url });
  await post((await owner.get(ids.secrets)).status.message.metadata.question.url, "shop-token");
  await hook.until("COMPLETED");
  expect([hook.outline()[0], hook.attempts[0].headers["x-a2a-notification-token"]]).toEqual([
    "SUBMITTED",
    "hook-token",
  ]);

  // The model gets the earlier turn's two messages, the request, its call and the result.
  for (const name of FRAMEWORKS) await answer(ids[name], "yes").then(() => endsWith(ids[name], "5 messages"));
  await answer(ids.turns, "c");
  await endsWith(ids.turns, "abc");

  const open = "SELECT agent FROM tasks WHERE finished_at IS NULL ORDER BY agent";
  // Only the task over the rate is left.
  await expect.poll(() => rowsIn(store, open), PATIENT).toEqual([{ agent: "limits" }]);
  const names = effects.map(([what]) => what);
  expect(names.filter((what) => what.startsWith("serve"))).toEqual(["serve first", "serve queued"]);
  expect(names.toSorted()).toEqual(
    [
      ...["call running", "call limited", "serve first", "serve queued", "attempt 1 sleeping", "attempt 2 retrying"],
      ...[
        "think",
        "think again",
        "charge in bulk",
        "pay twice",
        "sign in with bank-token and shop-token",
        "tick yearly",
      ],
      ...FRAMEWORKS.flatMap((name) => [`${name} refund 11`, `${name} model given 5`]),
    ].sort(),
  );
  // A step that was cut short or had failed keeps its key, and one that an operator runs again gets a new one.
  const keys = Object.fromEntries(effects);
  expect([keys["call running"], keys["charge in bulk"]]).toEqual([given["call running"], given["charge in bulk"]]);
  expect(keys["pay twice"]).not.toBe(given["pay twice"]);
});
