import { type Discovery, discover } from "../../client/discovery/discovery.ts";
import { nodePlatform } from "../../client/node/platform.ts";
import type { Screen } from "../calling/screen.ts";
import { inSession } from "../calling/session.ts";
import { type ClientFlags, connectOptions } from "../client-flags.ts";

/** For a command that asks the agent's server for more than A2A has, with the same TLS options and proxy. */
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
