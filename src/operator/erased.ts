/** The record that an erasure leaves, and its entries in the audit. */

import type { AuditRow } from "../engine/records/audit.ts";
import type { ReplyRecord, TaskRecord } from "../engine/records/task.ts";
import type { ErasedEntry, ErasedEvent } from "./audit-views.ts";
import type { ErasedRecord } from "./erased-record.ts";
import { operatorIn } from "./identity.ts";
import { iso } from "./summaries.ts";

type Eraser = Pick<ErasedRecord, "erasedAt" | "operator" | "verified">;

export function erasedReply({ id, agent, caller, createdAt }: ReplyRecord | TaskRecord, by: Eraser): ErasedRecord {
  return { id, agent, tenant: caller.tenant, createdAt, answers: [], ...by };
}

export function erasedTask(task: TaskRecord, auditLog: readonly AuditRow[], by: Eraser): ErasedRecord {
  const answers = auditLog.flatMap(({ at, entries }) =>
    entries.flatMap((entry): ErasedRecord["answers"] => {
      if (entry.kind !== "answered") return [];
      const { kind } = entry.question;
      // An answer to a credential request is in the audit log only if it declines.
      return [
        { at, kind, approved: entry.approved, declined: (kind === "auth" && entry.answer.length > 0) || undefined },
      ];
    }),
  );
  return { ...erasedReply(task, by), answers, ended: { at: task.finishedAt ?? by.erasedAt, state: task.status.state } };
}

export function entriesOf(record: ErasedRecord): ErasedEntry[] {
  const { id: taskId, agent, tenant, createdAt, answers, ended, erasedAt, operator: name, verified } = record;
  const entry = (at: number, event: ErasedEvent): ErasedEntry => ({
    at: iso(at),
    taskId,
    agent,
    erased: true,
    ...event,
  });
  return [
    entry(createdAt, { event: ended ? "accepted" : "replied" }),
    ...answers.map(({ at, kind, ...verdict }) => entry(at, { event: "answered", question: { kind }, ...verdict })),
    ...(ended ? [entry(ended.at, { event: "ended", state: ended.state })] : []),
    entry(erasedAt, { event: "erased", by: operatorIn(tenant, { name, verified }) }),
  ];
}
