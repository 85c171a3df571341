import { readCard } from "../../card/read.ts";
import type { AgentCard, AgentInterface } from "../../protocol/card-types.ts";
import type { JsonObject } from "../../protocol/json.ts";
import { type Attempt, retryAfterChallenge } from "../auth/challenge.ts";
import { credentialsFor } from "../auth/credentials.ts";
import { Channel } from "../channel.ts";
import type { Client } from "../client.ts";
import { createClient } from "../create-client.ts";
import { CardError } from "../errors.ts";
import type { FileLink } from "../files/link.ts";
import { sendFollowing } from "../lenient/redirects.ts";
import { lenientTransport } from "../lenient/transport.ts";
import type { ConnectOptions } from "../options.ts";
import type { Platform } from "../platform.ts";
import type { Settings } from "../settings.ts";
import { Tap } from "../tap.ts";
import { jsonRpcTransport } from "../transports/json-rpc.ts";
import { restTransport } from "../transports/rest.ts";
import type { Transport } from "../transports/transport.ts";
import { fetchCard } from "./fetch-card.ts";
import { addressOf, checkAddress, chooseInterface } from "./selection.ts";
import { resolveTarget } from "./target.ts";
import type { Discovery, FetchedCard } from "./types.ts";

/**
 * Finds an agent's card. The caller must close `network`, or pass it to a client. Code that shows or checks the card
 * must not set `cached`, which also follows redirects within the origin.
 */
export async function discover(
  platform: Platform,
  given: unknown,
  options: ConnectOptions,
  { cached = false } = {},
): Promise<Discovery> {
  const target = await resolveTarget(platform, given, options);
  const { settings } = target;
  const network = await platform.openNetwork(settings);
  const common = { settings, platform, network, tap: new Tap(settings), sessions: new Map() };
  try {
    if ("json" in target) return { ...common, json: target.json, card: await accept(target.json, settings) };
    const read = (attempt?: Attempt): Promise<FetchedCard> =>
      fetchCard(
        target.url,
        network[cached ? "fetchCard" : "fetch"],
        settings,
        common.tap,
        attempt,
        cached ? sendFollowing : undefined,
      );
    // A 401 is not signed. So if the card must be signed, the sign-in that the 401 led to is not reused for calls.
    const sessions = settings.verifyCard ? new Map() : common.sessions;
    const fetched = await (settings.authenticateCard
      ? retryAfterChallenge({ ...common, sessions }, target.url, read)
      : read());
    return { ...common, json: fetched.json, card: await accept(fetched.json, settings), fetched };
  } catch (error) {
    await network.close();
    throw error;
  }
}

async function accept(json: JsonObject, { verifyCard: trust }: Settings): Promise<AgentCard> {
  if (!trust) return readCard(json);
  const { readTrustedKeys } = await import("../../card/signing/keys.ts");
  const { verifyCard } = await import("../../card/signing/verify.ts");
  const keys = await readTrustedKeys(trust.jwks, "The set of trusted keys");
  const { status, message, covered } = await verifyCard(json, keys, trust.allowPartial);
  if (!covered) throw new CardError(`A valid signature is required, and the card is ${status}. ${message}`);
  return readCard({ ...covered, signatures: json.signatures });
}

/** The interface's address. Throws if the user's credentials or TLS options may not be used there. */
export function checkedAddress({ card, fetched, settings }: Discovery, chosen: AgentInterface): URL {
  // A card from a file has only its other addresses to say whether its gRPC port has TLS.
  const isSecure = (
    fetched?.url.href ??
    card.supportedInterfaces.find(({ url }) => /^https?:/.test(url))?.url ??
    ""
  ).startsWith("https:");
  const address = addressOf(chosen, settings.tls !== undefined || isSecure);
  checkAddress(address, chosen, fetched?.url, settings);
  return address;
}

/** `address` comes from `checkedAddress`. Only the gRPC transport has its own connection, which must be closed. */
export async function openTransport(
  { settings, platform, network, tap }: Discovery,
  { protocolBinding, protocolVersion }: AgentInterface,
  address: URL,
  { lenient = false } = {},
): Promise<Transport> {
  if (protocolBinding === "GRPC" && platform.openGrpc) return platform.openGrpc(address, settings, tap);
  const link = { url: address.href, fetch: network.fetch, tap, maxResponseBytes: settings.maxResponseBytes };
  const isRpc = protocolBinding === "JSONRPC";
  const version = protocolVersion === "0.3" ? "0.3" : "1.0";
  if (lenient) return lenientTransport(link, isRpc, version);
  return isRpc ? jsonRpcTransport(link, version) : restTransport(link);
}

/** A client on the interface that the settings choose. Closing it calls `release`. */
export async function openClient(discovery: Discovery, release: () => Promise<void>): Promise<Client> {
  const { card, settings, platform, tap } = discovery;
  const noGrpc = !platform.openGrpc
    ? "in a browser"
    : settings.proxy
      ? "through an HTTP proxy"
      : settings.fetch && "with a custom fetch";
  const chosen = chooseInterface(card, settings, noGrpc);
  const address = checkedAddress(discovery, chosen);
  const credentials = credentialsFor(discovery, chosen, address);
  const transport = await openTransport(discovery, chosen, address, { lenient: true });
  const channel = new Channel(chosen, transport, settings, tap, credentials, fileLinkOf(discovery));
  return createClient(card, chosen, channel, release);
}

function fileLinkOf(discovery: Discovery): FileLink {
  const { card, settings, platform, network, tap, fetched } = discovery;
  const credentialsAt: FileLink["credentialsAt"] = (address) => {
    const route = { url: address.origin, protocolBinding: "HTTP+JSON", protocolVersion: "1.0" };
    // Asking for gRPC allows another port for gRPC only.
    checkAddress(address, route, fetched?.url, { ...settings, transport: undefined });
    return credentialsFor(discovery, route, address);
  };
  return { card, settings, platform, fetch: network.fetch, tap, credentialsAt };
}

export async function connectOn(platform: Platform, target: unknown, options: ConnectOptions): Promise<Client> {
  const discovery = await discover(platform, target, options, { cached: true });
  const release = (): Promise<void> => discovery.network.close();
  return openClient(discovery, release).catch(async (error: unknown) => {
    await release();
    throw error;
  });
}
