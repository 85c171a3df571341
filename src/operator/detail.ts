/** One task as its operator sees it. */

import { maskedValue } from "../engine/masked-json.ts";
import type { AuditRow } from "../engine/records/audit.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { withLinksHidden } from "../features/credentials/links.ts";
import type { Webhook } from "../features/webhooks/records.ts";
import type { ServiceEnvironment } from "../service/environment.ts";
import { Diagnosis } from "./failure.ts";
import { questionsOf } from "./inbox.ts";
import { offersFor } from "./offers.ts";
import type { Overview } from "./queries.ts";
import { summaryOf } from "./summaries.ts";
import { timelineOf } from "./timeline.ts";
import type { TaskDetail, WebhookView } from "./views.ts";

const MAX_ROWS = 2000;

export async function readDetail(
  { outbox, agents }: ServiceEnvironment,
  overview: Overview,
  task: TaskRecord,
): Promise<TaskDetail> {
  const { auditLog, shortened } = await readAuditLog(overview, task);
  const found = await Promise.all(
    (task.features.webhooks ?? []).map(({ id }) => outbox.webhook({ taskId: task.id, id })),
  );
  const webhooks = found.filter((webhook) => webhook !== undefined);
  const diagnosis = new Diagnosis();
  for (const { entries } of auditLog) for (const entry of entries) diagnosis.add(entry);
  return {
    ...withLinksHidden(diagnosis.of(task)),
    task: summaryOf(task),
    timeline: maskedValue(withLinksHidden(timelineOf(task, auditLog, webhooks))),
    shortened,
    questions: questionsOf(task),
    webhooks: webhooks.map(viewOf),
    ...offersFor(task, agents.get(task.agent)),
  };
}

/** Leaves out rows that are newer than `task`, which may have changed since it was read. */
async function readAuditLog(
  overview: Overview,
  task: TaskRecord,
): Promise<{ auditLog: AuditRow[]; shortened: boolean }> {
  const latest = await overview.auditLog(task.id, "detail", MAX_ROWS + 1);
  const shortened = latest.length > MAX_ROWS;
  const outline = shortened ? await overview.auditLog(task.id, "outline") : [];
  const earlier = outline.filter(({ version }) => version < (latest[0]?.version ?? 0));
  return { auditLog: [...earlier, ...latest].filter(({ version }) => version <= task.version), shortened };
}

function viewOf({ id, destination, deadAt, dueAt, delivered = 0, error }: Webhook): WebhookView {
  const alive = dueAt > 0 ? "sending" : "idle";
  return { id, destination, state: deadAt === undefined ? alive : "dead", delivered, error };
}
