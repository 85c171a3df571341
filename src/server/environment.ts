import { parseGrpcPort, parsePort } from "../net/ports.ts";
import { ErrandError } from "../protocol/errors.ts";
import { compact } from "../protocol/json.ts";
import { DEFAULT_SUBJECT } from "../store/records.ts";
import type { LogLevel } from "../telemetry/log.ts";
import { tokenFault } from "./auth.ts";
import type { ServeOptions } from "./options.ts";

/** The options that environment variables set. One that is empty counts as unset. */
export function optionsFromEnvironment(env: NodeJS.ProcessEnv, given: ServeOptions = {}): ServeOptions {
  const read = (name: string): string | undefined => env[name]?.trim() || undefined;
  // A variable is read only where it counts, so that one meant for another program cannot stop the server.
  const listens = given.listen !== false;
  const port = listens && given.port === undefined ? read("PORT") : undefined;
  const grpcPort = given.grpcPort === undefined ? read("GRPC_PORT") : undefined;
  return compact({
    host: read("HOST"),
    port: port === undefined ? undefined : parsePort(port, "PORT"),
    grpcPort: grpcPort === undefined ? undefined : parseGrpcPort(grpcPort, "GRPC_PORT"),
    publicUrl: read("PUBLIC_URL"),
    grpcPublicUrl: read("GRPC_PUBLIC_URL"),
    store: read("ERRAND_STORE"),
    tokens: given.tokens ? undefined : readTokens(read("A2A_TOKEN"), read("ERRAND_TOKENS")),
    signingKey: read("SIGNING_JWK_FILE"),
    corsOrigins: read("CORS_ORIGINS")
      ?.split(/[\s,]+/)
      .filter(Boolean),
    log: read("ERRAND_LOG")?.toLowerCase() as LogLevel | undefined,
  });
}

/** A mistake is told by its position, because what stands in the place of a name may be a token. */
function readTokens(single: string | undefined, list: string | undefined): Record<string, string[]> | undefined {
  if (single === undefined && list === undefined) return undefined;
  const tokens = new Map<string, string[]>();
  const add = (name: string, token: string, what: string): void => {
    const fault = tokenFault(token);
    if (fault) throw new ErrandError("INVALID_OPTIONS", `${what} ${fault}.`);
    tokens.set(name, [...(tokens.get(name) ?? []), token]);
  };
  const malformed = (problem: string): ErrandError =>
    new ErrandError("INVALID_OPTIONS", `${problem}. Write it as name:token,name:token.`);

  if (single !== undefined) add(DEFAULT_SUBJECT, single, "A2A_TOKEN");
  const entries = list?.split(/[,\n]/).filter((entry) => entry.trim()) ?? [];
  for (const [index, entry] of entries.entries()) {
    const colon = entry.indexOf(":");
    const name = entry.slice(0, colon).trim();
    if (colon < 0 || !name) throw malformed(`Entry ${index + 1} of ERRAND_TOKENS has no name`);
    add(name, entry.slice(colon + 1).trim(), `The token in entry ${index + 1} of ERRAND_TOKENS`);
  }
  // What is left of "$ANN,$BOB" with neither set must not turn auth off.
  if (tokens.size === 0) throw malformed("ERRAND_TOKENS has no entry");
  return Object.fromEntries(tokens);
}
