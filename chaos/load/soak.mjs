// Sends a steady mix through nginx, and judges whether anything in the server grows.
import { statSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { Command, InvalidArgumentError } from "commander";
import { freePort } from "../../scripts/postgres.mjs";
import { startNginx } from "../cluster.mjs";
import { REPLICAS } from "../plan.mjs";
import { startReceiver } from "../receiver.mjs";
import { until } from "../wait.mjs";
import { judge, MB, quantile, startProbed } from "./stage.mjs";
import { openTraffic } from "./traffic.mjs";

/** How many of each kind of caller begin in a second. */
const RATES = { follow: 4, leaveSend: 2, leaveSubscription: 10, leaveBlockingCall: 2 };
const SAMPLE_EVERY = 5000;
/** How far each may rise from the second quarter of the run to the last. The first is for warming up. */
const ALLOWED = [
  ["heap", "Heap and buffers", 2 * MB],
  ["rss", "Resident memory", 20 * MB],
  ["descriptors", "File descriptors", 16],
  ["store", "The store without its idempotency records", 1 * MB],
];

function readMinutes(text) {
  if (Number(text) >= 2 && Number(text) <= 1440) return Number(text);
  throw new InvalidArgumentError("Give a number from 2 to 1440.");
}

const { minutes } = new Command("npm run soak --")
  .option("--minutes <number>", "how long to send", readMinutes, 10)
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

/** An idempotency record is kept for a day whatever the retention, so no shorter run can see those level off. */
function measureStore(database, file) {
  const { records } = database
    .prepare("SELECT total(pgsize) AS records FROM dbstat WHERE name LIKE '%idempotency%'")
    .get();
  const pages = database
    .prepare("SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size")
    .get();
  return { at: Date.now(), records, store: pages.bytes + statSync(`${file}-wal`).size - records };
}

await judge("soak", async (stage) => {
  const { signal, defer } = stage;
  const history = { acks: [], streams: [], webhooks: [], refusals: [], retries: 0 };
  const webhookUrl = await startReceiver({ seed: 0, history, defer });
  const front = await freePort();
  const url = `http://127.0.0.1:${front}`;
  const options = {
    publicUrl: url,
    retention: "20s",
    allowOutbound: ["127.0.0.1"],
    push: { events: "all", perSecond: 1000 },
  };
  const server = await startProbed(stage, { agent: "chaos/agent.mjs", options, every: SAMPLE_EVERY });
  await startNginx({ ...stage, front, ports: Array(REPLICAS).fill(server.port) });
  const database = new DatabaseSync(server.store, { readOnly: true, timeout: 5000 });
  defer(() => database.close());
  const traffic = await openTraffic({ url, token: server.token, headers: server.headers, webhookUrl, history, signal });

  const totals = { callers: 0, open: 0, webhooks: 0 };
  const begin = (kind, number) => {
    totals.callers++;
    totals.open++;
    traffic[kind](number)
      .catch((error) => history.refusals.push({ why: `${kind}: ${error.message}` }))
      .finally(() => totals.open--);
  };
  const [start, length] = [Date.now(), minutes * 60_000];
  const repeat = async (every, work) => {
    for (let number = 0; number * every < length; number++) {
      await delay(Math.max(0, start + number * every - Date.now()), undefined, { signal });
      work(number);
    }
  };
  const sizes = [];
  const sample = (number) => {
    server.checkAlive();
    sizes.push(measureStore(database, server.store));
    totals.webhooks += history.webhooks.splice(0).length;
    history.acks.length = history.streams.length = 0;
    if (number === 0 || (number * SAMPLE_EVERY) % 60_000 !== 0) return;
    const latest = { ...server.samples().at(-1), ...sizes.at(-1) };
    const figures = ALLOWED.map(([key]) => `${key} ${show(key, latest[key])}`);
    console.log(`Minute ${(number * SAMPLE_EVERY) / 60_000}: ${figures.join(", ")}`);
  };
  await Promise.all([
    repeat(SAMPLE_EVERY, sample),
    ...Object.entries(RATES).map(([kind, rate]) => repeat(1000 / rate, (number) => begin(kind, number))),
  ]);
  await until("the last callers", () => totals.open === 0, signal);

  const samples = [...server.samples(), ...sizes];
  const level = (key, quarter) => {
    const taken = samples.filter((one) => key in one && Math.ceil((4 * (one.at - start)) / length) === quarter);
    return quantile(
      taken.map((one) => one[key]),
      0.5,
    );
  };
  const faults = [...history.refusals.map(({ why }) => why), ...server.errors()];
  console.log(
    `\n${totals.callers} callers, ${totals.webhooks} webhooks, ${show("records", sizes.at(-1).records)} of idempotency records`,
  );
  return [
    ...ALLOWED.map(([key, name, allowed]) => {
      const [early, late] = [level(key, 2), level(key, 4)];
      return [name, `from ${show(key, early)} to ${show(key, late)}`, late - early <= allowed];
    }),
    [
      "Refusals and logged errors",
      faults.length > 0 ? `${faults.length}, such as ${faults[0]}` : "none",
      faults.length === 0,
    ],
    ["Requests that had to be repeated", history.retries, history.retries === 0],
    ["Webhooks arrive", totals.webhooks, totals.webhooks > totals.callers],
  ];
});

function show(key, value) {
  return key === "descriptors" ? value : `${(value / MB).toFixed(1)} MB`;
}
