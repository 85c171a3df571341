/** Authenticates requests that come before any card is known: for a private card, or for a server's registry. */
import { readCard } from "../../card/read.ts";
import type { AgentCard } from "../../protocol/card-types.ts";
import { isObject, type JsonObject } from "../../protocol/json.ts";
import type { Discovery } from "../discovery/types.ts";
import { credentialsFor } from "./credentials.ts";
import type { RequestAuth } from "./request-auth.ts";

export interface Attempt {
  /** Headers to send in addition to the user's. */
  headers: Record<string, string>;
  /** Called with the body of a 401. Returns whether the body says how to authenticate. */
  onUnauthorized(body: unknown): boolean;
}

const OVER_HTTP = { protocolBinding: "HTTP+JSON" };

/** Errand's 401 has a card's `securitySchemes` and `securityRequirements`. */
export function hasSchemes(body: unknown): body is JsonObject {
  return isObject(body) && isObject(body.securitySchemes);
}

/**
 * Runs `read`. If it gets a 401 that says how to authenticate, runs it again with the API key or a token. The 401 is
 * trusted as much as a card from `url` would be.
 */
export async function retryAfterChallenge<Value>(
  context: Omit<Discovery, "json" | "card" | "fetched">,
  url: URL,
  read: (attempt: Attempt) => Promise<Value>,
): Promise<Value> {
  let card: AgentCard | undefined;
  const onUnauthorized = (body: unknown): boolean => {
    if (!hasSchemes(body)) return false;
    card = readCard({ securitySchemes: body.securitySchemes, securityRequirements: body.securityRequirements });
    return true;
  };
  try {
    return await read({ headers: {}, onUnauthorized });
  } catch (error) {
    const credentials = card && credentialsFor({ ...context, card, fetched: { url } }, OVER_HTTP, url);
    if (!credentials) throw error;
    async function* again({ headers }: RequestAuth): AsyncGenerator<Value> {
      yield await read({ headers, onUnauthorized });
    }
    for await (const value of credentials(again, context.settings.signal ?? new AbortController().signal)) return value;
    throw error;
  }
}
