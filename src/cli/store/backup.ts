import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { describeLost } from "../../store/files/copy-files.ts";
import { UNENCRYPTED } from "../../store/keyring.ts";
import { backUp } from "../../store/sqlite/backup.ts";
import { mustExist } from "../../store/sqlite/files.ts";
import { StoreKeys } from "../../store/store-keys.ts";
import { type StoreFlags, storeSettings } from "./settings.ts";

export async function backUpStore(to: string, flags: StoreFlags): Promise<void> {
  const { location, blobs, setting } = await storeSettings(flags);
  if (location.includes("://")) throw invalidOptions("This backs up a SQLite file. For PostgreSQL, use pg_dump.");
  mustExist(location);
  const keys = new StoreKeys(location, setting);
  const { keyIds, files, lost } = await backUp(location, to, keys, blobs);
  console.error(`Backed up to ${to}.`);
  if (files > 0)
    console.error(`Its files (${files}) are in ${to}.files, which goes beside a restored store as <store>.files.`);
  console.error(await adviceOn(keyIds, keys));
  if (lost.length > 0)
    throw new ErrandError(
      "BACKUP_FAILED",
      `The backup is not whole. ${describeLost(lost, blobs?.name ?? `${location}.files`)}`,
    );
}

async function adviceOn(keyIds: string[], keys: StoreKeys): Promise<string> {
  if (keyIds.includes(UNENCRYPTED)) return "Encryption is off, so its secrets are in it as plain text.";
  const keep = "No backup holds the key: keep a copy of it in another place.";
  if (keyIds.length === 0) return `It has no secrets yet. Later backups will need the store's key too. ${keep}`;
  if (await keys.needsFile(keyIds))
    return `It needs the key in ${keys.file} too, which goes beside a restored store as <store>.key. ${keep}`;
  const keyring = await keys.find();
  const where = keyIds.every((id) => keyring.has(id))
    ? "It needs the key in ERRAND_ENCRYPTION_KEY or encryptionKey too."
    : `It needs the server's key too, which is neither in ${keys.file} nor in this command's ERRAND_ENCRYPTION_KEY.`;
  return `${where} ${keep}`;
}
