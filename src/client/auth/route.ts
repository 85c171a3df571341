/** Chooses the OAuth flow and its endpoints. The card comes from the agent, so it is trusted only within limits. */
import type { AuthorizationServer } from "oauth4webapi";
import { isLoopbackName } from "../../net/origins.ts";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { CardError } from "../errors.ts";
import { maskUrl } from "../tap.ts";
import { type Offer, originsOf, providerOf } from "./offers.ts";
import { type ClientOAuthOptions, FLOWS, type Flow, isSecureUrl } from "./options.ts";
import { type ProviderHttp, SignInError } from "./provider-http.ts";

export interface Route extends Offer {
  flow: Flow;
  tokenUrl: string;
  metadata?: AuthorizationServer;
}

const NEEDS = {
  clientCredentials: "clientSecret",
  deviceCode: "onDeviceCode",
  authorizationCode: "onAuthorize",
} as const;
const ISSUER_OPTION = "oauth.issuer (--issuer)";

const notAllowed = (message: string): Error => new ErrandError("ORIGIN_NOT_ALLOWED", message);

/** The flows that the options allow. Throws for every mistake that can be detected without a request. */
export function possibleFlows(options: ClientOAuthOptions, offers: Offer[]): Flow[] {
  const { flow: wanted, issuer, clientSecret } = options;
  const flows = (wanted ? [wanted] : FLOWS).filter((flow) => options[NEEDS[flow]] !== undefined);
  if (wanted && flows.length === 0) {
    const fix = wanted === "clientCredentials" ? " (ERRAND_CLIENT_SECRET)" : "";
    throw invalidOptions(`The flow ${wanted} needs oauth.${NEEDS[wanted]}${fix}.`);
  }
  if (flows.length === 0)
    throw invalidOptions("oauth needs a clientSecret, or onDeviceCode or onAuthorize for a person.");
  if (issuer !== undefined) return flows;
  if (!offers[0])
    throw invalidOptions(`The card names no OAuth provider with a flow that this client has. Set ${ISSUER_OPTION}.`);
  if (clientSecret === undefined) return flows;
  throw invalidOptions(
    `A client secret goes only to a provider that you name. The card names ${providerOf(offers[0])}: ` +
      `if the secret is from there, set ${ISSUER_OPTION} to that.`,
  );
}

export async function findRoute(
  options: ClientOAuthOptions,
  offers: Offer[],
  agent: URL,
  http: ProviderHttp,
): Promise<Route> {
  const flows = possibleFlows(options, offers);
  const { issuer } = options;
  const routes = await (issuer === undefined
    ? routesOfCard(offers, agent, http)
    : routesOf(issuer, offers, flows.length === 1, http));
  const route = flows.flatMap((flow) => routes.filter((one) => one.flow === flow))[0];
  if (!route) {
    const offered = [...new Set(routes.map(({ flow }) => flow))].join(" and ") || "no flow that this client has";
    const fix = "Check oauth.flow (--flow), and that there is a secret for clientCredentials.";
    throw invalidOptions(`The provider offers ${offered}, and the options allow only ${flows.join(" and ")}. ${fix}`);
  }
  const urls = [route.tokenUrl, route.startUrl, route.refreshUrl].filter((url) => url !== undefined);
  for (const url of urls) checkEndpoint(url, issuer === undefined ? agent : undefined);
  if (issuer !== undefined && route.metadata) return route;
  // All endpoints must share an origin. Otherwise a card could send a person to the real provider, and have the code
  // redeemed at an attacker's address.
  const { origin } = new URL(issuer ?? route.tokenUrl);
  const otherOrigin = urls.map((url) => new URL(url).origin).find((other) => other !== origin);
  if (!otherOrigin) return route;
  const fix = `If one provider has both, set ${ISSUER_OPTION} to the issuer whose metadata says so.`;
  throw notAllowed(`The card's OAuth endpoints are at both ${origin} and ${otherOrigin}, so neither was used. ${fix}`);
}

/** Checks the URL of an OAuth endpoint. Pass `agent` if the URL comes only from that agent's card. */
function checkEndpoint(url: string, agent: URL | undefined): void {
  if (!isSecureUrl(url)) {
    throw new CardError(`The OAuth endpoint ${quote(maskUrl(url))} is not an https URL, nor an http one on loopback.`);
  }
  const { origin, hostname } = new URL(url);
  if (agent && isLoopbackName(hostname) && !isLoopbackName(agent.hostname)) {
    throw notAllowed(
      `The agent at ${agent.origin} names a provider on this machine. If you trust ${origin}, set ${ISSUER_OPTION}.`,
    );
  }
}

