import { statSync } from "node:fs";
import { keyIdsOf } from "../store/secrets.ts";
import type { Store } from "../store/store.ts";
import { StoreKeys } from "../store/store-keys.ts";
import { Vault } from "../store/vault.ts";
import { describeError, type Logger } from "../telemetry/log.ts";
import type { Settings } from "./options-schema.ts";

/** Finds or creates the store's key, and re-encrypts every secret with it. */
export async function openVault({ db }: Store, settings: Settings, log: Logger): Promise<Vault> {
  const keys = new StoreKeys(settings.store, settings.encryptionKey);
  // Checked first, so that a new key file never replaces one that is only misplaced.
  await keys.check(await keyIdsOf(db));
  const vault = new Vault(db, await keys.ensure());
  await vault.reseal();
  await db.scrub().catch((error: unknown) => {
    log.warn(
      { error: describeError(error) },
      "The store's files may still hold erased content, or the plain text of encrypted secrets",
    );
  });
  const mode = (keys.file && statSync(keys.file, { throwIfNoEntry: false })?.mode) || 0;
  if (mode & 0o077 && process.platform !== "win32")
    log.warn({ file: keys.file }, "Other users can read the store's key file. Run chmod 600 on it");
  return vault;
}
