/** Reads an artifact that steps have written, by which step wrote what. */
import { isPlainText } from "../../protocol/fold.ts";
import type { Part } from "../../protocol/types.ts";
import { reading } from "../memory/budget.ts";
import { AFFECTS } from "../records/event.ts";
import type { TaskRecord } from "../records/task.ts";
import type { EventReader } from "../storage.ts";

/** Consecutive parts of one unfinished step, whose key is `by`. For those of finished steps `by` is empty. */
export interface Segment {
  by: string;
  parts: Part[];
}

/** The artifact's content, less that of the steps in `without`. */
export function readWritten(
  source: EventReader,
  task: TaskRecord,
  id: string,
  without: readonly string[] = [],
): Promise<Segment[]> {
  const unfinished = task.written?.[id]?.unfinished ?? [];
  return reading(undefined, async (memory) => {
    let segments: Segment[] = [];
    let writer = "";
    const add = (parts: readonly Part[]): void => {
      for (const part of without.includes(writer) ? [] : parts)
        addPart(segments, unfinished.includes(writer) ? writer : "", part);
    };
    for (let read = (task.openArtifacts[id] ?? 1) - 1; read < task.seq; ) {
      const { events, last } = await source.events(task.id, read, task.seq, AFFECTS.content, memory);
      for (const { update, by } of events) {
        add(update.task?.artifacts?.find(({ artifactId }) => artifactId === id)?.parts ?? []);
        const { artifact, append } = update.artifactUpdate ?? {};
        if (artifact?.artifactId !== id) continue;
        if (!append) segments = [];
        writer = by ?? writer;
        add(artifact.parts);
      }
      read = last;
    }
    return segments;
  });
}

/** Joins adjacent plain text. */
export function addPart(segments: Segment[], by: string, part: Part): void {
  if (isPlainText(part) && part.text === "") return;
  if (segments.at(-1)?.by !== by) segments.push({ by, parts: [] });
  const { parts } = segments.at(-1) as Segment;
  const last = parts.at(-1);
  if (isPlainText(part) && isPlainText(last)) parts[parts.length - 1] = { text: last.text + part.text };
  else parts.push(part);
}
