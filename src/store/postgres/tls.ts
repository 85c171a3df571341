/** `sslmode` and related parameters, with libpq's meanings. The driver's meanings differ, and it has no fallback. */
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ConnectionOptions } from "node:tls";
import { ErrandError } from "../../protocol/errors.ts";

/** The driver's `ssl` option. */
export type Tls = ConnectionOptions | false;

const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

/** The parameters that are handled here, and not passed to the driver. */
export const TLS_PARAMETERS = ["ssl", "sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword", "uselibpqcompat"];

/** The ways to connect, in the order in which to try them. */
export function tlsChoices(url: URL): [Tls, ...Tls[]] {
  const { searchParams } = url;
  const read = (name: string): string | undefined =>
    searchParams.get(name) || process.env[`PG${name.toUpperCase()}`] || undefined;
  const root = read("sslrootcert");
  const mode = searchParams.get("sslmode") || driverMode(searchParams.get("ssl")) || read("sslmode");
  const chosen = mode ?? (root === "system" ? "verify-full" : "prefer");
  if (chosen === "no-verify")
    throw invalid("The store's sslmode cannot be no-verify. Write require, which checks no certificate.");
  if (!MODES.includes(chosen)) throw invalid(`The store's sslmode, or PGSSLMODE, must be one of ${MODES.join(", ")}.`);
  if (root === "system" && chosen !== "verify-full") throw invalid("sslrootcert=system needs sslmode=verify-full.");
  const isSocket = /^(\/|%2f)/i.test(searchParams.get("host") || url.hostname || process.env.PGHOST || "");
  if (chosen === "disable" || isSocket) return [false];

  const cert = readPem("sslcert", read("sslcert"), "postgresql.crt");
  const key = cert && readPem("sslkey", read("sslkey"), "postgresql.key");
  const client = cert ? { cert, key, passphrase: searchParams.get("sslpassword") ?? undefined } : {};
  const unverified = { ...client, rejectUnauthorized: false };
  if (chosen === "allow") return [false, unverified];
  if (chosen === "prefer") return [unverified, false];

  const ca = root === "system" ? undefined : readPem("sslrootcert", root, "root.crt");
  // If no CA is named, Node's built-in CAs are trusted. libpq would refuse to connect.
  if (chosen === "verify-full") return [{ ...client, ca, rejectUnauthorized: true }];
  if (ca !== undefined) return [{ ...client, ca, rejectUnauthorized: true, checkServerIdentity: () => undefined }];
  if (chosen === "require") return [unverified];
  throw invalid("sslmode=verify-ca needs an authority. Name its PEM file with sslrootcert in the store's URL.");
}

/** Tries to connect with each choice in turn. */
export async function firstThatWorks<Result>(
  choices: readonly Tls[],
  connect: (ssl: Tls) => Promise<Result>,
): Promise<Result> {
  const failures: unknown[] = [];
  for (const ssl of choices) {
    try {
      return await connect(ssl);
    } catch (error) {
      failures.push(error);
      if (!isWorthOtherChoice(error)) throw error;
    }
  }
  throw failures.find((error) => !offersNoTls(error)) ?? failures[0];
}

function offersNoTls(error: unknown): boolean {
  return /does not support SSL/.test((error as Error).message);
}

/** Whether the other choice could succeed. A wrong password is not sent again without TLS. */
function isWorthOtherChoice(error: unknown): boolean {
  return offersNoTls(error) || /^(28000|ERR_SSL_.*|EPROTO)$/.test((error as NodeJS.ErrnoException).code ?? "");
}

/** Some hosts give URLs with the driver's own `ssl=true`, which checks the certificate. */
function driverMode(ssl: string | null): string | undefined {
  if (!ssl) return undefined;
  return ["0", "false"].includes(ssl) ? "disable" : "verify-full";
}

/** Reads the named file, or else the default file in libpq's folder if it exists. */
function readPem(parameter: string, named: string | undefined, usual: string): string | undefined {
  const folder =
    process.platform === "win32" ? join(process.env.APPDATA ?? "", "postgresql") : join(homedir(), ".postgresql");
  const path = named ?? join(folder, usual);
  if (named === undefined && !existsSync(path)) return undefined;
  try {
    return readFileSync(path, "utf8");
  } catch (cause) {
    throw invalid(`The store's ${parameter} cannot be read: ${(cause as Error).message}. Name a PEM file.`);
  }
}

function invalid(message: string): ErrandError {
  return new ErrandError("INVALID_OPTIONS", message);
}
