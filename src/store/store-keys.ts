import { ErrandError } from "../protocol/errors.ts";
import { Keyring } from "./keyring.ts";
import { IN_MEMORY, isPostgresUrl } from "./location.ts";
import { createKeyFile, keyFileOf, readKeyFile } from "./sqlite/key-file.ts";
import { DROP_COMMAND } from "./vault.ts";

/** The option `encryptionKey`, checked. */
export type KeySetting = readonly string[] | false | undefined;

/**
 * Requires a key setting on PostgreSQL. Replicas share no disk, so a server cannot generate a key file for them all.
 */
export function checkKeySetting(location: string, setting: KeySetting): void {
  if (setting !== undefined || !isPostgresUrl(location)) return;
  const fix =
    "Stop every replica that has none, and set ERRAND_ENCRYPTION_KEY to the same key on all; `openssl rand -hex 32` makes one. To keep them as plain text, set it to off (encryptionKey: false).";
  throw new ErrandError("INVALID_OPTIONS", `A PostgreSQL store needs a key to encrypt its secrets. ${fix}`);
}

/** The keys of one store: those of the setting, and then those in a SQLite store's key file. */
export class StoreKeys {
  /** Where the key file is, or would be. Only a SQLite file has one. */
  readonly file: string | undefined;
  readonly setting: KeySetting;

  /** A SQLite store must already exist at `location`. */
  constructor(location: string, setting: KeySetting) {
    this.file = location === IN_MEMORY || isPostgresUrl(location) ? undefined : keyFileOf(location);
    this.setting = setting;
  }

  /** Loads the existing keys. */
  async find(): Promise<Keyring> {
    const all = [...(this.setting || []), ...(await this.#inFile())];
    return new Keyring(this.setting === false ? undefined : all[0], all);
  }

  /** Like `find`, but first creates the key file if the store has no key. */
  async ensure(): Promise<Keyring> {
    if (this.file && this.setting === undefined && (await this.#inFile()).length === 0) await createKeyFile(this.file);
    return this.find();
  }

  /** Throws if a secret is encrypted with a key that is not available. */
  async check(keyIds: readonly string[]): Promise<void> {
    const keyring = await this.find();
    if (keyIds.every((id) => keyring.has(id))) return;
    const problem = this.file
      ? `is neither in ${this.file} nor in ERRAND_ENCRYPTION_KEY. Put it in one of them`
      : "is not in ERRAND_ENCRYPTION_KEY. Put it there";
    const lost = `If it is lost, \`${DROP_COMMAND}\`, given the same store, drops those secrets and keeps the tasks.`;
    throw new ErrandError(
      "STORE_UNREADABLE",
      `The store has secrets that are encrypted with a key that ${problem}; to change keys, give both for one start: new,old. ${lost}`,
    );
  }

  /** Whether any of these keys is only in the key file, and not in the setting. */
  async needsFile(keyIds: readonly string[]): Promise<boolean> {
    const [all, given] = [await this.find(), new Keyring(undefined, this.setting || [])];
    return keyIds.some((id) => all.has(id) && !given.has(id));
  }

  async #inFile(): Promise<string[]> {
    return this.file === undefined ? [] : readKeyFile(this.file);
  }
}
