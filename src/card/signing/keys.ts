import { CompactSign, type CryptoKey, calculateJwkThumbprint, importJWK, type JWK } from "jose";
import { invalidOptions } from "../../protocol/errors.ts";
import { compact, isObject } from "../../protocol/json.ts";

/** Only asymmetric algorithms: with a shared secret, anyone who can verify a signature can also forge one. */
export const ALGORITHMS = [
  "ES256",
  "ES384",
  "ES512",
  "EdDSA",
  "Ed25519",
  "RS256",
  "RS384",
  "RS512",
  "PS256",
  "PS384",
  "PS512",
];

const BY_KIND: Record<string, string> = {
  "P-256": "ES256",
  "P-384": "ES384",
  "P-521": "ES512",
  Ed25519: "EdDSA",
  RSA: "RS256",
};

export interface SigningKey {
  privateKey: CryptoKey;
  /** Has `kid` and `alg`, and nothing secret. */
  publicJwk: JWK & { kid: string; alg: string };
}

/** Error messages never contain key material. */
function refuse(what: string, problem: string): never {
  throw invalidOptions(`${what} ${problem}.`);
}

/** Reads a JWK Set or a single JWK. */
function keysIn(given: unknown, what: string): JWK[] {
  const keys: unknown[] = isObject(given) && Array.isArray(given.keys) ? given.keys : [given];
  if (keys.length === 0 || !keys.every((key) => isObject(key) && typeof key.kty === "string")) {
    refuse(what, 'is neither a JWK nor a JWK Set: each key is a JSON object with a "kty"');
  }
  if ((keys as JWK[]).some(({ kty }) => kty === "oct"))
    refuse(what, "holds a shared secret. Use an EC, Ed25519 or RSA key");
  return keys as JWK[];
}

/** The public part of a key. If it has no `kid`, its RFC 7638 thumbprint is used. */
async function toPublicJwk(jwk: JWK, what: string): Promise<JWK & { kid: string }> {
  const { kty, crv, x, y, n, e, alg, use } = jwk;
  const thumbprint = await calculateJwkThumbprint(jwk).catch(() =>
    refuse(what, "holds a key that is incomplete, or of an unknown type"),
  );
  return compact({ kty, crv, x, y, n, e, alg, use, kid: jwk.kid ?? thumbprint });
}

export function readTrustedKeys(given: unknown, what: string): Promise<(JWK & { kid: string })[]> {
  return Promise.all(keysIn(given, what).map((jwk) => toPublicJwk(jwk, what)));
}

export async function readSigningKey(given: unknown, what: string): Promise<SigningKey> {
  const [jwk, other] = keysIn(given, what).filter(({ d }) => d !== undefined);
  if (!jwk || other)
    refuse(what, `must hold exactly one private key, but holds ${jwk ? "several" : "only public ones"}`);
  const alg = jwk.alg ?? BY_KIND[jwk.crv ?? jwk.kty ?? ""] ?? "";
  if (!ALGORITHMS.includes(alg)) refuse(what, `is not a key for one of ${ALGORITHMS.join(", ")}`);
  const privateKey = await importJWK({ ...jwk, key_ops: undefined }, alg).catch(() =>
    refuse(what, `is not a valid private key for ${alg}`),
  );
  const trial = new CompactSign(new Uint8Array()).setProtectedHeader({ alg }).sign(privateKey);
  await trial.catch(() => refuse(what, `cannot sign with ${alg}. An RSA key needs at least 2048 bits`));
  return { privateKey: privateKey as CryptoKey, publicJwk: { ...(await toPublicJwk(jwk, what)), alg, use: "sig" } };
}
