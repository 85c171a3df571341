import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { echo, pause, send } from "../calls.mjs";
import { withPostgres } from "../database.mjs";
import { load } from "../load.mjs";
import { figure, under } from "../report.mjs";
import { scratchFolder } from "../scratch.mjs";
import { COMMAND, KEY, withServer } from "../server-process.mjs";
import { median } from "../statistics.mjs";

const TOKEN = randomUUID();
const CAUSES = ["Out of stock", "No carrier", "The bank is down", "No such order"];

const rowsIn = (answer) => (answer.tasks ?? answer.questions ?? answer.causes).length;
const totalIn = ({ total }) => total;
const endedIn = ({ skills }) => skills.flatMap(({ ended }) => Object.values(ended)).reduce((sum, one) => sum + one, 0);

/** Each with the count that it must give. Those that give none have to rule out every task. */
function requestsFor({ middle, reference, cause }, { completed, failed, paused }) {
  return [
    ["Tasks", "tasks?top=true", 50],
    ["Tasks, from the middle", `tasks?cursor=${middle.id}`, 50],
    ["By state: completed, the oldest", "tasks?state=completed", 50],
    ["By state: none", "tasks?state=rejected", 0],
    ["By agent and caller", "tasks?agent=bench&caller=anonymous", 50],
    ["By caller and state: the oldest", "tasks?caller=anonymous&state=completed", 50],
    ["By caller and state: none", "tasks?caller=nobody&state=completed", 0],
    ["By caller: none", "tasks?caller=nobody", 0],
    ["By time", `tasks?until=${middle.createdAt}`, 50],
    ["By cause, not yet resumed", `tasks?cause=${cause}&resumed=false`, 50],
    ["By a context's id", `tasks?id=${middle.contextId}`, 1],
    ["By a message's id", `tasks?id=${middle.messageId}`, 1],
    ["By a request's id", `tasks?id=${middle.requestId}`, 1],
    ["By a trace's id", `tasks?id=${middle.traceId}`, 1],
    ["By an error's reference", `tasks?id=${reference}.`, 1],
    ["By a task's last 8 characters", `tasks?id=${middle.id.slice(-8)}`, 1],
    ["By an id: none", `tasks?id=${randomUUID()}`, 0],
    ["Inbox", "inbox", 50],
    ["Totals", "totals", completed + failed + paused, totalIn],
    ["Totals of a caller", "totals?caller=anonymous&agent=bench", completed + failed + paused, totalIn],
    ["Failures by cause", "failures", CAUSES.length],
    ["Charts", "statistics?range=24h", completed + failed, endedIn],
  ];
}

async function get(consoleUrl, path) {
  const start = performance.now();
  const answer = await (
    await fetch(`${consoleUrl}/api/${path}`, { headers: { authorization: `Bearer ${TOKEN}` } })
  ).json();
  return { ms: performance.now() - start, answer };
}

/** Resolves to the times of each request. */
async function timesOf({ consoleUrl }, requests, count) {
  const all = [];
  for (const [name, path, expected, countIn = rowsIn] of requests) {
    const times = [];
    while (times.length < count) {
      const { ms, answer } = await get(consoleUrl, path);
      if (answer.error || countIn(answer) !== expected)
        throw new Error(`Expected ${expected} for "${name}", but got ${JSON.stringify(answer).slice(0, 300)}`);
      times.push(ms);
    }
    all.push(times);
  }
  return all;
}

/** Resolves to what the requests look for. */
async function fill({ url, consoleUrl }, { completed, failed, paused }) {
  const fail = (connection, at) =>
    send(connection, "TASK_STATE_FAILED", { data: { fail: `${CAUSES[at % CAUSES.length]}: order ${at}` } });
  await load(url, echo, { connections: 64, calls: completed });
  await load(url, fail, { connections: 64, calls: failed });
  const [middle] = (await get(consoleUrl, "tasks")).answer.tasks;
  const [{ cause }] = (await get(consoleUrl, "failures")).answer.causes;
  await load(url, (connection) => pause(connection), { connections: 64, calls: paused });
  return { middle, cause, reference: /reference ([\w-]+)/.exec(middle.statusText)[1] };
}

export function measure(plan) {
  const folder = scratchFolder();
  const file = join(folder.path, "errand.db");
  const serving = (store, use) => withServer("errand", use, { ERRAND_STORE: store, ERRAND_ADMIN_TOKEN: TOKEN });
  return withPostgres(async (database) => {
    const requests = requestsFor(await serving(file, (server) => fill(server, plan)), plan);
    const timesOn = (store) => serving(store, (server) => timesOf(server, requests, plan.requests));
    const SQLite = await timesOn(file);
    execFileSync(process.execPath, [COMMAND, "store", "copy", file, database.url], {
      stdio: "pipe",
      env: { ERRAND_ENCRYPTION_KEY: KEY },
    });
    return report(plan, requests, { SQLite, PostgreSQL: await timesOn(database.url) });
  }).finally(folder.remove);
}

function report({ completed, failed, paused, requests: count, medianUnder }, requests, stores) {
  const row = (name, pick) => [name, ...Object.values(stores).map((times) => figure(pick(times), 1))];
  return {
    title: "The console",
    method: [
      `${figure(completed)} completed tasks, then ${figure(failed)} failed ones, and then ${figure(paused)} that wait for an answer, made through the server.`,
      `A new server answers each request ${count} times in a row. The figures are medians, in milliseconds.`,
      "The last row is one request and no median. It counts every task that has ended, and has no target.",
    ],
    rows: [
      ["Request", ...Object.keys(stores)],
      ...requests.map(([name], at) => row(name, (times) => median(times[at]))),
      row("Charts, the first time after a start", (times) => times.at(-1)[0]),
    ],
    targets: Object.entries(stores).map(([store, times]) =>
      under(
        `on ${store} the console's lists, searches, totals and charts answer in under # ms`,
        medianUnder,
        Math.max(...times.map(median)),
      ),
    ),
  };
}
