import { BARE, ERRAND, RESTATE, SDK_IN_MEMORY, SDK_ON_SQLITE, taskOn } from "../contenders.mjs";
import { load } from "../load.mjs";
import { compareRates, RATE_COLUMNS } from "../rates.mjs";
import { atLeast, figure } from "../report.mjs";
import { withServers } from "../server-process.mjs";

/** Only the first two have steps. */
const CONTENDERS = [ERRAND, RESTATE, SDK_IN_MEMORY, SDK_ON_SQLITE, BARE];

export function measure(plan) {
  const { rounds, warmUpMs, connections, ms, aloneMs, steps } = plan;
  return withServers(CONTENDERS, async (servers) => {
    const warmUp = async (some, count) => {
      for (const server of some) await load(server.url, taskOn(server, count), { connections, ms: warmUpMs });
    };
    const compare = (some, count, length) =>
      compareRates(some, rounds, (server) => load(server.url, taskOn(server, count), length));

    await warmUp(servers, 0);
    const busy = await compare(servers, 0, { connections, ms });
    const alone = await compare(servers, 0, { connections: 1, ms: aloneMs });
    const [errand, restate] = servers;
    await warmUp([errand, restate], steps);
    const withSteps = await compare([errand, restate], steps, { connections, ms });
    return [reportEcho(plan, restate.node, busy, alone), reportSteps(plan, withSteps)];
  });
}

function reportEcho({ rounds, warmUpMs, connections, ms, aloneMs, timesInMemory, timesRestate }, node, busy, alone) {
  const rowsOf = (results, count) => results.map(({ cells }, at) => [CONTENDERS[at].name, figure(count), ...cells]);
  const [errand, restate, inMemory, onSqlite] = busy.map(({ perSecond }) => perSecond);
  const claim = `at ${connections} connections, Errand's rate is at least # times`;
  return {
    title: "Tasks a second",
    method: [
      "Blocking SendMessage over JSON-RPC, each with a new messageId, to an agent that echoes it as one artifact.",
      "Restate gets the text as plain JSON, with a new idempotency key. It has one node and one partition, and syncs its log.",
      `Its service runs on Node ${node}. Its CPU time and bytes are those of its server and its service together.`,
      `Warm-up: ${warmUpMs / 1000} s. Alternating rounds: ${rounds}, of ${ms / 1000} s at ${connections} connections and ${aloneMs / 1000} s at one.`,
    ],
    rows: [["Server", "Connections", ...RATE_COLUMNS], ...rowsOf(busy, connections), ...rowsOf(alone, 1)],
    targets: [
      atLeast(`${claim} the SDK's in memory`, timesInMemory, errand / inMemory),
      atLeast(`${claim} Restate's`, timesRestate, errand / restate),
    ],
    chart: {
      title: `Blocking tasks a second, at ${connections} connections`,
      bars: [
        { label: ERRAND.name, note: "every commit synced", value: errand, ours: true },
        { label: RESTATE.name, note: "every commit synced", value: restate },
        { label: SDK_IN_MEMORY.name, note: "lost at a restart", value: inMemory },
        { label: SDK_ON_SQLITE.name, note: "every commit synced", value: onSqlite },
      ],
    },
  };
}

function reportSteps({ rounds, warmUpMs, connections, ms, steps, timesRestateWithSteps }, results) {
  const [errand, restate] = results.map(({ perSecond }) => perSecond);
  return {
    title: `Tasks a second, with ${steps} steps`,
    method: [
      `The same at ${connections} connections, but each task first takes ${steps} steps, one after another. A step only returns a number.`,
      `Warm-up: ${warmUpMs / 1000} s. Alternating rounds: ${rounds}, of ${ms / 1000} s.`,
    ],
    rows: [["Server", ...RATE_COLUMNS], ...results.map(({ cells }, at) => [CONTENDERS[at].name, ...cells])],
    targets: [
      atLeast(
        `with ${steps} steps, Errand's rate is at least # times Restate's`,
        timesRestateWithSteps,
        errand / restate,
      ),
    ],
  };
}
