import type { AgentExtension, AgentProvider } from "../protocol/card-types.ts";
import type { Input, OptionalContent } from "../protocol/content.ts";
import type { Cost } from "../protocol/delegation.ts";
import type { Duration } from "../protocol/duration.ts";
import type { Json } from "../protocol/json.ts";
import type { Schedule } from "./schedules.ts";
import type { DataOf, Schema } from "./schema.ts";
import type { RequestContext, TaskContext } from "./task-context.ts";
import type { Turns } from "./turn.ts";

/**
 * One thing that an agent can do.
 *
 * @example
 * ```ts
 * const skill: SkillDefinition = {
 *   id: "refund", name: "Refund", description: "Refunds an order", tags: ["billing"], examples: ["Refund 1042"],
 *   inputModes: ["application/json"], outputModes: ["text/plain"],
 *   schema: z.object({ orderId: z.string() }), scopes: ["refunds"], asksApproval: true,
 * };
 * ```
 */
export interface SkillDefinition {
  id: string;
  /** Default: the id. */
  name?: string;
  description: string;
  /** Default: the id. */
  tags?: readonly string[];
  examples?: readonly string[];
  inputModes?: readonly string[];
  outputModes?: readonly string[];
  /** Validates the message's data part before a task is created. Its output is `input.data`. */
  schema?: Schema;
  /** A caller needs all of them to use the skill, and to see its own tasks of it. */
  scopes?: readonly string[];
  /** Tells callers, on the card, that its tasks stop for an approval. `run` asks for it, with `task.approve`. */
  asksApproval?: boolean;
}

type SkillData<Skill> = Skill extends { schema: infer S } ? DataOf<S> : Json | undefined;
/** A union with one member per skill, so that checking `task.skill` narrows the type of `task.input.data`. */
type TaskOf<Skill> = Skill extends SkillDefinition ? TaskContext<SkillData<Skill>, Skill["id"]> : never;

/**
 * An agent's card fields, settings and code. It needs a name, a description, and `run`, `reply` or `turns`.
 *
 * @example
 * ```ts
 * defineAgent({
 *   id: "refunds", name: "Refunds", description: "Refunds orders", version: "2.1.0",
 *   provider: { organization: "Acme", url: "https://example.com" },
 *   documentationUrl: "https://example.com/docs", iconUrl: "https://example.com/icon.png",
 *   skills: [{ id: "refund", description: "Refunds an order" }], inputModes: ["text/plain"], outputModes: ["text/*"],
 *   extensions: [{ uri: "https://example.com/extensions/citations/v1" }],
 *   extendedCard: { description: "Refunds orders, also in bulk" }, privateCard: true,
 *   streaming: true, pushNotifications: false, idempotency: true, resume: true, standIn: false,
 *   timeout: "3d", budget: { USD: 5, tokens: 100_000 }, partialArtifacts: "discard",
 *   steerable: true, overlap: "queue", schedules: [{ name: "nightly", cron: "0 3 * * *", input: "Refund what is due" }],
 *   run: () => "Refunded",
 * });
 * ```
 */
export interface AgentDefinition<Skill extends SkillDefinition = SkillDefinition> {
  name: string;
  description: string;
  /** Names the agent in URLs and in the store. Default: its name in kebab-case. Set it before you rename an agent. */
  id?: string;
  /** A task stays on the version that it began under, while any process serves that. Default "1.0.0". */
  version?: string;
  provider?: AgentProvider;
  documentationUrl?: string;
  iconUrl?: string;
  /** Default: one skill with the agent's own id, name and description. */
  skills?: readonly Skill[];
  /** Media types that a message may hold. Default: any. */
  inputModes?: readonly string[];
  /** Media types that the agent delivers. Default: any. */
  outputModes?: readonly string[];
  extensions?: readonly AgentExtension[];
  /** What GetExtendedAgentCard adds to the public card. */
  extendedCard?: { description?: string; skills?: readonly Skill[] };
  /** `true` gives its card only to callers with the server's credentials. Others are told only how to authenticate. */
  privateCard?: boolean;
  /** `false` turns the two streaming operations off. */
  streaming?: boolean;
  /** `false` turns push notifications off. */
  pushNotifications?: boolean;
  /** `false` treats a repeated message as a new one. */
  idempotency?: boolean;
  /** Fails a task that has not ended this long after it was sent, pauses included. Default none. */
  timeout?: Duration;
  /** Fails a task that has cost more than this, its children included. Default none. */
  budget?: Cost;
  /** What becomes of an artifact whose stream is unfinished when the task ends. Default "keep", marked incomplete. */
  partialArtifacts?: "keep" | "discard";
  /**
   * `true` lets a message that names a failed task in `referenceTaskIds` continue from that task's recorded steps. By
   * default only an operator and a resumed parent can resume a task, and with `false` only an operator.
   */
  resume?: boolean;
  /**
   * The agent forwards its tasks to other agents, with `task.forward`. They enforce the input and output modes, and a
   * message that names no skill has the skill `"*"`.
   */
  standIn?: boolean;
  /** `true` lets a caller send messages to a working task, which `task.messages()` reads. */
  steerable?: boolean;
  /**
   * For a new message in a context that has a working task: its task runs beside that one (the default), waits until
   * that one ends or asks, or cancels it.
   */
  overlap?: "parallel" | "queue" | "interrupt";
  /** Each tick begins one task, whose caller is `schedule:<name>`. */
  schedules?: readonly Schedule[];

  /** Picks the skill's id. @example (input) => (input.text.includes("refund") ? "refund" : undefined) */
  route?(input: Input): string | undefined | Promise<string | undefined>;
  /**
   * Returned content is sent as a direct Message, with no task. `undefined` falls through to `run`.
   * @example (input) => (input.text === "ping" ? "pong" : undefined)
   */
  reply?(
    input: Input<SkillData<Skill>>,
    context: RequestContext<Skill["id"]>,
  ): OptionalContent | Promise<OptionalContent>;
  /**
   * Returning completes the task, and returned content becomes the artifact `result`. Throwing fails it.
   * @example (task) => task.step("look up", () => lookUp(task.input.text))
   */
  run?(task: TaskOf<Skill>): OptionalContent | Promise<OptionalContent>;
  /**
   * Instead of `run`, for code that keeps no checkpoints.
   * @example { play: () => ({ state: "TASK_STATE_COMPLETED" }) }
   */
  turns?: Turns;
}

/** What `defineAgent` returns, and `serve` takes. */
export interface Agent extends AgentDefinition {
  id: string;
}
