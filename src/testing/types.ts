import type { AgentDefinition } from "../agent/definition.ts";
import type { Scan } from "../agent/scan.ts";
import type { Registry } from "../features/delegation/settings.ts";
import type { Content } from "../protocol/content.ts";
import type { Duration } from "../protocol/duration.ts";
import type { JsonObject } from "../protocol/json.ts";
import type { Limits } from "../protocol/limits.ts";
import type { Result } from "../protocol/result.ts";
import type { Part, StreamResponse } from "../protocol/types.ts";

/**
 * @example
 * ```ts
 * testAgent(refunds, {
 *   crashAfterEachOperation: true, now: new Date("2030-01-01"), limits: { artifactBytes: 1000 },
 *   agents: [logistics], registry: "agents.yaml", allowOutbound: ["127.0.0.1"], scan: (parts) => parts,
 * });
 * ```
 */
export interface TestOptions {
  /**
   * Crashes and replays the task after every recorded operation and new question. That reveals work done outside a
   * step.
   */
  crashAfterEachOperation?: boolean;
  /** Where the virtual clock starts. Default: the real time. */
  now?: Date;
  limits?: Partial<Limits>;
  /** The agents that it delegates to by id, or fakes of them. They share its clock. */
  agents?: readonly AgentDefinition[];
  /** These three are the same as for `serve`. */
  registry?: Registry;
  allowOutbound?: readonly string[];
  scan?: Scan;
}

/**
 * @example
 * ```ts
 * await agent.send("Broken vase", {
 *   caller: "ann", scopes: ["refunds"], skill: "refund", contextId: task.contextId, messageId: "m1",
 *   metadata: { priority: "high" }, referenceTaskIds: [task.id], extensions: ["https://example.com/citations/v1"],
 * });
 * ```
 */
export interface TestSendOptions {
  /** The caller's subject. Default "anonymous". */
  caller?: string;
  scopes?: string[];
  /** Sent as `metadata.skillId`. */
  skill?: string;
  contextId?: string;
  messageId?: string;
  metadata?: JsonObject;
  referenceTaskIds?: string[];
  extensions?: string[];
}

export type TaskRef = Pick<Result, "id">;

/** An agent on the real runtime, in memory, with a clock that only `advance` moves. */
export interface TestAgent {
  /**
   * Resolves when the agent has replied, or its task has ended or can only wait.
   *
   * @example
   * ```ts
   * const task = await agent.send("Broken vase");
   * ```
   */
  send(content: Content, options?: TestSendOptions): Promise<Result>;
  /**
   * Resolves as soon as a caller would be shown the task, so that a test can act while a step runs.
   *
   * @example
   * ```ts
   * const task = await agent.start("Broken vase");
   * ```
   */
  start(content: Content, options?: TestSendOptions): Promise<Result>;
  /**
   * Answers the task's question, by default as its own caller, and resolves like `send`.
   *
   * @example
   * ```ts
   * await agent.answer(task, "yes", { caller: "max", scopes: ["manager"] });
   * ```
   */
  answer(
    task: TaskRef,
    content: Content,
    options?: Pick<TestSendOptions, "caller" | "scopes" | "messageId" | "metadata">,
  ): Promise<Result>;
  /**
   * Sends a correction as the task's own caller. It resolves as soon as that is stored, so a step may be running.
   *
   * @example
   * ```ts
   * await agent.correct(task, "No, Rome");
   * ```
   */
  correct(task: TaskRef, content: Content, options?: Pick<TestSendOptions, "messageId" | "metadata">): Promise<void>;

  /**
   * The bytes of a `raw` part or of a stored file.
   *
   * @example
   * ```ts
   * const bytes = await agent.download(task.files[0]);
   * ```
   */
  download(part: Part): Promise<Buffer>;

  /**
   * Sends an event as `server.sendEvent` does, and resolves like `send`.
   *
   * @example
   * ```ts
   * await agent.sendEvent(task, "paid", { amount: 11 });
   * ```
   */
  sendEvent(task: TaskRef, name: string, data?: unknown, options?: { idempotencyKey?: string }): Promise<Result>;

  /**
   * Posts to a URL from `task.eventUrl`, and resolves like `send`. It rejects where the server would answer with a 4xx.
   *
   * @example
   * ```ts
   * await agent.postEvent(url, { body: new URLSearchParams({ amount: "11" }), headers: { "x-signature": "abc" } });
   * ```
   */
  postEvent(url: string, request?: Pick<RequestInit, "body" | "headers">): Promise<Result>;

  /**
   * Answers on the link that `notify` was given, and resolves like `send`.
   *
   * @example
   * ```ts
   * await agent.answerLink(url, "yes");
   * ```
   */
  answerLink(url: string, content: Content): Promise<Result>;

  /**
   * Begins a task of this schedule now, and resolves like `send`. `advance` fires the ticks that it passes.
   *
   * @example
   * ```ts
   * const digest = await agent.fire("digest");
   * ```
   */
  fire(schedule: string): Promise<Result>;

  /**
   * The tasks of this schedule so far, the oldest first.
   *
   * @example
   * ```ts
   * expect(await agent.ticks("digest")).toHaveLength(5);
   * ```
   */
  ticks(schedule: string): Promise<Result[]>;

  /**
   * Gives the task the credential that it waits for, and resolves like `send`.
   *
   * @example
   * ```ts
   * await agent.provideCredential(task, "test-token");
   * ```
   */
  provideCredential(task: TaskRef, credential: string): Promise<Result>;
  /**
   * Cancels the task as its own caller, and resolves like `send`.
   *
   * @example
   * ```ts
   * await agent.cancel(task, "Ordered by mistake");
   * ```
   */
  cancel(task: TaskRef, reason?: string): Promise<Result>;
  /**
   * Replaces the code of the agent, or of the one in `agents` with the same id, as a deploy would. With `keepOld`,
   * the old version is still served for its tasks.
   *
   * @example
   * ```ts
   * const task = await agent.send("Broken vase");
   * await agent.redefine(refundsV2);
   * expect((await agent.answer(task, "yes")).text).toBe("Paid 11 euros");
   * ```
   */
  redefine(agent: AgentDefinition, options?: { keepOld?: boolean }): Promise<void>;
  /**
   * Resolves to the task once it has ended or can only wait.
   *
   * @example
   * ```ts
   * expect((await agent.get(task)).state).toBe("completed");
   * ```
   */
  get(task: TaskRef): Promise<Result>;
  /**
   * The task's events so far, as a stream would have carried them.
   *
   * @example
   * ```ts
   * const chunks = (await agent.events(task)).filter((event) => event.artifactUpdate);
   * ```
   */
  events(task: TaskRef): Promise<StreamResponse[]>;
  /**
   * Moves the clock, stopping at each timer and deadline on the way until the tasks that it woke can only wait.
   *
   * @example
   * ```ts
   * await agent.advance("24h");
   * ```
   */
  advance(duration: Duration): Promise<void>;

  readonly now: Date;
  /** How many crashes `crashAfterEachOperation` has made. */
  readonly crashes: number;
  /** What was logged as a warning or an error. Exceptions that a caller is not shown are here. */
  readonly logs: readonly { message: string; error?: { name: string; message: string; stack?: string } }[];
  /**
   * Stops the agent's tasks, and frees its store.
   *
   * @example
   * ```ts
   * await agent.close();
   * ```
   */
  close(): Promise<void>;
}
