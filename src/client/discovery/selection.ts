/** Which of a card's interfaces to use, and whether the user's credentials may go there. */
import { sameHost, sameOrigin } from "../../net/origins.ts";
import type { AgentCard, AgentInterface } from "../../protocol/card-types.ts";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import type { Binding } from "../../protocol/methods.ts";
import { CardError } from "../errors.ts";
import type { TransportName } from "../options.ts";
import { hasCredentials, type Settings } from "../settings.ts";
import { maskUrl } from "../tap.ts";

export const BINDINGS: Readonly<Record<TransportName, Binding>> = {
  jsonrpc: "JSONRPC",
  rest: "HTTP+JSON",
  grpc: "GRPC",
};

export function isSupported({ protocolBinding, protocolVersion }: AgentInterface): boolean {
  if (protocolVersion === "0.3") return protocolBinding === "JSONRPC";
  return protocolVersion === "1.0" && Object.values(BINDINGS).includes(protocolBinding as Binding);
}

/** 0.2 has the JSON-RPC methods of 0.3, and some frameworks still name it in their cards. */
export function isV02({ protocolBinding, protocolVersion }: AgentInterface): boolean {
  return protocolBinding === "JSONRPC" && protocolVersion === "0.2";
}

/** Picks the first interface that matches (§8.3.2). `noGrpc` says why gRPC cannot be used here, if it cannot. */
export function chooseInterface(
  card: AgentCard,
  { transport, a2aVersion }: Settings,
  noGrpc: string | undefined,
): AgentInterface {
  if (transport === "grpc" && noGrpc) throw invalidOptions(`gRPC cannot be used ${noGrpc}. Choose jsonrpc or rest.`);
  if (a2aVersion === "0.3" && (transport ?? "jsonrpc") !== "jsonrpc") {
    throw invalidOptions(`A2A 0.3 is called on JSON-RPC only, not on ${transport}.`);
  }
  const offered = card.supportedInterfaces;
  const ofBinding = offered.filter(({ protocolBinding }) =>
    transport ? protocolBinding === BINDINGS[transport] : !(noGrpc && protocolBinding === "GRPC"),
  );
  const listed = ofBinding.find(
    (one) => isSupported(one) && one.protocolVersion === (a2aVersion ?? one.protocolVersion),
  );
  if (listed) return listed;
  // Cards are often wrong about their version, so the user may ask for another. It is never tried automatically.
  const jsonRpc = ofBinding.find(({ protocolBinding }) => protocolBinding === "JSONRPC");
  if (a2aVersion && jsonRpc) return { ...jsonRpc, protocolVersion: a2aVersion };
  const older = ofBinding.find(isV02);
  if (older) return { ...older, protocolVersion: "0.3" };

  const of = `The card of ${quote(card.name)}`;
  if (offered.length === 0)
    throw new CardError(`${of} gives no address: it has neither supportedInterfaces nor a url.`);
  const has = offered.map(
    ({ protocolBinding, protocolVersion }) => `${quote(protocolBinding)} in ${quote(protocolVersion)}`,
  );
  const wanted = transport
    ? `${BINDINGS[transport]} was asked for, in a version that this client speaks`
    : `this client speaks JSONRPC, HTTP+JSON${noGrpc ? "" : " and GRPC"} in 1.0, and JSONRPC in 0.3`;
  const fix = jsonRpc ? " To try one of those versions at its JSON-RPC address, set a2aVersion (--a2a-version)." : "";
  throw new CardError(`${of} offers ${has.slice(0, 10).join(", ")}, but ${wanted}.${fix}`);
}

/** The interface's URL. A bare gRPC `host:port` uses TLS if the port is 443, or if the user is already using TLS. */
export function addressOf({ url: given, protocolBinding }: AgentInterface, secure: boolean): URL {
  const grpc = protocolBinding === "GRPC";
  const bare = grpc && /^[^/]+:\d+$/.test(given);
  const text = bare ? `${secure || given.endsWith(":443") ? "https" : "http"}://${given}` : given;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const refuse = (problem: string): never => {
    throw new CardError(`The card gives ${quote(maskUrl(given))} for ${protocolBinding}, which ${problem}.`);
  };
  if (!url || !/^https?:$/.test(url.protocol) || (grpc && (url.pathname !== "/" || url.search))) {
    return refuse(
      grpc ? "is not https://host:port, http://host:port or host:port with no path" : "is not an http or https URL",
    );
  }
  if (url.username || url.password) refuse("holds a user name or a password");
  if (url.hostname === "0.0.0.0" || url.hostname === "[::]") {
    refuse("is an address to listen on, not one to call. Its server must be told its public URL");
  }
  return url;
}

/**
 * Throws if the credentials or TLS options may not be used at `address`. `named` is the URL that the user gave. It is
 * absent if the user gave the card itself, whose addresses are then trusted.
 */
export function checkAddress(address: URL, chosen: AgentInterface, named: URL | undefined, settings: Settings): void {
  const { tls, allowOrigins = [], transport } = settings;
  if (tls && address.protocol !== "https:") {
    const message = `TLS options were given, but the agent's ${chosen.protocolBinding} address ${address.origin} has no TLS.`;
    throw invalidOptions(message);
  }
  if (!hasCredentials(settings) || !named) return;
  if ([named, ...allowOrigins.map((origin) => new URL(origin))].some((origin) => sameOrigin(origin, address))) return;
  // gRPC nearly always has its own port, so a user who asks for gRPC trusts that port on the same host.
  if (transport === "grpc" && sameHost(named, address) && (address.protocol === "https:" || named.protocol === "http:"))
    return;
  throw new ErrandError(
    "ORIGIN_NOT_ALLOWED",
    `The card at ${named.origin} points to ${address.origin}, so your credentials were not sent. ` +
      "If you trust that origin, add it to allowOrigins (--allow-origin).",
  );
}
