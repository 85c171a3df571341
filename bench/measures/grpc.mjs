import { ERRAND, SDK_IN_MEMORY } from "../contenders.mjs";
import { loadOverGrpc } from "../grpc-calls.mjs";
import { compareRates, RATE_COLUMNS } from "../rates.mjs";
import { atLeast } from "../report.mjs";
import { withServers } from "../server-process.mjs";

const CONTENDERS = [ERRAND, SDK_IN_MEMORY];

export async function measure({ rounds, warmUpMs, connections, ms, timesInMemory }) {
  const results = await withServers(CONTENDERS, async (servers) => {
    for (const { grpcAddress } of servers) await loadOverGrpc(grpcAddress, { connections, ms: warmUpMs });
    return compareRates(servers, rounds, ({ grpcAddress }) => loadOverGrpc(grpcAddress, { connections, ms }));
  });

  const [errand, sdk] = results.map(({ perSecond }) => perSecond);
  return {
    title: "Tasks a second over gRPC",
    method: [
      `The echo task on ${connections} gRPC connections, with one call at a time on each.`,
      `Warm-up: ${warmUpMs / 1000} s. Alternating rounds: ${rounds}, of ${ms / 1000} s.`,
    ],
    rows: [["Server", ...RATE_COLUMNS], ...results.map(({ cells }, at) => [CONTENDERS[at].name, ...cells])],
    targets: [atLeast("over gRPC, Errand's rate is at least # times the SDK's in memory", timesInMemory, errand / sdk)],
  };
}
