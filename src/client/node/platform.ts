import { createSecureContext } from "node:tls";
import { ErrandError } from "../../protocol/errors.ts";
import type { Fetch } from "../options.ts";
import type { Network, Platform } from "../platform.ts";
import type { Settings } from "../settings.ts";
import { cachingFetch } from "./card-cache.ts";

/** Each part is loaded when it is first needed, so that a plain call starts quickly. */
export const nodePlatform: Platform = {
  openNetwork,
  readDocument: async (path, maxBytes) => (await import("./card-file.ts")).readCardFile(path, maxBytes),
  lookUp: async (registry, name) => (await import("./registry.ts")).lookUp(registry, name),
  openGrpc: async (origin, settings, tap) => (await import("./grpc.ts")).grpcTransport(origin, settings, tap),
};

async function openNetwork({ tls, proxy, fetch: own, authenticateCard }: Settings): Promise<Network> {
  if (own) {
    if (tls || proxy) {
      throw new ErrandError(
        "INVALID_OPTIONS",
        `A custom fetch cannot be given ${tls ? "tls" : "proxy"}. Set that on the fetch itself.`,
      );
    }
    return { fetch: own, fetchCard: own, async close() {} };
  }
  try {
    if (tls) createSecureContext(tls);
  } catch (cause) {
    const message = `The client certificate and its key cannot be used: ${(cause as Error).message}. The key must match, and have no passphrase.`;
    throw new ErrandError("INVALID_OPTIONS", message, { cause });
  }
  const undici = await import("undici");
  // The client has timeouts of its own, which the user can see and set.
  const common = { headersTimeout: 0, bodyTimeout: 0 };
  const dispatcher = proxy
    ? new undici.ProxyAgent({ ...common, uri: proxy, requestTls: tls, proxyTunnel: false })
    : new undici.Agent({ ...common, connect: tls });
  const fetch = ((url: string, init: object) => undici.fetch(url, { ...init, dispatcher })) as unknown as Fetch;
  // What only some callers may see, or only one route leads to, is not for a cache that the whole process shares.
  const shareable = !tls && !proxy && !authenticateCard;
  return { fetch, fetchCard: shareable ? cachingFetch(fetch) : fetch, close: () => dispatcher.destroy() };
}
