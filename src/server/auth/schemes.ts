/** The auth fields of a card. They come from the same settings that requests are checked against. */
import type { AgentCard, SecurityRequirement, SecurityScheme } from "../../protocol/card-types.ts";
import type { JsonObject } from "../../protocol/json.ts";
import { API_KEY_HEADER } from "../../protocol/methods.ts";
import type { AuthSettings, OAuthSettings } from "./settings.ts";

export function discoveryUrl(issuer: string): string {
  return `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
}

export function hasAuth(settings: AuthSettings): boolean {
  return Object.keys(securitySchemes(settings, [])).length > 0;
}

/** A caller needs any one of these schemes. `skillScopes` are the scopes of the card's skills. */
export function securitySchemes(
  { tokens = {}, apiKeys = {}, oauth, tls, authenticate, securityScheme }: AuthSettings,
  skillScopes: readonly string[],
): NonNullable<AgentCard["securitySchemes"]> {
  const schemes: Record<string, SecurityScheme> = oauth ? oauthSchemes(oauth, skillScopes) : {};
  const onlyJwts = oauth && Object.keys(schemes).length === 0;
  if (Object.keys(tokens).length > 0 || onlyJwts || (authenticate && !securityScheme)) {
    schemes.bearer = { httpAuthSecurityScheme: { scheme: "Bearer" } };
  }
  if (Object.keys(apiKeys).length > 0) {
    schemes.apiKey = { apiKeySecurityScheme: { location: "header", name: API_KEY_HEADER } };
  }
  if (authenticate && securityScheme) schemes.custom = securityScheme;
  if (tls?.clientCa && !authenticate) schemes.mtls = { mtlsSecurityScheme: {} };
  return schemes;
}

export function securityRequirements(settings: AuthSettings, scopes: readonly string[]): SecurityRequirement[] {
  return Object.entries(securitySchemes(settings, [])).map(([name, scheme]) => {
    const isOAuth = name !== "custom" && (scheme.oauth2SecurityScheme || scheme.openIdConnectSecurityScheme);
    const list = isOAuth && settings.oauth ? scopesToRequest(settings.oauth, scopes) : [...new Set(scopes)];
    return { schemes: { [name]: { list } } };
  });
}

/** `requestScopes` wins, because a provider refuses requests for scopes that really come from roles or groups. */
function scopesToRequest({ requestScopes, scopes = [] }: OAuthSettings, skillScopes: readonly string[]): string[] {
  return requestScopes ?? [...new Set([...scopes, ...skillScopes])];
}

/** An A2A 1.0 scheme can have only one flow, so each flow gets its own scheme. */
function oauthSchemes(oauth: OAuthSettings, skillScopes: readonly string[]): Record<string, SecurityScheme> {
  const { issuer, jwksUrl, tokenUrl, authorizationUrl, deviceAuthorizationUrl } = oauth;
  const schemes: Record<string, SecurityScheme> = {};
  if (!jwksUrl) schemes.oidc = { openIdConnectSecurityScheme: { openIdConnectUrl: discoveryUrl(issuer) } };
  if (!tokenUrl) return schemes;
  const scopes = Object.fromEntries(scopesToRequest(oauth, skillScopes).map((scope) => [scope, scope]));
  const add = (flow: string, details: JsonObject): void => {
    schemes[flow] = { oauth2SecurityScheme: { flows: { [flow]: { ...details, tokenUrl, scopes } } } };
  };
  add("clientCredentials", {});
  if (authorizationUrl) add("authorizationCode", { authorizationUrl, pkceRequired: true });
  if (deviceAuthorizationUrl) add("deviceCode", { deviceAuthorizationUrl });
  return schemes;
}
