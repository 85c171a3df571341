/** Reads a task and the tasks below it, to save them as a test case. */
import { type Reservation, reading } from "../engine/memory/budget.ts";
import { readWholeJournal } from "../engine/read/read-journal.ts";
import type { AuditRow } from "../engine/records/audit.ts";
import type { JournalEntry } from "../engine/records/journal.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { readHistory } from "../engine/run/history.ts";
import { operationId } from "../engine/run/operation.ts";
import { withLinksHidden } from "../features/credentials/links.ts";
import { A2AError } from "../protocol/errors.ts";
import { reportIn } from "../service/resume/inheritance.ts";
import type { Runtime } from "../service/runtime.ts";
import { readCaseFiles } from "./case-files.ts";
import { secretMask } from "./case-secrets.ts";
import type { Overview } from "./queries.ts";
import { delegationsOf } from "./summaries.ts";
import { caseFileOf, type JournaledTask, messagesIn } from "./test-case.ts";

const MAX_TASKS = 100;

/** `onRead` is awaited for each task before its content is read. */
export function readTestCase(
  runtime: Runtime,
  overview: Overview,
  top: TaskRecord,
  onRead: (task: TaskRecord) => Promise<void>,
): Promise<string> {
  return reading(undefined, async (memory) => {
    const all = await readChain(runtime, overview, top, onRead, memory);
    const files = await readCaseFiles(runtime.env.files, messagesIn(all), memory);
    const mask = secretMask(process.env);
    return caseFileOf(all[0] as JournaledTask, all.slice(1), (value) => withLinksHidden(mask(value)), files);
  });
}

async function readChain(
  { tasks, env }: Runtime,
  overview: Overview,
  top: TaskRecord,
  onRead: (task: TaskRecord) => Promise<void>,
  memory: Reservation,
): Promise<JournaledTask[]> {
  const all: JournaledTask[] = [];
  const chain = [top];
  for (const task of chain) {
    await onRead(task);
    const journal = await readWholeJournal(env.store, task, memory);
    const auditLog = await overview.auditLog(task.id, "action");
    all.push({ task, journal, answeredByCode: task === top ? undefined : answeredByCode(journal, auditLog) });
    // A child whose result was inherited names an earlier task as its parent.
    const { start, resumptions } = readHistory(journal);
    const parents = [task.id, ...(start.rerun?.earlierIds ?? []), ...resumptions.map(({ from }) => from)];
    const own = delegationsOf(task, auditLog).map(({ delegation }) => delegation.childId);
    const inherited = journal.map((entry) => (entry.error ? undefined : reportIn(entry)?.task?.id));
    for (const id of new Set([...own, ...inherited])) {
      const child = id === undefined ? undefined : await tasks.find(id);
      if (child && parents.includes(child.chain?.parent?.taskId ?? "") && !chain.some((one) => one.id === id))
        chain.push(child);
      if (chain.length > MAX_TASKS)
        throw new A2AError(
          "UNSUPPORTED_OPERATION",
          `A case can hold ${MAX_TASKS} tasks. Save one of this task's children.`,
        );
    }
  }
  return all;
}

/** An answer that a person gave is relayed in their name. One from `onInput` has only an agent's. */
function answeredByCode(journal: readonly JournalEntry[], auditLog: readonly AuditRow[]): Set<string> {
  const speakers = new Map<string, string>();
  for (const entry of auditLog.flatMap(({ entries }) => entries))
    if (entry.kind === "answered") speakers.set(entry.question.id, entry.relayedFrom ?? entry.by.subject);
  const { firstTaskId } = readHistory(journal.slice(0, 1)).start;
  const keys = journal.map(({ key }) => key).filter((key) => /^(ask|approve):/.test(key));
  return new Set(keys.filter((key) => speakers.get(operationId(firstTaskId, key))?.startsWith("agent:")));
}
