/** `errand/client` on Node. */
import type { AgentCard } from "../protocol/card-types.ts";
import type { Client } from "./client.ts";
import { connectOn } from "./discovery/discovery.ts";
import { nodePlatform } from "./node/platform.ts";
import type { ConnectOptions } from "./options.ts";

export * from "./public.ts";

/**
 * Finds an agent's card, from a URL, a card file, a name in `options.registry` or the card itself, and picks an
 * interface.
 *
 * @example
 * ```ts
 * const client = await connect("https://agent.example.com", { auth: `Bearer ${token}` });
 * const { text } = await client.send("Hello");
 * ```
 */
export function connect(agent: string | URL | AgentCard, options: ConnectOptions = {}): Promise<Client> {
  return connectOn(nodePlatform, agent, options);
}
