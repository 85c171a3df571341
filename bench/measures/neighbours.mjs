import { setTimeout as delay } from "node:timers/promises";
import { Pool } from "undici";
import { saying, unexpected } from "../calls.mjs";
import { withPostgres } from "../database.mjs";
import { drive } from "../load.mjs";
import { figure, under } from "../report.mjs";
import { withServer } from "../server-process.mjs";
import { median, percentile } from "../statistics.mjs";

const TOKENS = { loud: "loud".padEnd(32, "-"), quiet: "quiet".padEnd(32, "-") };
const FLOODS = [
  { name: "compute for 10 ms", work: { computeMs: 10 } },
  { name: "wait for 500 ms", work: { waitMs: 500 }, concurrency: 50 },
];
const CALLERS = 50;

/** Resolves to whether the task completed. A refusal for overload is the only other outcome allowed. */
async function send(pool, token, part) {
  const headers = { "content-type": "application/json", "a2a-version": "1.0", authorization: `Bearer ${token}` };
  const request = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params: saying(part) });
  const { statusCode, body } = await pool.request({ method: "POST", path: "/rpc", headers, body: request });
  const response = await body.json();
  if (statusCode === 503) return false;
  if (response.result?.task?.status.state !== "TASK_STATE_COMPLETED") throw unexpected("a completed task", response);
  return true;
}

/** Starts `call` at this rate, however long the calls take. */
async function atRate(perSecond, ms, call) {
  const calls = [];
  for (const start = performance.now(); performance.now() - start < ms; await delay(5)) {
    while (calls.length < ((performance.now() - start) * perSecond) / 1000) calls.push(call());
  }
  return calls;
}

async function flood({ url }, work, { warmUpMs, ms, times, everyMs }) {
  const [loud, quiet] = [new Pool(url), new Pool(url)];
  const sendLoud = () => send(loud, TOKENS.loud, { data: work });
  const { perSecond } = await drive(Array(CALLERS).fill(), sendLoud, { ms: warmUpMs });
  const timeQuiet = async () => {
    const start = performance.now();
    return (await send(quiet, TOKENS.quiet, { text: "Hello" })) ? performance.now() - start : Infinity;
  };
  let refused = 0;
  const errors = [];
  const countLoud = () =>
    sendLoud().then(
      (completed) => completed || refused++,
      (error) => errors.push(error),
    );
  const [offered, calls] = await Promise.all([
    atRate(times * perSecond, ms, countLoud),
    atRate(1000 / everyMs, ms, timeQuiet),
  ]);
  const latencies = await Promise.all(calls);
  if (errors.length > 0) throw errors[0];
  // Those that still wait are cut off.
  await Promise.all([loud.destroy(), quiet.destroy()]);
  return { perSecond, offered: offered.length, refused, latencies };
}

export function measure(plan) {
  return withPostgres(async (database) => {
    const results = [];
    for (const store of ["SQLite", "PostgreSQL"]) {
      for (const [at, { name, work, concurrency }] of FLOODS.entries()) {
        const env = {
          OPTIONS: JSON.stringify({ tokens: TOKENS, concurrency }),
          ...(store === "PostgreSQL" && { ERRAND_STORE: `${database.url}?schema=flood_${at}` }),
        };
        results.push({ store, name, ...(await withServer("errand", (server) => flood(server, work, plan), env)) });
      }
    }
    return report(plan, results);
  });
}

function report({ ms, times, everyMs, p99Under }, results) {
  return {
    title: "A noisy neighbour",
    method: [
      `One caller offers ${times} times what the server completes for ${CALLERS} connections, for ${ms / 1000} s. Its tasks compute, or wait with concurrency at 50.`,
      `Another sends a blocking echo every ${everyMs} ms. A refusal of one of those would count as an endless wait.`,
    ],
    rows: [
      ["Store", "The flood's tasks", "Tasks/s before", "Offered", "Refused", "Quiet p50 ms", "Quiet p99 ms"],
      ...results.map(({ store, name, perSecond, offered, refused, latencies }) => [
        store,
        name,
        ...[perSecond, offered, refused, median(latencies), percentile(latencies, 99)].map((value) => figure(value)),
      ]),
    ],
    targets: results.map(({ store, name, latencies }) =>
      under(
        `on ${store}, beside tasks that ${name}, a quiet caller's p99 is under # ms`,
        p99Under,
        percentile(latencies, 99),
      ),
    ),
  };
}
