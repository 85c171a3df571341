import { hash } from "node:crypto";
import {
  createLocalJWKSet,
  createRemoteJWKSet,
  customFetch,
  errors,
  type JSONWebKeySet,
  type JWTVerifyGetKey,
  jwtVerify,
} from "jose";
import { z } from "zod";
import { ALGORITHMS } from "../../card/signing/keys.ts";
import { maskUrl } from "../../client/tap.ts";
import { identifier } from "../../protocol/fields.ts";
import { quote } from "../../protocol/json.ts";
import { type NotificationClaims, SIGNATURE_LIFETIME_SECONDS, SIGNATURE_TYPE } from "../../protocol/push.ts";
import { Refusal } from "./refusal.ts";
import type { Trust } from "./settings.ts";

const CLOCK_TOLERANCE_SECONDS = 60;
/** The minimum time between two fetches of the keys, whatever arrives and however the issuer fails. */
const KEY_FETCH_COOLDOWN_MS = 1000;
/** How many used signatures are remembered. A replay of an older one is still rejected, by its `seq`. */
const MAX_SIGNATURES = 10_000;

const claimsSchema: z.ZodType<NotificationClaims> = z.object({
  iss: z.string(),
  aud: z.string(),
  iat: z.number(),
  exp: z.number(),
  jti: identifier,
  taskId: identifier,
  configId: identifier,
  seq: z.int().min(0),
  request_body_sha256: z.string(),
});

/** Verifies signatures, and accepts each one only once. */
export class SignatureVerifier {
  readonly #issuer: string;
  readonly #audience: string;
  readonly #keys: JWTVerifyGetKey;
  readonly #used = new Set<string>();

  constructor({ issuer, jwks, fetch }: Trust, url: string) {
    this.#issuer = issuer;
    this.#audience = new URL(url).href;
    this.#keys = typeof jwks === "string" ? remoteKeys(jwks, fetch) : createLocalJWKSet(jwks as JSONWebKeySet);
  }

  async verify(jwt: string, body: Uint8Array): Promise<NotificationClaims> {
    const claims = await this.#read(jwt);
    if (!URL.canParse(claims.aud) || new URL(claims.aud).href !== this.#audience) {
      const problem = `The signature is made out to ${quote(maskUrl(claims.aud))}`;
      throw new Refusal("forged", `${problem}, which is not the receiver's url (--public-url).`);
    }
    if (claims.request_body_sha256 !== hash("sha256", body)) {
      throw new Refusal("altered", "The body is not the one that was signed. No proxy or body parser may change it.");
    }
    if (this.#used.has(claims.jti)) throw new Refusal("replayed", "The signature has been used before.");
    const [oldest = ""] = this.#used.add(claims.jti);
    if (this.#used.size > MAX_SIGNATURES) this.#used.delete(oldest);
    return claims;
  }

  async #read(jwt: string): Promise<NotificationClaims> {
    try {
      const { payload } = await jwtVerify(jwt, this.#keys, {
        algorithms: ALGORITHMS,
        // Check the type, because the same keys also sign the agent's card.
        typ: SIGNATURE_TYPE,
        issuer: this.#issuer,
        maxTokenAge: SIGNATURE_LIFETIME_SECONDS,
        clockTolerance: CLOCK_TOLERANCE_SECONDS,
      });
      return claimsSchema.parse(payload);
    } catch (error) {
      throw error instanceof Refusal ? error : this.#explain(error);
    }
  }

  #explain(error: unknown): Refusal {
    const failed = error instanceof errors.JWTClaimValidationFailed ? error : undefined;
    if (error instanceof errors.JWTExpired || (failed?.claim === "iat" && failed.reason === "check_failed")) {
      return new Refusal("stale", "The signature is too old, or from the future. If it is new, check both clocks.");
    }
    if (failed?.claim === "iss") {
      const problem = `The signature's issuer is ${quote(String(failed.payload.iss))}`;
      return new Refusal("forged", `${problem}, and the receiver's is ${this.#issuer}.`);
    }
    if (failed || error instanceof z.ZodError) return new Refusal("forged", "What was signed is not a notification.");
    return new Refusal("forged", `The signature was not made with a key of ${this.#issuer}.`);
  }
}

async function throughProxy(url: string, init: object = {}): Promise<Response> {
  return (await import("../../net/proxy.ts")).fetchDocument(url, init);
}

/** Fetches the issuer's keys. If they cannot be fetched, the result is "unavailable", not "forged". */
function remoteKeys(url: string, fetch: Trust["fetch"] = throughProxy): JWTVerifyGetKey {
  const keys = createRemoteJWKSet(new URL(url), { cooldownDuration: KEY_FETCH_COOLDOWN_MS, [customFetch]: fetch });
  let failure: { at: number; refusal: Refusal } | undefined;
  return async (header, token) => {
    const isCached = keys.fresh && keys.jwks()?.keys.some(({ kid }) => kid === header.kid);
    if (failure && !isCached && performance.now() - failure.at < KEY_FETCH_COOLDOWN_MS) throw failure.refusal;
    return keys(header, token).catch((cause: unknown) => {
      if (cause instanceof errors.JWKSNoMatchingKey || cause instanceof errors.JWKSMultipleMatchingKeys) throw cause;
      const refusal = new Refusal("unavailable", `The keys at ${maskUrl(url)} cannot be read.`, { cause });
      failure = { at: performance.now(), refusal };
      throw refusal;
    });
  };
}
