/** A server's list of the agents that a caller may use. */
import { z } from "zod";
import { sameOrigin } from "../../net/origins.ts";
import { A2AError, ErrandError, invalidOptions, TimeoutError } from "../../protocol/errors.ts";
import { isObject, quote, tryParseJson } from "../../protocol/json.ts";
import { API_KEY_HEADER } from "../../protocol/methods.ts";
import { type Attempt, retryAfterChallenge } from "../auth/challenge.ts";
import { CALL_TIMEOUT_MS, credentialHeaders } from "../channel.ts";
import type { ConnectOptions, Fetch } from "../options.ts";
import { withRetries } from "../retry.ts";
import { hasCredentials, parseSettings, type Settings } from "../settings.ts";
import { maskUrl, Tap } from "../tap.ts";
import { AbortScope } from "../timing.ts";
import { send } from "../transports/http.ts";
import { fromHttp, fromRest } from "../transports/remote-errors.ts";
import { basePlatform } from "./base-platform.ts";

const MAX_BYTES = 4 * 1024 * 1024;

/** Accept only http and https URLs. Anything else could make this process read its own files or variables. */
const listingSchema = z.object({
  agents: z.record(
    z.string(),
    z.object({ card: z.url({ protocol: /^https?$/ }), authenticateCard: z.boolean().optional() }),
  ),
});

/** By agent name: the card's URL, and whether reading the card needs credentials. */
type Listing = Map<string, z.output<typeof listingSchema>["agents"][string]>;

export async function readListing(url: string, options: ConnectOptions): Promise<Listing> {
  const settings = parseSettings(options);
  const signal = settings.signal ?? new AbortController().signal;
  const network = await basePlatform.openNetwork(settings);
  const tap = new Tap(settings);
  const context = { settings, platform: basePlatform, network, tap, sessions: new Map() };
  const read = (attempt: Attempt): Promise<Listing> =>
    withRetries(settings, signal, () => request(url, network.fetch, settings, tap, signal, attempt));
  return retryAfterChallenge(context, new URL(url), read).finally(() => network.close());
}

/** Throws if the credentials for the registry would be sent to a card on another origin. */
export function checkListed(url: string, card: string, options: ConnectOptions): void {
  const settings = parseSettings(options);
  const trusted = [url, ...(settings.allowOrigins ?? [])];
  if (!hasCredentials(settings) || trusted.some((one) => sameOrigin(new URL(one), new URL(card)))) return;
  const why = `The registry at ${new URL(url).origin} points to ${new URL(card).origin}, so your credentials were not sent.`;
  throw new ErrandError(
    "ORIGIN_NOT_ALLOWED",
    `${why} If you trust that origin, add it to allowOrigins (--allow-origin).`,
  );
}

async function request(
  url: string,
  fetch: Fetch,
  settings: Settings,
  tap: Tap,
  signal: AbortSignal,
  attempt: Attempt,
): Promise<Listing> {
  const where = `The registry ${quote(maskUrl(url))}`;
  const timeoutError = (after: string): Error => new TimeoutError(`${where} did not answer within ${after}.`);
  const abortScope = new AbortScope(signal).expireIn(settings.callTimeout ?? CALL_TIMEOUT_MS, timeoutError);
  try {
    const { apiKey } = settings;
    const key = apiKey && { [API_KEY_HEADER.toLowerCase()]: apiKey };
    const headers = { ...key, ...(await credentialHeaders(settings)), ...attempt.headers, accept: "application/json" };
    const response = await send(fetch, tap, { method: "GET", url }, { headers, signal: abortScope.signal });
    const body = await response.text(MAX_BYTES);
    const json = tryParseJson(body);
    if (response.status === 401) attempt.onUnauthorized(json);
    if (response.status >= 300 && response.status !== 404) {
      const remoteError = isObject(json) && isObject(json.error) ? fromRest(json.error, response, false) : undefined;
      throw remoteError ?? fromHttp(response, body, "a registry");
    }
    const { data } = listingSchema.safeParse(json);
    if (data) return new Map(Object.entries(data.agents));
    throw invalidOptions(`${where} is not a list of agents. An Errand server has one at /registry.`);
  } catch (error) {
    throw error instanceof A2AError ? tap.redactError(error) : error;
  } finally {
    abortScope.abort();
  }
}
