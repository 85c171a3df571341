/** Restricts an unprotected server, which has no auth or accepts the demo token, to this machine. */

import { isLoopback } from "../net/addresses.ts";
import { A2AError, invalidOptions } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";
import { DEMO_TOKEN } from "./auth/demo-token.ts";
import { hasAuth } from "./auth/schemes.ts";
import type { Settings } from "./options-schema.ts";

const PROXY_HEADERS = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip"];

const SET_AUTH =
  "Set A2A_TOKEN, ERRAND_TOKENS or another kind of auth, or pass --allow-anonymous (allowAnonymous: true) if that is what you want.";
const SET_TOKEN = "Set A2A_TOKEN to a secret of at least 32 characters, or stay on 127.0.0.1.";

function acceptsDemoToken({ tokens, apiKeys }: Pick<Settings, "tokens" | "apiKeys">): boolean {
  return [tokens, apiKeys].some((holders = {}) =>
    Object.values(holders).some(({ secret }) => secret.includes(DEMO_TOKEN)),
  );
}

/** Throws if the server is unprotected and other machines could reach it. */
export function checkExposure(settings: Settings): void {
  const isDemo = acceptsDemoToken(settings);
  if (!isDemo && (hasAuth(settings) || settings.allowAnonymous)) return;
  const host = publicHost(settings);
  if (host === undefined && settings.listen) return;
  const where = host === undefined ? "in your app (listen: false)" : `on ${host}`;
  throw invalidOptions(
    isDemo
      ? `The demo's token is public, so it is not used ${where}. ${SET_TOKEN}`
      : `With no auth ${where}, anyone who can reach the server could use the agent. ${SET_AUTH}`,
  );
}

/** `host` is a request's Host header, or its authority on gRPC. */
type HostCheck = (host: string, header: (name: string) => string | undefined) => void;

/**
 * Returns the Host check for an unprotected server, or `undefined` for any other. Without it, a web page could reach
 * the server through DNS rebinding, and a proxy or a tunnel would make it public.
 */
export function hostCheckFor(settings: Settings): HostCheck | undefined {
  const isDemo = acceptsDemoToken(settings);
  const { allowAnonymous, listen, publicUrl, grpcPublicUrl } = settings;
  // A mounted server needs `allowAnonymous` even for local use, so its URL decides whether it is public.
  const isMeantPublic = allowAnonymous && (listen || publicHost(settings) !== undefined);
  if (settings.role === "worker" || (!isDemo && (hasAuth(settings) || isMeantPublic))) return undefined;
  const expectsProxy = publicUrl !== undefined || grpcPublicUrl !== undefined;
  const fix = isDemo
    ? "Use localhost, or set A2A_TOKEN to a secret of your own."
    : `Use localhost, or start the server with --public-url. ${SET_AUTH}`;
  const refusal = (what: string): A2AError =>
    new A2AError("PERMISSION_DENIED", `This server is for its own machine only, and does not answer ${what}. ${fix}`);
  /** Nearly every request has the same host, and parsing it is expensive. */
  let lastHost: string | undefined;
  return (host, header) => {
    if (host !== lastHost && !isLoopback(hostnameOf(host))) throw refusal(`to the host ${quote(host)}`);
    lastHost = host;
    if (!expectsProxy && PROXY_HEADERS.some((name) => header(name) !== undefined)) throw refusal("through a proxy");
  };
}

/** The first of the server's own addresses that is not on loopback. */
function publicHost({ listen, host, grpcPort, publicUrl, grpcPublicUrl }: Settings): string | undefined {
  const bound = listen || grpcPort !== false ? [host] : [];
  const advertised = [publicUrl, grpcPublicUrl].flatMap((address) =>
    address === undefined ? [] : hostnameOf(address),
  );
  return [...bound, ...advertised].find((one) => !isLoopback(one));
}

/** The hostname of a URL or of `host:port`. */
function hostnameOf(address: string): string {
  const url = address.includes("://") ? address : `http://${address}`;
  return URL.canParse(url) ? new URL(url).hostname : address;
}
