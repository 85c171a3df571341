/** What `errand demo` and `errand dev` share: a local server for trying things out, next to the workbench. */
import type { AgentDefinition } from "../agent/definition.ts";
import type { ServeOptions } from "../server/options.ts";
import type { Started } from "../server/serve.ts";
import { newSecret } from "../workbench/access.ts";
import type { LocalServer } from "../workbench/workbench.ts";

/** So that webhooks reach the workbench's receiver, and any other on this machine. */
export const LOOPBACK = ["localhost", "127.0.0.0/8", "::1"];

/** The workbench calls as the first identity that has a token, and gets its own console port. */
export async function localServerOf(
  { server: { url, agents, grpcAddress }, openConsole }: Started,
  definitions: readonly AgentDefinition[],
  { tokens = {}, tls }: ServeOptions,
): Promise<LocalServer> {
  const token = newSecret();
  const [first] = Object.values(tokens).flat();
  const grpc = grpcAddress === undefined ? [] : [`${tls ? "https" : "http"}://${grpcAddress}`];
  return {
    agents: agents.map(({ name, url }, index) => ({ name, url, description: definitions[index]?.description ?? "" })),
    token: typeof first === "object" ? [first.secret].flat()[0] : first,
    origins: [url, ...grpc],
    operator: { url: await openConsole({ host: "127.0.0.1", port: 0, token }), token },
  };
}
