/** Converts an operation's authentication between a card's format and OpenAPI's. */
import { readCard } from "../card/read.ts";
import type { AgentCard, SecurityScheme } from "../protocol/card-types.ts";
import { compact, type Json, type JsonObject } from "../protocol/json.ts";
import type { A2AOperation } from "./model.ts";
import { follow } from "./refs.ts";
import { BEARER, type CredentialSlot } from "./snippets/plan.ts";
import { objectAt, textAt, valueAt } from "./text/source.ts";

export interface Security {
  securitySchemes: JsonObject;
  security: JsonObject[];
}

export function securityOf({ securitySchemes = {}, securityRequirements = [] }: AgentCard): Security {
  const keyOf = (name: string): string => name.replace(/[^\w.-]/g, "_");
  const schemes = Object.entries(securitySchemes).map(([name, scheme]) => [keyOf(name), schemeOf(scheme)] as const);
  const known = Object.fromEntries(schemes.filter(([, scheme]) => scheme !== undefined));
  const security = securityRequirements
    .map((one) => Object.fromEntries(Object.entries(one.schemes).map(([name, { list = [] }]) => [keyOf(name), list])))
    .filter((requirement) => Object.keys(requirement).every((name) => Object.hasOwn(known, name)));
  return { securitySchemes: known, security };
}

function schemeOf(scheme: SecurityScheme): JsonObject | undefined {
  const { apiKeySecurityScheme: key, httpAuthSecurityScheme: http, oauth2SecurityScheme: oauth } = scheme;
  const { openIdConnectSecurityScheme: openId, mtlsSecurityScheme: mtls } = scheme;
  if (key)
    return compact({ type: "apiKey", in: key.location.toLowerCase(), name: key.name, description: key.description });
  if (http) return compact({ type: "http", ...http });
  if (oauth) return compact({ type: "oauth2", ...oauth, flows: flowsOf(oauth.flows) });
  if (openId) return compact({ type: "openIdConnect", ...openId });
  return mtls && compact({ type: "mutualTLS", ...mtls });
}

function flowsOf(flows: JsonObject): JsonObject {
  const entries = Object.keys(flows).map((name) => {
    const { pkceRequired: _, ...flow } = objectAt(flows, name);
    return [name === "deviceCode" ? "deviceAuthorization" : name, { scopes: {}, ...flow }];
  });
  return Object.fromEntries(entries);
}

/**
 * Where a snippet puts the credential: by the operation's `security`, else its card's, else the document's. If none
 * of them says, there is none.
 */
export function credentialSlot(document: JsonObject, { at, agentCard }: A2AOperation): CredentialSlot | "none" {
  const own = valueAt(document, [...at, "security"]);
  const card = own === undefined && agentCard ? securityOf(readCard(agentCard)) : undefined;
  // If the card requires nothing, use the document's `security`, because the agent may be behind a gateway.
  const ofCard = card?.security.length || document.security === undefined ? card : undefined;
  const requirements = own ?? ofCard?.security ?? document.security;
  if (!Array.isArray(requirements)) return "none";
  return slotOf(requirements, (name) =>
    ofCard ? ofCard.securitySchemes[name] : follow(document, ["components", "securitySchemes", name]).value,
  );
}

/** Where the credential of the first requirement goes. */
export function slotOf(requirements: Json[], schemeNamed: (name: string) => Json | undefined): CredentialSlot | "none" {
  const schemes = Object.keys(objectAt(requirements, 0)).map(schemeNamed);
  const scheme = schemes.map((one) => objectAt(one)).find(({ type }) => type !== "mutualTLS");
  if (!scheme) return "none";
  const name = textAt(scheme, "name") ?? "";
  if (scheme.type === "http") {
    const word = (textAt(scheme, "scheme") ?? "bearer").replace(/^./, (first) => first.toUpperCase());
    return { ...BEARER, prefix: `${word} ` };
  }
  if (scheme.type !== "apiKey") return BEARER;
  if (scheme.in === "cookie") return { in: "header", name: "Cookie", prefix: `${name}=` };
  return { in: scheme.in === "query" ? "query" : "header", name, prefix: "" };
}
