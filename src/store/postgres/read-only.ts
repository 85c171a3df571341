import pg from "pg";
import type { Queries } from "../database.ts";
import { readAddress } from "./address.ts";
import { cannotOpen } from "./connections.ts";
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
    new pg.Client({ ...config, options, ssl }).on("error", () => {}).connect();
  const refuse = (cause: unknown): never => {
    throw cannotOpen(name, cause);
  };
  const client = await firstThatWorks(tlsChoices, connect).catch(refuse);
  try {
    await refuseUnlessDirect(client, name);
    const { rows } = await client.query("SELECT format FROM errand_format").catch(refuse);
    return await read(
      { all: async ({ text, values }) => (await client.query(text, values).catch(refuse)).rows },
      rows[0].format,
    );
  } finally {
    await client.end();
  }
}
