/** Reads the caller from a verified token. Providers use different claims, so the settings name them. */
import type { JWTPayload } from "jose";
import { type Caller, DEFAULT_TENANT } from "../../protocol/caller.ts";
import { compact, isObject, quote } from "../../protocol/json.ts";
import type { OAuthSettings } from "./settings.ts";

/** In these claims, a string is a space-separated list. In any other it is one name, such as "Former managers". */
const SCOPE_CLAIMS = ["scope", "scp"];
/** OpenID Connect defines these for ID tokens. Some providers put `nonce` in access tokens too, beside a scope. */
const ID_TOKEN_CLAIMS = ["nonce", "at_hash", "c_hash"];

/** Returns the caller, or a phrase that completes "The bearer token …" with what is wrong. */
export function callerFrom(claims: JWTPayload, settings: OAuthSettings): Caller | string {
  const { audience, audienceClaim = "aud", subjectClaim, tenantClaim, scopeClaims } = settings;
  if (!isAccessToken(claims)) return "is not an access token, but an ID token or another kind";
  const audiences = [audience].flat();
  if (!namesIn(readClaim(claims, audienceClaim)).some((name) => audiences.includes(name)))
    return `is not for the audience ${audiences.map((one) => quote(one)).join(" or ")} in its ${quote(audienceClaim)} claim`;

  const owner = subjectClaim === undefined ? (claims.sub ?? claims.client_id) : readClaim(claims, subjectClaim);
  if (subjectClaim !== undefined && !isName(owner)) return `has no ${quote(subjectClaim)} claim to name its subject`;
  // RFC 8693 §4.1: with an actor, `sub` is the user whom it acts for.
  const acts = claims.act !== undefined;
  const subject = acts ? isObject(claims.act) && claims.act.sub : owner;
  if (!isName(owner) || !isName(subject)) return "names no subject";
  const tenant = tenantClaim === undefined ? DEFAULT_TENANT : readClaim(claims, tenantClaim);
  if (!isName(tenant)) return `has no ${quote(tenantClaim ?? "")} claim to name its tenant`;

  const scopes = (scopeClaims ?? [claims.scope == null ? "scp" : "scope"]).flatMap((name) => {
    const value = readClaim(claims, name);
    return namesIn(isName(value) && SCOPE_CLAIMS.includes(name) ? value.split(" ") : value);
  });
  return compact({ tenant, subject, scopes: [...new Set(scopes)], onBehalfOf: acts ? owner : undefined });
}

/** The same keys sign a provider's ID, refresh and logout tokens, which may have the same audience. */
function isAccessToken(claims: JWTPayload): boolean {
  // Cognito puts the token's kind in `token_use`, and Keycloak in `typ`.
  const kind = claims.token_use ?? claims.typ;
  if (isName(kind) && /^(id|refresh|offline|logout)$/i.test(kind)) return false;
  if (isName(kind) && /^(access|bearer)$/i.test(kind)) return true;
  return SCOPE_CLAIMS.some((name) => name in claims) || !ID_TOKEN_CLAIMS.some((name) => name in claims);
}

/** `path` is a claim's name, or a dotted path to a nested claim. A name may itself contain dots, as a URL does. */
export function readClaim(claims: unknown, path: string): unknown {
  if (!isObject(claims)) return undefined;
  if (Object.hasOwn(claims, path)) return claims[path];
  return Object.keys(claims)
    .filter((name) => path.startsWith(`${name}.`))
    .map((name) => readClaim(claims[name], path.slice(name.length + 1)))
    .find((value) => value !== undefined);
}

export function namesIn(value: unknown): string[] {
  return [value].flat().filter(isName);
}

function isName(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}
