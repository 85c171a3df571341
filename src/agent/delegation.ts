import type { Contents, OptionalContent } from "../protocol/content.ts";
import type { Cost } from "../protocol/delegation.ts";
import type { Duration } from "../protocol/duration.ts";
import type { Schema } from "./schema.ts";

export interface DelegateOptions {
  /** For the child, its pauses included. It gets no more than this task has left. Default 7 days. @example "1h" */
  timeout?: Duration;
  /** How long to keep trying an unreachable agent, before there is a child. Default 1 minute. @example "10m" */
  patience?: Duration;
  /**
   * `true` sends a message again that may have arrived, at the risk of a second child. By default `IN_DOUBT` is thrown.
   * @example true
   */
  resend?: boolean;
  /** For the child and its descendants. It gets no more than this task has left. @example { USD: 1 } */
  budget?: Cost;
  /** Shows the child's progress, its artifacts, or both, in this task's stream. Default false. @example "progress" */
  relay?: boolean | "progress" | "artifacts";
  /**
   * Answers the child's questions, or returns nothing to pass one up. It is replayed like the rest of `run`.
   * @example ({ name }) => (name === "currency" ? "EUR" : undefined)
   */
  onInput?: (question: ChildQuestion) => OptionalContent | Promise<OptionalContent>;
  /**
   * Cancels the child, as you should when it has lost a race. The call then throws, with the code `WITHDRAWN`.
   * @example controller.signal
   */
  signal?: AbortSignal;

  /**
   * Checks the child's `data`, or its text if it has none. A result that does not fit throws, with the code `INVALID_RESULT`.
   * @example z.object({ price: z.number() })
   */
  schema?: Schema;

  /** Sent as `metadata.skillId`. @example "trace" */
  skill?: string;
  /** Continues the context of an earlier child. Default: a new context. @example earlier.contextId */
  contextId?: string;
  /** The message's metadata. Must be JSON. @example { priority: "high" } */
  metadata?: object;
  /** The media types to ask the child for. @example ["application/json"] */
  acceptedOutputModes?: readonly string[];
}

export interface ForwardOptions extends Pick<DelegateOptions, "timeout" | "patience" | "resend" | "budget"> {
  /**
   * Sent as `metadata.skillId`. Default: the task's skill, if the agent has `skills` and the message named one.
   * @example "refund"
   */
  skill?: string;
}

export interface ChildQuestion extends Contents {
  /** The name of the agent that asks, which may be further down the chain. */
  agent: string;
  /** The question's name, if an Errand agent asks it. */
  name?: string;
  kind: "ask" | "approve";
}
