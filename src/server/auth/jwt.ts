/** Identifies callers by an access token from the configured identity provider. */
import { createRemoteJWKSet, customFetch, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import { fetchDocument } from "../../net/proxy.ts";
import type { Caller } from "../../protocol/caller.ts";
import { A2AError, unavailable } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { describeError, type Logger } from "../../telemetry/log.ts";
import { callerFrom } from "./claims.ts";
import { discoveryUrl } from "./schemes.ts";
import { isSecureUrl, type OAuthSettings } from "./settings.ts";

const TIMEOUT_MS = 5000;
/** The minimum time between requests to the provider, whatever callers send and even if the provider fails. */
const COOLDOWN_MS = 1000;
const MAX_CACHE_AGE_MS = 10 * 60_000;
const CLOCK_TOLERANCE_SECONDS = 5;

export class JwtVerifier {
  readonly #settings: OAuthSettings;
  readonly #log: Logger;
  #keys: Promise<ReturnType<typeof createRemoteJWKSet>> | undefined;
  #failedAt = -Infinity;

  constructor(settings: OAuthSettings, log: Logger) {
    this.#settings = settings;
    this.#log = log;
  }

  /** Resolves to the caller, or to what is wrong with the token. */
  async verify(token: string): Promise<Caller | string> {
    const claims = await this.claimsOf(token);
    return typeof claims === "string" ? claims : callerFrom(claims, this.#settings);
  }

  /** Checks only the token's signature, issuer and times. */
  async claimsOf(token: string): Promise<JWTPayload | string> {
    const { issuer } = this.#settings;
    try {
      const checks = { issuer, requiredClaims: ["exp"], clockTolerance: CLOCK_TOLERANCE_SECONDS };
      return (await jwtVerify(token, this.#key, checks)).payload;
    } catch (error) {
      if (error instanceof A2AError) throw error;
      if (error instanceof errors.JWTExpired) return "has expired";
      if (!(error instanceof errors.JWTClaimValidationFailed)) return "is not valid";
      return error.claim === "iss" ? `is not from ${issuer}` : `has no valid ${quote(error.claim)} claim`;
    }
  }

  /** A bad token gives jose's error. Any other failure is the provider's, and is reported as `UNAVAILABLE`. */
  readonly #key: JWTVerifyGetKey = async (header, token) => {
    const unreachable = (): A2AError => unavailable("The server cannot get its identity provider's keys.");
    const isCoolingDown = performance.now() - this.#failedAt < COOLDOWN_MS;
    try {
      if (!isCoolingDown) this.#keys ??= this.#locate();
      const keys = await this.#keys;
      const known = (): boolean => keys?.jwks()?.keys.some(({ kid }) => kid === header.kid) === true;
      if (!keys || (isCoolingDown && !(keys.fresh && known()))) throw unreachable();
      return await keys(header, token);
    } catch (error) {
      const own = [A2AError, errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
      if (own.some((kind) => error instanceof kind)) throw error;
      if (performance.now() - this.#failedAt >= COOLDOWN_MS) {
        this.#log.error(
          { issuer: this.#settings.issuer, error: describeError(error) },
          "The provider's keys cannot be read",
        );
      }
      this.#failedAt = performance.now();
      throw unreachable();
    }
  };

  async #locate(): Promise<ReturnType<typeof createRemoteJWKSet>> {
    try {
      const url = new URL(this.#settings.jwksUrl ?? (await discoverKeys(this.#settings.issuer)));
      return createRemoteJWKSet(url, {
        timeoutDuration: TIMEOUT_MS,
        cooldownDuration: COOLDOWN_MS,
        cacheMaxAge: MAX_CACHE_AGE_MS,
        [customFetch]: fetchDocument,
      });
    } catch (error) {
      this.#keys = undefined;
      throw error;
    }
  }
}

async function discoverKeys(issuer: string): Promise<string> {
  const url = discoveryUrl(issuer);
  const response = await fetchDocument(url, { redirect: "error", signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}. If there is no discovery, set oauth.jwksUrl.`);
  const { issuer: named, jwks_uri: keys } = (await response.json()) as Record<string, unknown>;
  if (named !== issuer)
    throw new Error(`${url} gives the issuer as ${JSON.stringify(named)}. Set oauth.issuer to that.`);
  if (typeof keys !== "string" || !isSecureUrl(keys)) throw new Error(`${url} gives no https jwks_uri.`);
  return keys;
}
