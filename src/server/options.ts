import type { Scan } from "../agent/scan.ts";
import type { Allowance } from "../features/budgets/settings.ts";
import type { DelegationOptions, Registry } from "../features/delegation/settings.ts";
import type { PushOptions } from "../features/webhooks/settings.ts";
import type { Duration } from "../protocol/duration.ts";
import type { Limits } from "../protocol/limits.ts";
import type { Version } from "../protocol/methods.ts";
import type { Authorize } from "../service/access.ts";
import type { Logger, LogLevel } from "../telemetry/log.ts";
import type { AuthOptions } from "./auth/options.ts";
import type { OperatorsOptions } from "./operator/access/settings.ts";
import type { QuotaOptions } from "./quota-settings.ts";

/** An option that is left out is read from the environment variable named beside it. */
export interface ServeOptions extends AuthOptions {
  /** `HOST`. Default 127.0.0.1. @example "0.0.0.0" */
  host?: string;
  /** `PORT`. Default 9999; 0 takes a free one. @example 8080 */
  port?: number;
  /**
   * `GRPC_PORT`. Default 9998, a free one when `port` is 0, and off when `listen` is false. `false` turns gRPC off.
   * @example 50051
   */
  grpcPort?: number | false;
  /**
   * `PUBLIC_URL`. Where callers reach the server, when that is not where it listens. It may have a path.
   * @example "https://example.com/agents"
   */
  publicUrl?: string;
  /**
   * `GRPC_PUBLIC_URL`. Where callers reach gRPC behind a proxy: `host:port`, or `https://host:port` for TLS.
   * @example "https://grpc.example.com:443"
   */
  grpcPublicUrl?: string;
  /** `false` opens no HTTP port: mount `fetch` or `handler` in your own app, and set `publicUrl`. @example false */
  listen?: boolean;
  /**
   * `ERRAND_STORE`. A SQLite file, a postgres:// URL, or ":memory:" to keep nothing. Default `.errand/errand.db`.
   * @example "postgres://errand@db.example.com/errand"
   */
  store?: string;
  /**
   * `ERRAND_FILES`. Where stored files go: a folder, or `s3://bucket/prefix` with the usual `AWS_*` variables. Default: a
   * folder beside a SQLite store, or PostgreSQL itself.
   * @example "s3://reports/errand"
   */
  files?: string;
  /** How long the link to a stored file works. Each read of its task gives a new one. Default 1 hour. @example "10m" */
  fileLinkLifetime?: Duration;
  /**
   * `ERRAND_ROLE`. On PostgreSQL, "api" takes requests and runs no task, and "worker" does the opposite. Default "all".
   * @example "worker"
   */
  role?: "api" | "worker" | "all";

  /** Called before every operation. @example ({ action }) => action !== "list" */
  authorize?: Authorize;
  /** Limits for each caller. @example { requests: 600, per: "1m", streams: 20, tasks: 100 } */
  quotas?: QuotaOptions;
  /** By tenant: what all its tasks may cost together. @example { acme: { budget: { USD: 100 }, per: "1d" } } */
  allowances?: Readonly<Record<string, Allowance>>;
  /** Checks all incoming and outgoing parts. @example (parts) => parts.filter((part) => part.raw === undefined) */
  scan?: Scan;
  /**
   * `ERRAND_ALLOW_OUTBOUND`. Hosts and ranges that webhooks and downloads may reach even if private or plain HTTP.
   * @example ["hooks.internal", "10.1.0.0/16"]
   */
  allowOutbound?: readonly string[];
  /** Webhooks and downloads may reach only what `allowOutbound` lists. @example true */
  strictOutbound?: boolean;
  /**
   * How push notifications are delivered.
   * @example { events: "all", challenge: true, timeout: "5s", retries: 9, backoff: "2s", concurrency: 4, perSecond: 9 }
   */
  push?: PushOptions;
  /** `ERRAND_REGISTRY`. The agents that `task.delegate` knows by name. @example "agents.yaml" */
  registry?: Registry;
  /** How children on other servers are followed. @example { quietAfter: "30s", pollInterval: "1m" } */
  delegation?: DelegationOptions;
  /**
   * `ERRAND_ENCRYPTION_KEY`. Encrypts the store's secrets. To change it, give the new one and then the old. On SQLite
   * the default is a key that the server makes in `<store>.key`; PostgreSQL needs one to be given. `false`, or `off` in
   * the variable, keeps the secrets as plain text.
   * @example [newKey, oldKey]
   */
  encryptionKey?: string | readonly string[] | false;
  /**
   * `SIGNING_JWK_FILE`. A private JWK, or the path of a file with one, to sign the cards with. `true` keeps one in the
   * store.
   * @example "card-key.json"
   */
  signingKey?: string | object | true;
  /** `CORS_ORIGINS`. The origins whose pages may call the server. Default none. @example ["https://app.example.com"] */
  corsOrigins?: readonly string[];
  /** The A2A versions to serve. Default both. @example ["1.0"] */
  a2aVersions?: readonly Version[];

  /** How many tasks run at once. The rest wait as `submitted`; paused tasks do not count. Default 1000. @example 50 */
  concurrency?: number;
  /** How many new messages and tasks may wait to begin. More get a retryable error. Default 2000. @example 500 */
  backlog?: number;
  /** On PostgreSQL: how long an agent may block the process before other replicas take its tasks. Default 5 minutes. @example "30s" */
  maxBlocked?: Duration;
  /** How long finished tasks are kept. Default 30 days. @example "7d" */
  retention?: Duration;
  /** How long running steps get to finish when the server closes. Default 5 s. @example "25s" */
  shutdownGrace?: Duration;
  /** How long a stream may be quiet before it gets a heartbeat. Default 15 s. @example "5s" */
  heartbeat?: Duration;
  /** How long a caller may stall in sending a request, or in reading its response. Default 60 s. @example "20s" */
  clientTimeout?: Duration;
  /** Overrides the default size limits. @example { requestBytes: 1_000_000 } */
  limits?: Partial<Limits>;

  /** `ERRAND_LOG`. A level for the JSON log on stderr, or a logger of your own. Default "info". @example "warn" */
  log?: LogLevel | Logger;
  /** `ERRAND_CAPTURE_CONTENT`. Logs the text of messages, questions and answers. Default false. @example true */
  captureContent?: boolean;
  /** `ERRAND_HIDE_CONTENT`. Hides messages, artifacts, and steps' inputs and results from operators. Default false. @example true */
  hideContent?: boolean;
  /** A port for the operator's console, its API and `/metrics`. 0 takes a free one. Default none. @example 9997 */
  consolePort?: number;
  /** `ERRAND_ADMIN_TOKEN`. The bearer token for `consolePort`. @example process.env.OPERATOR_TOKEN */
  adminToken?: string;
  /**
   * `ERRAND_OPERATOR_…`. People of the provider in `oauth` who may use `consolePort`, under their verified names.
   * @example { clientId: "errand-console", claim: "groups", admins: ["sre"], readers: ["support"] }
   */
  operators?: OperatorsOptions;
  /** Whether SIGTERM and SIGINT close the server and end the process. Default: the same as `listen`. @example false */
  handleSignals?: boolean;
}
