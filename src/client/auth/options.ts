import { z } from "zod";
import { isLoopbackName } from "../../net/origins.ts";
import { must, text } from "../../protocol/fields.ts";
import { isObject } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";

/** The OAuth flows, named as in cards, with the preferred one first. */
export const FLOWS = ["clientCredentials", "deviceCode", "authorizationCode"] as const;
export type Flow = (typeof FLOWS)[number];

/** How the client gets its own access tokens. */
export interface ClientOAuthOptions {
  /** The id under which the provider knows this client. @example "billing-service" */
  clientId: string;
  /** Needs `issuer`, so that a card alone cannot decide who receives the secret. @example process.env.CLIENT_SECRET */
  clientSecret?: string;
  /** The provider that you trust. Default: the one that the card names. @example "https://login.example.com" */
  issuer?: string;
  /** Default: the first offered flow for which you gave the secret or the callback. @example "deviceCode" */
  flow?: Flow;
  /**
   * Default: the scopes that the card requires, and later any that the agent reports missing. The scope of a question
   * is never added.
   * @example ["orders:read"]
   */
  scopes?: readonly string[];
  /** The resource that the tokens are for (RFC 8707). @example "https://agent.example.com" */
  resource?: string;
  /** Like `resource`, for a provider that calls it `audience`. @example "orders-api" */
  audience?: string;
  /**
   * Shows a person where to enter the code. `completeUrl` has the code in it.
   * @example ({ url, userCode }) => console.log(`Open ${url} and enter ${userCode}`)
   */
  onDeviceCode?: (prompt: { userCode: string; url: string; completeUrl?: string; signal: AbortSignal }) => unknown;
  /**
   * Sends a person to `url` to sign in. On Node, the client itself listens at a loopback `redirectUri`. For any other
   * `redirectUri`, and in a browser, resolve to the URL that the person was redirected to.
   * @example ({ url }) => console.log(`Sign in at ${url}`)
   */
  onAuthorize?: (prompt: { url: string; signal: AbortSignal }) => unknown;
  /**
   * Default `http://127.0.0.1/callback`. With no port, a free one is used.
   * @example "http://127.0.0.1:8765/callback"
   */
  redirectUri?: string;
  /** Stores tokens, to share them with other clients and processes. @example new Map<string, string>() */
  store?: TokenStore;
}

/** A key-value store for OAuth tokens. Its values are secrets. */
export interface TokenStore {
  /**
   * Reads a value. Returns `null` or `undefined` if there is none.
   *
   * @example
   * ```ts
   * const value = await store.get(key);
   * ```
   */
  get(key: string): string | null | undefined | Promise<string | null | undefined>;
  /**
   * Writes a value. The client waits for a returned promise.
   *
   * @example
   * ```ts
   * await store.set(key, value);
   * ```
   */
  set(key: string, value: string): unknown;
  /**
   * Removes a value. The client waits for a returned promise.
   *
   * @example
   * ```ts
   * await store.delete(key);
   * ```
   */
  delete(key: string): unknown;
  /**
   * Runs `work` under an exclusive lock on this key, so that a refresh token is not used twice. Default: a lock among
   * the clients in this process that share this store.
   *
   * @example
   * ```ts
   * await store.lock?.(key, async () => store.set(key, value));
   * ```
   */
  lock?<Value>(key: string, work: () => Promise<Value>): Promise<Value>;
}

export function isSecureUrl(value: string): boolean {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (!url || url.username || url.password) return false;
  return url.protocol === "https:" || (url.protocol === "http:" && isLoopbackName(url.hostname));
}

const secureUrl = text.trim().refine(isSecureUrl, "must be an https URL, or an http one on loopback");

/** The options that a registry file can hold too. */
export const oauthFields = {
  clientId: option.name.trim(),
  clientSecret: option.name.trim().optional(),
  issuer: secureUrl.optional(),
  flow: z.enum(FLOWS, must('"clientCredentials", "deviceCode" or "authorizationCode"')).optional(),
  scopes: option.scopes.optional(),
  resource: text.refine((value) => URL.canParse(value), "must be an absolute URI").optional(),
  audience: option.name.optional(),
  redirectUri: secureUrl.optional(),
};

const isStore = (store: unknown): boolean =>
  isObject(store) && ["get", "set", "delete"].every((method) => typeof store[method] === "function");

export const oauthSchema = option.object({
  ...oauthFields,
  onDeviceCode: (option.callback as z.ZodType<ClientOAuthOptions["onDeviceCode"]>).optional(),
  onAuthorize: (option.callback as z.ZodType<ClientOAuthOptions["onAuthorize"]>).optional(),
  store: z.custom<TokenStore>(isStore, must("an object with get, set and delete")).optional(),
});
