/** Reads a task and the tasks below it, to save them as a test case. */
import { reading } from "../engine/memory/budget.ts";
import { readWholeJournal } from "../engine/read/read-journal.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { withLinksHidden } from "../features/credentials/links.ts";
import { A2AError } from "../protocol/errors.ts";
import type { Runtime } from "../service/runtime.ts";
import { secretMask } from "./case-secrets.ts";
import type { Overview } from "./queries.ts";
import { delegationsOf } from "./summaries.ts";
import { caseFileOf, type JournaledTask } from "./test-case.ts";

const MAX_TASKS = 100;

/** `onRead` is awaited for each task before its content is read. */
export async function readTestCase(
  { tasks, env }: Runtime,
  overview: Overview,
  top: TaskRecord,
  onRead: (task: TaskRecord) => Promise<void>,
): Promise<string> {
  const chain = [top];
  for (const parent of chain) {
    for (const { delegation } of delegationsOf(parent, await overview.auditLog(parent.id, "action"))) {
      const child = delegation.childId === undefined ? undefined : await tasks.find(delegation.childId);
      if (child?.chain?.parent?.taskId === parent.id && !chain.some(({ id }) => id === child.id)) chain.push(child);
      if (chain.length > MAX_TASKS)
        throw new A2AError(
          "UNSUPPORTED_OPERATION",
          `A case can hold ${MAX_TASKS} tasks. Save one of this task's children.`,
        );
    }
  }
  for (const task of chain) await onRead(task);
  return reading(undefined, async (memory) => {
    const all: JournaledTask[] = [];
    for (const task of chain) all.push({ task, journal: await readWholeJournal(env.store, task, memory) });
    const mask = secretMask(process.env);
    return caseFileOf(all[0] as JournaledTask, all.slice(1), (value) => withLinksHidden(mask(value)));
  });
}
