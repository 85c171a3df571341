/**
 * A read of the conversation or of memory is copied to the journal, so that a replay sees the same. A completed task is
 * never replayed, so its copies are dropped. Otherwise every task of a chat would store the whole chat. A digest stays,
 * with which `restore.ts` finds the value again for an operator.
 */
import { hash } from "node:crypto";
import type { Feature } from "../../engine/feature.ts";
import type { Operation } from "../../engine/run/operation.ts";
import type { BulkStatement } from "../../engine/storage.ts";

const DROP_COPY: BulkStatement = {
  // The entry may be written in the same batch.
  phase: 1,
  columns: "task_id text, position integer, body text",
  sql: "UPDATE journal SET body = given.body FROM given WHERE journal.task_id = given.task_id AND journal.position = given.position",
};

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    /** The journal entries that hold a copy, by key: the position of each, and what takes its place. */
    copies?: Readonly<Record<string, Dropped & { position: number }>>;
  }
}

declare module "../../engine/records/journal.ts" {
  interface JournalEntry {
    /** The copy is gone. After an erasure, nothing is kept by which to find it again. */
    dropped?: Dropped | "erased";
  }
}

/** The read that gives the value again: of one key of the memory, of a range of its keys, or of the conversation. */
export type CopySource = { key: string } | { prefix: string; through: string; last: number } | { last: number };

interface Dropped {
  digest: string;
  source: CopySource;
}

/** The list is in the task's record, which must stay small. Further copies are kept. */
const MAX_DROPPED = 64;

export function digestOfCopy(json: string): string {
  return hash("sha256", json, "base64url").slice(0, 22);
}

/** `json` is the value that was read. */
export function dropAtCompletion(operation: Operation, json: string, source: CopySource): void {
  const dropped = { digest: digestOfCopy(json), source };
  operation.onRecord = ({ task: { features, journalLength } }) => {
    if (Object.keys(features.copies ?? {}).length >= MAX_DROPPED) return;
    features.copies = { ...features.copies, [operation.key]: { ...dropped, position: journalLength } };
  };
}

export const journalCopies: Feature = {
  onEnd(tx, { state }) {
    const { id, features } = tx.task;
    if (!features.copies || state !== "TASK_STATE_COMPLETED") return;
    for (const [key, { position, ...dropped }] of Object.entries(features.copies))
      tx.write(DROP_COPY, id, position, JSON.stringify({ at: tx.now, key, dropped }));
    features.copies = undefined;
  },
};
