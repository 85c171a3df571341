import type { Content } from "../protocol/content.ts";
import type { Duration } from "../protocol/duration.ts";
import type { Schema } from "./schema.ts";
import type { Notice } from "./waiting.ts";

export interface QuestionOptions {
  /** Counted from when the caller is first shown the question. Default 24 h. @example "2h" */
  timeout?: Duration;
  /** Reminders before the deadline. @example { after: "1h", queue: "supervisors" } */
  escalate?: EscalationOptions | readonly EscalationOptions[];
  /**
   * Withdraws the question, as you should when it has lost a race. The call then throws, with the code `WITHDRAWN`.
   * @example controller.signal
   */
  signal?: AbortSignal;
  /** Only another caller of the task's tenant with this scope may answer. They can read the task. @example "manager" */
  scope?: string;
  /** With a `scope`: the task's requester may answer too, if they have the scope. Default false. @example true */
  self?: boolean;
  /**
   * Sends someone a link to answer on. It runs as a step when the question is shown, and at each escalation. Return
   * `{ to }`, and the audit records to whom it was sent.
   * @example async ({ url, question }) => { await sendMail("max@example.com", question, url); return { to: "max@example.com" }; }
   */
  notify?(notice: Notice): unknown;
}

export interface AskOptions<S extends Schema = Schema> extends QuestionOptions {
  /**
   * Validates the answer's data part, or its text if it has none. Its output is the answer's `data`.
   * @example z.object({ quantity: z.number() })
   */
  schema: S;
}

/** Asks an unanswered question again. @example { after: "1h", message: "Still waiting.", queue: "supervisors" } */
export interface EscalationOptions {
  /** Counted like the question's timeout, and shorter than it. */
  after: Duration;
  /** Shown before the question. */
  message?: Content;
  /** Names who should look at it now, in the question's metadata. */
  queue?: string;
}

export interface Approval {
  approved: boolean;
  /** The subject of the caller who answered, or "link". */
  by: string;
  /** The user whom that caller acted for. */
  onBehalfOf?: string;
  /** Who first gave the answer, if `by` relayed it and is an agent of this server or has the scope `errand:relay`. */
  relayedFrom?: string;
  note?: string;
}
