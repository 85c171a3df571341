import { dbosOn, errandOn, taskOn } from "../contenders.mjs";
import { withPostgres } from "../database.mjs";
import { load } from "../load.mjs";
import { compareRates, DATABASE_RATE_COLUMNS } from "../rates.mjs";
import { atLeast, figure } from "../report.mjs";
import { withServers } from "../server-process.mjs";

export function measure(plan) {
  const { rounds, warmUpMs, ms, cases } = plan;
  return withPostgres((database) => {
    const contenders = [errandOn(database), dbosOn(database)];
    return withServers(contenders, async (servers) => {
      const results = [];
      for (const { steps, connections } of cases) {
        const run = (server, length) => load(server.url, taskOn(server, steps), { connections, ms: length });
        for (const server of servers) await run(server, warmUpMs);
        results.push(await compareRates(servers, rounds, (server) => run(server, ms)));
      }
      return report(plan, database, contenders, results);
    });
  });
}

function report({ rounds, warmUpMs, ms, cases }, database, contenders, results) {
  return {
    title: "Tasks a second on PostgreSQL",
    method: [
      "A blocking task takes its steps one after another, and echoes the text. A step only returns a number.",
      "DBOS runs a workflow behind node:http. It gets plain JSON, and a new idempotency key as the workflow's id.",
      `Both use one PostgreSQL ${database.version} with its default settings, so every commit is synced. It shares the machine with them.`,
      `Warm-up: ${warmUpMs / 1000} s for each case. Alternating rounds: ${rounds}, of ${ms / 1000} s.`,
    ],
    rows: [
      ["Server", "Steps", "Connections", ...DATABASE_RATE_COLUMNS],
      ...cases.flatMap(({ steps, connections }, at) =>
        results[at].map(({ cells }, who) => [contenders[who].name, figure(steps), figure(connections), ...cells]),
      ),
    ],
    targets: cases.map(({ steps, connections, timesDbos }, at) => {
      const [errand, dbos] = results[at].map(({ perSecond }) => perSecond);
      const work = `${steps || "no"} steps and ${connections === 1 ? "one caller" : `${connections} callers`}`;
      return atLeast(
        `on PostgreSQL, with ${work}, Errand's rate is at least # times that of DBOS`,
        timesDbos,
        errand / dbos,
      );
    }),
  };
}
