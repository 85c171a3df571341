/**
 * The chunks of all tasks in one commit are one row at the end of the table `chunks`. So a commit writes a page or two
 * however many tasks stream. Only a start reads that table. A running process has the tails in memory.
 */

import type { BulkStatement } from "../../engine/storage.ts";
import { tryParseJson } from "../../protocol/json.ts";
import type { ChunkWriter, Tail } from "../database.ts";
import { INSERT_EVENTS } from "../event-rows.ts";
import type { RowWrites } from "../row-writes.ts";
import { rowOfTail } from "../tails.ts";
import type { Connection } from "./connection.ts";

/** Rows that no tail needs are deleted once there are this many. */
const MIN_ROWS_TO_DELETE = 500;

const INSERT: BulkStatement = {
  columns: "batch bigint, body text",
  sql: "INSERT INTO chunks SELECT given.* FROM given",
};
const DELETE: BulkStatement = {
  columns: "batch bigint",
  sql: "DELETE FROM chunks USING given WHERE batch < given.batch",
};

/** A tail is identified by the batch that it began in and its number there. Its first piece also names its task. */
type Piece = [batch: number, number: number, items: unknown[], taskId?: string, after?: number];

export function piecesIn(body: string): Piece[] | undefined {
  const pieces = tryParseJson(body);
  const isWhole = Array.isArray(pieces) && pieces.every((piece) => Array.isArray(piece) && Array.isArray(piece[2]));
  return isWhole ? (pieces as Piece[]) : undefined;
}

export class Chunks {
  /** The number of the oldest row, if there is one. */
  #first: number | undefined;

  /** Reads the tails that were not compacted into `tails`. Returns the number for the next batch. */
  recover(connection: Connection, tails: Map<string, Tail>, onDamage: (batch: number) => void): number {
    const found = new Map<string, Tail>();
    let lastDamaged = -1;
    let next = 0;
    for (const { batch: row, body } of connection.each<{ batch: number; body: string }>(
      "SELECT * FROM chunks ORDER BY batch",
    )) {
      this.#first ??= row;
      next = row + 1;
      const pieces = piecesIn(body);
      if (!pieces) onDamage(row);
      if (!pieces) lastDamaged = row;
      for (const [batch, number, list, taskId, after = 0] of pieces ?? []) {
        // Any tail that was open may have had a piece in the damaged row, and so ends before it.
        if (batch <= lastDamaged) continue;
        const items = JSON.stringify(list).slice(1, -1);
        const tail = found.get(`${batch} ${number}`);
        if (tail) Object.assign(tail, { items: `${tail.items},${items}`, seq: tail.seq + list.length });
        else if (taskId !== undefined) {
          const seq = after + list.length;
          found.set(`${batch} ${number}`, {
            taskId,
            after,
            seq,
            items,
            last: undefined,
            number,
            batch,
            beganAt: -Infinity,
          });
        }
      }
    }
    for (const tail of found.values()) {
      const [stored] = connection.all<{ seq: number | null }>("SELECT max(seq) AS seq FROM events WHERE task_id = ?", [
        tail.taskId,
      ]);
      if (stored?.seq === tail.after) tails.set(tail.taskId, tail);
    }
    return next;
  }

  writer(rows: RowWrites, batch: number): ChunkWriter {
    const pieces: string[] = [];
    let first = this.#first;
    return {
      append(_change, tail, items) {
        if (!tail) return;
        const whose = tail.batch === batch ? `,${JSON.stringify(tail.taskId)},${tail.after}` : "";
        pieces.push(`[${tail.batch},${tail.number},[${items}]${whose}]`);
      },
      compact: (tail) => rows.add(INSERT_EVENTS, rowOfTail(tail)),
      finish(oldest, purge) {
        if (first !== undefined && (purge || oldest === batch || oldest - first >= MIN_ROWS_TO_DELETE)) {
          rows.add(DELETE, [oldest]);
          first = oldest === batch ? undefined : oldest;
        }
        if (pieces.length === 0) return;
        rows.add(INSERT, [batch, `[${pieces}]`]);
        first ??= batch;
      },
      committed: () => {
        this.#first = first;
      },
    };
  }
}
