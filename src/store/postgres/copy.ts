import type { BulkStatement, RowWrite } from "../../engine/storage.ts";
import { ErrandError } from "../../protocol/errors.ts";
import type { Logger } from "../../telemetry/log.ts";
import type { Blobs } from "../files/blobs.ts";
import { RowWrites } from "../row-writes.ts";
import type { Table } from "../schema.ts";
import { insertInto, TABLES } from "../schema.ts";
import { readAddress } from "./address.ts";
import { PostgresBlobs } from "./blobs.ts";
import { Connections } from "./connections.ts";
import { writeRows } from "./statements.ts";

/** Rows are sent when their text is this long, so that memory stays flat. */
const CHUNK_SIZE = 2 * 1024 * 1024;

/** Fills an empty store, in one transaction: a copy that fails or is stopped leaves it empty. */
export async function fillStore(
  url: string,
  rows: Iterable<[Table, RowWrite[1]]>,
  log: Logger,
  addFiles?: (blobs: Blobs) => Promise<unknown>,
): Promise<void> {
  const connections = new Connections(readAddress(url), log);
  const { name, schema } = connections.address;
  const inserts = new Map(Object.keys(TABLES).map((table) => [table, insertInto(table as Table)]));
  try {
    await connections.opened;
    await connections.alone(async (client) => {
      await client.query("BEGIN; LOCK tasks, replies IN EXCLUSIVE MODE");
      const anything = "SELECT FROM tasks UNION ALL SELECT FROM replies UNION ALL SELECT FROM erased LIMIT 1";
      if ((await client.query(anything)).rowCount) {
        const message = `The schema ${schema} of ${name} holds tasks already. Name a new one with ?schema= in the URL.`;
        throw new ErrandError("STORE_NOT_EMPTY", message);
      }
      await client.query("DELETE FROM marks");
      let batch = new RowWrites();
      for (const [table, values] of rows) {
        batch.add(inserts.get(table) as BulkStatement, values);
        if (batch.size < CHUNK_SIZE) continue;
        await writeRows(client, batch);
        batch = new RowWrites();
      }
      await writeRows(client, batch);
      await addFiles?.(new PostgresBlobs(async ({ text, values }) => (await client.query(text, values)).rows));
      // Otherwise the planner treats the tables as empty until autovacuum runs.
      await client.query(`ANALYZE ${Object.keys(TABLES)}; COMMIT`);
      // Enables index-only counts before autovacuum runs. The copy is complete without it.
      await client.query("VACUUM tasks").catch((error: Error) => log.warn({ reason: error.message }, "vacuum failed"));
    });
  } catch (cause) {
    if (cause instanceof ErrandError) throw cause;
    throw new ErrandError(
      "COPY_FAILED",
      `The copy to ${name} failed: ${(cause as Error).message}. The source still has everything; run it again.`,
    );
  } finally {
    await connections.close();
  }
}
