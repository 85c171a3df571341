/** Reads the task that is to be run again. */

import { reading } from "../../engine/memory/budget.ts";
import { readWholeJournal } from "../../engine/read/read-journal.ts";
import type { JournalEntry } from "../../engine/records/journal.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { type History, readHistory } from "../../engine/run/history.ts";
import { ifDamaged } from "../../engine/storage.ts";
import { A2AError } from "../../protocol/errors.ts";
import type { ServiceEnvironment } from "../../service/environment.ts";
import { auditEntries } from "../step-attempts.ts";

export interface Original {
  task: TaskRecord;
  entries: JournalEntry[];
  history: History;
  /** The keys of the operations that began, with or without a result. */
  begun: Set<string>;
  /** The ids of the tasks whose results it has copied. */
  earlierIds: string[];
}

export async function readOriginal({ tasks, store }: ServiceEnvironment, task: TaskRecord): Promise<Original> {
  const entries = await reading(undefined, (memory) => readWholeJournal(tasks, task, memory));
  const history = readHistory(entries);
  const { results, calls, resumptions, start } = history;
  const logged = [...calls].flatMap(([key, { position }]) => (position === undefined ? [] : key));
  const begun = new Set([...results.map(({ key }) => key), ...logged]);
  // A step that a cancel or a crash has cut short may be in the audit log alone.
  for await (const page of auditEntries(store, task))
    for (const entry of page) if (entry.kind === "began" || entry.kind === "tried") begun.add(entry.key);
  const earlierIds = [...(start.rerun?.earlierIds ?? []), ...resumptions.map(({ from }) => from)];
  return { task, entries, history, begun, earlierIds };
}

/** The tasks that this one repeats, as far as the store still has them. They may have got further than it did. */
export async function* readRepeated(env: ServiceEnvironment, { history }: Original): AsyncGenerator<Original> {
  for (const id of history.start.rerun?.earlierIds ?? []) {
    const earlier = await env.tasks
      .find(id)
      .then((task) => task && readOriginal(env, task))
      .catch(ifDamaged(undefined));
    if (earlier) yield earlier;
  }
}

export function refusal({ id: taskId }: TaskRecord, why: string): A2AError {
  return new A2AError("UNSUPPORTED_OPERATION", `The task cannot be run again: ${why}.`, { metadata: { taskId } });
}
