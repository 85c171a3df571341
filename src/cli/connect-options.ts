/** Turns the connection flags into the client's options. */
import type { ConnectOptions } from "../client/options.ts";
import type { WireEvent } from "../client/wire-event.ts";
import { readPem } from "../net/pem.ts";
import { invalidOptions } from "../protocol/errors.ts";
import { compact } from "../protocol/json.ts";
import { printable, printableLine } from "../protocol/printable.ts";
import type { Note } from "./auth/flags.ts";
import type { ConnectionFlags, TlsFlags } from "./client-flags.ts";

export async function tlsOf({ ca, cert, key }: TlsFlags): Promise<ConnectOptions["tls"]> {
  const tls = compact({
    ca: ca === undefined ? undefined : await readPem(ca, "CERTIFICATE", "--ca"),
    cert: cert === undefined ? undefined : await readPem(cert, "CERTIFICATE", "--cert"),
    key: key === undefined ? undefined : await readPem(key, "PRIVATE KEY", "--key"),
  });
  return Object.keys(tls).length > 0 ? tls : undefined;
}

const toStderr: Note = (...lines) => console.error(printable(lines.join("\n")));

export async function connectOptions(
  agent: string,
  flags: ConnectionFlags,
  signal?: AbortSignal,
  note = toStderr,
): Promise<ConnectOptions> {
  const { transport, a2aVersion, proxy, callTimeout, retries, patience, maxResponseBytes } = flags;
  const tls = await tlsOf(flags);
  return compact({
    transport,
    a2aVersion,
    ...(await (await import("./auth/options.ts")).credentialsOf(agent, flags, note)),
    authenticateCard: flags.authCard,
    headers: flags.header && Object.fromEntries(flags.header.map(parseHeader)),
    verifyCard: await verifyCardOf(flags),
    allowOrigins: flags.allowOrigin,
    extensions: flags.extension,
    registry: flags.registry || undefined,
    tls,
    proxy,
    callTimeout,
    retry: compact({ retries, patience }),
    maxResponseBytes,
    onWire: flags.verbose ? showWire : undefined,
    signal,
  });
}

async function verifyCardOf({
  jwks,
  allowPartialSignature: allowPartial,
}: ConnectionFlags): Promise<ConnectOptions["verifyCard"]> {
  if (jwks !== undefined) {
    return { jwks: (await (await import("../net/documents.ts")).readOptionFile(jwks)) as object, allowPartial };
  }
  if (allowPartial) throw invalidOptions("--allow-partial-signature needs the keys to verify with: add --jwks.");
  return undefined;
}

export function parseHeader(line: string): [string, string] {
  const [, name, value] = /^\s*([^:\s]+)\s*:(.*)$/s.exec(line) ?? [];
  if (name !== undefined && value !== undefined) return [name, value];
  throw invalidOptions('A --header has no name. Write it as "Name: value".');
}

function showWire(event: WireEvent): void {
  const headers =
    "headers" in event ? Object.entries(event.headers).map(([name, value]) => printableLine(`${name}: ${value}`)) : [];
  const show = (mark: string, ...texts: string[]): void => {
    const lines = texts.flatMap((text) => printable(text).split("\n")).filter(Boolean);
    process.stderr.write(lines.map((line) => `${mark} ${line}\n`).join(""));
  };
  if (event.kind === "request") show(">", `${event.method} ${event.url}`, ...headers, event.body ?? "");
  else if (event.kind === "response") show("<", `HTTP ${event.status}`, ...headers);
  else if (event.kind === "data") show("<", event.text);
  else if (event.error !== undefined) show("*", event.error);
}
