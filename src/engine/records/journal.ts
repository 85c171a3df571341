/** A journal holds what a replay needs: the task's input, and then the result of each operation in order. */
import type { Cost } from "../../protocol/delegation.ts";
import type { Json, JsonObject } from "../../protocol/json.ts";
import type { Message } from "../../protocol/types.ts";
import type { RequestDetails } from "./wait.ts";

/** The next five keys are for entries that are not results. They have no colon, so no operation can have them. */
export const START_KEY = "start";
/** The value maps operation keys to `CallRecord`s, which are merged into those of earlier entries. */
export const CALLS_KEY = "calls";
/** Follows the copy of a failed task's journal. The value is the `Resumption`. */
export const RESUMED_KEY = "resumed";
/** The value lists the positions of the errors that a resume retries. */
export const RETRIED_KEY = "retried";
/** The value is an id of `task.patched`, and its answer, or `null` if that is in doubt. */
export const PATCHED_KEY = "patched";

/** The first entry of every journal: the input of `run`. */
export interface Start extends RequestDetails {
  message: Message;
  /** The data part, as the skill's schema returned it. */
  checked?: { data?: Json };
  /** The original task, if this one resumes others. Idempotency keys and artifact ids derive from it. */
  firstTaskId: string;
  /** The origin at which the request reached the server, if the server does not know its own address. */
  requestOrigin?: string;
  /**
   * An operator has run another task again from a step, as this one. `earlierIds` are the tasks whose results it has,
   * and `idInDigests` stands for all of them, and for this one, where a call's content has a task's id.
   */
  rerun?: { idInDigests: string; earlierIds: string[] };
}

export interface RecordedError {
  name: string;
  message: string;
  code?: string | number;
  /** The error is an `ErrandError`, so a caller may see its message. */
  own?: true;
  /** For one of Errand's own errors: the fields that its class adds. */
  details?: JsonObject;
  /** For any other error: its further fields, each a typed value. */
  fields?: JsonObject;
  cause?: RecordedError;
}

/** The result of one operation. The journal lists results in the order in which the operations finished. */
export interface JournalEntry {
  /** The operation's kind, name and occurrence. */
  key: string;
  at: number;
  value?: Json;
  /** The id of the file that holds `value` in the store. */
  stashed?: string;
  error?: RecordedError;
  /** The fields of the call's record that no earlier entry has. */
  call?: CallRecord;
  /**
   * A resume copied this entry from a failed task without its position. It gets one when the code calls the operation.
   */
  unplaced?: true;
}

/**
 * Where and with what content the code called an operation. A replay is checked against it. Two calls are "alike" if
 * they have the same kind, name and input or content, so that only their order tells them apart.
 */
export interface CallRecord {
  /** How many results the code had received before the call. */
  position?: number;
  /** For a call made after I/O or a timer: the lowest position at which it could have been made. */
  earliest?: number;
  /** Its branch started before the branch of the previous alike call. */
  startedFirst?: boolean;
  /** A step with no input, called after branches raced each other with I/O. */
  raced?: true;
  /** Timing may have decided its order among alike calls. */
  unordered?: true;
  /** A digest of the content of a question, a delegation or a whole artifact. `text` is a readable excerpt. */
  digest?: string;
  text?: string;
  /**
   * What an operator has accepted: the digest of changed content or input, or the order of calls with the same name.
   */
  accepted?: string;
  /** The id of the task in which an operator allowed a new child to replace the earlier one. */
  resendIn?: string;
}

/** Describes the failed task that this task resumes. */
export interface Resumption {
  from: string;
  /** An operator resumed this task, or one of its ancestors in this server. */
  byOperator?: true;
  /** A deadline or crashes ended it, so it may have been in a step that its journal knows nothing of. */
  cutShort?: true;
  /** The children that the failed task may have started and has no result from, by delegation id. */
  children: Record<string, EarlierChild>;
}

/** The child of a failed task. The task that resumes the failed one takes it over. */
export interface EarlierChild {
  /** The failed task and its delegation, which may still be canceling the child. */
  parentId: string;
  delegationId: string;
  childId?: string;
  contextId?: string;
  cost: Cost;
}
