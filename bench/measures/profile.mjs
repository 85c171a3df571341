import { echo } from "../calls.mjs";
import { ERRAND } from "../contenders.mjs";
import { loadOverGrpc } from "../grpc-calls.mjs";
import { load } from "../load.mjs";
import { figure } from "../report.mjs";
import { withServer } from "../server-process.mjs";

/** A sample belongs to the first area that its innermost frame matches, or else to its caller's. */
const AREAS = [
  ["The store: rows, their JSON, and passing them to the writer", /dist\/store\//],
  ["Protocol Buffers", /dist\/net\/grpc\/|node_modules\/(@bufbuild|@?protobufjs)\//],
  ["Validation", /dist\/protocol\/|node_modules\/zod\//],
  ["The engine, its features and intake", /dist\/(engine|features(?!\/telemetry)|service|scheduler|agent)\//],
  ["The log", /dist\/(features\/)?telemetry\//],
  ["The bindings, with Hono or grpc-js", /dist\/server\/|node_modules\/(@?hono|@grpc)\//],
  ["Node's HTTP and sockets", /^node:(_http|net|internal\/(stream|http2))/],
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
  return spent;
}

const BINDINGS = {
  "JSON-RPC": ({ url }, plan) => load(url, echo, plan),
  gRPC: ({ grpcAddress }, plan) => loadOverGrpc(grpcAddress, plan),
};

function profile(drive, { warmUpMs, connections, ms }) {
  return withServer(ERRAND.server, async (server) => {
    await drive(server, { connections, ms: warmUpMs });
    await server.startProfile();
    const tasks = (await drive(server, { connections, ms })).latencies.length;
    const areas = [...microsecondsByArea(await server.stopProfile())].map(([name, spent]) => [name, spent / tasks]);
    return new Map([...areas, ["All", areas.reduce((sum, [, spent]) => sum + spent, 0)]]);
  });
}

export async function measure(plan) {
  const profiles = [];
  for (const drive of Object.values(BINDINGS)) profiles.push(await profile(drive, plan));
  const [first] = profiles;
  const areas = AREAS.map(([name]) => name).sort((a, b) => first.get(b) - first.get(a));
  return {
    title: "Where a task's time goes",
    method: [
      `V8's sampling profile of Errand's main thread, for ${plan.ms / 1000} s at ${plan.connections} connections, in µs a task.`,
    ],
    rows: [
      ["Area", ...Object.keys(BINDINGS)],
      ...[...areas, "All"].map((name) => [name, ...profiles.map((spent) => figure(spent.get(name)))]),
    ],
    targets: [],
  };
}
