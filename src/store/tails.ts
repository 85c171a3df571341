/** Chunks are stored as they come, and compacted when their task next changes, or their tail is long or old. */
import { AFFECTS, sizeOf } from "../engine/records/event.ts";
import type { Change, RowWrite } from "../engine/storage.ts";
import type { ChunkWriter, Database, Tail } from "./database.ts";
import { encodeEvent, eventRow, MAX_ROW_EVENTS, MAX_ROW_LENGTH } from "./event-rows.ts";
import type { RowWrites } from "./row-writes.ts";

const MAX_TAIL_AGE_MS = 5000;
/** Old tails are compacted a few at a time, so that no commit is much slower than the others. */
const MAX_OLD_TAILS_A_BATCH = 4;
/** A commit with this many chunks of one task fills a row by itself. */
const MANY_CHUNKS = 64;

/** What one batch does to the tails. They change only after its commit. */
export class TailBatch {
  readonly #tails: Map<string, Tail>;
  readonly #writer: ChunkWriter;
  readonly #batch: number;
  readonly #purge: boolean;
  readonly #compacted = new Set<string>();
  readonly #extended: Tail[] = [];

  /** With `purge`, it compacts all of them. */
  constructor(db: Database, rows: RowWrites, batch: number, purge: boolean) {
    this.#tails = db.tails;
    this.#writer = db.chunkWriter(rows, batch);
    this.#batch = batch;
    this.#purge = purge;
    const oldBefore = performance.now() - MAX_TAIL_AGE_MS;
    for (const tail of this.#tails.values()) {
      if (!purge && (tail.beganAt > oldBefore || this.#compacted.size >= MAX_OLD_TAILS_A_BATCH)) break;
      this.#compact(tail);
    }
  }

  /** Returns whether the change's events went into a tail. If not, the caller must write them to `events`. */
  add(change: Change): boolean {
    const { task, events, appendOnly } = change;
    const after = task.seq - events.length;
    const fits =
      appendOnly &&
      events.length < MANY_CHUNKS &&
      sizeOf(events.map(({ update }) => update.artifactUpdate?.artifact)) < MAX_ROW_LENGTH / 4;
    let old = this.#compacted.has(task.id) ? undefined : this.#tails.get(task.id);
    if (
      old &&
      (!fits || old.seq !== after || old.seq - old.after >= MAX_ROW_EVENTS || old.items.length >= MAX_ROW_LENGTH)
    ) {
      this.#compact(old);
      old = undefined;
    }
    if (!fits) {
      if (appendOnly) this.#writer.append(change);
      return false;
    }
    const items = events.map((event, index) => encodeEvent(event, events[index - 1] ?? old?.last)).join();
    const { number = this.#extended.length, batch = this.#batch, beganAt = performance.now() } = old ?? {};
    const all = old ? `${old.items},${items}` : items;
    const tail = {
      taskId: task.id,
      after: old?.after ?? after,
      seq: task.seq,
      items: all,
      last: events.at(-1),
      number,
      batch,
      beganAt,
    };
    this.#writer.append(change, tail, items);
    this.#extended.push(tail);
    return true;
  }

  finish(): void {
    let oldest = this.#batch;
    for (const { taskId, batch } of this.#tails.values()) {
      if (this.#compacted.has(taskId)) continue;
      oldest = batch;
      break;
    }
    this.#writer.finish?.(oldest, this.#purge);
  }

  committed(): void {
    for (const id of this.#compacted) this.#tails.delete(id);
    for (const tail of this.#extended) this.#tails.set(tail.taskId, tail);
    this.#writer.committed?.();
  }

  #compact(tail: Tail): void {
    this.#compacted.add(tail.taskId);
    this.#writer.compact(tail);
  }
}

/** The row of `events` that a tail is compacted into. */
export function rowOfTail({ taskId, after, seq, items }: Tail): RowWrite[1] {
  return eventRow(taskId, seq, AFFECTS.content, seq - after, items);
}
