/** Opens a store for reading alone. It takes no lock and migrates nothing, so the store may be served meanwhile. */

import { ErrandError } from "../protocol/errors.ts";
import type { Logger } from "../telemetry/log.ts";
import type { Database, Dialect, Queries } from "./database.ts";
import type { Blobs } from "./files/blobs.ts";
import { folderBeside } from "./files/folder-blobs.ts";
import { isPostgresUrl, refuseOtherUrl } from "./location.ts";
import { Quarantine } from "./quarantine.ts";
import { FORMAT } from "./schema.ts";
import { Connection } from "./sqlite/connection.ts";
import { mustExist } from "./sqlite/files.ts";
import { readFormat } from "./sqlite/open.ts";
import { SQLITE_DIALECT, statementOf } from "./sqlite/statements.ts";

export async function withReadOnly<Result>(
  location: string,
  log: Logger,
  read: (db: Database) => Promise<Result>,
): Promise<Result> {
  const open = (queries: Queries, format: number, dialect: Dialect, blobs: Blobs): Promise<Result> => {
    checkFormat(format);
    return read(readOnlyDatabase(queries, dialect, blobs, log));
  };
  if (isPostgresUrl(location)) {
    const { readOnly } = await import("./postgres/read-only.ts");
    const { POSTGRES_DIALECT } = await import("./postgres/statements.ts");
    const { PostgresBlobs } = await import("./postgres/blobs.ts");
    return readOnly(location, (queries, format) =>
      open(queries, format, POSTGRES_DIALECT, new PostgresBlobs(queries.all)),
    );
  }

  refuseOtherUrl(location);
  mustExist(location);
  const connection = new Connection(location, true);
  try {
    connection.exec("PRAGMA busy_timeout = 5000");
    const all: Queries["all"] = async (query) => connection.all(query.sql, statementOf(query).values);
    return await open({ all }, readFormat(connection, location), SQLITE_DIALECT, folderBeside(location));
  } catch (cause) {
    if (!String((cause as NodeJS.ErrnoException).code).includes("SQLITE")) throw cause;
    throw new ErrandError("STORE_UNREADABLE", `Cannot read the store ${location}: ${(cause as Error).message}.`);
  } finally {
    connection.close();
  }
}

export function checkFormat(format: number): void {
  if (format === FORMAT) return;
  const message = `The store has format ${format}, and this Errand checks format ${FORMAT}. Serve it once, which migrates it.`;
  throw new ErrandError("STORE_UNREADABLE", message);
}

function readOnlyDatabase({ all }: Queries, dialect: Dialect, blobs: Blobs, log: Logger): Database {
  const refusal = (): ErrandError => new ErrandError("STORE_UNREADABLE", "The store is open only for reading.");
  const refuse = (): Promise<never> => Promise.reject(refusal());
  return {
    all,
    dialect,
    blobs,
    opened: Promise.resolve(),
    healthy: true,
    counters: { now: Date.now, consume: refuse, lease: refuse },
    quarantine: new Quarantine({ all, transaction: refuse }, log),
    tails: new Map(),
    firstBatch: 0,
    chunkWriter() {
      throw refusal();
    },
    lock: refuse,
    commit: refuse,
    transaction: refuse,
    deleteAndShrink: refuse,
    markForScrub: () => [],
    scrub: refuse,
    prune: refuse,
    close: async () => {},
  };
}
