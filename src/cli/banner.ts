import { CARD_PATH } from "../protocol/methods.ts";
import type { Server } from "../server/running-server.ts";

/** The startup text that lists a server's addresses. */
export function banner({ url, localUrl, grpcAddress, consoleUrl, agents }: Server): string {
  const rows = [
    ["Card", url + CARD_PATH],
    ["JSON-RPC", `${url}/rpc`],
    ["HTTP+JSON", `${url}/rest`],
    ...(grpcAddress === undefined ? [] : [["gRPC", grpcAddress]]),
    ...(consoleUrl === undefined
      ? []
      : [
          ["Console", consoleUrl],
          ["Metrics", `${consoleUrl}/metrics`],
        ]),
    ...agents.map((agent) => [agent.name, agent.url]),
  ];
  const width = Math.max(...rows.map(([label = ""]) => label.length));
  const lines = rows.map(([label = "", value]) => `  ${label.padEnd(width)}  ${value}`);
  return [`Errand is listening on ${localUrl}`, "", ...lines, ""].join("\n");
}
