/**
 * A read of the conversation or of memory is copied to the journal, so that a replay sees the same. A completed task is
 * never replayed, so its copies are dropped. Otherwise every task of a chat would store the whole chat.
 */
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
    /** The journal entries that hold a copy: a map from key to position. */
    copies?: Readonly<Record<string, number>>;
  }
}

/** The list is in the task's record, which must stay small. Further copies are kept. */
const MAX_DROPPED = 64;

export function dropAtCompletion(operation: Operation): void {
  operation.onRecord = ({ task: { features, journalLength } }) => {
    if (Object.keys(features.copies ?? {}).length < MAX_DROPPED)
      features.copies = { ...features.copies, [operation.key]: journalLength };
  };
}

export const journalCopies: Feature = {
  onEnd(tx, { state }) {
    const { id, features } = tx.task;
    if (!features.copies || state !== "TASK_STATE_COMPLETED") return;
    for (const [key, position] of Object.entries(features.copies))
      tx.write(DROP_COPY, id, position, JSON.stringify({ at: tx.now, key }));
    features.copies = undefined;
  },
};
