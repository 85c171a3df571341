import { IN_MEMORY } from "../store/sqlite/database.ts";
import { SqliteStore } from "../store/sqlite/sqlite-store.ts";
import type { Store } from "../store/store.ts";
import type { Logger } from "../telemetry/log.ts";

export function newStore(log: Logger): Store {
  return new SqliteStore(IN_MEMORY, log);
}
