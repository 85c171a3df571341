/** The response types of the audit. Like those of `views.ts`, scripts rely on them. */
import type { Cost } from "../protocol/delegation.ts";
import type { Part, TaskState } from "../protocol/types.ts";
import type { Delegation, Person, QuestionView } from "./views.ts";

export interface TaskAudit {
  entries: AuditEntryView[];
  /** A `content-read` for each operator who has seen the start of its input in a list. */
  previews: AuditEntryView[];
}

export type AuditEntryView =
  ({ at: string; taskId: string; contextId: string; agent: string; erased?: undefined } & AuditEvent) | ErasedEntry;

/** An audit entry of an erased task or direct reply. It has no content, and names only the operator who erased it. */
export type ErasedEntry = { at: string; taskId: string; agent: string; erased: true } & ErasedEvent;

export type ErasedEvent =
  | { event: "accepted" | "replied" }
  /** `declined` is for a request for a credential. */
  | { event: "answered"; question: { kind: QuestionView["kind"] }; approved?: boolean; declined?: true }
  | { event: "ended"; state: TaskState }
  | { event: "erased"; by: Person };

export type AuditEvent =
  | { event: "accepted"; by: Person; skill: string; messageId: string; parentTaskId?: string }
  /** A direct Message. Its id is given as the `taskId`. */
  | { event: "replied"; by: Person; skill: string; messageId: string }
  | {
      event: "answered";
      by: Person;
      /** The person that `by` relayed the answer for. */
      relayedFrom?: string;
      messageId?: string;
      question: { id: string; kind: QuestionView["kind"]; name?: string; from?: string[]; parts: Part[] };
      answer: Part[];
      /** For an approval whose answer was a yes or a no. */
      approved?: boolean;
    }
  | { event: "canceled"; by: Person; relayedFrom?: string; reason?: string }
  | { event: "delegated" | "delegation-ended"; delegationId: string; delegation: Delegation }
  | { event: "held"; reason: string }
  /** With no `by`, a server's start released it. */
  | { event: "released"; by?: Person }
  /** `key` names the operation: its kind, its name and which call of that name it is. */
  | { event: "change-accepted"; by: Person; key: string; was: string; now: string }
  | { event: "resent"; by: Person; key: string }
  | { event: "failed-by-operator"; by: Person; reason: string }
  /** Appears in the audit logs of both tasks. */
  | { event: "resumed"; by: Person; from: string; as: string }
  /** Appears in the audit logs of both tasks. `key` is that of the step. */
  | { event: "ran-again"; by: Person; from: string; as: string; key: string }
  | { event: "content-read"; by: Person; what: "steps" | "messages" | "preview" }
  /** In an export, in place of the entries of a task or a reply that cannot be read. */
  | { event: "damaged" }
  | { event: "webhook-retried"; by: Person; webhookId: string }
  | { event: "version-changed"; from: string; to: string }
  | { event: "event-received"; name: string }
  | { event: "event-refused"; name: string; reason: string }
  | { event: "corrected"; by: Person; messageId: string }
  /** `to` is whom the agent says that it sent the question's link to. */
  | { event: "notified"; questionId: string; name: string; to?: string; queue?: string }
  /** `cost` leaves out the children that have lines of their own, so it can be summed. `totalCost` includes them. */
  | { event: "ended"; state: TaskState; reason?: string; cost?: Cost; totalCost?: Cost };
