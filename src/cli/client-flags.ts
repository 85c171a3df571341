/** The flags of every command that calls an agent. */
import { type Command, Option } from "commander";
import type { ConnectOptions } from "../client/options.ts";
import type { WireEvent } from "../client/wire-event.ts";
import { readPem } from "../net/pem.ts";
import { parseDuration } from "../protocol/duration.ts";
import { invalidOptions } from "../protocol/errors.ts";
import { compact, quote } from "../protocol/json.ts";
import { printable, printableLine } from "../protocol/printable.ts";
import { type AuthFlags, addAuthFlags, type Note } from "./auth/flags.ts";

export interface TlsFlags {
  ca?: string;
  cert?: string;
  key?: string;
}

export interface ConnectionFlags
  extends AuthFlags,
    TlsFlags,
    Pick<ConnectOptions, "transport" | "a2aVersion" | "registry" | "proxy"> {
  auth?: string;
  authCard?: boolean;
  header?: string[];
  allowOrigin?: string[];
  extension?: string[];
  jwks?: string;
  allowPartialSignature?: boolean;
  callTimeout?: number;
  retries?: number;
  /** Only for the commands that follow a task. */
  patience?: number;
  maxResponseBytes?: number;
  verbose?: boolean;
}

export interface ClientFlags extends ConnectionFlags {
  /** Milliseconds, for the whole command. */
  timeout?: number;
  output: "text" | "json" | "jsonl";
}

export const AGENT_ARGUMENT = "the agent's URL, its card's URL or file, or its name in the registry";

/** For a flag that may be given more than once. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Requires a unit, because a bare number could mean seconds or milliseconds. */
export function durationFlag(flag: string): (text: string) => number {
  return (text) => {
    if (!/^\s*[\d.]+\s*$/.test(text)) return parseDuration(text, flag);
    throw invalidOptions(`${flag} needs a unit: ${text.trim()}s, ${text.trim()}m or ${text.trim()}ms.`);
  };
}

export function countFlag(flag: string, min = 0): (text: string) => number {
  return (text) => {
    if (/^\d{1,15}$/.test(text.trim()) && Number(text) >= min) return Number(text);
    throw invalidOptions(`${flag} is ${quote(text)}, but must be a whole number from ${min} up.`);
  };
}

export function choice(flags: string, description: string, choices: readonly string[]): Option {
  const option = new Option(flags, description).choices(choices);
  const check = option.parseArg;
  return option.argParser((text, earlier) => check?.(text.toLowerCase(), earlier));
}

export function registryOption(): Option {
  const description = "YAML or JSON that maps names to agents, or a server's /registry URL";
  return new Option("--registry <file or url>", description).env("ERRAND_REGISTRY");
}

export function addClientFlags(command: Command): Command {
  command
    .addOption(choice("-o, --output <format>", "what goes to stdout", ["text", "json", "jsonl"]).default("text"))
    .option("--timeout <duration>", "give up after this long, such as 90s or 2h", durationFlag("--timeout"));
  return addConnectionFlags(command);
}

export function addConnectionFlags(command: Command): Command {
  command
    .option("-v, --verbose", "show the wire traffic on stderr, with secrets masked")
    .optionsGroup("Connection:")
    .addOption(choice("--transport <name>", "default: the card's first", ["jsonrpc", "rest", "grpc"]))
    .addOption(choice("--a2a-version <version>", "default: the card's", ["1.0", "0.3"]))
    .addOption(new Option("--auth <value>", 'the Authorization header, such as "Bearer …"').env("ERRAND_AUTH"))
    .option("--auth-card", "send the credentials for the public card too")
    .option("-H, --header <line>", 'another header, as "Name: value"; repeatable', collect)
    .option("--allow-origin <origin>", "another origin that may get the credentials; repeatable", collect)
    .option("--extension <uri>", "ask for an extension; repeatable", collect)
    .addOption(registryOption())
    .option("--jwks <file>", "require a card that one of these keys has signed")
    .option("--allow-partial-signature", "accept a signature that leaves the card's empty values out");
  addTlsFlags(command)
    .option("--proxy <url>", "HTTP proxy")
    .option(
      "--call-timeout <duration>",
      "for each request (default 30s; 5m for a send)",
      durationFlag("--call-timeout"),
    )
    .option("--retries <count>", "for a request that fails in passing (default 3)", countFlag("--retries"))
    .option(
      "--max-response-bytes <count>",
      "for one response or event (default 64 MiB)",
      countFlag("--max-response-bytes", 1),
    );
  return addAuthFlags(command);
}

export function addTlsFlags(command: Command): Command {
  return command
    .option("--ca <file>", "trust this authority (PEM) in place of the usual ones")
    .option("--cert <file>", "client certificate (PEM)")
    .option("--key <file>", "its key (PEM)");
}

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
    verifyCard: await trustOf(flags),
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

async function trustOf({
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
