// Measures what a server can carry, offers it ten times that, and judges how it copes.
import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { Command, Option } from "commander";
import { connect } from "errand/client";
import { Agent, request } from "undici";
import { until } from "../wait.mjs";
import { judge, MB, quantile, startProbed } from "./stage.mjs";

/** With `compute` the CPU is what runs out. With `wait` it is the runners, and tasks queue in the store. */
const OPTIONS = { compute: { backlog: 300 }, wait: { backlog: 300, concurrency: 50 } };
const CALLERS = 50;
const MEASURING = 3000;
const FLOOD = 10_000;
const SLOWEST_PROBE = 2000;
const MOST_HEAP = 128 * MB;

const { work } = new Command("npm run overload --")
  .addOption(new Option("--work <kind>", "what each task does").choices(Object.keys(OPTIONS)).default("compute"))
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

const messageOf = (text, taskId) => ({ messageId: randomUUID(), taskId, role: "ROLE_USER", parts: [{ text }] });

async function timed(work) {
  const start = performance.now();
  return { ...(await work()), ms: performance.now() - start };
}

function describe(results) {
  const times = results.map(({ ms }) => ms);
  return `median ${Math.round(quantile(times, 0.5))} ms, slowest ${Math.round(quantile(times, 1))} ms`;
}

await judge("overload", async (stage) => {
  const { signal, defer } = stage;
  const server = await startProbed(stage, { agent: "chaos/load/busy-agent.mjs", options: OPTIONS[work], every: 1000 });
  const url = `http://127.0.0.1:${server.port}`;
  const caller = (options) => {
    const dispatcher = new Agent(options);
    defer(() => dispatcher.destroy());
    return async (path, json) => {
      const method = json ? "POST" : "GET";
      const sent = { dispatcher, method, headers: server.headers, body: json && JSON.stringify(json) };
      const { statusCode: status, headers, body } = await request(`${url}/${path}`, sent);
      return { status, retryAfter: headers["retry-after"], json: await body.json() };
    };
  };
  // A probe has a new connection each time, as a load balancer's has.
  const [call, probe] = [caller(), caller({ pipelining: 0 })];
  const send = (text) => call("rest/message:send", { message: messageOf(text) });
  const stored = async () => (await call("rest/tasks?pageSize=1")).json.totalSize;

  const measure = async () => {
    const start = performance.now();
    let done = 0;
    const keepSending = async () => {
      while (performance.now() - start < MEASURING) if ((await send(work)).status === 200) done++;
    };
    await Promise.all(Array.from({ length: CALLERS }, keepSending));
    return Math.round((done * 1000) / (performance.now() - start));
  };
  const capacity = await measure();
  const paused = await Promise.all(Array.from({ length: 40 }, async () => (await send("ask")).json.task.id));
  const client = await connect(url, { auth: server.headers.authorization });
  defer(() => client.close());
  const storedBefore = await stored();
  console.log(`It carries ${capacity} tasks a second. Offering ${capacity * 10} a second for ${FLOOD / 1000} s.\n`);

  const start = performance.now();
  const flood = async () => {
    const sends = [];
    for (let elapsed = 0; elapsed < FLOOD; elapsed = performance.now() - start) {
      while (sends.length < (capacity * 10 * elapsed) / 1000)
        sends.push(timed(() => send(work).catch((error) => ({ error }))));
      await delay(5, undefined, { signal });
    }
    return Promise.all(sends);
  };
  const probes = async () => {
    const rounds = paused.length / 2;
    const configuration = { returnImmediately: true };
    const round = async (_, number) => {
      await delay((number * FLOOD) / rounds, undefined, { signal });
      const [answered, canceled] = paused.slice(number * 2);
      return Promise.all([
        timed(() => probe("readyz")),
        timed(() => probe(`rest/tasks/${answered}`)),
        timed(() => probe(`rest/tasks/${canceled}:cancel`, {})),
        timed(() => probe("rest/message:send", { message: messageOf("yes", answered), configuration })),
      ]);
    };
    return (await Promise.all(Array.from({ length: rounds }, round))).flat();
  };
  const patient = async () => {
    await delay(FLOOD / 3, undefined, { signal });
    return Promise.allSettled(Array.from({ length: 10 }, () => client.send(work)));
  };
  const [sends, probed, outcomes] = await Promise.all([flood(), probes(), patient()]);
  await until("a sample", () => server.samples().length > 0, signal);

  const taken = sends.filter(({ json }) => json?.task?.status.state === "TASK_STATE_COMPLETED");
  const shed = sends.filter(({ status, retryAfter }) => status === 503 && retryAfter);
  const others = sends.length - taken.length - shed.length;
  const through = outcomes.filter(({ status }) => status === "fulfilled").length;
  const added = (await stored()) - storedBefore;
  const heap = Math.max(...server.samples().map(({ heap }) => heap));
  const after = await measure();
  const isPrompt = ({ status, ms }) => status === 200 && ms < SLOWEST_PROBE;
  return [
    ["Work goes on", `${taken.length} completed, ${describe(taken)}`, taken.length > (capacity * FLOOD) / 2000],
    [
      "The rest is shed with Retry-After",
      `${shed.length}, ${describe(shed)}; ${others} other outcomes`,
      shed.length > 0 && others === 0,
    ],
    ["Nothing that was shed is stored", `${added} new tasks`, added === taken.length + through],
    [
      "Health checks, reads, cancels and answers get through",
      `${probed.filter(isPrompt).length} of ${probed.length}, ${describe(probed)}`,
      probed.every(isPrompt),
    ],
    ["Errand's client rides it out", `${through} of ${outcomes.length} sends`, through === outcomes.length],
    ["The heap is bounded", `at most ${Math.round(heap / MB)} MB`, heap < MOST_HEAP],
    ["It recovers", `${after} tasks a second`, after > capacity / 2],
    ["No error is logged", server.errors()[0] ?? "none", server.errors().length === 0],
  ];
});
