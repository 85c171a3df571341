import { setImmediate as nextTurn } from "node:timers/promises";
import type { StreamResponse, TaskState } from "../../protocol/types.ts";
import type { Reservation } from "../memory/budget.ts";
import { reading } from "../memory/budget.ts";
import { memoryForLength } from "../memory/estimates.ts";
import type { LogEvent } from "../records/event.ts";
import { sizeOfEvents } from "../records/event.ts";
import type { Position, TaskRecord } from "../records/task.ts";
import type { TaskReader } from "../repository/task-reader.ts";
import type { Change } from "../storage.ts";
import { readTask } from "./read-task.ts";

export interface StreamEvent {
  /** The event's number in the task's log. A direct Message has none. */
  seq?: number;
  update: StreamResponse;
  /** The stream closes after this event. */
  final: boolean;
}

/** Each call reads the next page of events, which is of bounded size. After the final event it is empty. */
export type EventStream = () => Promise<StreamEvent[]>;

interface FollowOptions {
  closes: (state: TaskState) => boolean;
  signal?: () => AbortSignal;
  historyLength?: number;
  /** Holds each page until the next is asked for. */
  memory?: Reservation;
  /** Checked before each page, and throws to end the stream. An approver loses access when another one answers. */
  permit?: (task: TaskRecord) => void;
}

/** A reader that keeps up gets a commit's events from memory, unless there are more than this. */
const MAX_PAGE_EVENTS = 2048;

/**
 * Streams the task as of event `seq`, then each later event, up to the first state for which `closes` is true. It is
 * not a generator, because a waiting generator keeps its last value in memory, and that may be the whole task.
 */
export function follow(
  tasks: TaskReader,
  { id, seq }: Position,
  { closes, signal, historyLength, permit, memory }: FollowOptions,
): EventStream {
  let begun = false;
  let final = false;
  let behind = false;
  let committed: LogEvent[] | undefined;
  const hasNext = (task: TaskRecord, change?: Change): boolean => {
    const isNext = change?.events[0]?.seq === seq + 1 && change.events.length <= MAX_PAGE_EVENTS;
    committed = isNext ? change.events : undefined;
    return task.seq > seq;
  };
  return async () => {
    if (final) return [];
    memory?.shrinkTo(0);
    if (!begun) {
      begun = true;
      const task = await readTask(tasks, { id, seq }, historyLength, memory);
      final = closes(task.status.state);
      return [{ seq, update: { task }, final }];
    }
    // Lets other work run between the pages of a long log.
    if (behind) await nextTurn();
    const head = await tasks.waitUntil(id, hasNext, signal);
    // Every reader makes a copy of its own to send.
    if (committed && memory?.tryAdd(memoryForLength(sizeOfEvents(committed))) === false) committed = undefined;
    const events =
      committed ?? (await reading(memory, (held) => tasks.events(id, seq, head.seq, undefined, held))).events;
    committed = undefined;
    permit?.(head);
    const page: StreamEvent[] = [];
    for (const { update } of events) {
      final = update.statusUpdate !== undefined && closes(update.statusUpdate.status.state);
      page.push({ seq: ++seq, update, final });
      if (final) break;
    }
    behind = seq < head.seq;
    return page;
  };
}
