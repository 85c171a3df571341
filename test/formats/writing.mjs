// What the scripts that fill a store share.
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";

export const SCHEMA = "stored_schema";

export async function until(what, isMet) {
  for (const deadline = Date.now() + 60_000; !(await isMet()); await delay(20)) {
    if (Date.now() > deadline) throw new Error(`Waited too long for ${what}.`);
  }
}

/** Resolves to the URL of a webhook that answers with this status until the process ends. */
export async function refusingWebhook(status) {
  const server = createServer((_, response) => response.writeHead(status).end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}/hook`;
}

export async function sqlIn(store, text) {
  if (store.startsWith("postgres")) {
    const client = await new pg.Client({ connectionString: store, options: `-c search_path=${SCHEMA}` }).connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }
  const db = new DatabaseSync(store, { timeout: 5000 });
  try {
    return db.prepare(text).all();
  } finally {
    db.close();
  }
}
