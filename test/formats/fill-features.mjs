// Leaves a task of features.mjs at each kind of wait, and a row in every table. write.mjs then kills this process.
import { setTimeout as delay } from "node:timers/promises";
import { connect, serve } from "errand";
import { BulkJobs } from "../../dist/operator/bulk/bulk-jobs.js";
import { TOKEN } from "./agents.mjs";
import { featureAgents, optionsFor } from "./features.mjs";
import { FRAMEWORKS } from "./models.mjs";
import { operatorOf } from "./read-all.mjs";
import { refusingWebhook, sqlIn, until } from "./writing.mjs";

const auth = `Bearer ${TOKEN}`;
const NEVER = new Promise(() => {});

export async function fillFeatures(store) {
  /** What each step was given: its idempotency key, or a link. */
  const given = {};
  const ids = {};
  const failing = new Set(["charge by hand", "charge in bulk"]);
  let isLast = false;
  const effect = async (what, key = null) => {
    given[what] = key;
    if (failing.delete(what)) throw new Error("The bank is down");
    if (what === "think") await until("the last moment", () => isLast);
    return ["call running", "think again"].includes(what) ? NEVER : "done";
  };
  // A job then stays as a kill leaves it just after it was stored.
  BulkJobs.prototype.start = () => {};

  const registry = {};
  const open = (older) => serve(featureAgents(effect, { older }), { ...optionsFor(store), registry, log: "silent" });
  let server = await open(true);
  const operator = (path, body) => operatorOf(server)(path, body);
  const clientOf = (agent) => connect(`${server.url}/agents/${agent}`, { auth });
  const row = async (id) => (await sqlIn(store, `SELECT * FROM tasks WHERE id = '${id}'`))[0];
  const atRest = (id) => until(`${id} to pause or end`, async () => (await row(id)).ready_at === null);
  const start = async (agent, text, { parts = [], configuration, ...fields } = {}) => {
    const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }, ...parts], ...fields };
    const request = { message, configuration: { returnImmediately: true, ...configuration } };
    return (await (await clientOf(agent)).sendMessage(request)).task?.id;
  };
  const send = async (...request) => {
    const id = await start(...request);
    await atRest(id);
    return id;
  };

  ids.unpatched = await send("patches", "old");
  ids.oldVersion = await send("versions", "old");
  ids.held = await send("holds", "held");
  ids.accepted = await send("holds", "accepted");
  ids.damaged = await send("overlap", "damaged");
  await server.close();
  await sqlIn(store, `UPDATE events SET body = 'not JSON' WHERE task_id = '${ids.damaged}'`);

  server = await open(false);
  registry.remote = { card: `${server.url}/agents/children`, auth };
  await (await clientOf("overlap")).getTask({ id: ids.damaged }).catch(() => {});
  ids.patched = await send("patches", "new");
  ids.newVersion = await send("versions", "new");
  for (const id of [ids.held, ids.accepted]) await until("a hold", async () => (await row(id)).held === 1);
  await operator(`tasks/${ids.accepted}/accept`, { changeId: (await operator(`tasks/${ids.accepted}`)).change.id });
  await atRest(ids.accepted);

  ids.events = await send("events", "order");
  await send("events", "read correction", { taskId: ids.events });
  await server.sendEvent(ids.events, "go");
  await atRest(ids.events);
  await send("events", "unread correction", { taskId: ids.events });
  await server.sendEvent(ids.events, "shipped", { by: "ship" });

  await start("memory", "hello", { contextId: "trip" });
  await send("memory", "Paris", { contextId: "trip" });
  ids.remembered = await send("memory", "Rome", { contextId: "trip" });
  ids.remembering = await send("memory", "Oslo", { contextId: "trip" });

  ids.running = await start("limits", "running");
  await until("the limited step", () => "call running" in given);
  ids.limited = await send("limits", "limited");
  ids.first = await send("overlap", "first", { contextId: "line" });
  ids.queued = await send("overlap", "queued", { contextId: "line" });

  const upload = await (await clientOf("files")).upload(new Blob(["uploaded"]), { filename: "in.txt" });
  ids.files = await send("files", "publish", { parts: [upload] });

  ids.failed = await send("resumes", "by hand");
  ids.resumed = (await operator(`tasks/${ids.failed}/resume`, {})).task.id;
  await atRest(ids.resumed);
  ids.inBulk = await send("resumes", "in bulk");
  const job = await operator("bulk", { action: "resume", filter: { ids: [ids.inBulk] } });

  ids.original = await send("reruns", "twice");
  await send("reruns", "yes", { taskId: ids.original });
  const step = "step:pay#1";
  const { confirm } = await operator(`tasks/${ids.original}/rerun`, { step, dryRun: true });
  ids.rerun = (await operator(`tasks/${ids.original}/rerun`, { step, confirm })).task.id;
  await atRest(ids.rerun);

  for (const [name, child] of Object.entries({ localParent: "children", remoteParent: "remote" })) {
    ids[name] = await start("parents", child);
    await until("a child's question", async () => (await row(ids[name])).state === "TASK_STATE_INPUT_REQUIRED");
  }

  const taskPushNotificationConfig = { id: "hook", url: await refusingWebhook(410), token: "hook-token" };
  ids.secrets = await send("secrets", "both", { configuration: { taskPushNotificationConfig } });
  await server.provideCredential(ids.secrets, "bank-token");
  await atRest(ids.secrets);
  await until("a dead letter", async () => (await sqlIn(store, "SELECT 1 FROM webhooks WHERE dead_at > 0")).length);

  for (const framework of FRAMEWORKS) {
    await send(framework, "Hello", { contextId: "chat" });
    ids[framework] = await send(framework, "Refund it", { contextId: "chat" });
  }
  ids.turns = await send("tally", "a");
  await send("tally", "b", { taskId: ids.turns });

  ids.erased = await send("memory", "erased", { contextId: "partly erased" });
  ids.readErased = await send("memory", "stays", { contextId: "partly erased" });
  await operator("erase", { taskId: ids.erased });
  await operator("tasks?agent=memory");

  const waitsLong = async (id) => (await row(id)).wake_at > Date.now() + 1000;
  for (const text of ["sleeping", "retrying"]) {
    ids[text] = await start("timers", text);
    await until("a timer", () => waitsLong(ids[text]));
    await atRest(ids[text]);
  }

  // Any other change of its task compacts a stream's chunks, and a slow attempt makes one after a second.
  ids.streaming = await start("streams", "story");
  await until("the stream", () => "think" in given);
  await delay(1500);
  for await (const event of (await clientOf("streams")).subscribeToTask({ id: ids.streaming })) {
    isLast = true;
    // The stream stays open, and so does its lease.
    if (event.artifactUpdate?.artifact.parts[0].text === "a ") process.send({ ids, given, jobId: job.id });
  }
}
