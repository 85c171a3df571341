/** A wait is an operation that has begun and needs no process until it is settled. Each is a row of its task. */
import type { Caller } from "../../protocol/caller.ts";
import type { JsonObject } from "../../protocol/json.ts";
import type { Message, Part } from "../../protocol/types.ts";
import type { RowIndex } from "./rows.ts";

/** A feature adds a kind of wait by extending this interface. A wait that has an `until` is settled at that time. */
export interface WaitKinds {
  timer: Timer;
  question: Question;
  child: ChildWait;
}

export type Wait = WaitKinds[keyof WaitKinds];

export function isQuestion(wait: Wait | undefined): wait is Question {
  return wait?.kind === "ask" || wait?.kind === "approve" || wait?.kind === "auth";
}

export const WAIT_INDEX: RowIndex<Wait, "settled" | "open question" | "not a timer"> = {
  dueAt(wait) {
    if (wait.settledAt !== undefined) return undefined;
    if (!isQuestion(wait)) return "until" in wait ? wait.until : undefined;
    if (wait.shownAt === undefined) return undefined;
    return Math.min(wait.shownAt + (wait.escalations[0]?.after ?? wait.timeout), wait.notice?.retryAt ?? Infinity);
  },
  tags: {
    // A question whose notice is due needs its code too.
    settled: (wait) => wait.settledAt !== undefined || (isQuestion(wait) && wait.notice?.isDue === true),
    "open question": (wait) => isQuestion(wait) && wait.settledAt === undefined,
    "not a timer": (wait) => wait.kind !== "timer",
  },
};

/** Settled when the child has an outcome, or has a question for the parent's code. */
interface ChildWait {
  kind: "child";
  delegationId: string;
  settledAt?: number;
}

export interface Timer {
  kind: "timer";
  since: number;
  until: number;
  /** For a step that waits for a retry: how many attempts it has made. */
  attempts?: number;
  /** Set when the timer fires. */
  settledAt?: number;
}

interface Escalation {
  /** Milliseconds after the question was first shown. */
  after: number;
  parts?: Part[];
  queue?: string;
}

export interface Question {
  kind: "ask" | "approve" | "auth";
  id: string;
  name: string;
  parts: Part[];
  schema?: JsonObject;
  queue?: string;
  /** Only callers of the task's tenant with this scope may answer. */
  scope?: string;
  /** With a `scope`: the person who asked for the task may answer too. */
  self?: true;
  /** The link that accepts the credential. Its last segment is a token for this question only. */
  url?: string;
  timeout: number;
  /** The remaining escalations, earliest first. */
  escalations: Escalation[];
  /** Present if it has a `notify`. `round` is 1 when it is shown, and rises at each escalation. */
  notice?: { round: number; isDue?: true; failures?: number; retryAt?: number };
  /** When it was first shown to the caller. Its timeout counts from then. */
  shownAt?: number;
  /** Shown before the question when it is asked again: a reminder, or what was wrong with the last answer. */
  preface?: Part[];
  /** Incremented each time the question's text changes. */
  revision: number;
  /** The `loadId` of the code that last changed its wording. */
  changedBy?: string;
  /** Set when it is answered, times out or is withdrawn. */
  settledAt?: number;
  answer?: {
    message: Message;
    by: Caller;
    relayedFrom?: string;
    request?: RequestDetails;
    /** The answer is from the person who requested the task. */
    byRequester?: true;
    /** For an answer that may be a credential: the name of the secret that holds its real parts and metadata. */
    secret?: string;
  };
  /** For an executor's question: the other fields of its message, and the metadata of its event. */
  wording?: { message?: Partial<Message>; metadata?: JsonObject };
  /** A credential settled it. The credential is stored as a secret, named by the question's id. */
  provided?: true;
}

/** The fields of a request other than its message. */
export interface RequestDetails {
  extensions: string[];
  acceptedOutputModes: string[];
  metadata: JsonObject;
}
