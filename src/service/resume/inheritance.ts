/** What a task inherits from the failed task that it resumes: the journal, the finished artifacts and the children. */

import { v5 as uuidFrom } from "uuid";
import type { ChildReport } from "../../agent/delegation-error.ts";
import { reading } from "../../engine/memory/budget.ts";
import { readWholeJournal } from "../../engine/read/read-journal.ts";
import { readTask } from "../../engine/read/read-task.ts";
import { readWritten } from "../../engine/read/read-written.ts";
import type { EarlierChild, JournalEntry, Start } from "../../engine/records/journal.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { TaskReader } from "../../engine/repository/task-reader.ts";
import { readKey } from "../../engine/run/keys.ts";
import type { Inheritance } from "../../engine/transitions/lifecycle.ts";
import { compact, isObject } from "../../protocol/json.ts";
import type { Artifact } from "../../protocol/types.ts";

/** These errors mean that no agent accepted the message. */
const NEVER_TAKEN = ["UNREACHABLE", "UNKNOWN_AGENT", "CHILD_REFUSED", "DEPTH_EXCEEDED"];

export async function inheritFrom(
  tasks: TaskReader,
  failed: TaskRecord,
  byOperator: true | undefined,
): Promise<{ start: Start; inherited: Inheritance }> {
  const [[start, ...journal], { artifacts = [] }] = await reading(
    undefined,
    async (memory) =>
      [await readWholeJournal(tasks, failed, memory), await readTask(tasks, failed, 0, memory)] as const,
  );
  const written = await writtenBySuccesses(tasks, failed);
  const finished = new Set(journal.flatMap(artifactIdsIn));
  const cutShort = failed.crashes > 0 || failed.status.message?.metadata?.code === "TIMEOUT" || undefined;
  return {
    start: start?.value as unknown as Start,
    inherited: {
      resumption: compact({ from: failed.id, byOperator, cutShort, children: childrenOf(failed, journal) }),
      journal,
      artifacts: [...artifacts.filter(({ artifactId }) => finished.has(artifactId)), ...written],
      written: written.map(({ artifactId }) => artifactId),
      requesters: failed.chain?.requesters,
    },
  };
}

/** The artifacts that steps have written, less the chunks of those that did not succeed. */
async function writtenBySuccesses(tasks: TaskReader, failed: TaskRecord): Promise<Artifact[]> {
  const artifacts: Artifact[] = [];
  for (const [artifactId, { name, unfinished }] of Object.entries(failed.written ?? {})) {
    const [segment] = await readWritten(tasks, failed, artifactId, unfinished);
    if (segment) artifacts.push({ artifactId, name, parts: segment.parts });
  }
  return artifacts;
}

/** The child's report, if the entry is that of a delegation or of an answer to its child. */
export function reportIn({ key, value, error }: JournalEntry): ChildReport | undefined {
  const report = error ? error.details : value;
  const isOfChild = ["delegate", "answer"].includes(readKey(key).kind);
  return isOfChild && isObject(report) && typeof report.delegationId === "string"
    ? (report as unknown as ChildReport)
    : undefined;
}

/** The id of a finished artifact, or the ids of the artifacts that may have been relayed from a finished child. */
export function artifactIdsIn(entry: JournalEntry): unknown[] {
  const { kind } = readKey(entry.key);
  if (kind === "artifact") return [entry.value];
  if (kind === "file") return isObject(entry.value) ? [entry.value.artifactId] : [];
  const { task, delegationId = "" } = reportIn(entry) ?? {};
  return (task?.artifacts ?? []).map(({ artifactId }) => uuidFrom(Buffer.from(artifactId), delegationId));
}

/** The rows have the children that were open when the task failed. The journal has the others. */
function childrenOf(
  { id: parentId, children: rows }: TaskRecord,
  journal: readonly JournalEntry[],
): Record<string, EarlierChild> {
  const children: Record<string, EarlierChild> = {};
  for (const entry of journal) {
    const report = reportIn(entry);
    if (!report) continue;
    const { delegationId, task, cost = {}, childId = task?.id, contextId = task?.contextId, sent = true } = report;
    const untouched = childId === undefined && (!sent || NEVER_TAKEN.includes(String(entry.error?.code)));
    const hasResult = !entry.error && !("question" in report);
    if (untouched || hasResult) delete children[delegationId];
    else children[delegationId] = compact({ parentId, delegationId, childId, contextId, cost });
  }
  for (const [delegationId, { taskId: childId, contextId, cost, sentAt }] of rows.all()) {
    if ((childId ?? sentAt) !== undefined)
      children[delegationId] = compact({ parentId, delegationId, childId, contextId, cost });
  }
  return children;
}
