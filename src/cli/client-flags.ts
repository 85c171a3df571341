/** The flags of every command that calls an agent. */
import { type Command, Option } from "commander";
import type { ConnectOptions } from "../client/options.ts";
import { parseDuration } from "../protocol/duration.ts";
import { invalidOptions } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";
import { type AuthFlags, addAuthFlags } from "./auth/flags.ts";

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
