import { execFile } from "node:child_process";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { echo, send, unexpected } from "../calls.mjs";
import { load } from "../load.mjs";
import { figure, under } from "../report.mjs";
import { scratchFolder } from "../scratch.mjs";
import { COMMAND, KEY, withServer } from "../server-process.mjs";

const AGENT = join(import.meta.dirname, "../waiting-agent.mjs");

async function untilAllWait({ consoleUrl }, count) {
  const read = async (path) => (await fetch(consoleUrl + path, { headers: { authorization: `Bearer ${KEY}` } })).text();
  for (; ; await delay(100)) {
    const { tasks } = JSON.parse(await read("/api/tasks?limit=200"));
    const details = await Promise.all(tasks.map(({ id }) => read(`/api/tasks/${id}`)));
    if (details.every((detail) => detail.includes('"for":"event"'))) break;
  }
  const [{ openTasks }] = JSON.parse(await read("/api/versions")).versions;
  if (openTasks !== count) throw unexpected(`${count} open tasks`, openTasks);
}

/** Resolves to the seconds that the command takes. */
async function replay(store, count, changed) {
  const start = performance.now();
  const options = { env: { ERRAND_ENCRYPTION_KEY: KEY, ...(changed && { CHANGED: "1" }) }, maxBuffer: Infinity };
  const summary = await new Promise((resolve) =>
    execFile(process.execPath, [COMMAND, "replay", AGENT, "--store", store], options, (_, __, stderr) =>
      resolve(stderr),
    ),
  );
  const wanted = `replayed: ${count}. Would be held: ${changed ? count : 0}.`;
  if (!summary.includes(wanted)) throw unexpected(wanted, summary);
  return (performance.now() - start) / 1000;
}

export async function measure({ completed, replayed, waiting, memoryUnder, replayUnder }) {
  const folder = scratchFolder();
  const store = join(folder.path, "errand.db");
  const order = (connection) => send(connection, "TASK_STATE_SUBMITTED", { data: {} }, {}, { returnImmediately: true });
  const use = async (server) => {
    const add = async (from, to) => {
      await load(server.url, order, { connections: 32, calls: to - from });
      await untilAllWait(server, to);
    };
    await load(server.url, echo, { connections: 64, calls: completed });
    const before = await server.memory();
    await add(0, replayed);
    const seconds = [await replay(store, replayed, false), await replay(store, replayed, true)];
    await add(replayed, waiting);
    return { before, after: await server.memory(), seconds };
  };
  const env = { ERRAND_STORE: store, ERRAND_ADMIN_TOKEN: KEY };
  const { before, after, seconds } = await withServer("waiting", use, env).finally(folder.remove);
  const added = (key) => (after[key] - before[key]) / 1e6;
  return {
    title: "Tasks that wait for events",
    method: [
      `One server completes ${figure(completed)} tasks. Then ${figure(waiting)} each get an event's URL, take a step and wait.`,
      `At ${figure(replayed)}, errand replay checks them in a process of its own, while the store is served.`,
    ],
    rows: [
      ["Measure", "Result"],
      ["Added to the server's heap, MB", figure(added("heapUsed"), 1)],
      ["Added to its resident memory, with SQLite's cache, MB", figure(added("rss"), 1)],
      ["errand replay with code that fits, s", figure(seconds[0], 1)],
      ["errand replay with code that would hold each, s", figure(seconds[1], 1)],
    ],
    targets: [
      under(`${figure(waiting)} tasks that wait for events add under # MB of heap`, memoryUnder, added("heapUsed")),
      under(`errand replay checks ${figure(replayed)} open tasks in under # s`, replayUnder, Math.max(...seconds)),
    ],
  };
}
