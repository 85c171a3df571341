import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { tempDir } from "../support/process.ts";
import { newSchemaUrl, ON_POSTGRES, query, schemaOf } from "../support/stores.ts";

/** A copy of a released format's store, of the kind that this run tests. */
export async function copyOf(folder, file = "errand.db", dump = "postgres.sql") {
  if (!ON_POSTGRES) {
    const path = join(tempDir(), "errand.db");
    copyFileSync(join(folder, file), path);
    return path;
  }
  const url = newSchemaUrl();
  await query(url, readFileSync(join(folder, dump), "utf8").replaceAll("stored_schema", schemaOf(url)));
  return url;
}

export async function execute(store, statements) {
  if (ON_POSTGRES) return void (await query(store, statements));
  const db = new DatabaseSync(store);
  db.exec(statements);
  db.close();
}
