import { looksLikeCard, readCard } from "../../card/read.ts";
import { findRepeatedKey, noteRepeatedKey } from "../../card/repeated-keys.ts";
import { A2AError, TimeoutError } from "../../protocol/errors.ts";
import { findNonJson, isObject, type JsonObject, quote } from "../../protocol/json.ts";
import { DEFAULT_LIMITS } from "../../protocol/limits.ts";
import { CARD_PATH } from "../../protocol/methods.ts";
import { type Attempt, hasSchemes } from "../auth/challenge.ts";
import { CALL_TIMEOUT_MS, credentialHeaders } from "../channel.ts";
import { CardError } from "../errors.ts";
import type { Fetch } from "../options.ts";
import { withRetries } from "../retry.ts";
import type { Settings } from "../settings.ts";
import { maskUrl, type Tap } from "../tap.ts";
import { AbortScope } from "../timing.ts";
import { type HttpResponse, send } from "../transports/http.ts";
import { codeOfStatus, describeBody, fromHttp, fromRest } from "../transports/remote-errors.ts";
import type { FetchedCard } from "./types.ts";

const OLD_CARD_PATH = "/.well-known/agent.json";

interface Miss {
  miss: string;
  authError?: "UNAUTHENTICATED" | "PERMISSION_DENIED";
  /** Stops the search: no other URL is tried. */
  final?: boolean;
  /** The JSON body of an error response. */
  body?: unknown;
}

/**
 * The URLs to try, closest to the target first. §8.2 puts the card at the origin, but many cards are under the agent's
 * path, or have the file name of 0.2.
 */
function cardLocations(target: URL): URL[] {
  const path = target.pathname.replace(/\/+$/, "");
  if (path.endsWith(".json")) return [target];
  const at = (pathname: string): URL => Object.assign(new URL(target), { pathname });
  const atOrigin = [at(CARD_PATH), at(OLD_CARD_PATH)];
  return path === "" ? atOrigin : [at(path + CARD_PATH), at(path + OLD_CARD_PATH), target, ...atOrigin];
}

export async function fetchCard(
  target: URL,
  fetch: Fetch,
  settings: Settings,
  tap: Tap,
  attempt: Attempt = { headers: {}, onUnauthorized: hasSchemes },
  sender = send,
): Promise<FetchedCard> {
  const signal = settings.signal ?? new AbortController().signal;
  const misses: string[] = [];
  let authError: Miss["authError"];
  let knowsSchemes = Object.keys(attempt.headers).length > 0;
  for (const url of cardLocations(target)) {
    let outcome = await withRetries(settings, signal, () =>
      tryLocation(url, fetch, settings, tap, signal, attempt.headers, sender),
    );
    if ("json" in outcome) {
      // An endpoint that needs credentials also refuses the paths under it. But that may hide the agent's own card, so
      // a card from further up must list the target.
      if (!authError || lists(outcome.json, target)) return { ...outcome, url, misses };
      outcome = { miss: "the card of an agent at another address", final: true };
    }
    misses.push(`${maskUrl(url.href)}: ${tap.redact(outcome.miss)}`);
    // A 401 or 403 from the agent's own endpoint does not mean that the card is private.
    if (url !== target || misses.length === 1) authError ??= outcome.authError;
    const givesSchemes = outcome.authError === "UNAUTHENTICATED" && attempt.onUnauthorized(outcome.body);
    knowsSchemes ||= givesSchemes;
    if (outcome.final || (givesSchemes && authError)) break;
  }
  const tried = misses.map((miss) => `\n  ${miss}`).join("");
  if (!authError) throw new CardError(`There is no Agent Card at ${maskUrl(target.href)}. Tried:${tried}`);
  throw new A2AError(authError, `${privateCardAdvice(settings, knowsSchemes)} Tried:${tried}`);
}

