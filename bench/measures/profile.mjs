import { echo } from "../calls.mjs";
import { ERRAND } from "../contenders.mjs";
import { load } from "../load.mjs";
import { figure } from "../report.mjs";
import { withServer } from "../server-process.mjs";

/** A sample belongs to the first area that its innermost frame matches, or else to its caller's. */
const AREAS = [
  ["SQLite: commits, with their writes and syncs", /sqlite\/database\.js transaction$/],
  ["SQLite: statements", /sqlite\/database\.js (run|insert|get|all)$/],
  ["The store's code, with its JSON", /dist\/store\//],
  ["Validation", /dist\/protocol\/|node_modules\/zod\//],
  ["The runtime: intake, transitions and the run", /dist\/(runtime|client)\//],
  ["The log", /dist\/telemetry\/|node_modules\/(pino|sonic-boom)\//],
  ["The bindings and Hono", /dist\/server\/|node_modules\/@?hono\//],
  ["Node's HTTP and sockets", /^node:(_http|net|internal\/stream)/],
  ["Node's promise hooks, for AsyncLocalStorage", /^node:(internal\/)?(async|promise)_hooks/],
  ["Garbage collection", /^ \(garbage collector\)$/],
  ["Idle", /^ \(idle\)$/],
  ["The rest of Node and V8", /^ \(root\)$/],
];

function microsecondsByArea({ nodes, samples, timeDeltas }) {
  const parents = new Map(nodes.flatMap((node) => (node.children ?? []).map((child) => [child, node])));
  const areaOf = ({ id, callFrame: { url, functionName } }) =>
    AREAS.find(([, pattern]) => pattern.test(`${url} ${functionName}`))?.[0] ?? areaOf(parents.get(id));
  const areas = new Map(nodes.map((node) => [node.id, areaOf(node)]));
  const spent = new Map(AREAS.map(([name]) => [name, 0]));
  for (const [at, id] of samples.entries()) spent.set(areas.get(id), spent.get(areas.get(id)) + timeDeltas[at]);
  return [...spent].sort((a, b) => b[1] - a[1]);
}

export function measure({ warmUpMs, connections, ms }) {
  return withServer(ERRAND.server, async ({ url, startProfile, stopProfile }) => {
    await load(url, echo, { connections, ms: warmUpMs });
    await startProfile();
    const tasks = (await load(url, echo, { connections, ms })).latencies.length;
    const areas = microsecondsByArea(await stopProfile());
    const total = areas.reduce((sum, [, spent]) => sum + spent, 0);
    const row = ([name, spent]) => [name, figure(spent / tasks), `${figure((100 * spent) / total)}%`];
    return {
      title: "Where a task's time goes",
      method: [`V8's sampling profile of Errand's main thread, for ${ms / 1000} s at ${connections} connections.`],
      rows: [["Area", "µs a task", "Share"], ...areas.map(row), row(["All", total])],
      targets: [],
    };
  });
}
