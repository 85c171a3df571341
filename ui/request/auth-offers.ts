/** The ways to authenticate that a card asks for. */
import { fieldOf } from "../../src/card/read.ts";
import { schemesOf } from "../../src/client/auth/offers.ts";
import { FLOWS } from "../../src/client/auth/options.ts";
import type { AgentCard, SecurityScheme } from "../../src/protocol/card-types.ts";
import type { Auth } from "../../src/workbench/api.ts";

export const BLANK: { [Kind in Auth["kind"]]: Extract<Auth, { kind: Kind }> } = {
  none: { kind: "none" },
  served: { kind: "served" },
  bearer: { kind: "bearer", token: "" },
  basic: { kind: "basic", user: "", password: "" },
  apiKey: { kind: "apiKey", in: "header", name: "X-API-Key", key: "" },
  oauth: { kind: "oauth", flow: "authorizationCode", clientId: "", clientSecret: "", issuer: "", scopes: "" },
};

export const AUTH_NAMES: Record<Auth["kind"], string> = {
  none: "No auth",
  served: "The local server's token",
  bearer: "Bearer token",
  basic: "Basic",
  apiKey: "API key",
  oauth: "OAuth 2.0",
};

export const FLOW_NAMES = {
  authorizationCode: "Authorization code",
  deviceCode: "Device code",
  clientCredentials: "Client credentials",
};

/** With no `auth`, the label says what to do instead. */
interface AuthOffer {
  label: string;
  auth?: Auth;
}

export function authOffers(card: AgentCard): AuthOffer[] {
  return schemesOf(card).flatMap(({ scheme, scopes }) => offersIn(scheme, scopes.join(" ")));
}

function offersIn(scheme: SecurityScheme, scopes: string): AuthOffer[] {
  const { httpAuthSecurityScheme: http, apiKeySecurityScheme: key, oauth2SecurityScheme: oauth } = scheme;
  if (http) {
    const kind = http.scheme.toLowerCase();
    if (kind === "bearer" || kind === "basic") return [{ label: AUTH_NAMES[kind], auth: BLANK[kind] }];
    return [{ label: `HTTP ${http.scheme}: set the Authorization header` }];
  }
  if (key) {
    const place = (["query", "cookie"] as const).find((one) => one === key.location.toLowerCase()) ?? "header";
    return [{ label: `API key in the ${place} ${key.name}`, auth: { ...BLANK.apiKey, in: place, name: key.name } }];
  }
  if (scheme.mtlsSecurityScheme) return [{ label: "Mutual TLS: start errand workbench with --cert and --key" }];
  const flows = FLOWS.filter((flow) => fieldOf(oauth?.flows, flow));
  if (flows.length === 0) return [{ label: oauth ? "OAuth 2.0" : "OpenID Connect", auth: { ...BLANK.oauth, scopes } }];
  return flows.map((flow) => ({
    label: `OAuth 2.0, ${FLOW_NAMES[flow].toLowerCase()}`,
    auth: { ...BLANK.oauth, flow, scopes },
  }));
}
