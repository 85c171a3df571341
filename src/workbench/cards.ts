/** Fetching, checking and verifying an Agent Card for the app. */
import { hash } from "node:crypto";
import { z } from "zod";
import { lintCard } from "../card/lint.ts";
import { looksLikeCard, readCard } from "../card/read.ts";
import { noteRepeatedKey, repeatedKeyOf } from "../card/repeated-keys.ts";
import { readTrustedKeys } from "../card/signing/keys.ts";
import { type Verification, verifyCard } from "../card/signing/verify.ts";
import { checkAgent } from "../check/check.ts";
import { discover } from "../client/discovery/discovery.ts";
import { CardError } from "../client/errors.ts";
import { RESERVED_HEADER } from "../client/settings.ts";
import { sameHost, sameOrigin } from "../net/origins.ts";
import { ErrandError, invalidOptions } from "../protocol/errors.ts";
import { flag, struct, text } from "../protocol/fields.ts";
import { type CardResult, callerSchema, dialectSchema } from "./api.ts";
import type { Callers } from "./callers.ts";
import { type Outbound, tapFor } from "./outbound.ts";

const webUrl = z.url({ protocol: /^https?$/, error: "must be a URL that starts with http:// or https://" });

export const cardRequest = z.object({
  url: webUrl,
  /** The request's URL and credentials. With none, the fetch carries no credential. */
  as: z.object({ endpoint: webUrl, binding: dialectSchema.shape.binding, caller: callerSchema }).optional(),
  /** Sends the credentials when fetching the card too, not only with the probes. */
  guarded: flag.default(false),
  probe: flag.default(false),
});

export const verifyRequest = z.object({ json: struct, jwks: text, allowPartial: flag });

const MAX_REMEMBERED_CARDS = 100;

/**
 * Duplicate keys, by the card's digest. The app sends a card back as parsed JSON for verification, which has lost them.
 */
const repeatedKeys = new Map<string, string>();

const digestOf = (json: object): string => hash("sha256", JSON.stringify(json));

function rememberRepeatedKey(json: object): void {
  const [digest, key] = [digestOf(json), repeatedKeyOf(json)];
  repeatedKeys.delete(digest);
  if (key === undefined) return;
  const [oldest = digest] = repeatedKeys.set(digest, key).keys();
  if (repeatedKeys.size > MAX_REMEMBERED_CARDS) repeatedKeys.delete(oldest);
}

export async function fetchCard(
  outbound: Outbound,
  callers: Callers,
  { url, as, guarded, probe }: z.output<typeof cardRequest>,
  signal: AbortSignal,
): Promise<CardResult> {
  const { ca } = outbound.settings.tls ?? {};
  const secure = url.toLowerCase().startsWith("https:");
  const anonymous = { tls: secure && ca ? { ca } : undefined };
  const credentials = as ? await credentialsOf(outbound, callers, new URL(url), as, signal) : anonymous;
  const options = { ...credentials, authenticateCard: guarded, retry: { retries: 0 }, signal };
  const discovery = await discover(outbound.platform, new URL(url), options);
  try {
    const { json, card, fetched } = discovery;
    rememberRepeatedKey(json);
    const { findings, passed, skipped } = await checkAgent(discovery, { offline: !probe });
    const place = { url: fetched?.url.href ?? url, misses: fetched?.misses ?? [] };
    return { ...place, json, card, findings, probes: probe ? { passed, skipped } : undefined };
  } finally {
    await discovery.network.close();
  }
}

/**
 * The request's credentials, which may go only to the request's origin. gRPC has its own port, so for gRPC only the
 * host is compared.
 */
async function credentialsOf(
  outbound: Outbound,
  callers: Callers,
  url: URL,
  { endpoint, binding, caller }: NonNullable<z.output<typeof cardRequest>["as"]>,
  signal: AbortSignal,
): Promise<object> {
  const address = new URL(endpoint);
  if (!(binding === "GRPC" ? sameHost(url, address) && url.protocol === address.protocol : sameOrigin(url, address))) {
    const message = `The request's auth is for ${address.origin}, so it was not sent to ${url.origin}.`;
    throw new ErrandError("ORIGIN_NOT_ALLOWED", `${message} Choose "Use this interface", or change the request's URL.`);
  }
  const link = { ...outbound, tap: tapFor(outbound, caller) };
  const { headers, query } = await callers.authFor(caller, { url, binding: "JSONRPC", link, signal });
  return {
    headers: Object.fromEntries(Object.entries(headers).filter(([name]) => !RESERVED_HEADER.test(name))),
    apiKey: query && Object.values(query)[0],
    allowOrigins: [address.origin, ...callers.originsOf(caller)],
    tls: url.protocol === "https:" ? outbound.settings.tls : undefined,
  };
}

/** Reads and lints a card that was not fetched from its URL. */
export function describeCard(json: unknown, url: string): CardResult {
  if (!looksLikeCard(json)) throw new CardError("What the agent sent is not an Agent Card.");
  return { url, json, card: readCard(json), misses: [], findings: lintCard(json) };
}

export async function verify({
  json,
  jwks,
  allowPartial,
}: z.output<typeof verifyRequest>): Promise<Omit<Verification, "covered">> {
  let keys: unknown;
  try {
    keys = JSON.parse(jwks.trim());
  } catch {
    throw invalidOptions('What you pasted is not JSON. Paste a JWK Set: { "keys": [ … ] }.');
  }
  noteRepeatedKey(json, repeatedKeys.get(digestOf(json)));
  const { covered: _, ...verdict } = await verifyCard(
    json,
    await readTrustedKeys(keys, "What you pasted"),
    allowPartial,
  );
  return verdict;
}
