import { generateKeyPairSync, hash, randomUUID } from "node:crypto";
import type { SigningKey } from "../../card/signing/keys.ts";
import { type NotificationClaims, SIGNATURE_LIFETIME_SECONDS, SIGNATURE_TYPE } from "../../protocol/push.ts";
import type { Vault } from "../../store/vault.ts";

const SECRET_NAME = "push-signing-key";

/** Generates a private JWK, as JSON. */
export function newKey(): string {
  return JSON.stringify(generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ format: "jwk" }));
}

/** Signs notifications with a key that is made when it is first needed, and kept in the store. */
export class PushSigner {
  readonly #vault: Vault;
  #key: Promise<SigningKey> | undefined;

  constructor(vault: Vault) {
    this.#vault = vault;
  }

  async publicJwk(): Promise<object> {
    return (await this.#load()).publicJwk;
  }

  async sign(
    about: Pick<NotificationClaims, "iss" | "aud" | "taskId" | "configId" | "seq">,
    body: string,
  ): Promise<string> {
    const { SignJWT } = await import("jose");
    const { privateKey, publicJwk } = await this.#load();
    const iat = Math.floor(Date.now() / 1000);
    const claims: NotificationClaims = {
      ...about,
      iat,
      exp: iat + SIGNATURE_LIFETIME_SECONDS,
      jti: randomUUID(),
      request_body_sha256: hash("sha256", body),
    };
    const header = { alg: publicJwk.alg, kid: publicJwk.kid, typ: SIGNATURE_TYPE };
    return new SignJWT({ ...claims }).setProtectedHeader(header).sign(privateKey);
  }

  #load(): Promise<SigningKey> {
    this.#key ??= this.#read().catch((error: unknown) => {
      this.#key = undefined;
      throw error;
    });
    return this.#key;
  }

  async #read(): Promise<SigningKey> {
    const { readSigningKey } = await import("../../card/signing/keys.ts");
    return readSigningKey(JSON.parse(await this.#vault.ensure(SECRET_NAME, newKey)), "The store's push key");
  }
}
