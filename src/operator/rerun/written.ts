/** The part of a task's streamed artifacts that the kept steps wrote. */

import { reading } from "../../engine/memory/budget.ts";
import { addPart, type Segment } from "../../engine/read/read-written.ts";
import { AFFECTS } from "../../engine/records/event.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { EventReader } from "../../engine/storage.ts";
import { isPlainText } from "../../protocol/fold.ts";
import type { Part } from "../../protocol/types.ts";

/** The writer of content that the task began with, which names no step. */
export const INHERITED = "inherited";
export const UNKNOWN = "unknown";

/** The artifact's last content, each segment with the key of the step that wrote it. */
export function readByWriter(source: EventReader, task: TaskRecord, id: string): Promise<Segment[]> {
  return reading(undefined, async (memory) => {
    let segments: Segment[] = [];
    /** The content before a new attempt replaced the artifact. The other steps' share is then sent again, unnamed. */
    let replaced: Segment[] = [];
    let writer = "";
    const add = (by: string, parts: readonly Part[]): void => {
      for (const part of parts) addPart(segments, by, part);
    };
    for (let read = 0; read < task.seq; ) {
      const { events, last } = await source.events(task.id, read, task.seq, AFFECTS.content, memory);
      for (const { update, by } of events) {
        add(INHERITED, update.task?.artifacts?.find(({ artifactId }) => artifactId === id)?.parts ?? []);
        const { artifact, append } = update.artifactUpdate ?? {};
        if (artifact?.artifactId !== id) continue;
        if (!append) [replaced, segments] = [segments, []];
        writer = by ?? writer;
        if (writer !== "") add(writer, artifact.parts);
        else for (const one of takeMatching(replaced, artifact.parts)) add(one.by, one.parts);
      }
      read = last;
    }
    return segments;
  });
}

/** Removes from `earlier`, and returns, the segments that make up `parts`. */
function takeMatching(earlier: Segment[], parts: Part[]): Segment[] {
  const taken: Segment[] = [];
  let rest = flattened(parts);
  while (rest !== "") {
    const next = earlier.shift();
    if (!next) return [{ by: UNKNOWN, parts }];
    const text = flattened(next.parts);
    if (!rest.startsWith(text)) continue;
    taken.push(next);
    rest = rest.slice(text.length);
  }
  return taken;
}

function flattened(parts: readonly Part[]): string {
  return parts.map((part) => (isPlainText(part) ? part.text : JSON.stringify(part))).join("");
}
