import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import type { Secret } from "./secrets.ts";

/** The key id of a secret that is stored as plain text. */
export const UNENCRYPTED = "";

const CIPHER = "aes-256-gcm";
const IV_BYTES = 12;
const TAG_BYTES = 16;

function derive(passphrase: string, purpose: string, bytes: number): Buffer {
  return Buffer.from(hkdfSync("sha256", passphrase, "", `errand ${purpose}`, bytes));
}

function keyIdOf(passphrase: string): string {
  return derive(passphrase, "key id", 8).toString("hex");
}

/** The associated data that binds a ciphertext to its row, so that it cannot be moved to another. */
function placeOf(taskId: string, name: string): Buffer {
  return Buffer.from(JSON.stringify([taskId, name]));
}

/** Encrypts and decrypts secrets. The algorithm is part of the stored format. */
export class Keyring {
  /** The id of the key that encrypts. */
  readonly current: string;
  readonly #keys: Map<string, Buffer>;

  /** With no `current` passphrase, secrets are stored as they are. The `others` only decrypt. */
  constructor(current?: string, others: readonly string[] = []) {
    const all = current === undefined ? others : [current, ...others];
    this.#keys = new Map(all.map((one) => [keyIdOf(one), derive(one, "key", 32)]));
    this.current = current === undefined ? UNENCRYPTED : keyIdOf(current);
  }

  has(keyId: string): boolean {
    return keyId === UNENCRYPTED || this.#keys.has(keyId);
  }

  seal(taskId: string, name: string, plain: string): Secret {
    const keyId = this.current;
    const key = this.#keys.get(keyId);
    if (!key) return { taskId, name, keyId, value: plain };
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv(CIPHER, key, iv).setAAD(placeOf(taskId, name));
    const box = Buffer.concat([iv, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
    return { taskId, name, keyId, value: box.toString("base64") };
  }

  /** Decrypts a secret. Returns `undefined` if its key is missing or it is damaged. */
  open({ taskId, name, keyId, value }: Secret): string | undefined {
    if (keyId === UNENCRYPTED) return value;
    const key = this.#keys.get(keyId);
    if (!key) return undefined;
    try {
      const box = Buffer.from(value, "base64");
      const decipher = createDecipheriv(CIPHER, key, box.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES })
        .setAAD(placeOf(taskId, name))
        .setAuthTag(box.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(box.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    } catch {
      return undefined;
    }
  }

  /** Re-encrypts a secret with the current key. A secret that cannot be decrypted is returned unchanged. */
  reseal(secret: Secret): Secret {
    const plain = secret.keyId === this.current ? undefined : this.open(secret);
    return plain === undefined ? secret : this.seal(secret.taskId, secret.name, plain);
  }
}
