import { hash } from "node:crypto";
import { compact, type Json } from "../../protocol/json.ts";
import type { Part } from "../../protocol/types.ts";
import type { AuditEntry } from "../records/audit.ts";
import type { CallRecord } from "../records/journal.ts";
import { CALLS_KEY } from "../records/journal.ts";
import type { Wait } from "../records/wait.ts";
import type { Transition } from "../transaction.ts";
import { endWait } from "../transitions/waits.ts";
import type { Call } from "./calls.ts";
import { type OperationContent, textOf } from "./content.ts";
import { describeKey } from "./keys.ts";
import type { Result } from "./replay.ts";
import type { Run } from "./run.ts";

/** Executes an operation that has no recorded result. What it returns or throws is recorded. */
export type Live = (operation: Operation) => Promise<Json | undefined>;

/** An operation as the code has called it, with its arguments checked. */
export interface Plan {
  live: Live;
  /** It calls the agent's code, with no write before that. */
  runsCode?: true;
  /** A step's `input` option. */
  input?: Json;
  /** A replay must give the same content. */
  content?: OperationContent;
  /** A recorded error is replayed even if the content has changed, because nobody acted on the old content. */
  errorsStand?: true;
  /** Whether an earlier run has acted on the content of this unfinished operation, so that it may not change. */
  isUnderWay?: (key: string) => boolean;
  /** Whether `live` must run again before the recorded result can be used. */
  hasExpired?: (recorded: Result) => boolean;
  /** Called with the operation's key, on a replay too. */
  onKey?: (key: string) => void;
}

/** An operation that is being executed, and not replayed. */
export class Operation {
  readonly run: Run;
  readonly call: Call;
  readonly plan: Plan;
  readonly key: string;
  /** Goes into the transaction that records the result, whether that is a value or an error. */
  onRecord: Transition | undefined;
  /** For a question: shown before it. It is no part of the content that a replay must repeat. */
  preface: Part[] | undefined;
  /** Goes into the audit log with the operation's next write. */
  lastAttempt: Extract<AuditEntry, { kind: "tried" }> | undefined;
  /** For a step that has succeeded: its result as text. A large one goes to the file store. */
  resultJson: string | undefined;
  /** Goes into the journal with the operation's next write. */
  #content: CallRecord | undefined;
  #label: string | undefined;

  constructor(run: Run, call: Call, plan: Plan) {
    this.run = run;
    this.call = call;
    this.plan = plan;
    this.key = call.key;
  }

  get label(): string {
    this.#label ??= describeKey(this.key);
    return this.#label;
  }

  /** The same in every run of this task, and of a task that resumes it. */
  get id(): string {
    return operationId(this.run.start.firstTaskId, this.key);
  }

  /** The wait that an earlier run of this operation left open. */
  get openWait(): Wait | undefined {
    return this.run.task.waits.get(this.key);
  }

  /** Journals the operation's content with its next write. `parts` are the parts after `scan`. */
  logContent(parts: Part[]): void {
    const { content } = this.plan;
    const text = content && this.run.redactor.mask(textOf({ ...content, parts }));
    const { digest, logged } = this.call;
    // An operator's acceptance of earlier content does not carry over to this content.
    this.#content = compact({ digest, text, accepted: logged?.accepted && digest });
  }

  write(transition: Transition): Promise<void> {
    const { lastAttempt } = this;
    const calls = this.run.calls.takeRecords();
    const content = this.#takeContent();
    const logged = content ? { ...calls, [this.key]: { ...calls?.[this.key], ...content } } : calls;
    this.lastAttempt = undefined;
    return this.run.write((tx) => {
      if (lastAttempt) tx.audit(lastAttempt);
      if (logged) tx.record({ key: CALLS_KEY, value: logged as Json });
      transition(tx);
    });
  }

  record(result: Result, stashed?: string): Promise<void> {
    const { key, value, error } = result;
    const call = Object.assign({}, this.run.calls.takeRecord(this.call), this.#takeContent());
    return this.write((tx) => {
      this.onRecord?.(tx);
      tx.record({ key, value, stashed, error, call });
      endWait(tx, key);
    });
  }

  /** Opens a wait with `open`, unless one is open already, and resolves when it is settled. */
  async wait(open: Transition | undefined): Promise<Wait> {
    if (open) await this.write(open);
    return this.run.settled(this.key);
  }

  #takeContent(): CallRecord | undefined {
    const content = this.#content;
    this.#content = undefined;
    return content;
  }
}

/** A version 5 UUID with the task's id as its namespace. Every step needs one, and `uuid` is five times slower. */
export function operationId(taskId: string, key: string): string {
  const name = Buffer.allocUnsafe(16 + Buffer.byteLength(key));
  name.write(taskId.replaceAll("-", ""), "hex");
  name.write(key, 16);
  const hex = hash("sha1", name);
  const variant = ((Number.parseInt(hex.charAt(16), 16) & 3) | 8).toString(16);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-5${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}