async function routesOfCard(offers: Offer[], agent: URL, http: ProviderHttp): Promise<Route[]> {
  const listed = offers.filter(isRoute);
  const offer = offers.find(({ metadataUrl }) => metadataUrl !== undefined);
  if (offer?.metadataUrl === undefined) return listed;
  checkEndpoint(offer.metadataUrl, agent);
  const metadata = await http.json(offer.metadataUrl).catch((error: unknown) => {
    if (listed.length === 0 || !(error instanceof SignInError)) throw error;
  });
  return preferListed(metadata ? routesIn(metadata, offer.scopes) : [], listed);
}

/** Takes the endpoints from the issuer's metadata. If it has none, uses the card's endpoints on the issuer's origin. */
async function routesOf(issuer: string, offers: Offer[], onlyChoice: boolean, http: ProviderHttp): Promise<Route[]> {
  const metadata = await metadataOf(issuer, http);
  const found = metadata ? routesIn(metadata, []) : [];
  const origins = [new URL(issuer).origin, ...found.flatMap(originsOf)];
  const own = offers.filter((offer) => originsOf(offer).some((origin) => origins.includes(origin)));
  if (offers[0] && own.length === 0) {
    const named = `The card asks for a token from ${providerOf(offers[0])}, and not from ${maskUrl(issuer)}`;
    throw notAllowed(`${named}, so none was fetched. Check ${ISSUER_OPTION}.`);
  }
  const listed = own.filter(isRoute);
  if (!metadata && listed.length === 0) {
    const missing = `There is no OpenID or OAuth metadata for the issuer ${maskUrl(issuer)}`;
    throw new SignInError(`${missing}, and the card lists no flow there. Check ${ISSUER_OPTION}.`);
  }
  if (!metadata) return listed;
  return found.flatMap((route) => {
    const offer = own.find(({ flow }) => flow === route.flow) ?? own.find(({ flow }) => flow === undefined);
    // If several flows are possible, the card chooses. If only one is, it is used even when the card does not list it.
    return offer || onlyChoice || own.length === 0 ? { ...route, scopes: (offer ?? own[0])?.scopes ?? [] } : [];
  });
}

/** Puts the card's flows first. Each keeps its scopes, and gets the metadata that has the same token endpoint. */
function preferListed(found: Route[], listed: Route[]): Route[] {
  const metadataAt = (url: string): Route["metadata"] => found.find(({ tokenUrl }) => tokenUrl === url)?.metadata;
  return [...listed.map((route) => ({ ...route, metadata: metadataAt(route.tokenUrl) })), ...found];
}

async function metadataOf(issuer: string, http: ProviderHttp): Promise<Record<string, unknown> | undefined> {
  const bare = (url: unknown): string => String(url).replace(/\/$/, "");
  const { origin, pathname } = new URL(issuer);
  // OpenID Connect Discovery §4, and RFC 8414 §3.
  const places = [
    `${bare(issuer)}/.well-known/openid-configuration`,
    `${origin}/.well-known/oauth-authorization-server${bare(pathname)}`,
  ];
  for (const place of places) {
    const metadata = await http.json(place).catch((error: unknown) => {
      if (!(error instanceof SignInError)) throw error;
    });
    if (!metadata) continue;
    if (bare(metadata.issuer) === bare(issuer)) return metadata;
    throw new SignInError(
      `${maskUrl(place)} is of the issuer ${http.quote(String(metadata.issuer))}. Check ${ISSUER_OPTION}.`,
    );
  }
  return undefined;
}

function routesIn(json: Record<string, unknown>, scopes: string[]): Route[] {
  const { issuer, token_endpoint: tokenUrl } = json;
  if (typeof issuer !== "string" || typeof tokenUrl !== "string") return [];
  const common = { tokenUrl, scopes, metadata: json as unknown as AuthorizationServer };
  const personal = (flow: Flow, startUrl: unknown): Route[] =>
    typeof startUrl === "string" ? [{ ...common, flow, startUrl }] : [];
  // `grant_types_supported` is ignored, because it is often missing or incomplete.
  return [
    { ...common, flow: "clientCredentials" },
    ...personal("deviceCode", json.device_authorization_endpoint),
    ...personal("authorizationCode", json.authorization_endpoint),
  ];
}

function isRoute(offer: Offer): offer is Route {
  return offer.flow !== undefined;
}
