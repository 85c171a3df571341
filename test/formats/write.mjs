// Writes the present format's stores into a new folder: node test/formats/write.mjs test/formats/1
// Run it once for each format, before that is released. The stores of a released format never change.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { connect, serve } from "errand";
import { backUp } from "../../dist/store/sqlite/backup.js";
import { StoreKeys } from "../../dist/store/store-keys.js";
import { findPostgres, startPostgres } from "../../scripts/postgres.mjs";
import { agentsWith, OPTIONS, TOKEN } from "./agents.mjs";
import { sleeperWith, WEBHOOK } from "./waiting.mjs";

/** Leaves a finished, a paused, a forwarded and a working task, and tells the parent what they look like. */
async function fillTasks(store) {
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
async function fillWaiting(store) {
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
  const dueId = await start("20s", { taskPushNotificationConfig: { url: WEBHOOK, token: "hook-token" } });
  const sleepingId = await start("36500d");
  await delay(2000);
  process.send({ dueId, sleeping: await agent.getTask({ id: sleepingId }) });
}

const SCENES = {
  tasks: { fill: fillTasks, files: ["errand.db", "postgres.sql", "expected.json"] },
  waiting: { fill: fillWaiting, files: ["waiting.db", "waiting.sql", "waiting.json"] },
};

async function filledAndKilled(scene, store) {
  const child = fork(import.meta.filename, [scene, store]);
  const died = once(child, "exit");
  const [expected] = await Promise.race([once(child, "message"), died]);
  if (child.exitCode !== null) throw new Error(`Could not fill ${store}`);
  child.kill("SIGKILL");
  await died;
  return expected;
}

async function write(folder, scene) {
  const [db, sql, json] = SCENES[scene].files.map((name) => join(folder, name));
  const scratch = mkdtempSync(join(tmpdir(), "errand-format-"));
  const postgres = await startPostgres();
  try {
    const expected = {
      sqlite: await filledAndKilled(scene, join(scratch, "errand.db")),
      postgres: await filledAndKilled(scene, `${postgres.url}?schema=stored_schema`),
    };
    writeFileSync(json, `${JSON.stringify(expected, null, 2)}\n`);
    const file = join(scratch, "errand.db");
    await backUp(file, db, new StoreKeys(file, false));
    // Without the queue's schema: its jobs are only wake-up calls.
    const flags = ["--schema=stored_schema", "--inserts", "--no-owner", "--no-privileges"];
    const dump = execFileSync(join(findPostgres(), "pg_dump"), [...flags, postgres.url], { encoding: "utf8" });
    writeFileSync(sql, dump.replace(/^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*)?\n/gm, ""));
  } finally {
    await postgres.remove();
    rmSync(scratch, { recursive: true });
  }
}

const [first, second] = process.argv.slice(2);
if (process.send) {
  await SCENES[first].fill(second);
} else {
  mkdirSync(first);
  for (const scene of Object.keys(SCENES)) await write(first, scene);
}
