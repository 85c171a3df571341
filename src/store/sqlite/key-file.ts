/** The file beside a SQLite store that holds its encryption keys: one on each line, of which the first encrypts. */
import { randomBytes } from "node:crypto";
import { existsSync, linkSync, lstatSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { readText } from "../../net/documents.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { MIN_KEY_LENGTH } from "../../protocol/options.ts";
import { syncFile, syncFolder } from "../sync.ts";

/** For a symlink, the key file is beside the real file, like the lock and the WAL. */
export function keyFileOf(store: string): string {
  return `${lstatSync(store).isSymbolicLink() ? realpathSync(store) : store}.key`;
}

/** None if there is no such file. */
export async function readKeyFile(path: string): Promise<string[]> {
  try {
    const keys = (await readText(path))
      .split(/[,\r\n]/)
      .map((key) => key.trim())
      .filter(Boolean);
    if (keys.length > 0 && keys.every((key) => key.length >= MIN_KEY_LENGTH)) return keys;
    throw new Error(`it must hold only keys of at least ${MIN_KEY_LENGTH} characters, one on each line`);
  } catch (cause) {
    if (!lstatSync(path, { throwIfNoEntry: false })) return [];
    const fix = "Restore it, as UTF-8 text that this user may read. If the key is lost, delete the file.";
    throw new ErrandError("STORE_UNREADABLE", `Cannot read the key file ${path}: ${(cause as Error).message}. ${fix}`);
  }
}

/** The file gets its name only once it is whole and on disk. If another process has made one meanwhile, that one stays. */
export async function createKeyFile(path: string): Promise<void> {
  const partial = `${path}.${randomBytes(4).toString("hex")}.partial`;
  try {
    writeFileSync(partial, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flag: "wx" });
    await syncFile(partial);
    try {
      linkSync(partial, path);
    } catch {
      // Some file systems have no hard links.
      if (!existsSync(path)) renameSync(partial, path);
    }
    await syncFolder(dirname(path));
  } catch (cause) {
    const fix = "Let this user write to that folder, or set ERRAND_ENCRYPTION_KEY; `openssl rand -hex 32` makes a key.";
    throw new ErrandError("STORE_UNREADABLE", `Cannot make the key file ${path}: ${(cause as Error).message}. ${fix}`);
  } finally {
    rmSync(partial, { force: true });
  }
}
