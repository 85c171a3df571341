/** An empty store for each case, given back as soon as the case is over, as one test has thousands of them. */

import { PostgresDatabase } from "../../../src/store/postgres/postgres-database.ts";
import { Store } from "../../../src/store/store.ts";
import { newSchemaUrl, newStore, ON_POSTGRES, query, tablesIn } from "../../support/stores.ts";

const url = ON_POSTGRES ? newSchemaUrl() : undefined;

export async function withStore(log, use) {
  const store = url ? new Store(new PostgresDatabase(url, log)) : newStore(log);
  try {
    return await use(store);
  } finally {
    await store.close();
    if (url) await empty();
  }
}

async function empty() {
  const tables = (await tablesIn(url, "")).filter((table) => !/\.(errand_format|migration)$/.test(table));
  await query(url, tables.map((table) => `DELETE FROM ${table}`).join(";"));
}
