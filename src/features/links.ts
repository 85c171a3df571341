/** The secrets of event URLs, approval links and links to files. Each is a MAC of what it is for, so none is stored. */

import { createHmac, hash, randomBytes } from "node:crypto";
import { LINK_SECRET_LENGTH, LINK_SECRET_PREFIX } from "../protocol/secret-links.ts";
import { SERVER, type Vault } from "../store/vault.ts";

const KEY_NAME = "link key";

/** What a link is for: its kind, a task's or a file's id, and an event's name, a question's id or a file link's terms. */
export type Purpose = readonly [kind: "event" | "question" | "file", id: string, subject: string];

export class Links {
  readonly #vault: Vault;
  #key: string | undefined;

  constructor(vault: Vault) {
    this.#vault = vault;
  }

  async secretFor(purpose: Purpose): Promise<string> {
    return LINK_SECRET_PREFIX + (await this.signatureFor(purpose));
  }

  /** For a link that callers are given, which must not be masked. */
  async signatureFor(purpose: Purpose): Promise<string> {
    this.#key ??= await this.#vault.ensure(KEY_NAME, () => randomBytes(32).toString("base64url"));
    const mac = createHmac("sha256", this.#key).update(JSON.stringify(purpose)).digest("base64url");
    return mac.slice(0, LINK_SECRET_LENGTH);
  }

  isSigned(purpose: Purpose, signature: string): Promise<boolean> {
    return this.isValid(purpose, LINK_SECRET_PREFIX + signature);
  }

  async isValid(purpose: Purpose, secret: string): Promise<boolean> {
    this.#key ??= await this.#vault.read(SERVER, KEY_NAME);
    // Compares hashes, so that timing reveals nothing about the secret.
    return this.#key !== undefined && hash("sha256", secret) === hash("sha256", await this.secretFor(purpose));
  }
}