/** `knowsSchemes` says that a 401 has told the client how to authenticate. */
function privateCardAdvice(
  { oauth, apiKey, auth, headers = {}, authenticateCard }: Settings,
  knowsSchemes: boolean,
): string {
  if (!knowsSchemes && (oauth || apiKey) && !auth && Object.keys(headers).length === 0) {
    return "The Agent Card is not public, and it is the card that says how to use oauth and apiKey. Give it as a file, or fetch it with auth or headers and authenticateCard (--auth-card).";
  }
  return authenticateCard
    ? "The credentials were refused for the Agent Card."
    : "The Agent Card is not public. To fetch it with your credentials, set authenticateCard (--auth-card).";
}

function lists(card: JsonObject, target: URL): boolean {
  const path = (url: URL): string => url.pathname.replace(/\/+$/, "");
  return readCard(card).supportedInterfaces.some(({ url }) => URL.canParse(url) && path(new URL(url)) === path(target));
}

async function tryLocation(
  url: URL,
  fetch: Fetch,
  settings: Settings,
  tap: Tap,
  signal: AbortSignal,
  authHeaders: Record<string, string>,
  sender: typeof send,
): Promise<Pick<FetchedCard, "json" | "headers"> | Miss> {
  const timeoutError = (after: string): Error =>
    new TimeoutError(`${maskUrl(url.href)} did not give the card within ${after}.`);
  const abortScope = new AbortScope(signal).expireIn(settings.callTimeout ?? CALL_TIMEOUT_MS, timeoutError);
  try {
    const headers: Record<string, string> = settings.authenticateCard
      ? { ...(await credentialHeaders(settings)), ...authHeaders }
      : {};
    headers.accept = "application/json";
    if (settings.a2aVersion !== "0.3") headers["a2a-version"] = "1.0";
    const response = await sender(fetch, tap, { method: "GET", url: url.href }, { headers, signal: abortScope.signal });
    const oversize = new CardError(`The response from ${response.url} is over the limit of 1 MiB for an Agent Card.`);
    return readCardResponse(response, await response.text(DEFAULT_LIMITS.cardBytes, oversize));
  } catch (error) {
    if (error instanceof A2AError && error.code === "INVALID_AGENT_RESPONSE") return { miss: "not text in UTF-8" };
    throw error instanceof A2AError ? tap.redactError(error) : error;
  } finally {
    abortScope.abort();
  }
}

function readCardResponse(response: HttpResponse, body: string): Pick<FetchedCard, "json" | "headers"> | Miss {
  const { status, redirect, headers } = response;
  if (redirect !== undefined)
    return { miss: `a redirect to ${redirect}, which is not followed; name that address yourself` };
  const code = codeOfStatus(status);
  if (code === "UNAVAILABLE" || code === "RATE_LIMITED") throw fromHttp(response, body, "an Agent Card");

  let json: unknown;
  let syntax: string | undefined;
  try {
    json = JSON.parse(body);
  } catch (error) {
    syntax = (error as SyntaxError).message;
  }
  if (status >= 300) {
    const remoteError = isObject(json) && isObject(json.error) ? fromRest(json.error, response, false) : undefined;
    const authError = code === "UNAUTHENTICATED" || code === "PERMISSION_DENIED" ? code : undefined;
    // The server has no such agent, so the card at its origin would be another agent's.
    const final = remoteError?.metadata.unknownAgent !== undefined;
    return {
      miss: `HTTP ${status}${remoteError && (final || authError) ? ` (${quote(remoteError.message)})` : ""}`,
      authError,
      final,
      body: json,
    };
  }
  if (syntax !== undefined && /^\s*\{/.test(body)) return { miss: `not valid JSON (${syntax})`, final: true };
  if (!looksLikeCard(json)) return { miss: `${describeBody(response, body)}, not an Agent Card` };
  const tooDeep = findNonJson(json, DEFAULT_LIMITS.jsonDepth);
  if (tooDeep) return { miss: `a card in which ${tooDeep.field} ${tooDeep.description}`, final: true };
  noteRepeatedKey(json, findRepeatedKey(body));
  return { json, headers };
}
