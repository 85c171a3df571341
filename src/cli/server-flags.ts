/** The flags of every command that starts a server. */
import { type Command, Option } from "commander";
import { parseGrpcPort, parsePort } from "../net/ports.ts";
import type { ServeOptions } from "../server/options.ts";
import { envFileOption } from "./env-file.ts";

export interface ServerFlags extends ServeOptions {
  config?: string;
  envFile?: string;
}

export function addServerFlags(command: Command): Command {
  return command
    .option("--host <address>", "address to listen on (HOST; default 127.0.0.1)")
    .option("--port <number>", "HTTP port, 0 for a free one (PORT; default 9999)", (text) => parsePort(text, "--port"))
    .option("--grpc-port <number>", 'gRPC port, or "off" (GRPC_PORT; default 9998)', (text) =>
      parseGrpcPort(text, "--grpc-port"),
    )
    .option("--console-port <number>", "a port for the console and /metrics, behind ERRAND_ADMIN_TOKEN", (text) =>
      parsePort(text, "--console-port"),
    )
    .option("--public-url <url>", "where callers reach the server behind a proxy (PUBLIC_URL)")
    .option("--grpc-public-url <address>", "where callers reach gRPC behind a proxy (GRPC_PUBLIC_URL)")
    .option("--store <location>", "SQLite file or postgres:// URL (ERRAND_STORE; default .errand/errand.db)")
    .option("--files <location>", "folder or s3://bucket/prefix for files (ERRAND_FILES; default: with the store)")
    .option("--role <role>", "on PostgreSQL: api, worker or all (ERRAND_ROLE; default all)")
    .addOption(
      new Option("--a2a-versions <list>", "protocol versions to serve (default 1.0,0.3)").argParser((list) =>
        list.split(",").map((version) => version.trim()),
      ),
    )
    .option(
      "--allow-outbound <host>",
      "a host or range that webhooks and downloads may reach, though private or plain HTTP; repeatable (ERRAND_ALLOW_OUTBOUND)",
      (list, earlier: string[] = []) => [...earlier, ...list.split(/[\s,]+/).filter(Boolean)],
    )
    .option("--strict-outbound", "let webhooks and downloads reach only what --allow-outbound lists")
    .option("--config <file>", "YAML or JSON file, or a module, with these settings and the others")
    .addOption(envFileOption());
}

/** For a server whose agents are code. A gateway's file is its registry. */
export function addRegistryFlag(command: Command): Command {
  return command.option(
    "--registry <file or url>",
    "YAML or JSON that names the agents to delegate to, or a server's /registry URL (ERRAND_REGISTRY)",
  );
}

/** For a server that may have no auth. */
export function anonymousOption(): Option {
  return new Option("--allow-anonymous", "serve other machines with no auth");
}

/** A flag wins over a variable, and a variable over the file. Call `loadEnvFile` first. */
export async function serverOptions({ config, envFile: _, ...flags }: ServerFlags): Promise<ServeOptions> {
  const { optionsFromEnvironment } = await import("../server/environment.ts");
  const { mergeOptions } = await import("../server/options-schema.ts");
  const fromFile = config === undefined ? {} : await (await import("./config-file.ts")).readConfigFile(config);
  return mergeOptions(fromFile, optionsFromEnvironment(process.env, flags), flags);
}
