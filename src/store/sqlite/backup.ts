import { randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { ErrandError } from "../../protocol/errors.ts";
import type { Blobs } from "../files/blobs.ts";
import { copyFiles, WHOLE_FILES } from "../files/copy-files.ts";
import { folderBeside } from "../files/folder-blobs.ts";
import { type Keyring, UNENCRYPTED } from "../keyring.ts";
import type { StoreKeys } from "../store-keys.ts";
import { syncFile, syncFolder } from "../sync.ts";
import { APPLICATION_ID } from "./open.ts";

/**
 * Writes a consistent copy, also of a store that is being served. The file appears only when complete, and has no plain
 * secret unless encryption is off. Resolves to the ids of the keys that encrypt its secrets, and the number of files that it
 * has copied to the folder beside it.
 */
export async function backUp(
  path: string,
  to: string,
  keys: StoreKeys,
  blobs: Blobs = folderBeside(path),
): Promise<{ keyIds: string[]; files: number; lost: string[] }> {
  const folder = folderBeside(to);
  const taken = [to, folder.name].find(existsSync);
  if (taken) throw new ErrandError("INVALID_OPTIONS", `${taken} exists already. Name a new file.`);
  const ending = `${randomBytes(4).toString("hex")}.partial`;
  // Plain secrets are encrypted beside the store, so that they never reach the backup's disk.
  const [staged, partial] = [`${path}.${ending}`, `${to}.${ending}`];
  const mustEncrypt = (keyIds: string[]): boolean => keys.setting !== false && keyIds.includes(UNENCRYPTED);
  try {
    const hasPlain = mustEncrypt(keyIdsIn(path));
    mkdirSync(dirname(to), { recursive: true });
    if (hasPlain) {
      const keyring = await keys.ensure();
      snapshot(path, staged);
      encryptPlain(staged, keyring);
      snapshot(staged, partial);
    } else snapshot(path, partial);
    const keyIds = keyIdsIn(partial);
    if (mustEncrypt(keyIds)) throw new Error("the server stored a plain secret meanwhile. Run it again");
    const partialFolder = folderBeside(partial);
    const wanted = filesIn(partial);
    const missing = await copyFiles(wanted, blobs, partialFolder);
    // A file that the server has deleted since the snapshot is not lost.
    const current = new Set(missing.length > 0 ? filesIn(path).map(({ record }) => JSON.parse(record).id) : []);
    const files = wanted.length - missing.length;
    if (files > 0) renameSync(partialFolder.name, folder.name);
    await syncFile(partial);
    // Unlike a rename, a link never overwrites a file.
    linkSync(partial, to);
    await syncFolder(dirname(to));
    return { keyIds, files, lost: missing.filter((id) => current.has(id)) };
  } catch (cause) {
    if (cause instanceof ErrandError) throw cause;
    throw new ErrandError("BACKUP_FAILED", `Cannot back ${path} up to ${to}: ${(cause as Error).message}.`);
  } finally {
    for (const file of [staged, partial, folderBeside(partial).name]) rmSync(file, { force: true, recursive: true });
  }
}

function using<Result>(path: string, readOnly: boolean, work: (db: DatabaseSyncInstance) => Result): Result {
  const db = new DatabaseSync(path, { readOnly, timeout: 5000 });
  try {
    return work(db);
  } finally {
    db.close();
  }
}

/** A backup of format 1 has no such table. */
function filesIn(path: string): { record: string }[] {
  return using(path, true, (db) =>
    db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'files'").get() ? db.prepare(WHOLE_FILES).all() : [],
  );
}

function keyIdsIn(path: string): string[] {
  return using(path, true, (db) => {
    if (db.prepare("PRAGMA application_id").get()?.application_id !== APPLICATION_ID)
      throw new Error("it is not a store of Errand's");
    const rows: { id: string }[] = db.prepare("SELECT DISTINCT key_id AS id FROM secrets").all();
    return rows.map(({ id }) => id);
  });
}

/** It copies the rows, and nothing of what was deleted or replaced. */
function snapshot(path: string, to: string): void {
  writeFileSync(to, "", { mode: 0o600, flag: "wx" });
  using(path, true, (db) => db.prepare("VACUUM INTO ?").run(to));
}

function encryptPlain(path: string, keyring: Keyring): void {
  using(path, false, (db) => {
    // The file is thrown away after any failure, so it needs no journal.
    db.exec("PRAGMA journal_mode = OFF; BEGIN");
    const update = db.prepare("UPDATE secrets SET key_id = ?, record = ? WHERE rowid = ?");
    const rows: { row: number; json: string }[] = db
      .prepare("SELECT rowid AS row, record AS json FROM secrets WHERE key_id = ?")
      .all(UNENCRYPTED);
    for (const { row, json } of rows) {
      const sealed = keyring.reseal(JSON.parse(json));
      update.run(sealed.keyId, JSON.stringify(sealed), row);
    }
    db.exec("COMMIT");
  });
}
