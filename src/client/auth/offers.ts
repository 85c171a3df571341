/** Reads the OAuth flows that a card offers. */
import { fieldOf } from "../../card/read.ts";
import type { AgentCard, SecurityScheme } from "../../protocol/card-types.ts";
import { FLOWS, type Flow } from "./options.ts";

/** One way to get a token. Without `flow`, it stands for every flow in the provider's metadata. */
export interface Offer {
  flow?: Flow;
  metadataUrl?: string;
  /** Where a person's sign-in begins. */
  startUrl?: string;
  tokenUrl?: string;
  refreshUrl?: string;
  scopes: string[];
}

/** The card's security schemes: first in the order of its requirements, then those that no requirement names. */
export function schemesOf(card: AgentCard): { scheme: SecurityScheme; scopes: string[] }[] {
  const declared = new Map(Object.entries(card.securitySchemes ?? {}));
  const required = (card.securityRequirements ?? []).flatMap(({ schemes }) => Object.entries(schemes));
  return [...new Set([...required.map(([name]) => name), ...declared.keys()])].flatMap((name) => {
    const scheme = declared.get(name);
    return scheme ? { scheme, scopes: required.find(([other]) => other === name)?.[1].list ?? [] } : [];
  });
}

export function offersOf(card: AgentCard): Offer[] {
  return schemesOf(card).flatMap(({ scheme, scopes }): Offer[] => {
    const { openIdConnectSecurityScheme: openId, oauth2SecurityScheme: oauth2 } = scheme;
    if (openId) return [{ metadataUrl: openId.openIdConnectUrl, scopes }];
    const flows = FLOWS.flatMap((flow) => {
      const url = (name: string): string | undefined => {
        const value = fieldOf(fieldOf(oauth2?.flows, flow), name);
        return typeof value === "string" && value !== "" ? value : undefined;
      };
      const startUrl = url(flow === "deviceCode" ? "deviceAuthorizationUrl" : "authorizationUrl");
      const tokenUrl = url("tokenUrl");
      const complete = tokenUrl && (startUrl || flow === "clientCredentials");
      return complete ? { flow, startUrl, tokenUrl, refreshUrl: url("refreshUrl"), scopes } : [];
    });
    // A card of 0.3 has no field for the device flow, which its provider's metadata may still have.
    return oauth2?.oauth2MetadataUrl ? [...flows, { metadataUrl: oauth2.oauth2MetadataUrl, scopes }] : flows;
  });
}

export function originsOf({ metadataUrl, startUrl, tokenUrl }: Offer): string[] {
  return [metadataUrl, startUrl, tokenUrl].flatMap((url) => (url && URL.canParse(url) ? new URL(url).origin : []));
}

/** Guesses the issuer, for use in error messages. */
export function providerOf(offer: Offer): string {
  const issuer = /^(https?:\/\/[\w.:/[\]-]+)\/\.well-known\/openid-configuration$/.exec(offer.metadataUrl ?? "")?.[1];
  return issuer ?? originsOf(offer)[0] ?? "an address that is not a URL";
}
