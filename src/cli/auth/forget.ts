import { readCard } from "../../card/read.ts";
import { agentOfKey } from "../../client/auth/oauth-session.ts";
import { resolveTarget } from "../../client/discovery/target.ts";
import { nodePlatform } from "../../client/node/platform.ts";
import { sameOrigin } from "../../net/origins.ts";
import { counted } from "../../protocol/plain-text.ts";
import { TokenCache } from "./token-cache.ts";

/**
 * Deletes the cached tokens of one agent, or of all. It makes no request, so it works for an agent that no longer
 * exists.
 */
export async function forgetTokens(agent: string | undefined, registry: string | undefined): Promise<void> {
  const origins = agent === undefined ? undefined : await originsOf(agent, registry);
  const count = await new TokenCache(console.error).forget((key) => {
    const owner = agentOfKey(key);
    return !origins || (URL.canParse(owner) && origins.some((origin) => sameOrigin(origin, new URL(owner))));
  });
  console.error(count === 0 ? "No tokens were kept." : `Forgot ${counted(count, "sign-in")}.`);
}

async function originsOf(agent: string, registry: string | undefined): Promise<URL[]> {
  const target = await resolveTarget(nodePlatform, agent, { registry });
  if ("url" in target) return [target.url];
  // A bare gRPC address may have been called with TLS or without.
  return readCard(target.json)
    .supportedInterfaces.flatMap(({ url }) => (url.includes("://") ? url : [`http://${url}`, `https://${url}`]))
    .flatMap((url) => (URL.canParse(url) ? new URL(url) : []));
}
