import { discover } from "../../client/discovery/discovery.ts";
import type { Discovery } from "../../client/discovery/types.ts";
import { nodePlatform } from "../../client/node/platform.ts";
import type { Screen } from "../calling/screen.ts";
import { inSession } from "../calling/session.ts";
import type { ClientFlags } from "../client-flags.ts";
import { connectOptions } from "../connect-options.ts";

/** For a command that makes requests outside A2A to the agent's server, with the same TLS options and proxy. */
export function withDiscovery(
  agent: string,
  flags: ClientFlags,
  work: (discovery: Discovery, screen: Screen, signal: AbortSignal) => Promise<number>,
): Promise<number> {
  return inSession(agent, flags, async ({ screen }, { signal }) => {
    const discovery = await discover(nodePlatform, agent, await connectOptions(agent, flags, signal));
    return work(discovery, screen, signal).finally(() => discovery.network.close());
  });
}
