import { createHash, X509Certificate } from "node:crypto";
import { createSecureContext, rootCertificates, type SecureContextOptions } from "node:tls";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import type { Fetch } from "../options.ts";
import type { Network, Platform } from "../platform.ts";
import type { Settings } from "../settings.ts";
import { maskUrl } from "../tap.ts";
import { unreachable } from "../transports/unreachable.ts";
import { cachingFetch } from "./card-cache.ts";

/**
 * The Node platform without registry lookups, which themselves use it to fetch a server's list. Each part is loaded
 * when it is first needed, so that a plain call starts quickly.
 */
export const basePlatform: Platform = {
  openNetwork,
  createSha256: async () => createHash("sha256"),
  streamsRequests: true,
  readDocument: async (path, maxBytes) => (await import("./card-file.ts")).readCardFile(path, maxBytes),
  openGrpc: async (origin, settings, tap) => (await import("./grpc.ts")).grpcTransport(origin, settings, tap),
  listenForRedirect: async (uri, state) => (await import("./redirect-listener.ts")).listenForRedirect(uri, state),
};

async function openNetwork(settings: Settings): Promise<Network> {
  const { tls, proxy, fetch: own, authenticateCard, freshCard, onWire, oauth } = settings;
  if (own) {
    if (tls || proxy) {
      throw invalidOptions(`A custom fetch cannot be given ${tls ? "tls" : "proxy"}. Set that on the fetch itself.`);
    }
    return { fetch: own, fetchCard: own, async close() {} };
  }
  if (tls) checkTls(tls);
  const undici = await import("undici");
  // Turn off undici's timeouts. The client has its own, which the user can set.
  const common = { headersTimeout: 0, bodyTimeout: 0 };
  const dispatchers: { destroy(): Promise<void> }[] = [];
  const fetchWith = (connect: Pick<SecureContextOptions, "ca" | "cert" | "key"> | undefined): Fetch => {
    const dispatcher = proxy
      ? new undici.ProxyAgent({ ...common, uri: proxy, requestTls: connect, proxyTunnel: false })
      : new undici.Agent({ ...common, connect });
    dispatchers.push(dispatcher);
    return ((url: string, init: object) =>
      undici.fetch(url, { ...init, dispatcher }).catch((cause: unknown) => {
        // An API key may be in the query under any name.
        throw unreachable(maskUrl(url.replace(/\?.*/, "")), cause, proxy && new URL(proxy).origin);
      })) as unknown as Fetch;
  };
  const fetch = fetchWith(tls);
  // An agent with a private CA may use a public provider, and the client certificate is only for the agent.
  const fetchProvider = tls && oauth && fetchWith(tls.ca ? { ca: [...rootCertificates, tls.ca] } : undefined);
  const close = async (): Promise<void> => void (await Promise.all(dispatchers.map((one) => one.destroy())));
  // The cache is shared by the whole process, so it must not hold a card that needs credentials, TLS options or a
  // proxy. And `onWire` must not see a cached card as if it had just been fetched.
  const shareable = !tls && !proxy && !authenticateCard && !onWire;
  return { fetch, fetchCard: shareable ? cachingFetch(fetch, freshCard) : fetch, fetchProvider, close };
}

function checkTls(tls: NonNullable<Settings["tls"]>): void {
  const check = (use: () => unknown, what: string, fix: string): void => {
    try {
      use();
    } catch (cause) {
      throw new ErrandError("INVALID_OPTIONS", `${what} cannot be used: ${(cause as Error).message}. ${fix}`, {
        cause,
      });
    }
  };
  // `createSecureContext` silently skips a CA that it cannot parse, and then trusts no certificate.
  check(() => tls.ca && new X509Certificate(tls.ca), "tls.ca", "It must hold certificates.");
  const fix = "The key must match, and have no passphrase.";
  check(() => createSecureContext(tls), "The client certificate and its key", fix);
}
