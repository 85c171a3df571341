import type { Client } from "../../client/client.ts";
import type { Fetch } from "../../client/options.ts";
import type { Duration } from "../../protocol/duration.ts";
import type { StreamResponse, Task } from "../../protocol/types.ts";
import type { Logger, LogLevel } from "../../telemetry/log.ts";

export interface PushNotification {
  taskId: string;
  /** In the shape of 1.0. An agent that was called in 0.3 pushes the whole Task. */
  event: StreamResponse;
  /** The agent left the content out because it was too large. Read it with `getTask`. */
  contentOmitted: boolean;
  /** The event's number in the task's log. Only a signed notification has `seq` and `configId`. */
  seq?: number;
  configId?: string;
  /**
   * Reads the current task through the client in the `agent` option.
   *
   * @example
   * ```ts
   * if (notification.contentOmitted) console.log(await notification.getTask());
   * ```
   */
  getTask(): Promise<Task>;
}

export interface PushReceiverOptions {
  /**
   * The URL at which the agent reaches this receiver. It must be the audience of each signature.
   * @example "https://example.com/hook"
   */
  url: string;
  /**
   * The agent that notifies. Its card says who signs, and `getTask` calls it.
   * @example await connect("https://agent.example.com")
   */
  agent?: Client;
  /**
   * Handles a notification. Calls are awaited, one at a time for each task. If it throws, the agent is asked to send
   * the notification again.
   * @example ({ taskId, event }) => console.log(taskId, event)
   */
  onNotification?: (notification: PushNotification) => unknown;
  /**
   * Decides whether to accept a task that was not given to `expect`, such as one from before a restart.
   * @example (taskId) => savedTaskIds.has(taskId)
   */
  isExpected?: (taskId: string) => boolean | Promise<boolean>;

  /**
   * The secret that each notification must carry. Default: a random one. With `false`, only the signature is checked.
   * @example process.env.PUSH_TOKEN
   */
  token?: string | false;
  /** Who signs the notifications. Default: the issuer on the agent's card. @example "https://agent.example.com" */
  issuer?: string;
  /**
   * The issuer's public keys, as a JWK Set or its URL. Default: the issuer's `/.well-known/jwks.json`.
   * @example "https://agent.example.com/keys.json"
   */
  jwks?: string | object;
  /**
   * Fetches the keys. By default they are fetched through the proxy in `HTTPS_PROXY`, if there is one.
   * @example (url, init) => fetch(url, init)
   */
  fetch?: Fetch;
  /** Trusts the token alone, if the agent does not sign. @example true */
  allowUnsigned?: boolean;

  /** The maximum size of one notification. Default 4 MiB. @example 2 ** 20 */
  maxBodyBytes?: number;
  /** How many tasks are remembered. Default 10,000. @example 50_000 */
  maxTasks?: number;
  /** How often a client that follows by push polls a task when no notification arrives. Default 30 s. @example "2m" */
  pollInterval?: Duration;
  /** Where refused notifications are logged. Default "warn", on stderr. @example "error" */
  log?: LogLevel | Logger;
}
