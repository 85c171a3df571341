/** A browser's sign-in is a signed token. Its key is in the store, so every replica accepts it, also after a restart. */
import { randomBytes } from "node:crypto";
import { errors, jwtVerify, SignJWT } from "jose";
import { SERVER, type Vault } from "../../../store/vault.ts";
import type { Member } from "./roles.ts";
import type { SignInSettings } from "./settings.ts";

export const SESSION_PREFIX = "session.";
const KEY_NAME = "console session key";
const DEFAULT_LIFETIME_MS = 3_600_000;

export class Sessions {
  readonly #vault: Vault;
  readonly #lifetime: number;
  /** A change to any of these settings ends every session. */
  readonly #audience: string;
  #key: string | undefined;

  constructor(vault: Vault, { oauth, clientId, claim, tenant, sessionLifetime }: SignInSettings) {
    this.#vault = vault;
    this.#lifetime = sessionLifetime ?? DEFAULT_LIFETIME_MS;
    this.#audience = JSON.stringify([oauth.issuer, oauth.subjectClaim, clientId, claim, tenant]);
  }

  async begin(member: Member): Promise<string> {
    this.#key ??= await this.#vault.ensure(KEY_NAME, () => randomBytes(32).toString("base64url"));
    const token = new SignJWT({ member })
      .setProtectedHeader({ alg: "HS256" })
      .setAudience(this.#audience)
      .setExpirationTime(Math.ceil((Date.now() + this.#lifetime) / 1000));
    return SESSION_PREFIX + (await token.sign(Buffer.from(this.#key)));
  }

  /** Resolves to nothing if the session has expired, or is not of this store. */
  async read(token: string): Promise<Member | undefined> {
    this.#key ??= await this.#vault.read(SERVER, KEY_NAME);
    if (this.#key === undefined) return undefined;
    const checks = { algorithms: ["HS256"], audience: this.#audience };
    try {
      const jwt = token.slice(SESSION_PREFIX.length);
      return (await jwtVerify<{ member: Member }>(jwt, Buffer.from(this.#key), checks)).payload.member;
    } catch (error) {
      if (error instanceof errors.JOSEError) return undefined;
      throw error;
    }
  }
}
