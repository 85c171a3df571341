import { parseGrpcPort, parsePort } from "../net/ports.ts";
import { DEFAULT_SUBJECT } from "../protocol/caller.ts";
import { type ErrandError, invalidOptions } from "../protocol/errors.ts";
import { compact } from "../protocol/json.ts";
import { secretFault } from "../protocol/options.ts";
import type { LogLevel } from "../telemetry/log.ts";
import type { ServeOptions } from "./options.ts";

/** Reads options from environment variables. An empty variable counts as unset. */
export function optionsFromEnvironment(env: NodeJS.ProcessEnv, given: ServeOptions = {}): ServeOptions {
  const read = (name: string): string | undefined => env[name]?.trim() || undefined;
  const list = (name: string): string[] | undefined =>
    read(name)
      ?.split(/[\s,]+/)
      .filter(Boolean);
  // A group's name may have spaces. Split at those, "Former admins" would let "admins" in.
  const names = (name: string): string[] | undefined =>
    read(name)
      ?.split(/\s*[,\n]\s*/)
      .filter(Boolean);
  // A variable is read only if it is needed, so that one meant for another program cannot stop the server.
  const listens = given.listen !== false;
  const port = listens && given.port === undefined ? read("PORT") : undefined;
  const grpcPort = given.grpcPort === undefined ? read("GRPC_PORT") : undefined;
  return compact({
    host: read("HOST"),
    port: port === undefined ? undefined : parsePort(port, "PORT"),
    grpcPort: grpcPort === undefined ? undefined : parseGrpcPort(grpcPort, "GRPC_PORT"),
    publicUrl: read("PUBLIC_URL"),
    grpcPublicUrl: read("GRPC_PUBLIC_URL"),
    ...storeFromEnvironment(env),
    role: read("ERRAND_ROLE")?.toLowerCase() as ServeOptions["role"],
    tokens: given.tokens ? undefined : readSecrets("token", "ERRAND_TOKENS", read("ERRAND_TOKENS"), read("A2A_TOKEN")),
    apiKeys: given.apiKeys ? undefined : readSecrets("key", "ERRAND_API_KEYS", read("ERRAND_API_KEYS")),
    oauth: unlessEmpty({
      issuer: read("ERRAND_OAUTH_ISSUER"),
      audience: read("ERRAND_OAUTH_AUDIENCE")?.split(/\s*,\s*/),
      audienceClaim: read("ERRAND_OAUTH_AUDIENCE_CLAIM"),
      subjectClaim: read("ERRAND_OAUTH_SUBJECT_CLAIM"),
      scopeClaims: list("ERRAND_OAUTH_SCOPE_CLAIMS"),
      requestScopes: list("ERRAND_OAUTH_REQUEST_SCOPES"),
      tenantClaim: read("ERRAND_OAUTH_TENANT_CLAIM"),
      jwksUrl: read("ERRAND_OAUTH_JWKS_URL"),
    }),
    tls: unlessEmpty({ cert: read("TLS_CERT_FILE"), key: read("TLS_KEY_FILE"), clientCa: read("TLS_CLIENT_CA_FILE") }),
    registry: read("ERRAND_REGISTRY"),
    signingKey: read("SIGNING_JWK_FILE"),
    allowOutbound: list("ERRAND_ALLOW_OUTBOUND"),
    corsOrigins: list("CORS_ORIGINS"),
    adminToken: read("ERRAND_ADMIN_TOKEN"),
    operators: unlessEmpty({
      admins: names("ERRAND_OPERATOR_ADMINS"),
      readers: names("ERRAND_OPERATOR_READERS"),
      claim: read("ERRAND_OPERATOR_CLAIM"),
      nameClaim: read("ERRAND_OPERATOR_NAME_CLAIM"),
      tenant: read("ERRAND_OPERATOR_TENANT"),
      clientId: read("ERRAND_OPERATOR_CLIENT_ID"),
      clientSecret: read("ERRAND_OPERATOR_CLIENT_SECRET"),
      scopes: list("ERRAND_OPERATOR_SCOPES"),
      audience: read("ERRAND_OPERATOR_AUDIENCE"),
    }),
    captureContent: /^(true|1)$/i.test(read("ERRAND_CAPTURE_CONTENT") ?? "") || undefined,
    // Any value but a clear no hides it, so that a typo shows nothing.
    hideContent: !/^(false|0|)$/i.test(read("ERRAND_HIDE_CONTENT") ?? "") || undefined,
    log: read("ERRAND_LOG")?.toLowerCase() as LogLevel | undefined,
  });
}

/** The options for the store's location, files and encryption. */
export function storeFromEnvironment(env: NodeJS.ProcessEnv): Pick<ServeOptions, "store" | "files" | "encryptionKey"> {
  const keys = env.ERRAND_ENCRYPTION_KEY?.trim() || undefined;
  return {
    store: env.ERRAND_STORE?.trim() || undefined,
    files: env.ERRAND_FILES?.trim() || undefined,
    encryptionKey: /^(off|false)$/i.test(keys ?? "") ? false : keys?.split(/\s*[,\n]\s*/),
  };
}

/** The variables whose values are validated later, as options. */
const VARIABLES = {
  publicUrl: "PUBLIC_URL",
  grpcPublicUrl: "GRPC_PUBLIC_URL",
  corsOrigins: "CORS_ORIGINS",
  adminToken: "ERRAND_ADMIN_TOKEN",
  tls: "TLS_CERT_FILE and TLS_KEY_FILE",
};

/** A sentence that names the variables behind the `faulty` options, or an empty string. */
export function blameVariables(faulty: readonly PropertyKey[], env: NodeJS.ProcessEnv, given: ServeOptions): string {
  const read = optionsFromEnvironment(env, given);
  const blamed = Object.entries(VARIABLES).filter(
    ([key]) => faulty.includes(key) && key in read && !(key in compact(given)),
  );
  return blamed.length > 0 ? ` Check ${blamed.map(([, variable]) => variable).join(", ")}.` : "";
}

function unlessEmpty<Group extends object>(group: Group): Group | undefined {
  return Object.values(group).some(Boolean) ? compact(group) : undefined;
}

/** An error names the entry by its position, because a misplaced name may be a secret. */
function readSecrets(
  noun: string,
  variable: string,
  list: string | undefined,
  single?: string,
): Record<string, string[]> | undefined {
  if (single === undefined && list === undefined) return undefined;
  const tokens = new Map<string, string[]>();
  const add = (name: string, token: string, what: string): void => {
    const fault = secretFault(token);
    if (fault) throw invalidOptions(`${what} ${fault}.`);
    tokens.set(name, [...(tokens.get(name) ?? []), token]);
  };
  const malformed = (problem: string): ErrandError =>
    invalidOptions(`${problem}. Write it as name:${noun},name:${noun}.`);

  if (single !== undefined) add(DEFAULT_SUBJECT, single, "A2A_TOKEN");
  const entries = list?.split(/[,\n]/).filter((entry) => entry.trim()) ?? [];
  for (const [index, entry] of entries.entries()) {
    const colon = entry.indexOf(":");
    const name = entry.slice(0, colon).trim();
    if (colon < 0 || !name) throw malformed(`Entry ${index + 1} of ${variable} has no name`);
    add(name, entry.slice(colon + 1).trim(), `The ${noun} in entry ${index + 1} of ${variable}`);
  }
  // "$ANN,$BOB" with neither set gives no entries, which must not turn auth off.
  if (tokens.size === 0) throw malformed(`${variable} has no entry`);
  return Object.fromEntries(tokens);
}
