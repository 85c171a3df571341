// Leaves the tasks of agents.mjs and waiting.mjs, which every format has. write.mjs then kills this process.
import { connect, serve } from "errand";
import { agentsWith, OPTIONS, TOKEN } from "./agents.mjs";
import { sleeperWith } from "./waiting.mjs";
import { refusingWebhook, sqlIn, until } from "./writing.mjs";

/** Leaves a finished, a paused, a forwarded and a working task, and tells the parent what they look like. */
export async function fillTasks(store) {
  let reach;
  const reached = new Promise((resolve) => {
    reach = resolve;
  });
  const work = (step, text, key) => {
    if (step === "find") return "Monday";
    return text === "working" ? new Promise(() => reach(key)) : "Booked";
  };
  const server = await serve(agentsWith(work), { ...OPTIONS, store, encryptionKey: false, log: "silent" });
  const agent = await connect(server.url, { auth: `Bearer ${TOKEN}` });
  await agent.send("hello", { contextId: "shared" });
  const finished = await agent.send("finished", { contextId: "shared", onInput: () => "yes" });
  const paused = await agent.send("paused", { contextId: "shared" });
  const front = await connect(`${server.url}/agents/front`, { auth: `Bearer ${TOKEN}` });
  const { id: forwardedId } = await front.send("b", { taskId: (await front.send("a")).id });
  const working = await agent.send("working");
  const message = { messageId: "yes", role: "ROLE_USER", taskId: working.id, parts: [{ text: "yes" }] };
  await agent.sendMessage({ message, configuration: { returnImmediately: true } });
  const idempotencyKey = await reached;
  // The test deletes it before the task goes on, so nothing is ever sent there.
  const config = { taskId: paused.id, id: "hook", url: "http://127.0.0.1:9/hook", token: "hook-token" };
  const pushConfig = await agent.createTaskPushNotificationConfig(config);
  const keys = await (await fetch(`${server.url}/.well-known/jwks.json`)).json();
  const [done, waiting] = await Promise.all([finished, paused].map(({ id }) => agent.getTask({ id })));
  process.send({
    finished: done,
    paused: waiting,
    workingId: working.id,
    forwardedId,
    idempotencyKey,
    pushConfig,
    keys,
  });
}

/** Leaves a task that is soon due and has undelivered notifications, and one that sleeps for ever. */
export async function fillWaiting(store) {
  const server = await serve(
    sleeperWith((step) => step),
    { ...OPTIONS, store, encryptionKey: false, log: "silent" },
  );
  const agent = await connect(server.url, { auth: `Bearer ${TOKEN}` });
  const start = async (text, configuration) => {
    const message = { messageId: text, role: "ROLE_USER", parts: [{ text }] };
    const { task } = await agent.sendMessage({ message, configuration: { returnImmediately: true, ...configuration } });
    return task.id;
  };
  const webhook = await refusingWebhook(503);
  const dueId = await start("20s", { taskPushNotificationConfig: { url: webhook, token: "hook-token" } });
  const sleepingId = await start("36500d");
  await until(
    "both to sleep",
    async () => (await sqlIn(store, "SELECT 1 FROM tasks WHERE ready_at IS NULL")).length === 2,
  );
  process.send({ dueId, webhook, sleeping: await agent.getTask({ id: sleepingId }) });
}
