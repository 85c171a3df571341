/**
 * Connections through a pooler in transaction mode, such as PgBouncer. Each transaction may get another session, so the
 * settings that a direct connection makes at its start are made in each transaction, and no statement is prepared.
 */
import pg from "pg";
import { ErrandError } from "../../protocol/errors.ts";
import { ADD_DIRECT } from "./advice.ts";
import type { Tls } from "./tls.ts";

export interface Pooler {
  connectionString: string;
  tlsChoices: readonly Tls[];
  /** The first of the choices that works. */
  ssl?: Tls;
}

type Callback = (error: unknown, result?: pg.QueryResult) => void;

/** For a pool's `Client` option. It ignores the address in the pool's config, which stays that of the direct connections. */
export function clientThrough(pooler: Pooler): typeof pg.Client {
  return class PooledClient extends pg.Client {
    readonly #begin: string;
    #inTransaction = false;

    constructor({ options = "", ...config }: pg.ClientConfig = {}) {
      // With `pipeline`, a statement and the transaction around it take one round trip.
      super({
        ...config,
        connectionString: pooler.connectionString,
        ssl: pooler.ssl,
        pipeline: true,
      } as pg.ClientConfig);
      this.#begin = beginWith(options);
    }

    override query(...args: unknown[]): never {
      const callback = typeof args.at(-1) === "function" ? (args.pop() as Callback) : undefined;
      const [query, values] = args as [string | pg.QueryConfig, unknown[] | undefined];
      const result = this.#send(
        typeof query === "string" ? { text: query, values } : { values, ...query, name: undefined },
      );
      return (callback ? void result.then((rows) => callback(undefined, rows), callback) : result) as never;
    }

    async #send(query: pg.QueryConfig): Promise<pg.QueryResult> {
      const begins = /^BEGIN(;|$)/.test(query.text);
      if (begins || this.#inTransaction) {
        this.#inTransaction = !/(^|;)\s*(COMMIT|ROLLBACK)$/.test(query.text);
        return super.query(begins ? { text: this.#begin + query.text.slice("BEGIN".length) } : query);
      }
      const sent = [super.query(this.#begin), super.query(query), super.query("COMMIT")] as const;
      // After an error the COMMIT rolls back, and the connection is ready only then.
      await Promise.allSettled(sent);
      return (await Promise.all(sent))[1];
    }
  } as typeof pg.Client;
}

/** `options` is the start-up parameter of that name: `-c name=value`, with a backslash before a space in a value. */
function beginWith(options: string): string {
  const settings = Array.from(options.matchAll(/(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)/g), ([, name = "", value = ""]) => {
    const args = [name.replaceAll("-", "_"), value.replace(/\\(.)/g, "$1")].map((text) => pg.escapeLiteral(text));
    return `set_config(${args}, true)`;
  });
  return `BEGIN ISOLATION LEVEL READ COMMITTED; SELECT ${settings}`;
}

/** A pooler may drop the start-up options silently. The tables would then be made in another schema. */
export async function refuseUnlessDirect(client: pg.ClientBase, name: string): Promise<void> {
  const text = "SELECT FROM pg_settings WHERE name IN ('search_path', 'lock_timeout') AND source = 'client'";
  if ((await client.query(text)).rowCount === 2) return;
  throw new ErrandError(
    "STORE_UNREADABLE",
    `Cannot open the store ${name}: its settings did not reach PostgreSQL. ${ADD_DIRECT}`,
  );
}
