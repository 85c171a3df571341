/** The transitions of an executor's task. A turn's pause is a question under the turn's key. */

import { v5 as uuidFrom } from "uuid";
import type { TurnChunk, TurnEnding, TurnStatus } from "../../agent/turn.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { addChunk, closeArtifact, markOpen, openSince } from "../../engine/transitions/artifacts.ts";
import { finish } from "../../engine/transitions/lifecycle.ts";
import { keptStatus, setStatus } from "../../engine/transitions/status.ts";
import { endWait, openQuestion } from "../../engine/transitions/waits.ts";
import type { Artifact } from "../../protocol/types.ts";
import { respondWithMessage, respondWithTask } from "../direct-reply/direct-reply.ts";

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    /** The running turn, and the number of the last event before it. A new run that finds this was interrupted. */
    turn?: { key: string; seq: number };
  }
}

/** Reverts an interrupted turn's artifacts: `discard` those that it created, and `restore` those that it changed. */
export interface Undo {
  discard: string[];
  restore: Artifact[];
}

export function beginTurn(tx: Transaction, key: string, undo: Undo | undefined): void {
  const { task } = tx;
  if (!leavePause(tx, key)) return;
  task.features.turn ??= { key, seq: task.seq };
  if (!undo) return;
  task.openArtifacts = {};
  for (const artifact of undo.restore) addChunk(tx, artifact, { append: false, lastChunk: true });
  const eventMetadata = undo.discard.length > 0 ? { discardedArtifacts: undo.discard } : undefined;
  setStatus(tx, "TASK_STATE_WORKING", { eventMetadata });
}

export function endTurn({ task }: Transaction): void {
  task.features.turn = undefined;
}

/** Withdraws a pause during which the executor kept running. Returns `false` if it was answered or timed out first. */
export function leavePause(tx: Transaction, key: string): boolean {
  const wait = tx.task.waits.get(key);
  if (!wait) return true;
  if (wait.settledAt !== undefined) return false;
  endWait(tx, key);
  setStatus(tx, "TASK_STATE_WORKING");
  return true;
}

export function progress(tx: Transaction, { message, metadata }: TurnStatus): void {
  respondWithTask(tx);
  if (message || metadata) setStatus(tx, "TASK_STATE_WORKING", keptStatus(message, metadata));
  else if (tx.task.status.message) setStatus(tx, "TASK_STATE_WORKING");
}

export function deliverChunk(
  tx: Transaction,
  { artifact, append = false, lastChunk, metadata }: TurnChunk,
  bytes: number,
): void {
  respondWithTask(tx);
  if (bytes > 0) tx.task.artifactBytes += bytes;
  // The chunk may extend a closed artifact, whose first chunk can be anywhere in the log.
  if (append && !openSince(tx, artifact.artifactId)) markOpen(tx, artifact.artifactId, 1);
  addChunk(tx, artifact, { append, lastChunk: false }, metadata);
  if (lastChunk) closeArtifact(tx, artifact.artifactId);
}

export function pause(tx: Transaction, key: string, { state, message, metadata }: TurnStatus, timeout: number): void {
  const { task } = tx;
  const wantsAuth = state === "TASK_STATE_AUTH_REQUIRED";
  const { parts = [{ text: `The agent needs ${wantsAuth ? "authorization" : "more input"}.` }], ...rest } =
    message ?? {};
  respondWithTask(tx);
  openQuestion(tx, key, {
    kind: wantsAuth ? "auth" : "ask",
    id: uuidFrom(`${key} ${task.seq}`, task.id),
    name: wantsAuth ? "authorization" : "input",
    parts,
    timeout,
    escalations: [],
    wording: { message: rest, metadata },
  });
}

export function conclude(tx: Transaction, { state, message, metadata, direct }: TurnEnding): void {
  if (direct && state === "TASK_STATE_COMPLETED") respondWithMessage(tx);
  finish(tx, state, keptStatus(message, metadata));
}
