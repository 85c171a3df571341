import { delegationSchema } from "../features/delegation/settings.ts";
import { pushSchema } from "../features/webhooks/settings.ts";
import { isWildcard } from "../net/addresses.ts";
import { invalidOptions } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";
import { DEFAULT_LIMITS } from "../protocol/limits.ts";
import { isPostgresUrl } from "../store/location.ts";
import { checkKeySetting } from "../store/store-keys.ts";
import { checkExposure } from "./exposure.ts";
import { CLIENT_TIMEOUT_MS } from "./listener.ts";
import { checkOperators } from "./operator/access/settings.ts";
import type { ServeOptions } from "./options.ts";
import type { Settings } from "./options-schema.ts";
import { checkOptions, DEFAULT_STORE } from "./options-schema.ts";
import { quotasSchema } from "./quota-settings.ts";

/** Checks the options, and fills in what they leave out from the environment and then from the defaults. */
export function resolveSettings(options: ServeOptions, env: NodeJS.ProcessEnv): Settings {
  const given = checkOptions(options, env);
  const { listen = true, host = "127.0.0.1", port = 9999 } = given;
  const settings: Settings = {
    store: DEFAULT_STORE,
    role: "all",
    quotas: quotasSchema.parse({}),
    allowances: {},
    allowOutbound: [],
    strictOutbound: false,
    push: pushSchema.parse({}),
    delegation: delegationSchema.parse({}),
    corsOrigins: [],
    a2aVersions: ["1.0", "0.3"],
    concurrency: 1000,
    backlog: 2000,
    maxBlocked: 300_000,
    retention: 30 * 86_400_000,
    shutdownGrace: 5000,
    heartbeat: 15_000,
    clientTimeout: CLIENT_TIMEOUT_MS,
    limits: DEFAULT_LIMITS,
    log: "info",
    captureContent: false,
    hideContent: false,
    handleSignals: listen,
    grpcPort: listen && (port === 0 ? 0 : 9998),
    ...given,
    listen,
    host,
    port,
  };
  if (settings.operators) checkOperators(settings.operators, settings.oauth);
  if (settings.consolePort !== undefined && settings.adminToken === undefined && !settings.operators) {
    const fix = "Set ERRAND_ADMIN_TOKEN to a secret of at least 32 characters; `openssl rand -hex 32` makes one.";
    throw invalidOptions(`The console port needs a token of its own. ${fix}`);
  }
  const [tenant] = Object.entries(settings.allowances).find(([, { per }]) => per > settings.retention) ?? [];
  if (tenant !== undefined) {
    const why = `The allowance of the tenant ${quote(tenant)} is for longer than tasks, and so their costs, are kept.`;
    throw invalidOptions(`${why} Shorten its per, or raise retention.`);
  }
  if (settings.role !== "all" && !isPostgresUrl(settings.store)) {
    const message = `The role ${settings.role} needs a store that several processes share. Give a postgres:// URL, or leave the role out.`;
    throw invalidOptions(message);
  }
  checkKeySetting(settings.store, settings.encryptionKey);
  if (settings.role === "worker") {
    if (settings.publicUrl !== undefined) return { ...settings, grpcPort: false };
    const why = "A worker signs notifications and makes links in the name of the replicas that take requests.";
    throw invalidOptions(`${why} Set the public URL to theirs.`);
  }
  if (!listen && settings.publicUrl === undefined) {
    const why = "With listen: false the server cannot know its own address, which its card must give.";
    throw invalidOptions(`${why} Set publicUrl to the URL at which you mount it.`);
  }
  if (settings.signingKey !== undefined && isWildcard(host) && settings.publicUrl === undefined) {
    const why = `On ${host} the card's address comes from each request, so anyone could have theirs signed.`;
    throw invalidOptions(`${why} Set the public URL.`);
  }
  if (settings.securityScheme && !settings.authenticate) {
    const message = "securityScheme only describes an authenticate function, and there is none. Add one, or remove it.";
    throw invalidOptions(message);
  }
  checkExposure(settings);
  return settings;
}
