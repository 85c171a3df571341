import { IN_MEMORY } from "../store/location.ts";
import { SqliteDatabase } from "../store/sqlite/sqlite-database.ts";
import { Store } from "../store/store.ts";
import type { Logger } from "../telemetry/log.ts";

export function newStore(log: Logger): Store {
  return new Store(new SqliteDatabase(IN_MEMORY, log));
}
