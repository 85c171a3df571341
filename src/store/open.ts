import { ErrandError } from "../protocol/errors.ts";
import type { Logger } from "../telemetry/log.ts";
import { SqliteStore } from "./sqlite/sqlite-store.ts";
import type { Store } from "./store.ts";

export function openStore(location: string, log: Logger): Store {
  // Only the scheme is repeated, as the rest of a URL may hold a password.
  const scheme = /^([a-z][a-z\d+]+):\/\//i.exec(location)?.[1];
  if (scheme === undefined) return new SqliteStore(location, log);
  throw new ErrandError("STORE_UNREADABLE", `The store is a ${scheme}:// URL, but must be the path of a SQLite file.`);
}
