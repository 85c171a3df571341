/** An event is one numbered entry of a task's log. The Task that callers see is the fold of its events. */

import { isInterrupted } from "../../protocol/states.ts";
import type { Message, Part, StreamResponse } from "../../protocol/types.ts";

export interface LogEvent {
  seq: number;
  update: StreamResponse;
  /** The caller's message that caused this event. It joins the history, but a task's stream never carries one (§3.1.2). */
  answer?: Message;
  /** On the last chunk of an artifact: the `seq` of its first chunk. */
  since?: number;
  /** The event's status message is added to the task's history, and its metadata to the task's metadata. */
  kept?: true;
  /** On a chunk that a step wrote: its key, which counts for the artifact's next chunks too. */
  by?: string;
  /** On a whole artifact: for each part, the id of the file that holds its `raw` in the store, if one does. */
  stashed?: (string | null)[];
}

/** Bit flags for the parts of a Task that an event can change. A read skips the events that it does not need. */
export const AFFECTS = { status: 1, content: 2, history: 4 } as const;

export function affectedBy({ update, answer, kept }: LogEvent): number {
  if (update.task) return AFFECTS.status | AFFECTS.content | AFFECTS.history;
  if (!update.statusUpdate) return AFFECTS.content | (kept ? AFFECTS.history : 0);
  const { status, metadata } = update.statusUpdate;
  const content = metadata !== undefined && (kept || metadata.discardedArtifacts !== undefined);
  const history = kept || answer !== undefined || isInterrupted(status.state);
  return AFFECTS.status | (content ? AFFECTS.content : 0) | (history ? AFFECTS.history : 0);
}

/** The approximate number of characters in the parts of these messages and artifacts. */
export function sizeOf(holders: readonly ({ parts: Part[] } | undefined)[]): number {
  let size = 0;
  for (const holder of holders) {
    for (const part of holder?.parts ?? []) size += (part.text ?? part.raw ?? JSON.stringify(part)).length;
  }
  return size;
}

/** Likewise for the artifacts and messages in these events. */
export function sizeOfEvents(events: readonly LogEvent[]): number {
  let size = 0;
  for (const { update, answer } of events)
    size += sizeOf([update.artifactUpdate?.artifact ?? update.statusUpdate?.status.message, answer]);
  return size;
}

/** The text of a chunk that appends one text part and has nothing else, as a token of a stream does. */
export function appendedText({ artifactUpdate: chunk }: StreamResponse): string | undefined {
  if (chunk?.append !== true || chunk.lastChunk !== false || chunk.metadata) return undefined;
  const [part, another] = chunk.artifact.parts;
  return part && !another && Object.keys(chunk.artifact).length === 2 && Object.keys(part).length === 1
    ? part.text
    : undefined;
}
