/** A task's audit log: what happened to it, when, and who did it. Only the operator reads it. */

import type { Caller } from "../../protocol/caller.ts";
import type { Cost } from "../../protocol/delegation.ts";
import type { ModelCall } from "../../protocol/model-calls.ts";
import type { Part, TaskState } from "../../protocol/types.ts";
import type { ErrorTrace } from "../error-trace.ts";
import type { Question } from "./wait.ts";

export type Actor = Omit<Caller, "scopes"> & { operator?: true; verified?: true; link?: true };

/** High-volume entries, by operation `key`. A stream has an `artifactId`, and a step an excerpt of its `input`. */
type DetailEntry =
  /** Written only for a slow attempt. */
  | { kind: "began"; key: string; artifactId?: string; input?: string; start: number }
  | {
      kind: "tried";
      key: string;
      artifactId?: string;
      input?: string;
      start: number;
      end: number;
      /** The beginning of the message of `trace`. */
      error?: string;
      trace?: ErrorTrace;
      model?: ModelCall;
    }
  /** A use of `task.memory`, such as "set plan". A read has its operation's `key`, and a write the start of its JSON. */
  | { kind: "remembered"; call: string; key?: string; value?: string }
  | { kind: "slept"; key: string; start: number; end: number }
  /** A feature's wait has ended. `reason` is its kind. */
  | { kind: "waited"; key: string; reason: string; start: number; end: number };

type OutlineEntry =
  | { kind: "moved"; to: TaskState }
  | { kind: "artifact-began"; id: string; name?: string }
  | { kind: "artifact-ended"; id: string; incomplete?: true }
  | { kind: "delivered"; id: string; bytes: number; sha256: string }
  | { kind: "asked"; id: string; questionKind: Question["kind"]; name?: string; text: string }
  | { kind: "settled"; id: string; end: number; outcome: QuestionOutcome; approved?: boolean; by?: string }
  /** The task's code threw, which has ended or held the task. */
  | { kind: "threw"; trace: ErrorTrace }
  /** Why a replay has held the task: what the journal has next, and what the code did instead. */
  | ({ kind: "mismatched" } & Mismatch)
  /** The runner crashed, or released the task at a shutdown. */
  | { kind: "interrupted"; by: "crash" | "shutdown" };

export interface Mismatch {
  was: string;
  now: string;
  /** `text` is the content of a question, a delegation or an artifact, and `input` the start of a step's JSON. */
  recorded?: { key: string; text?: string };
  asked?: { key: string; text?: string; input?: string };
}

export type QuestionOutcome = "answered" | "timed-out" | "withdrawn";

export interface DelegationEntry {
  kind: "delegated" | "delegation-ended";
  id: string;
  name: string;
  agent: string;
  local: boolean;
  childId?: string;
  /** The context of a local child, if it differs from the delegation's id. */
  contextId?: string;
  outcome?: string;
  cost?: Cost;
}

/** A feature adds its own actions by extending this interface. */
// biome-ignore lint/suspicious/noEmptyInterface: features extend it
export interface FeatureActions {}

export type ActionEntry =
  | FeatureActions[keyof FeatureActions]
  | { kind: "version-changed"; from: string; to: string }
  | {
      kind: "answered";
      by: Actor;
      relayedFrom?: string;
      messageId?: string;
      question: { id: string; kind: Question["kind"]; name?: string; from?: string[]; parts: Part[] };
      answer: Part[];
      approved?: boolean;
    }
  | { kind: "canceled"; by: Actor; relayedFrom?: string; reason?: string }
  | DelegationEntry
  | { kind: "held"; reason: string }
  | { kind: "released"; by?: Actor }
  | { kind: "change-accepted"; by: Actor; key: string; was: string; now: string }
  | { kind: "resent"; by: Actor; key: string }
  | { kind: "failed-by-operator"; by: Actor; reason: string }
  | { kind: "resumed"; by: Actor; from: string; as: string }
  | { kind: "content-read"; by: Actor; what: "steps" | "messages" }
  | { kind: "webhook-retried"; by: Actor; webhookId: string };

export type AuditEntry = DetailEntry | OutlineEntry | ActionEntry;

/** The entries of one commit. `version` is the task's version after that commit. */
export interface AuditRow {
  version: number;
  at: number;
  entries: AuditEntry[];
}

/** A row has the level of its highest entry, so that actions can be read without the steps. */
export const LEVEL = { detail: 0, outline: 1, action: 2 } as const;
export type Level = keyof typeof LEVEL;

/** Every other kind is an action. */
const LEVELS: Partial<Record<AuditEntry["kind"], Level>> = {
  began: "detail",
  tried: "detail",
  slept: "detail",
  waited: "detail",
  remembered: "detail",
  threw: "outline",
  mismatched: "outline",
  moved: "outline",
  "artifact-began": "outline",
  "artifact-ended": "outline",
  delivered: "outline",
  asked: "outline",
  settled: "outline",
  interrupted: "outline",
};

export function isAction(entry: AuditEntry): entry is ActionEntry {
  return LEVELS[entry.kind] === undefined;
}

export function levelOf(entries: readonly AuditEntry[]): number {
  return entries.reduce((highest, { kind }) => Math.max(highest, LEVEL[LEVELS[kind] ?? "action"]), 0);
}
