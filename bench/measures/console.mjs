import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { startPostgres } from "../../scripts/postgres.mjs";
import { echo, pause } from "../calls.mjs";
import { load } from "../load.mjs";
import { figure } from "../report.mjs";
import { scratchFolder } from "../scratch.mjs";
import { COMMAND, KEY, withServer } from "../server-process.mjs";
import { median } from "../statistics.mjs";

const TOKEN = randomUUID();

/** Each with the number of rows that it must give. Those that give none have to rule out every task. */
function requestsFor(middle) {
  return [
    ["Tasks", "tasks", 50],
    ["Tasks, from the middle", `tasks?cursor=${middle.id}`, 50],
    ["By state: completed, the older half", "tasks?state=completed", 50],
    ["By state: none", "tasks?state=failed", 0],
    ["By agent and caller", "tasks?agent=bench&caller=anonymous", 50],
    ["By caller and state: the older half", "tasks?caller=anonymous&state=completed", 50],
    ["By caller and state: none", "tasks?caller=nobody&state=completed", 0],
    ["By caller: none", "tasks?caller=nobody", 0],
    ["By time", `tasks?until=${middle.createdAt}`, 50],
    ["By a context's id", `tasks?id=${middle.contextId}`, 1],
    ["Inbox", "inbox", 50],
    ["By a message's id", `tasks?id=${middle.messageId}`, 1],
  ];
}

async function get(consoleUrl, path) {
  const start = performance.now();
  const answer = await (
    await fetch(`${consoleUrl}/api/${path}`, { headers: { authorization: `Bearer ${TOKEN}` } })
  ).json();
  return { ms: performance.now() - start, rows: answer.tasks ?? answer.questions };
}

async function timesOf({ consoleUrl }, requests, count) {
  const medians = [];
  for (const [name, path, expected] of requests) {
    const times = [];
    while (times.length < count) {
      const { ms, rows } = await get(consoleUrl, path);
      if (rows?.length !== expected)
        throw new Error(`Expected ${expected} rows for "${name}", but got ${rows?.length}`);
      times.push(ms);
    }
    medians.push(median(times));
  }
  return medians;
}

export async function measure({ completed, paused, requests: count, atMost }) {
  const postgres = await startPostgres();
  const folder = scratchFolder();
  const file = join(folder.path, "errand.db");
  const serving = (store, use) => withServer("errand", use, { ERRAND_STORE: store, ERRAND_ADMIN_TOKEN: TOKEN });
  try {
    const requests = await serving(file, async ({ url, consoleUrl }) => {
      await load(url, echo, { connections: 64, calls: completed });
      const [middle] = (await get(consoleUrl, "tasks")).rows;
      await load(url, (connection) => pause(connection), { connections: 64, calls: paused });
      return requestsFor(middle);
    });
    const stores = { SQLite: await serving(file, (server) => timesOf(server, requests, count)) };
    execFileSync(process.execPath, [COMMAND, "store", "copy", file, postgres.url], {
      stdio: "pipe",
      env: { ERRAND_ENCRYPTION_KEY: KEY },
    });
    stores.PostgreSQL = await serving(postgres.url, (server) => timesOf(server, requests, count));
    return {
      title: "The console",
      method: [
        `${figure(completed)} completed tasks and then ${figure(paused)} that wait for an answer, made through the server.`,
        `A new server answers each request ${count} times in a row. The figures are medians, in milliseconds.`,
      ],
      rows: [
        ["Request", ...Object.keys(stores)],
        ...requests.map(([name], at) => [name, ...Object.values(stores).map((times) => figure(times[at], 1))]),
      ],
      targets: Object.entries(stores).map(([store, times]) => {
        const slowest = Math.max(...times);
        const claim = `on ${store} the task list and the inbox answer in under ${atMost} ms`;
        return { claim, found: figure(slowest, 1), met: slowest < atMost };
      }),
    };
  } finally {
    await postgres.remove();
    folder.remove();
  }
}
