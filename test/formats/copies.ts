import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { unzipSync } from "fflate";
import { tempDir } from "../support/process.ts";
import { newSchemaUrl, ON_POSTGRES, query, schemaOf } from "../support/stores.ts";

export const FORMATS = readdirSync(import.meta.dirname).filter((name) => /^\d+$/.test(name));
/** The formats that also have features.*.zip and workspace.db. */
export const SINCE_2 = FORMATS.filter((format) => format !== "1");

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

/** A copy of the store that has the tasks of features.mjs, with what was known of it when it was written. */
export async function copyOfFeatures(format) {
  const folder = tempDir();
  const zip = join(import.meta.dirname, String(format), `features.${ON_POSTGRES ? "postgres" : "sqlite"}.zip`);
  for (const [name, bytes] of Object.entries(unzipSync(readFileSync(zip)))) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), bytes);
  }
  const store = ON_POSTGRES ? await copyOf(folder) : join(folder, "errand.db");
  return { store, ...JSON.parse(readFileSync(join(folder, "expected.json"), "utf8")) };
}

export async function execute(store, statements) {
  if (ON_POSTGRES) return void (await query(store, statements));
  const db = new DatabaseSync(store);
  db.exec(statements);
  db.close();
}
