import { closeSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { ErrandError } from "../../protocol/errors.ts";

/** In SQLite's header. */
const WRITE_VERSION_OFFSET = 18;
const ROLLBACK_JOURNAL = 1;

/** For a command that works on a store, and must not make one. */
export function mustExist(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.size) return;
  throw new ErrandError("STORE_UNREADABLE", `There is no store at ${path}. Name the SQLite file that the server uses.`);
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
