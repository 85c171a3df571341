import { closeSync, fsyncSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { ErrandError } from "../../protocol/errors.ts";

/** In SQLite's header. */
const WRITE_VERSION_OFFSET = 18;
const ROLLBACK_JOURNAL = 1;

/** For a command that works on a store, and must not make one. */
export function mustExist(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.size) return;
  throw new ErrandError("STORE_UNREADABLE", `There is no store at ${path}. Name the SQLite file that the server uses.`);
}

export function syncFile(path: string): void {
  sync(path, "r+");
}

/** Makes a new name in the folder survive a power cut, where the system can sync a folder. Windows cannot. */
export function syncFolder(path: string): void {
  try {
    sync(path, "r");
  } catch (error) {
    if (!["EINVAL", "ENOTSUP", "EPERM", "EISDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}

function sync(path: string, flags: string): void {
  const descriptor = openSync(path, flags);
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** A backup is not in WAL mode until it is served. A WAL beside it is the replaced store's, and would corrupt it. */
export function refuseForeignLog(path: string): void {
  const log = `${realpathSync(path)}-wal`;
  if (!statSync(log, { throwIfNoEntry: false })?.size) return;
  const [file, version] = [openSync(path, "r"), Buffer.alloc(1)];
  readSync(file, version, 0, 1, WRITE_VERSION_OFFSET);
  closeSync(file);
  if (version[0] !== ROLLBACK_JOURNAL) return;
  throw new ErrandError(
    "STORE_UNREADABLE",
    `The store ${path} has been restored from a backup, and the log of the store that it replaces is still there. Delete ${log} and start again.`,
  );
}
