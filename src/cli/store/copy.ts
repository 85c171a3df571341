import sql, { raw } from "sql-template-tag";
import type { RowWrite } from "../../engine/storage.ts";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import type { Blobs } from "../../store/files/blobs.ts";
import { copyFiles, describeLost, WHOLE_FILES } from "../../store/files/copy-files.ts";
import { type Keyring, UNENCRYPTED } from "../../store/keyring.ts";
import { isPostgresUrl } from "../../store/location.ts";
import { fillStore } from "../../store/postgres/copy.ts";
import type { Table } from "../../store/schema.ts";
import { TABLES } from "../../store/schema.ts";
import { keyIdsOf, secretRow } from "../../store/secrets.ts";
import { mustExist } from "../../store/sqlite/files.ts";
import { SqliteDatabase } from "../../store/sqlite/sqlite-database.ts";
import { Store } from "../../store/store.ts";
import { StoreKeys } from "../../store/store-keys.ts";
import { createLogger } from "../../telemetry/logger.ts";
import { type StoreFlags, storeSettings } from "./settings.ts";

const REPORT_EVERY_MS = 1000;

export async function copyStore(from: string, to: string, flags: StoreFlags): Promise<void> {
  if (from.includes("://") || !isPostgresUrl(to)) {
    throw invalidOptions("The copy goes from a SQLite file to a postgres:// URL. Name them in that order.");
  }
  const { setting, blobs: named } = await storeSettings(flags);
  mustExist(from);
  // Opening the source migrates it, so a target that cannot take it is refused first.
  await fillStore(to, [], createLogger("silent"));
  // It holds the store's lock, so a store that is being served is refused.
  const source = new SqliteDatabase(from, createLogger("info"));
  try {
    await new Store(source).compact();
    const [keys, keyIds] = [new StoreKeys(from, setting), await keyIdsOf(source)];
    const keyring = await (keyIds.includes(UNENCRYPTED) ? keys.ensure() : keys.find());
    const [{ tasks = 0, unfinished = 0, notifications = 0 } = {}] = await source.all<
      Record<string, number>
    >(sql`SELECT count(*) AS tasks,
      count(*) - count(finished_at) AS unfinished, (SELECT count(*) FROM outbox) AS notifications FROM tasks`);
    const files = await source.all<{ record: string }>(raw(WHOLE_FILES));
    const addFiles = async (blobs: Blobs): Promise<void> => {
      const lost = named ? [] : await copyFiles(files, source.blobs, blobs);
      if (lost.length > 0)
        throw new ErrandError("COPY_FAILED", `Nothing was copied. ${describeLost(lost, source.blobs.name)}`);
    };
    await fillStore(to, rowsOf(source, keyring, tasks), createLogger("silent"), addFiles);
    console.error(
      `Copied. Tasks: ${tasks}, of which unfinished: ${unfinished}. Notifications to deliver: ${notifications}.`,
    );
    if (files.length > 0)
      console.error(
        `Files: ${files.length}, ${named ? `which stay in ${named.name}. Give the replicas the same --files` : "now in PostgreSQL"}.`,
      );
    console.error(adviceOn(keys, keyring, keyIds));
    console.error(`Do not serve ${from} again, or its unfinished tasks would run twice.`);
  } finally {
    await source.close();
  }
}

/** Every readable secret is re-encrypted with the current key, so that the replicas need only that key. */
function* rowsOf(source: SqliteDatabase, keyring: Keyring, total: number): Generator<[Table, RowWrite[1]]> {
  let [tasks, reportedAt] = [0, -Infinity];
  for (const table of Object.keys(TABLES) as Table[]) {
    for (const row of source.each<Record<string, string | number | null>>(`SELECT * FROM ${table}`)) {
      if (performance.now() - reportedAt >= REPORT_EVERY_MS) {
        console.error(`Copying: ${tasks} of ${total} tasks${table === "tasks" ? "" : `, and now their ${table}`}`);
        reportedAt = performance.now();
      }
      if (table === "tasks") tasks++;
      yield [
        table,
        table === "secrets" ? secretRow(keyring.reseal(JSON.parse(String(row.record)))) : Object.values(row),
      ];
    }
  }
}

function adviceOn({ setting, file }: StoreKeys, keyring: Keyring, keyIds: readonly string[]): string {
  const needed = [
    ...(keyring.current === UNENCRYPTED
      ? []
      : [setting ? "the key that this command was given" : `the first line of ${file}`]),
    ...(keyIds.every((id) => keyring.has(id)) ? [] : ["the key that the server had"]),
  ];
  if (needed.length > 0)
    return `The replicas need the key too, which is not in the copy: set ERRAND_ENCRYPTION_KEY to ${needed.join(", a comma, and ")}.`;
  return setting === false
    ? "Encryption is off, so the secrets were copied as plain text."
    : "It has no secrets yet, but the replicas need a key in ERRAND_ENCRYPTION_KEY; `openssl rand -hex 32` makes one.";
}
