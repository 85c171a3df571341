/** `errand/client` in a browser: the two HTTP bindings, on the page's own `fetch` and cache. */
import type { AgentCard } from "../protocol/card-types.ts";
import { invalidOptions } from "../protocol/errors.ts";
import type { Client } from "./client.ts";
import { connectOn } from "./discovery/discovery.ts";
import type { ConnectOptions, Fetch } from "./options.ts";
import type { Platform } from "./platform.ts";

export * from "./public.ts";

const browserPlatform: Platform = {
  async openNetwork({ tls, proxy, fetch: own, freshCard }) {
    if (tls || proxy) {
      throw invalidOptions(`A browser has its own settings for ${tls ? "tls" : "proxy"}. Leave that option out.`);
    }
    const fetch: Fetch = own ?? ((url, init) => globalThis.fetch(url, init));
    const fetchCard: Fetch = freshCard
      ? (url, init) => fetch(url, { ...init, cache: "no-cache" } as RequestInit)
      : fetch;
    return { fetch, fetchCard, async close() {} };
  },
};

/**
 * Finds an agent's card, from a URL or the card itself, and picks an interface.
 *
 * @example
 * ```ts
 * const client = await connect("https://agent.example.com");
 * ```
 */
export function connect(agent: string | URL | AgentCard, options: ConnectOptions = {}): Promise<Client> {
  return connectOn(browserPlatform, agent, options);
}
