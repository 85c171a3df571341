/** PostgreSQL puts new rows at the end of a table, so a commit's chunks go straight to `events`, as a small row for each task. */
import type { BulkStatement } from "../../engine/storage.ts";
import type { ChunkWriter } from "../database.ts";
import { addEvents } from "../event-rows.ts";
import type { RowWrites } from "../row-writes.ts";
import { TABLES } from "../schema.ts";
import { rowOfTail } from "../tails.ts";

/** The lock keeps another replica from changing the task between this check and the commit. */
const CHECK_VERSION: BulkStatement = {
  columns: "id text, version integer",
  sql: "SELECT 1 FROM given JOIN tasks USING (id, version) FOR SHARE OF tasks",
  checked: true,
};
const MERGE: BulkStatement = {
  columns: TABLES.events[1],
  sql: "UPDATE events SET size = given.size, body = given.body FROM given WHERE events.task_id = given.task_id AND events.seq = given.seq",
};
const DELETE_MERGED: BulkStatement = {
  columns: "task_id text, after integer, seq integer",
  sql: "DELETE FROM events USING given WHERE events.task_id = given.task_id AND events.seq > given.after AND events.seq < given.seq",
};

export function chunkWriter(rows: RowWrites): ChunkWriter {
  return {
    append({ task, events }, tail) {
      rows.add(CHECK_VERSION, [task.id, task.version]);
      if (tail) addEvents(rows, task.id, events);
    },
    compact(tail) {
      rows.add(MERGE, rowOfTail(tail));
      rows.add(DELETE_MERGED, [tail.taskId, tail.after, tail.seq]);
    },
  };
}
