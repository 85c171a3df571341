import * as option from "../../protocol/options.ts";
import type { Platform } from "../platform.ts";
import { unlessAborted } from "../timing.ts";
import type { Offer } from "./offers.ts";
import type { ClientOAuthOptions } from "./options.ts";
import { Provider, type TokenResponse } from "./provider.ts";
import type { ProviderHttp } from "./provider-http.ts";
import { findRoute, possibleFlows, type Route } from "./route.ts";
import { byAuthorizationCode, byDeviceCode } from "./sign-in.ts";
import { type Access, TokenManager } from "./token-manager.ts";

interface SessionParts {
  options: ClientOAuthOptions;
  offers: Offer[];
  /** The URL that the card came from, or `recipient` if it was not fetched. */
  named: URL;
  /** The origin that gets the tokens. */
  recipient: string;
  http: ProviderHttp;
  platform: Platform;
}

export interface ScopedToken extends Access {
  scopes: readonly string[];
  /** Marks the token as refused by the agent. */
  refuse(): void;
}

interface ScopeChoice {
  /** For a new message: the skill that it names, or "" for none. */
  skill?: string;
  /** Scopes to add from now on, if the provider grants a token for them. */
  more?: readonly string[];
  /** A scope to leave out, if the client added it only because the agent reported it missing. */
  without?: string;
}

/** Reads the agent's origin from a key of the token store. */
export function agentOfKey(key: string): string {
  return key.split(" ", 1)[0] ?? "";
}

/** One client's tokens for one agent. */
export class OAuthSession {
  readonly #parts: SessionParts;
  readonly #managers = new Map<string, TokenManager>();
  #provider: Promise<Provider> | undefined;
  /** Scopes that the agent has asked for in addition to those on its card. */
  readonly #extraScopes = new Set<string>();
  /** The extra scopes for new messages, by skill. */
  readonly #skillScopes = new Map<string, readonly string[]>();

  constructor(parts: SessionParts) {
    possibleFlows(parts.options, parts.offers);
    this.#parts = parts;
  }

  /** Whether the client may ask for more scopes. It may not if the user has chosen them. */
  get canStepUp(): boolean {
    return this.#parts.options.scopes === undefined;
  }

  async getToken(signal: AbortSignal, { skill, more = [], without }: ScopeChoice = {}): Promise<ScopedToken> {
    const provider = await unlessAborted(this.#findProvider(), signal);
    // An answer needs every scope that its task started with. After a restart only the skill's own scopes can be
    // discovered again, so they are kept per skill. A person keeps one set for all skills, because each new set needs
    // another sign-in.
    const perSkill = skill !== undefined && provider.route.flow === "clientCredentials";
    const known = perSkill ? (this.#skillScopes.get(skill) ?? []) : this.#extraScopes;
    const extra = [...known, ...more].filter((scope) => scope !== without);
    const scopes = [...new Set(this.#parts.options.scopes ?? [...defaultScopes(provider.route), ...extra])].sort();
    const manager = this.#managerOf(provider, scopes);
    const access = await manager.access(signal);
    for (const scope of more) this.#extraScopes.add(scope);
    if (perSkill && more.length > 0) this.#skillScopes.set(skill, extra);
    return { ...access, scopes, refuse: () => manager.refuse(access.token) };
  }

  /** The `needed` scopes that the token was not requested with. Empty if the user has chosen the scopes. */
  missingFrom({ scopes }: ScopedToken, needed = ""): string[] {
    if (!this.canStepUp) return [];
    return needed.split(" ").filter((scope) => option.scope.safeParse(scope).success && !scopes.includes(scope));
  }

  #findProvider(): Promise<Provider> {
    const { options, offers, named, http } = this.#parts;
    this.#provider ??= findRoute(options, offers, named, http).then(
      (route) => new Provider(route, options, http),
      (error: unknown) => {
        this.#provider = undefined;
        throw error;
      },
    );
    return this.#provider;
  }

  #managerOf(provider: Provider, scopes: readonly string[]): TokenManager {
    const { options, named, recipient, platform } = this.#parts;
    const { clientId, resource, audience, store = new Map<string, string>() } = options;
    const { flow, tokenUrl, refreshUrl } = provider.route;
    const who = flow === "clientCredentials" ? "client" : "person";
    // The key has both addresses, so that a card cannot redirect a stored token to another agent or endpoint.
    const grant = { recipient, tokenUrl, refreshUrl, clientId, who, scopes, resource, audience };
    const key = `${named.origin} ${JSON.stringify(grant)}`;
    const known = this.#managers.get(key);
    if (known) return known;
    const obtain = (signal: AbortSignal): Promise<TokenResponse> => {
      if (flow === "clientCredentials") return provider.clientCredentials(scopes, signal);
      return (flow === "deviceCode" ? byDeviceCode : byAuthorizationCode)({
        provider,
        options,
        platform,
        scopes,
        signal,
      });
    };
    const manager = new TokenManager({ obtain, refresh: (token) => provider.refresh(token) }, store, key);
    this.#managers.set(key, manager);
    return manager;
  }
}

/** OpenID providers refuse a person's request for no scope, and give a refresh token only for `offline_access`. */
function defaultScopes({ flow, scopes, metadata }: Route): string[] {
  const supported = metadata?.scopes_supported;
  if (flow === "clientCredentials" || !Array.isArray(supported)) return scopes;
  const helpful = scopes.length === 0 ? ["openid", "offline_access"] : ["offline_access"];
  return [...scopes, ...helpful.filter((scope) => supported.includes(scope))];
}
