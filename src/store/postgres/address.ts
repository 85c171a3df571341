import type { PoolConfig } from "pg";
import { ErrandError } from "../../protocol/errors.ts";
import type { Pooler } from "./pooler.ts";
import { clientThrough } from "./pooler.ts";
import { TLS_PARAMETERS, type Tls, tlsChoices } from "./tls.ts";

/** A process that freezes in a transaction keeps its locks at most this long. A replica counts as dead after 5 s. */
const FROZEN_MS = 4000;

/** Detects a connection that the network has silently dropped. */
const QUERY_TIMEOUT_MS = 30_000;

export interface Address {
  /** The URL as it was given. */
  location: string;
  schema: string;
  /** For messages: the host and the database, and no credentials. */
  name: string;
  /** `ssl` is set to the first TLS choice that works when the store opens. All later connections use it. */
  config: PoolConfig;
  tlsChoices: readonly Tls[];
  /** If there is one, every pool connects to it, and `config` has the address for what needs a session. */
  pooler?: Pooler;
}

/**
 * Parses the store's URL. `schema` and `direct` are Errand's own parameters, the TLS parameters follow libpq, and the rest go to the
 * driver.
 */
export function readAddress(location: string): Address {
  const refuse = (problem: string): never => {
    throw new ErrandError("INVALID_OPTIONS", `The store's URL ${problem}.`);
  };
  // A slash or a hash in a password ends the host early, and the rest of the password could appear in messages.
  if (!URL.canParse(location) || /^[^?]*[/#][^?]*@/.test(location.replace("//", "")))
    refuse("is not valid. Write postgres://user:password@host:5432/database, with the password percent-encoded");
  const url = new URL(location);
  const schema = url.searchParams.get("schema") ?? "errand";
  if (!/^[a-z_][a-z\d_]{0,49}$/.test(schema))
    refuse("has a schema that is not up to 50 small letters, digits and underscores");
  // Merged here, because the driver would replace our options with the URL's.
  const options = `-c idle_in_transaction_session_timeout=${FROZEN_MS} -c lock_timeout=${3 * FROZEN_MS} ${url.searchParams.get("options") ?? ""}`;
  const direct = url.searchParams.get("direct");
  if (direct !== null && !(/^[^/@?#]+(\/[^/@?#]+)?$/.test(direct) && URL.canParse(`postgres://${direct}`)))
    refuse("has a direct that is not host:port or host:port/database");
  const choices = tlsChoices(direct === null ? url : withAddress(url, direct));
  const poolerChoices = direct === null ? [] : tlsChoices(url);
  // If this stayed in the URL, the driver would replace our `ssl` with its own.
  const sslnegotiation = (url.searchParams.get("sslnegotiation") ?? undefined) as PoolConfig["sslnegotiation"];
  for (const name of ["schema", "direct", "options", "sslnegotiation", ...TLS_PARAMETERS])
    url.searchParams.delete(name);
  const pooler = direct === null ? undefined : { connectionString: url.href, tlsChoices: poolerChoices };
  return {
    location,
    pooler,
    schema,
    name: `postgres://${url.host}${url.pathname}`,
    tlsChoices: choices,
    config: {
      ssl: choices.includes(false) ? false : choices[0],
      sslnegotiation,
      connectionString: (direct === null ? url : withAddress(url, direct)).href,
      Client: pooler && clientThrough(pooler),
      options: options.trim(),
      application_name: "errand",
      connectionTimeoutMillis: 5000,
      query_timeout: QUERY_TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
    },
  };
}

function withAddress(url: URL, address: string): URL {
  const { hostname, port, pathname } = new URL(`postgres://${address}`);
  const changed = Object.assign(new URL(url), { hostname, port, pathname: pathname || url.pathname });
  for (const name of ["host", "port"]) changed.searchParams.delete(name);
  return changed;
}
