import { unexpected } from "../calls.mjs";
import { BARE, ERRAND, errandOn } from "../contenders.mjs";
import { withPostgres } from "../database.mjs";
import { atMost, figure, range } from "../report.mjs";
import { costOf, withServers } from "../server-process.mjs";
import { alternate, median, percentile } from "../statistics.mjs";
import { checkTokens, withTokenStreams } from "../token-calls.mjs";
import { generateTokens, textOf } from "../words.mjs";

const READ_EVERY_MS = 10;

/** The agents' own pace: their generators, all at once in this process, read by a plain loop. */
async function withNoServer(works) {
  const read = async (work) => {
    let text = "";
    for await (const token of generateTokens(work)) text += token;
    return text;
  };
  const start = performance.now();
  const texts = await Promise.all(works.map(read));
  const ms = performance.now() - start;
  const wrong = texts.find((text, at) => text !== textOf(works[at]));
  if (wrong !== undefined) throw unexpected("every token", wrong);
  return { ms };
}

/** Blocks this process between turns of its event loop. Waking it for every token would cost both it and the server CPU time. */
function readInBatches(work) {
  const neverNotified = new Int32Array(new SharedArrayBuffer(4));
  let next = setImmediate(function block() {
    Atomics.wait(neverNotified, 0, 0, READ_EVERY_MS);
    next = setImmediate(block);
  });
  return work().finally(() => clearImmediate(next));
}

async function through(server, works) {
  const { result, ...cost } = await withTokenStreams(server.url, works, (sendAll) =>
    costOf(server, async () => {
      const before = process.cpuUsage();
      const streams = await readInBatches(sendAll);
      return { streams, client: process.cpuUsage(before) };
    }),
  );
  const { streams, client } = result;
  for (const stream of streams) checkTokens(stream);
  const gaps = streams.flatMap(({ times }) => times.slice(1).map((time, at) => time - times[at]));
  return { ...cost, gap: percentile(gaps, 99), clientCpuMs: (client.user + client.system) / 1000 };
}

export function measure(plan) {
  const { rounds, timeLimitMs, streams, warmUpTokens, tokens, everyMs } = plan;
  const worksOf = (count) => Array.from({ length: streams }, (_, seed) => ({ seed, tokens: count, everyMs }));
  return withPostgres((database) => {
    const contenders = [ERRAND, errandOn(database), BARE];
    return withServers(contenders, async (servers) => {
      for (const server of servers) await through(server, worksOf(warmUpTokens));
      const trials = [withNoServer, ...servers.map((server) => (works) => through(server, works))];
      const results = await alternate(rounds, trials, (trial) => trial(worksOf(tokens)), timeLimitMs);
      return report(plan, database, contenders, results);
    });
  });
}

function report(plan, database, contenders, [alone, ...results]) {
  const { streams, warmUpTokens, tokens, everyMs, sqliteAtMost, postgresAtMost, bytesAtMost } = plan;
  const [sqlite, postgres] = results;
  const all = (trials, key) => trials.map((trial) => trial[key]);
  const overPace = (trials) => median(all(trials, "ms")) / median(all(alone, "ms"));
  const perToken = (trials, key) => median(all(trials, key)) / (streams * tokens);
  const microseconds = (trials, key) => figure(perToken(trials, key) * 1000);
  const timeCells = (trials) => [
    figure(median(all(trials, "ms"))),
    range(all(trials, "ms")),
    figure(overPace(trials), 2),
  ];
  const claim = (store) => `on ${store}, ${streams} streams take at most # times as long as the agents alone`;
  return {
    title: "Many streams at once",
    method: [
      `${streams} SendStreamingMessage calls at once, each on its own connection, timed from the first send to the last stream's end.`,
      `Each agent gives ${tokens} short words and waits ${everyMs} ms before each. Its own pace is that of the same generators with no server.`,
      `The client reads every ${READ_EVERY_MS} ms, and checks every stream's text after the clock has stopped. A gap is the time between two reads of a stream.`,
      `CPU time and bytes written are for each token, with the tasks' start and end. PostgreSQL ${database.version} has its default settings.`,
      `Warm-up: ${warmUpTokens} tokens a stream. Alternating rounds: ${alone.length}.`,
    ],
    rows: [
      [
        "Server",
        "ms",
        "Range",
        "Over own pace",
        "p99 gap ms",
        "CPU µs",
        "Database CPU µs",
        "Client CPU µs",
        "Bytes written",
      ],
      ["No server", ...timeCells(alone), "", "", "", "", ""],
      ...results.map((trials, at) => [
        contenders[at].name,
        ...timeCells(trials),
        figure(median(all(trials, "gap"))),
        microseconds(trials, "cpuMs"),
        trials === postgres ? microseconds(trials, "databaseCpuMs") : "",
        microseconds(trials, "clientCpuMs"),
        trials === postgres ? "" : figure(perToken(trials, "bytes")),
      ]),
    ],
    targets: [
      atMost(claim("SQLite"), sqliteAtMost, overPace(sqlite)),
      atMost(claim("PostgreSQL"), postgresAtMost, overPace(postgres)),
      atMost("on SQLite, at most # bytes are written for each of those tokens", bytesAtMost, perToken(sqlite, "bytes")),
    ],
  };
}
