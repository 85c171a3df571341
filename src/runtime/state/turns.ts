/** The moves of a task whose agent takes turns. A turn's pause is a question under the turn's key. */
import { v5 as uuidFrom } from "uuid";
import type { Artifact } from "../../protocol/types.ts";
import type { TurnChunk, TurnEnding, TurnStatus } from "../turns/turn.ts";
import { type Draft, verbatim } from "./draft.ts";
import { finish } from "./lifecycle.ts";
import { openQuestion } from "./waits.ts";

/** What takes back the artifacts of a turn that was cut short: those that it began, and those as they were before it. */
export interface Undo {
  discard: string[];
  restore: Artifact[];
}

export function beginTurn(draft: Draft, key: string, undo: Undo | undefined): void {
  const { task } = draft;
  if (!goOn(draft, key)) return;
  task.turn ??= { key, seq: task.seq };
  if (!undo) return;
  task.openArtifacts = {};
  for (const artifact of undo.restore) draft.addChunk(artifact, { append: false, lastChunk: true });
  const eventMetadata = undo.discard.length > 0 ? { discardedArtifacts: undo.discard } : undefined;
  draft.setStatus("TASK_STATE_WORKING", { eventMetadata });
}

export function endTurn({ task }: Draft): void {
  task.turn = undefined;
}

/** Withdraws the pause in which the agent went on running. Says no if an answer or its deadline has come first. */
export function goOn(draft: Draft, key: string): boolean {
  const wait = draft.task.waits[key];
  if (!wait) return true;
  if (wait.settledAt !== undefined) return false;
  draft.endWait(key);
  draft.setStatus("TASK_STATE_WORKING");
  return true;
}

export function progress(draft: Draft, { message, metadata }: TurnStatus): void {
  draft.task.form = undefined;
  if (message || metadata) draft.setStatus("TASK_STATE_WORKING", verbatim(message, metadata));
  else if (draft.task.status.message) draft.setStatus("TASK_STATE_WORKING");
}

export function addChunk(
  draft: Draft,
  { artifact, append = false, lastChunk, metadata }: TurnChunk,
  bytes: number,
): void {
  const { task } = draft;
  task.form = undefined;
  task.artifactBytes += bytes;
  // It may add to one that was closed, whose beginning is then anywhere in the log.
  if (append && !draft.openSince(artifact.artifactId)) draft.markOpen(artifact.artifactId, 1);
  draft.addChunk(artifact, { append, lastChunk: false }, metadata);
  if (lastChunk) draft.closeArtifact(artifact.artifactId);
}

export function pause(draft: Draft, key: string, { state, message, metadata }: TurnStatus, timeout: number): void {
  const { task } = draft;
  const wantsAuth = state === "TASK_STATE_AUTH_REQUIRED";
  const { parts = [{ text: `The agent needs ${wantsAuth ? "authorization" : "more input"}.` }], ...rest } =
    message ?? {};
  task.form = undefined;
  openQuestion(draft, key, {
    kind: wantsAuth ? "auth" : "ask",
    id: uuidFrom(`${key} ${task.seq}`, task.id),
    name: wantsAuth ? "authorization" : "input",
    parts,
    timeout,
    escalations: [],
    wording: { message: rest, metadata },
  });
}

export function conclude(draft: Draft, { state, message, metadata, direct }: TurnEnding): void {
  const { task } = draft;
  task.form = direct && state === "TASK_STATE_COMPLETED" && task.form === "undecided" ? "message" : undefined;
  finish(draft, state, verbatim(message, metadata));
}
