import { echo } from "../calls.mjs";
import { BARE, ERRAND, SDK_IN_MEMORY, SDK_ON_SQLITE } from "../contenders.mjs";
import { load } from "../load.mjs";
import { compareRates, RATE_COLUMNS } from "../rates.mjs";
import { atLeast, figure } from "../report.mjs";
import { withServers } from "../server-process.mjs";

const CONTENDERS = [ERRAND, SDK_IN_MEMORY, SDK_ON_SQLITE, BARE];

export async function measure({ rounds, warmUpMs, connections, ms, aloneMs, timesInMemory, timesSqlite }) {
  const [busy, alone] = await withServers(CONTENDERS, async (servers) => {
    const compare = (plan) => compareRates(servers, rounds, ({ url }) => load(url, echo, plan));
    for (const { url } of servers) await load(url, echo, { connections, ms: warmUpMs });
    return [await compare({ connections, ms }), await compare({ connections: 1, ms: aloneMs })];
  });

  const rowsOf = (results, count) => results.map(({ cells }, at) => [CONTENDERS[at].name, figure(count), ...cells]);
  const [errand, inMemory, onSqlite] = busy.map(({ perSecond }) => perSecond);
  const claim = `at ${connections} connections, Errand's rate is at least # times the SDK's`;
  return {
    title: "Tasks a second",
    method: [
      "Blocking SendMessage over JSON-RPC, each with a new messageId, to an agent that echoes it as one artifact.",
      `Warm-up: ${warmUpMs / 1000} s. Alternating rounds: ${rounds}, of ${ms / 1000} s at ${connections} connections and ${aloneMs / 1000} s at one.`,
    ],
    rows: [["Server", "Connections", ...RATE_COLUMNS], ...rowsOf(busy, connections), ...rowsOf(alone, 1)],
    targets: [
      atLeast(`${claim} in memory`, timesInMemory, errand / inMemory),
      atLeast(`${claim} on SQLite`, timesSqlite, errand / onSqlite),
    ],
    chart: {
      title: `Blocking tasks a second, at ${connections} connections`,
      bars: [
        { label: ERRAND.name, note: "every commit synced", value: errand, ours: true },
        { label: SDK_IN_MEMORY.name, note: "lost at a restart", value: inMemory },
        { label: SDK_ON_SQLITE.name, note: "every commit synced", value: onSqlite },
      ],
    },
  };
}
