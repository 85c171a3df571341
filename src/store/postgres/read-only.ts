import pg from "pg";
import type { Queries } from "../database.ts";
import { readAddress } from "./address.ts";
import { cannotOpen, types } from "./connections.ts";
import { refuseUnlessDirect } from "./pooler.ts";
import type { Tls } from "./tls.ts";
import { firstThatWorks } from "./tls.ts";

/** Reads a store as it is, with no migration. `read` also gets the number of its format. */
export async function readOnly<Result>(
  url: string,
  read: (db: Queries, format: number) => Promise<Result>,
): Promise<Result> {
  const { config, schema, name, tlsChoices } = readAddress(url);
  const options = `${config.options} -c search_path="${schema}" -c default_transaction_read_only=on`;
  const connect = (ssl: Tls): Promise<pg.Client> =>
    new pg.Client({ ...config, options, ssl, types }).on("error", () => {}).connect();
  const refuse = (cause: unknown): never => {
    throw cannotOpen(name, cause);
  };
  const client = await firstThatWorks(tlsChoices, connect).catch(refuse);
  try {
    await refuseUnlessDirect(client, name);
    const { rows } = await client.query("SELECT format FROM errand_format").catch(refuse);
    // The connection takes one query at a time.
    let last: Promise<unknown> = Promise.resolve();
    const all: Queries["all"] = async ({ text, values }) => {
      const result = last.then(() => client.query(text, values));
      last = result.catch(() => {});
      return (await result.catch(refuse)).rows;
    };
    return await read({ all }, rows[0].format);
  } finally {
    await client.end();
  }
}
