/** What `errand demo` and `errand dev` share: a server for trying things out, with the workbench beside it. */
import type { AgentDefinition } from "../runtime/agent.ts";
import type { ServeOptions } from "../server/options.ts";
import type { Server } from "../server/serve.ts";
import type { Neighbour } from "../workbench/workbench.ts";

/** So that webhooks reach the workbench's receiver, and any other on this machine. */
export const LOOPBACK = ["localhost", "127.0.0.0/8", "::1"];

/** The workbench calls as the first identity that has a token. */
export function neighbourOf(
  { url, agents, grpcAddress }: Server,
  definitions: readonly AgentDefinition[],
  { tokens = {}, tls }: ServeOptions,
): Neighbour {
  const [first] = Object.values(tokens).flat();
  const grpc = grpcAddress === undefined ? [] : [`${tls ? "https" : "http"}://${grpcAddress}`];
  return {
    agents: agents.map(({ name, url }, index) => ({ name, url, description: definitions[index]?.description ?? "" })),
    token: typeof first === "object" ? [first.secret].flat()[0] : first,
    origins: [url, ...grpc],
  };
}
