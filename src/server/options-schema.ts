/** The schema of the server's options. The root entry point loads this file, so it must import nothing heavy. */

import { z } from "zod";
import type { Scan } from "../agent/scan.ts";
import { allowancesSchema } from "../features/budgets/settings.ts";
import { delegationSchema, registrySchema } from "../features/delegation/settings.ts";
import { pushSchema } from "../features/webhooks/settings.ts";
import { isWildcard } from "../net/addresses.ts";
import { allowRules } from "../net/outbound/policy.ts";
import { ErrandError } from "../protocol/errors.ts";
import { flag, must, text } from "../protocol/fields.ts";
import { compact, isObject } from "../protocol/json.ts";
import * as option from "../protocol/options.ts";
import type { Authorize } from "../service/access.ts";
import type { Logger, LogLevel } from "../telemetry/log.ts";
import { isLogOption, LOG_LEVELS } from "../telemetry/log.ts";
import type { AuthSettings } from "./auth/settings.ts";
import { authShape } from "./auth/settings.ts";
import { blameVariables, optionsFromEnvironment } from "./environment.ts";
import { operatorsSchema } from "./operator/access/settings.ts";
import type { ServeOptions } from "./options.ts";
import { quotasSchema } from "./quota-settings.ts";

const portRule = must("a number from 0 to 65535");
const port = z.int(portRule).min(0, portRule).max(65_535, portRule);

/** An http or https URL that a client can connect to, with no credentials, query or fragment. */
function readUrl(value: string): URL | undefined {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  const plain = url && /^https?:$/.test(url.protocol) && !(url.username || url.password || url.search || url.hash);
  return plain && !isWildcard(url.hostname) && !url.hostname.includes("*") ? url : undefined;
}

const publicUrl = text
  .refine(readUrl, "must be a URL that callers can reach, such as https://agents.example.com/team, with no query")
  .transform((value) => new URL(value).href.replace(/[/?#]+$/, ""));

const grpcPublicUrl = text
  .refine(
    (value) =>
      /^(https?:\/\/[^/]+\/?|[^/]+:\d+)$/.test(value) && readUrl(value.includes("/") ? value : `http://${value}`),
    "must be host:port or https://host:port, with no path",
  )
  .transform((value) => value.replace(/\/$/, ""));

const origin = text
  .refine(
    (value) => readUrl(value)?.pathname === "/",
    "must be one origin, such as https://app.example.com, with no path and no wildcard",
  )
  .transform((value) => new URL(value).origin);

const log = z.custom<LogLevel | Logger>(isLogOption, must(`one of ${LOG_LEVELS.join(", ")}, or a logger`));

const encryptionKey = z
  .custom<string | readonly string[] | false>(
    (given) => {
      const keys = [given].flat();
      return (
        given === false ||
        (keys.length > 0 && keys.every((key) => typeof key === "string" && key.length >= option.MIN_KEY_LENGTH))
      );
    },
    must(
      `a key of at least ${option.MIN_KEY_LENGTH} characters, several such keys, or false (in ERRAND_ENCRYPTION_KEY: off); \`openssl rand -hex 32\` makes one`,
    ),
  )
  // Only the first key is checked, so that a store with such an earlier key can still change it.
  .refine((given) => !option.isUnexpanded(String([given].flat()[0])), option.UNEXPANDED)
  .transform((given) => given !== false && [given].flat());

export const DEFAULT_STORE = ".errand/errand.db";

export const optionsSchema = option
  .object({
    host: option.name.transform((host) => host.replace(/^\[(.*)\]$/, "$1")),
    port,
    grpcPort: z.union([port, z.literal(false)], must("a number from 0 to 65535, or false")),
    publicUrl,
    grpcPublicUrl,
    listen: flag,
    store: option.name,
    files: option.name,
    fileLinkLifetime: option.interval,
    role: z.enum(["api", "worker", "all"], must('"api", "worker" or "all"')),
    ...authShape,
    authorize: option.callback as z.ZodType<Authorize>,
    quotas: quotasSchema,
    allowances: allowancesSchema,
    scan: option.callback as z.ZodType<Scan>,
    allowOutbound: allowRules,
    strictOutbound: flag,
    push: pushSchema,
    registry: registrySchema,
    delegation: delegationSchema,
    encryptionKey,
    signingKey: z.custom<string | object | true>(
      (key) => key === true || typeof key === "string" || isObject(key),
      must("a JWK, or the path of one, or true"),
    ),
    corsOrigins: z.array(origin, must("an array of origins")),
    a2aVersions: z
      .array(z.enum(["1.0", "0.3"], must('"1.0" or "0.3", as text')), must("an array"))
      .refine((versions) => versions.includes("1.0"), 'must include "1.0"'),
    concurrency: option.count(1),
    backlog: option.count(1),
    maxBlocked: option.duration,
    retention: option.duration,
    shutdownGrace: option.duration,
    heartbeat: option.interval,
    clientTimeout: option.interval,
    limits: option.limits,
    log,
    captureContent: flag,
    hideContent: flag,
    consolePort: port,
    adminToken: text.superRefine((token, context) => {
      const fault = option.secretFault(token);
      if (fault) context.addIssue(fault);
    }),
    operators: operatorsSchema,
    handleSignals: flag,
  })
  .partial();

type Checked = z.output<typeof optionsSchema>;
type WithoutDefault =
  | "consolePort"
  | "adminToken"
  | "operators"
  | "files"
  | "fileLinkLifetime"
  | "publicUrl"
  | "grpcPublicUrl"
  | "signingKey"
  | "encryptionKey"
  | "authorize"
  | "registry"
  | "scan"
  | keyof AuthSettings;

/** Every option, checked. Durations are milliseconds. */
export type Settings = Required<Omit<Checked, WithoutDefault>> & Pick<Checked, WithoutDefault>;

/** Later layers win. `oauth`, `operators` and `tls` are merged by field, or one variable would drop the rest of their settings. */
export function mergeOptions(...layers: ServeOptions[]): ServeOptions {
  const merged: ServeOptions = Object.assign({}, ...layers.map((layer) => compact(layer)));
  for (const key of ["oauth", "operators", "tls"] as const) {
    const groups = layers.map((layer) => layer[key]).filter(isObject);
    if (isObject(merged[key])) merged[key] = Object.assign({}, ...groups.map((group) => compact(group)));
  }
  return merged;
}

/**
 * The options as `serve` would use them: validated, and completed from the environment variables.
 *
 * @example
 * ```ts
 * const { publicUrl } = withEnvironment({ port: 8080 });
 * ```
 */
export function withEnvironment(options: ServeOptions = {}): ServeOptions {
  checkOptions(options, process.env);
  return mergeOptions(optionsFromEnvironment(process.env, options), options);
}

export function checkOptions(options: ServeOptions, env: NodeJS.ProcessEnv): Checked {
  const merged = mergeOptions(optionsFromEnvironment(env, options), options);
  try {
    return option.parse(optionsSchema, merged, "The server's configuration");
  } catch (error) {
    const faulty = optionsSchema.safeParse(merged).error?.issues.flatMap(({ path }) => path.slice(0, 1)) ?? [];
    throw new ErrandError("INVALID_OPTIONS", (error as Error).message + blameVariables(faulty, env, options));
  }
}
