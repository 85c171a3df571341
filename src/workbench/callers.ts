/** Turns the values of the Auth and Headers tabs into a request's credentials. */
import { readCard } from "../card/read.ts";
import { sessionFor } from "../client/auth/credentials.ts";
import type { ClientOAuthOptions } from "../client/auth/options.ts";
import type { RequestAuth } from "../client/auth/request-auth.ts";
import type { ManualLink } from "../client/manual.ts";
import { headerValue, parseSettings } from "../client/settings.ts";
import { sameOrigin } from "../net/origins.ts";
import { invalidOptions } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";
import type { Binding } from "../protocol/methods.ts";
import type { Auth, Caller, SignInPrompt } from "./api.ts";
import { overridingHeader } from "./secret-rules.ts";

/**
 * The connection sets these headers. Any other may be set, because a debugging tool must be able to send a wrong one.
 */
const CONNECTION_HEADER = /^(host|content-length|connection|keep-alive|transfer-encoding|te|upgrade|expect)$/;

/** The local server's token, and the origins that may receive it. */
export interface OwnToken {
  token: string;
  origins: string[];
}

export interface Destination {
  url: URL;
  binding: Binding;
  link: ManualLink;
  signal: AbortSignal;
  onPrompt?: (prompt: SignInPrompt) => void;
  /** Asks the provider, even if there is a token already. */
  signInAgain?: boolean;
}

interface CallerAuth extends RequestAuth {
  /** Marks the token as refused by the agent, so that the next request gets a new one. */
  refuse?(): void;
}

export class Callers {
  /** OAuth tokens live here, in memory, and never reach the browser. Each set of credentials has its own. */
  readonly #tokens = new Map<string, Map<string, string>>();
  readonly #ownToken: () => OwnToken | undefined;

  constructor(ownToken: () => OwnToken | undefined) {
    this.#ownToken = ownToken;
  }

  signOut(): void {
    this.#tokens.clear();
  }

  /** The origins that may receive these credentials, besides the request's own. */
  originsOf({ auth }: Caller): string[] {
    return auth.kind === "served" ? (this.#ownToken()?.origins ?? []) : [];
  }

  async authFor(caller: Caller, to: Destination): Promise<CallerAuth> {
    for (const secret of caller.secrets) to.link.tap.remember(secret);
    const isOverridden = !to.signInAgain && overridingHeader(caller.auth, caller.headers);
    const requestAuth = isOverridden ? { headers: {} } : await this.#authenticate(caller, to);
    const headers = new Headers();
    const given = [
      ...caller.headers.map(({ name, value }) => [name, value] as const),
      ...Object.entries(requestAuth.headers),
    ];
    for (const [name, value] of given) headers.append(...checked(name, value));
    return { ...requestAuth, headers: Object.fromEntries(headers) };
  }

  async #authenticate({ auth, card }: Caller, to: Destination): Promise<CallerAuth> {
    switch (auth.kind) {
      case "none":
        return { headers: {} };
      case "served": {
        const own = this.#ownToken();
        if (own?.origins.some((origin) => sameOrigin(new URL(origin), to.url))) return bearer(own.token);
        throw invalidOptions(`The local server's token is not for ${to.url.origin}. Choose another kind of auth.`);
      }
      case "bearer":
        return bearer(requireNonEmpty(auth.token, "token").replace(/^Bearer +/i, ""));
      case "basic":
        to.link.tap.remember(auth.password);
        return {
          headers: { authorization: `Basic ${Buffer.from(`${auth.user}:${auth.password}`).toString("base64")}` },
        };
      case "apiKey": {
        const [name, key] = [requireNonEmpty(auth.name, "name of the API key"), requireNonEmpty(auth.key, "API key")];
        if (auth.in === "query") return { headers: {}, query: { [name]: key } };
        return { headers: auth.in === "cookie" ? { cookie: `${name}=${key}` } : { [name]: key } };
      }
      case "oauth":
        return this.#signIn(auth, card, to);
    }
  }

  async #signIn(auth: Auth & { kind: "oauth" }, card: Caller["card"], to: Destination): Promise<CallerAuth> {
    const { url, binding, link, signal, onPrompt } = to;
    const ask = (prompt: SignInPrompt): void => {
      if (!onPrompt) throw invalidOptions("Nobody is signed in. Choose Sign in on the Auth tab.");
      onPrompt(prompt);
    };
    const scopes = auth.scopes.split(/[\s,]+/).filter(Boolean);
    const key = JSON.stringify([auth, card?.url]);
    const store = (to.signInAgain ? undefined : this.#tokens.get(key)) ?? new Map<string, string>();
    if (!to.signInAgain) this.#tokens.set(key, store);
    const oauth: ClientOAuthOptions = {
      flow: auth.flow,
      clientId: requireNonEmpty(auth.clientId, "client id"),
      clientSecret: auth.clientSecret.trim() || undefined,
      issuer: auth.issuer.trim() || undefined,
      scopes: scopes.length > 0 ? scopes : undefined,
      onDeviceCode: ({ userCode, url, completeUrl }) => ask({ userCode, url: completeUrl ?? url }),
      onAuthorize: ({ url }) => ask({ url }),
      store,
    };
    const found = { card: readCard(card?.json ?? {}), fetched: card && { url: new URL(card.url) } };
    const discovery = { ...link, ...found, settings: parseSettings({ oauth }), sessions: new Map() };
    const scopedToken = await sessionFor(discovery, { protocolBinding: binding }, url)?.getToken(signal);
    // A sign-in that fails or is canceled leaves the old token in place.
    if (to.signInAgain) this.#tokens.set(key, store);
    return scopedToken ? { ...bearer(scopedToken.token), refuse: scopedToken.refuse } : { headers: {} };
  }
}

function bearer(token: string): RequestAuth {
  return { headers: { authorization: `Bearer ${token}` } };
}

function requireNonEmpty(value: string, what: string): string {
  if (value.trim() === "") throw invalidOptions(`The ${what} is empty. Give it on the Auth tab.`);
  return value.trim();
}

function checked(given: string, value: string): [name: string, value: string] {
  const name = given.trim().toLowerCase();
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name))
    throw invalidOptions(`${quote(given)} is not a name that a header can have.`);
  if (CONNECTION_HEADER.test(name)) throw invalidOptions(`The connection sets the header ${name} itself. Remove it.`);
  const { data, error } = headerValue.safeParse(value);
  if (error) throw invalidOptions(`The value of ${name} ${error.issues[0]?.message}.`);
  return [name, data];
}
