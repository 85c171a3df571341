/** Reads the attempts of a task's steps from its audit log, a few rows at a time. */

import sql from "sql-template-tag";
import type { AuditEntry, AuditRow } from "../engine/records/audit.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import type { Store } from "../store/store.ts";
import { modelCallOf } from "./step-values.ts";
import type { StepAttemptView } from "./step-views.ts";
import { iso } from "./summaries.ts";

const ROWS_PER_READ = 200;
const MAX_ATTEMPTS = 20;

export interface Attempts {
  /** The step's input, as JSON that may be cut. */
  input?: string;
  latest: StepAttemptView[];
  earlier: number;
}

/** `from` is the version after which to begin. */
export async function* auditEntries(
  { db }: Store,
  { id, version }: Pick<TaskRecord, "id" | "version">,
  from = 0,
): AsyncGenerator<AuditEntry[]> {
  for (let after = from; ; ) {
    const found = await db.all<{ body: string }>(
      sql`SELECT body FROM audit_log WHERE task_id = ${id} AND version > ${after} AND version <= ${version}
        ORDER BY version LIMIT ${ROWS_PER_READ}`,
    );
    const rows = db.quarantine.decode(id, "audit_log", () => found.map(({ body }): AuditRow => JSON.parse(body)));
    yield rows.flatMap(({ entries }) => entries);
    const last = rows[ROWS_PER_READ - 1];
    if (!last) return;
    after = last.version;
  }
}

export function withAttempt(
  known: Attempts | undefined,
  entry: AuditEntry & { kind: "began" | "tried" },
  hidesContent: boolean,
): Attempts {
  const attempts = known ?? { latest: [], earlier: 0 };
  const { latest } = attempts;
  const start = iso(entry.start);
  attempts.input = entry.input;
  if (latest.at(-1)?.start === start && latest.at(-1)?.end === undefined) latest.pop();
  if (entry.kind === "began") latest.push({ start });
  else {
    const { end, error: message, trace, model } = entry;
    const error = trace ?? (message === undefined ? undefined : { name: "Error", message });
    latest.push({ start, end: iso(end), error, model: model && modelCallOf(model, hidesContent) });
  }
  attempts.earlier += latest.splice(0, latest.length - MAX_ATTEMPTS).length;
  return attempts;
}
