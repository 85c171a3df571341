import type { IncomingMessage, ServerResponse } from "node:http";
import type { AgentDefinition } from "../agent/definition.ts";
import type { DeadLetter } from "../service/push-configs.ts";
import type { RateExceeded, RateLimit } from "./rates.ts";

export interface Server {
  /** Where callers reach the first agent, with no trailing slash: the public URL, or else `localUrl`. */
  readonly url: string;
  /** Where it listens for HTTP on this machine, if it does. */
  readonly localUrl: string | undefined;
  /** Where it listens for gRPC on this machine, as `host:port`, if it does. */
  readonly grpcAddress: string | undefined;
  /** Where it listens for its operator, if it does. */
  readonly consoleUrl: string | undefined;
  readonly agents: readonly { id: string; name: string; url: string }[];

  /**
   * The handler for Hono, and for any other framework that uses Request and Response.
   *
   * @example
   * ```ts
   * hono.mount("/a2a", server.fetch);
   * ```
   */
  readonly fetch: (request: Request) => Promise<Response>;
  /**
   * The handler for `node:http` and Express. Paths that are not Errand's go on to `next`.
   *
   * @example
   * ```ts
   * app.use("/a2a", server.handler);
   * ```
   */
  readonly handler: (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;

  /**
   * Replaces the agent of this id, and its card, in this process. Open tasks get the new code when they next wake.
   *
   * @example
   * ```ts
   * server.redefine(refundsV2);
   * ```
   */
  redefine(agent: AgentDefinition): void;
  /**
   * Counts one use against each of the rates, over all replicas and across restarts. If one is used up, it counts
   * against none, and resolves to that one.
   *
   * @example
   * ```ts
   * const exceeded = await server.consumeRates([{ key: `sms:${caller.tenant}`, max: 100, per: "1d" }]);
   * ```
   */
  consumeRates(rates: readonly RateLimit[]): Promise<RateExceeded | undefined>;
  /**
   * Gives a task the credential that its `task.requireAuth` waits for: the one of this `name`, or else the oldest.
   *
   * @example
   * ```ts
   * await server.provideCredential(taskId, token, { name: "github" });
   * ```
   */
  provideCredential(taskId: string, credential: string, options?: { name?: string }): Promise<void>;
  /**
   * Sends a task an event for its `task.waitFor`, and resolves once that is stored. `data` must be JSON.
   *
   * @example
   * ```ts
   * await server.sendEvent(taskId, "paid", { amount: 11 }, { idempotencyKey: "payment-77" });
   * ```
   */
  sendEvent(taskId: string, name: string, data?: unknown, options?: { idempotencyKey?: string }): Promise<void>;

  /**
   * All callers' push configs whose deliveries were given up, the earliest first, at most 1,000.
   *
   * @example
   * ```ts
   * for (const { url, error } of await server.deadLetters()) console.log(url, error);
   * ```
   */
  deadLetters(): Promise<DeadLetter[]>;
  /**
   * Restarts the delivery of a dead letter's notifications, in order.
   *
   * @example
   * ```ts
   * for (const letter of await server.deadLetters()) await server.retryDeadLetter(letter);
   * ```
   */
  retryDeadLetter(letter: Pick<DeadLetter, "taskId" | "id">): Promise<void>;

  /**
   * Takes no new work, hands running tasks on to the next start, closes streams and ports, and frees the store.
   *
   * @example
   * ```ts
   * await server.close();
   * ```
   */
  close(): Promise<void>;
}
