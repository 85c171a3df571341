/** The credentials whose use depends on the card: an API key, and OAuth tokens. */

import { sameHost, sameOrigin } from "../../net/origins.ts";
import type { AgentInterface } from "../../protocol/card-types.ts";
import { A2AError, ErrandError } from "../../protocol/errors.ts";
import type { Discovery } from "../discovery/types.ts";
import { isTransient } from "../retry.ts";
import { placeApiKey } from "./api-key.ts";
import { OAuthSession, type ScopedToken } from "./oauth-session.ts";
import { offersOf } from "./offers.ts";
import { isSecureUrl } from "./options.ts";
import { ProviderHttp, SignInError } from "./provider-http.ts";
import type { Credentials, RequestAuth } from "./request-auth.ts";

const KEY_NOT_SENT = "The API key was not sent, as the card has no apiKey scheme. Give it in headers (--header).";

type Found = Omit<Discovery, "json" | "fetched"> & { fetched?: { url: URL } };

/** The credentials for one interface, if the options have any. `address` comes from `checkedAddress`. */
export function credentialsFor(
  discovery: Found,
  chosen: Pick<AgentInterface, "protocolBinding">,
  address: URL,
): Credentials | undefined {
  const { apiKey } = discovery.settings;
  const key = apiKey === undefined ? undefined : placeApiKey(apiKey, discovery.card, chosen);
  const session = sessionFor(discovery, chosen, address);
  if (session) return withTokens(session, key);
  if (key) return (attempt) => attempt(key);
  if (apiKey === undefined) return undefined;
  return async function* (attempt) {
    try {
      yield* attempt({ headers: {} });
    } catch (error) {
      throw error instanceof A2AError && error.code === "UNAUTHENTICATED" ? withAdvice(KEY_NOT_SENT, error) : error;
    }
  };
}

/** The OAuth session for an interface. Interfaces on the same origin share one. */
export function sessionFor(
  discovery: Found,
  chosen: Pick<AgentInterface, "protocolBinding">,
  address: URL,
): OAuthSession | undefined {
  const { card, fetched, settings, network, platform, tap, sessions } = discovery;
  const { oauth: options, allowOrigins = [] } = settings;
  if (!options) return undefined;
  if (!isSecureUrl(address.origin) && !allowOrigins.includes(address.origin)) {
    throw new ErrandError(
      "ORIGIN_NOT_ALLOWED",
      `${address.origin} has no TLS, so it gets no OAuth token. If you trust that network, add the origin to allowOrigins (--allow-origin).`,
    );
  }
  const named = fetched?.url ?? address;
  const isNamed = (chosen.protocolBinding === "GRPC" ? sameHost : sameOrigin)(named, address);
  const { origin: recipient } = isNamed ? named : address;
  const http = new ProviderHttp(network.fetchProvider ?? network.fetch, settings, tap);
  const session =
    sessions.get(recipient) ?? new OAuthSession({ options, offers: offersOf(card), named, recipient, http, platform });
  sessions.set(recipient, session);
  return session;
}

/**
 * Adds OAuth tokens to requests. An agent refuses a token before it does any work, so even a send can be retried: once
 * with a new token, and once with more scopes. An answer to a question never gets more scopes, because many providers
 * grant any scope that is asked for, and a requester would become an approver.
 */
function withTokens(session: OAuthSession, key: RequestAuth | undefined): Credentials {
  const requestAuthOf = ({ token }: ScopedToken): RequestAuth => ({
    ...key,
    headers: { ...key?.headers, authorization: `Bearer ${token}` },
  });
  return async function* (attempt, signal, { skill, readQuestionScope } = {}) {
    // Reading the task also obtains the scopes of its skill, which the owner needs for any answer.
    const without = session.canStepUp ? await readQuestionScope?.().catch(ignoreRefusal) : undefined;
    let scopedToken = await session.getToken(signal, { skill, without });
    for (let begun = false, renewed = false, widened = false; ; ) {
      try {
        for await (const value of attempt(requestAuthOf(scopedToken))) {
          begun = true;
          yield value;
        }
        return;
      } catch (error) {
        if (begun || !(error instanceof A2AError)) throw error;
        const missing =
          error.code === "PERMISSION_DENIED" ? session.missingFrom(scopedToken, error.metadata.scope) : [];
        if (error.code === "UNAUTHENTICATED" && !renewed && !scopedToken.fromSignIn) {
          renewed = true;
          scopedToken.refuse();
          scopedToken = await session.getToken(signal, { skill, without });
        } else if (readQuestionScope) {
          // An agent hides the task from a caller who lacks the question's scope.
          const lacking = error.code === "TASK_NOT_FOUND" ? session.missingFrom(scopedToken, without) : missing;
          throw lacking.length > 0 ? withAdvice(noStepUp([...scopedToken.scopes, ...lacking]), error) : error;
        } else if (missing.length > 0 && !widened) {
          widened = true;
          scopedToken = await session.getToken(signal, { skill, more: missing }).catch((why: unknown) => {
            throw why instanceof SignInError ? withAdvice(why.message, error) : why;
          });
        } else {
          throw error;
        }
      }
    }
  };
}

/** If the agent refuses to show the task, send the answer anyway: its response will say what is wrong. */
function ignoreRefusal(error: unknown): undefined {
  if (error instanceof A2AError && !isTransient(error)) return undefined;
  throw error;
}

function noStepUp(scopes: readonly string[]): string {
  return (
    "The client does not ask for a scope in order to answer a question. " +
    `If you are the one to answer it, name these in oauth.scopes (--scope): ${scopes.join(", ")}.`
  );
}

function withAdvice(sentence: string, { code, message, metadata }: A2AError): A2AError {
  return new A2AError(code, `${message} ${sentence}`, { metadata });
}
