import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { ErrandError } from "../protocol/errors.ts";
import type { Secret } from "./records.ts";
import type { Secrets } from "./store.ts";

const UNENCRYPTED = "";
const CIPHER = "aes-256-gcm";
const IV_BYTES = 12;
const TAG_BYTES = 16;
const BATCH = 500;

/** In the place of a task's id, for a secret of the server's own. */
const SERVER = "";

function derive(passphrase: string, purpose: string, bytes: number): Buffer {
  return Buffer.from(hkdfSync("sha256", passphrase, "", `errand ${purpose}`, bytes));
}

/** Binds a ciphertext to its row, so that it cannot be moved to another. */
function placeOf(taskId: string, name: string): Buffer {
  return Buffer.from(JSON.stringify([taskId, name]));
}

/** Secrets on their way into the store and out of it. How they are encrypted is part of the stored format. */
export class Vault {
  readonly #secrets: Secrets;
  readonly #keys: Map<string, Buffer>;
  readonly #current: string;

  /** The first passphrase encrypts, and the others only decrypt. With none, secrets are stored as they are. */
  constructor(secrets: Secrets, passphrases: readonly string[] = []) {
    this.#secrets = secrets;
    this.#keys = new Map(passphrases.map((one) => [derive(one, "key id", 8).toString("hex"), derive(one, "key", 32)]));
    [this.#current = UNENCRYPTED] = this.#keys.keys();
  }

  seal(taskId: string, name: string, plain: string): Secret {
    const keyId = this.#current;
    const key = this.#keys.get(keyId);
    if (!key) return { taskId, name, keyId, value: plain };
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv(CIPHER, key, iv).setAAD(placeOf(taskId, name));
    const box = Buffer.concat([iv, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
    return { taskId, name, keyId, value: box.toString("base64") };
  }

  async read(taskId: string, name: string): Promise<string | undefined> {
    const secret = await this.#secrets.get(taskId, name);
    return secret && this.#open(secret);
  }

  /** The server's secret of that name. `make` gives it, unless there is one already. */
  async ensure(name: string, make: () => string): Promise<string> {
    return (await this.read(SERVER, name)) ?? this.#open(await this.#secrets.add(this.seal(SERVER, name, make())));
  }

  /** Brings every secret under the first key. Refuses a store that has one under a key which was not given. */
  async reseal(): Promise<void> {
    for (;;) {
      const stale = await this.#secrets.notUnder(this.#current, BATCH);
      if (stale.length === 0) return;
      await Promise.all(
        stale
          .map((secret) => [secret, this.seal(secret.taskId, secret.name, this.#open(secret))] as const)
          .map(([before, after]) => this.#secrets.replace(before, after)),
      );
    }
  }

  #open({ taskId, name, keyId, value }: Secret): string {
    if (keyId === UNENCRYPTED) return value;
    const key = this.#keys.get(keyId);
    if (!key) {
      const fix = "Set ERRAND_ENCRYPTION_KEY to that key. To change keys, give both for one start: new,old.";
      throw new ErrandError("STORE_UNREADABLE", `The store's secrets are encrypted with a key that is not set. ${fix}`);
    }
    const box = Buffer.from(value, "base64");
    const decipher = createDecipheriv(CIPHER, key, box.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES })
      .setAAD(placeOf(taskId, name))
      .setAuthTag(box.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(box.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString();
  }
}
