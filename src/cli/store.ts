import { Command } from "commander";
import { ErrandError } from "../protocol/errors.ts";
import type { Piece } from "../store/store.ts";

const REPORT_EVERY = 1000;

export function storeCommand(): Command {
  const backup = new Command("backup")
    .description("Copy a SQLite store to a new file, also while it is served")
    .argument("<file>", "where the copy goes")
    .option("--store <file>", "the store (ERRAND_STORE; default .errand/errand.db)")
    .addHelpText("after", "\nExample:\n  errand store backup backups/monday.db")
    .action(
      async (file: string, { store = process.env.ERRAND_STORE?.trim() || ".errand/errand.db" }: { store?: string }) => {
        if (store.includes("://"))
          throw new ErrandError("INVALID_OPTIONS", "This backs up a SQLite file. For PostgreSQL, use pg_dump.");
        (await import("../store/sqlite/copies.ts")).backUp(store, file);
        console.error(`Backed up to ${file}.`);
      },
    );
  const copy = new Command("copy")
    .description("Move a SQLite store that is not being served to PostgreSQL")
    .argument("<from>", "the SQLite file, which is left as it is")
    .argument("<to>", "a postgres:// URL; the password can be in PGPASSWORD")
    .addHelpText("after", "\nExample:\n  errand store copy .errand/errand.db postgres://errand@db.example.com/errand")
    .action(copyStore);
  return new Command("store").description("Back a store up, or move it").addCommand(backup).addCommand(copy);
}

async function copyStore(from: string, to: string): Promise<void> {
  const { isPostgresUrl } = await import("../store/postgres/address.ts");
  if (from.includes("://") || !isPostgresUrl(to)) {
    throw new ErrandError(
      "INVALID_OPTIONS",
      "The copy goes from a SQLite file to a postgres:// URL. Name them in that order.",
    );
  }
  const { load } = await import("../store/postgres/load.ts");
  const { createLogger } = await import("../telemetry/log.ts");
  const source = (await import("../store/sqlite/copies.ts")).dump(from);
  const seen = { tasks: 0, unfinished: 0, notifications: 0 };
  function* counted(): Generator<Piece> {
    let reportedAt = -Infinity;
    for (const piece of source.pieces) {
      if (performance.now() - reportedAt >= REPORT_EVERY) {
        console.error(`Copying: ${seen.tasks} of ${source.tasks} tasks`);
        reportedAt = performance.now();
      }
      if ("task" in piece) seen.tasks++;
      if ("task" in piece && piece.task.finishedAt === undefined) seen.unfinished++;
      if ("waiting" in piece) seen.notifications += piece.waiting.length;
      yield piece;
    }
  }
  await load(to, counted(), createLogger("silent")).finally(source.close);
  console.error(
    `Copied. Tasks: ${seen.tasks}, of which unfinished: ${seen.unfinished}. Notifications to deliver: ${seen.notifications}.`,
  );
  console.error(`Do not serve ${from} again, or its unfinished tasks would run twice.`);
}
