import { ErrandError } from "../../protocol/errors.ts";
import { printable } from "../../protocol/printable.ts";
import { damagedRows } from "../../store/check.ts";
import type { Queries } from "../../store/database.ts";
import { lostFiles } from "../../store/files/probe.ts";
import { isPostgresUrl, refuseOtherUrl } from "../../store/location.ts";
import { checkFormat, withReadOnly } from "../../store/read-only.ts";
import { FORMAT } from "../../store/schema.ts";
import { piecesIn } from "../../store/sqlite/chunks.ts";
import { Connection } from "../../store/sqlite/connection.ts";
import { mustExist } from "../../store/sqlite/files.ts";
import { readFormat } from "../../store/sqlite/open.ts";
import { statementOf } from "../../store/sqlite/statements.ts";
import { Store } from "../../store/store.ts";
import { createLogger } from "../../telemetry/logger.ts";
import { EXIT } from "../exit-codes.ts";
import type { StoreFlags } from "./settings.ts";
import { storeSettings } from "./settings.ts";

/** It only reads, so it also works on a store that is being served. Resolves to the exit code. */
export async function checkStore(flags: StoreFlags): Promise<number> {
  const { location, blobs } = await storeSettings(flags);
  const count =
    (await (isPostgresUrl(location) ? checkDatabase(location) : checkFile(location))) ||
    (await withReadOnly(location, createLogger("silent"), (db) => printLostFiles(new Store(db, blobs))));
  if (count === 0) {
    console.error("Every row can be read.");
    return EXIT.ok;
  }
  console.error(
    `Damaged: ${count}. Restore those rows from a backup. The next start of a server takes their tasks up again.`,
  );
  return EXIT.error;
}

async function printDamaged(db: Queries, format: number): Promise<number> {
  checkFormat(format);
  let count = 0;
  for await (const { table, key } of damagedRows(db)) {
    console.log(`${table.padEnd(9)}  ${printable(key.join(" "))}`);
    count++;
  }
  return count;
}

async function printLostFiles({ files }: Store): Promise<number> {
  let count = 0;
  for await (const id of lostFiles(files)) {
    console.log(`${"files".padEnd(9)}  ${id}`);
    count++;
  }
  return count;
}

async function checkFile(path: string): Promise<number> {
  refuseOtherUrl(path);
  mustExist(path);
  const connection = new Connection(path);
  try {
    const format = readFormat(connection, path);
    const faults = connection
      .all<{ quick_check: string }>("PRAGMA quick_check")
      .filter(({ quick_check }) => quick_check !== "ok");
    for (const { quick_check } of faults) console.log(`the file   ${printable(quick_check)}`);
    if (faults.length > 0) return faults.length;
    const chunks =
      format === FORMAT ? [...connection.each<{ batch: number; body: string }>("SELECT * FROM chunks")] : [];
    const broken = chunks.filter(({ body }) => !piecesIn(body));
    for (const { batch } of broken) console.log(`chunks     ${batch}`);
    return (
      broken.length +
      (await printDamaged({ all: async (query) => connection.all(query.sql, statementOf(query).values) }, format))
    );
  } catch (cause) {
    if (cause instanceof ErrandError) throw cause;
    throw new ErrandError(
      "STORE_UNREADABLE",
      `Cannot read the store ${path}: ${(cause as Error).message}. Restore it from a backup.`,
    );
  } finally {
    connection.close();
  }
}

async function checkDatabase(url: string): Promise<number> {
  const { readOnly } = await import("../../store/postgres/read-only.ts");
  return readOnly(url, printDamaged);
}
