/** The one migration from stored format 1. It runs inside the caller's transaction, and reads each old table once. */

import { setImmediate as nextTurn } from "node:timers/promises";
import sql, { raw } from "sql-template-tag";
import type { LogEvent } from "../../engine/records/event.ts";
import { affectedBy } from "../../engine/records/event.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { RowWrite } from "../../engine/storage.ts";
import { ErrandError } from "../../protocol/errors.ts";
import type { Logger } from "../../telemetry/log.ts";
import type { Queries } from "../database.ts";
import { addEvents, MAX_ROW_LENGTH } from "../event-rows.ts";
import { keyOf } from "../keys.ts";
import { RowWrites } from "../row-writes.ts";
import type { Table } from "../schema.ts";
import { FORMAT, insertInto, UNINDEXED_EVENTS } from "../schema.ts";
import { secretRow } from "../secrets.ts";
import { addRecord, auditRow, replyRow } from "../task-rows.ts";
import { convertAuditRow, convertJournalEntry, convertTask, convertWebhook } from "./format-1.ts";

/** Rows are written when their text is this long, so that memory stays flat. */
const CHUNK_SIZE = 2 * 1024 * 1024;
const REPORT_EVERY_MS = 2000;

const OLD_TABLES = [
  "tasks",
  "events",
  "journal",
  "trail",
  "replies",
  "receipts",
  "webhooks",
  "outbox",
  "secrets",
  "costs",
];
const OLD_INDEXES =
  `tasks_by_state tasks_by_owner tasks_by_context tasks_unfinished tasks_ready tasks_waking tasks_finished tasks_held
  tasks_awaiting tasks_asking tasks_of_agent tasks_of_caller tasks_of_user tasks_in_state events_turns replies_by_context replies_by_age
  receipts_by_expiry webhooks_due webhooks_dead secrets_by_key costs_by_tenant`.split(/\s+/);

interface MigrationSession extends Queries {
  /** Creates the tables of format 2. */
  schema: string;
  /** Queries for the columns `task`, `position` and `body`, in that order, and the name of the column with a webhook's id. */
  source: Record<"events" | "journal" | "trail" | "webhookKey", string>;
  exec(text: string): Promise<void>;
  /** The rows of a query that has a column `body`, a few at a time. */
  scan<Row>(select: string): Iterable<Row> | AsyncIterable<Row>;
  write(rows: RowWrites): Promise<void>;
}

interface Old {
  task: string;
  position: number;
  body: string;
}

export async function migrateFromFormat1(log: Logger, session: MigrationSession): Promise<void> {
  const { exec, source } = session;
  for (const table of OLD_TABLES) await exec(`ALTER TABLE ${table} RENAME TO old_${table}`);
  for (const index of OLD_INDEXES) await exec(`DROP INDEX IF EXISTS ${index}`);
  await exec(session.schema);
  const counts = OLD_TABLES.map((table) => (table === "receipts" ? "0" : `(SELECT count(*) FROM old_${table})`));
  const [{ total = 0 } = {}] = await session.all<{ total: number }>(raw(`SELECT ${counts.join(" + ")} AS total`));
  const copier = new Copier(session, log, total);
  const insert = (
    table: Table,
    convert: (old: Old & Record<string, string | number | null>) => RowWrite[1],
  ): Converter => {
    const statement = insertInto(table);
    return (old, rows) => rows.add(statement, convert(old as Parameters<typeof convert>[0]));
  };

  const resumes = await copyEvents(copier, source.events);
  await copier.copy("SELECT id AS task, record AS body FROM old_tasks ORDER BY id", async ({ task, body }, rows) => {
    const configs = body.includes('"webhooks":')
      ? await session.all<Old>(sql`SELECT record AS body FROM old_webhooks WHERE task_id = ${task}`)
      : [];
    addRecord(
      rows,
      convertTask(body, { resume: resumes.get(task), webhooks: configs.map((old) => convertWebhook(old.body)) }),
    );
  });
  await copier.copy(
    source.journal,
    insert("journal", ({ task, position, body }) => [task, position, convertJournalEntry(body)]),
  );
  await copier.copy(
    source.trail,
    insert("audit_log", ({ task, body }) => auditRow(task, convertAuditRow(body))),
  );
  await copier.copy(
    "SELECT record AS body, id AS task FROM old_replies ORDER BY id",
    insert("replies", ({ body }) => replyRow(JSON.parse(body))),
  );
  await copier.copy(
    "SELECT record AS body, task_id AS task FROM old_secrets ORDER BY 1",
    insert("secrets", ({ body }) => secretRow(JSON.parse(body))),
  );
  await copier.copy(
    `SELECT old_webhooks.record AS body, task_id AS task, due_at, tenant_key || ' ' || caller_key AS caller
     FROM old_webhooks JOIN tasks ON tasks.id = task_id ORDER BY 1`,
    insert("webhooks", ({ body, due_at = null, caller }) => {
      const webhook = { ...convertWebhook(body), caller: String(caller) };
      const { taskId, id, revision, destination, deadAt = null } = webhook;
      return [taskId, keyOf(id), revision, keyOf([destination, caller]), due_at, deadAt, JSON.stringify(webhook)];
    }),
  );
  await copier.copy(
    `SELECT task_id AS task, seq AS position, record AS body FROM old_outbox JOIN old_webhooks USING (task_id, ${source.webhookKey})
     ORDER BY task_id, ${source.webhookKey}, seq`,
    insert("outbox", ({ task, position, body }) => [task, keyOf(convertWebhook(body).id), position]),
  );
  await copier.copy(
    "SELECT task_id AS task, unit, at, amount, record AS body FROM old_costs JOIN old_tasks ON id = task_id ORDER BY task_id, unit",
    insert("costs", ({ task, unit = "", at = 0, amount = 0, body }) => [
      task,
      unit,
      keyOf(JSON.parse(body).caller.tenant),
      at,
      amount,
    ]),
  );
  await exec("INSERT INTO idempotency SELECT key, outcome_id, expires_at FROM old_receipts");
  for (const table of OLD_TABLES) await exec(`DROP TABLE old_${table}`);
  copier.report();
}

/**
 * Format 1 had a row for each event, and recorded a resume only in the successor's first event. So this also returns
 * the resume links.
 */
async function copyEvents(copier: Copier, select: string): Promise<Map<string, TaskRecord["resume"]>> {
  const resumes = new Map<string, TaskRecord["resume"]>();
  let run = { task: "", events: [] as LogEvent[], size: 0 };
  const add: Converter = ({ task, body }, rows) => {
    const event: LogEvent = JSON.parse(body);
    const from = event.update.task?.metadata?.resumedFrom;
    if (typeof from === "string") {
      resumes.set(task, { ...resumes.get(task), from });
      resumes.set(from, { ...resumes.get(from), as: task });
    }
    // Each row holds one kind of event, so that a read can skip rows.
    const [first] = run.events;
    if (
      task !== run.task ||
      run.size >= MAX_ROW_LENGTH ||
      (first && event.seq > UNINDEXED_EVENTS && affectedBy(event) !== affectedBy(first))
    ) {
      addEvents(rows, run.task, run.events);
      run = { task, events: [], size: 0 };
    }
    run.events.push(event);
    run.size += body.length;
  };
  await copier.copy(select, add, (rows) => addEvents(rows, run.task, run.events));
  return resumes;
}

type Converter = (old: Old, rows: RowWrites) => unknown;

/** Copies rows in chunks, and logs its progress. */
class Copier {
  readonly #session: MigrationSession;
  readonly #log: Logger;
  readonly #total: number;
  #done = 0;
  #reportedAt = 0;

  constructor(session: MigrationSession, log: Logger, total: number) {
    this.#session = session;
    this.#log = log;
    this.#total = total;
    this.report();
  }

  async copy(select: string, convert: Converter, atEnd?: (rows: RowWrites) => void): Promise<void> {
    let rows = new RowWrites();
    for await (const old of this.#session.scan<Old>(select)) {
      try {
        await convert(old, rows);
      } catch (error) {
        if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error;
        // The error is dropped, because a JSON parser's message quotes the content.
        const row = `A row of ${old.task} in the table ${/FROM old_(\w+)/.exec(select)?.[1]}`;
        const fix = "The store is unchanged. Restore that row from a backup or delete it, and start again.";
        throw new ErrandError("STORE_UNREADABLE", `${row} is damaged, so the store cannot be migrated. ${fix}`);
      }
      this.#done++;
      if (rows.size < CHUNK_SIZE) continue;
      await this.#session.write(rows);
      rows = new RowWrites();
      if (performance.now() - this.#reportedAt >= REPORT_EVERY_MS) this.report();
      // Lets the log be written.
      await nextTurn();
    }
    atEnd?.(rows);
    await this.#session.write(rows);
  }

  report(): void {
    const percent = this.#total === 0 ? 100 : Math.floor((100 * this.#done) / this.#total);
    this.#log.info({ rows: this.#done, of: this.#total }, `Migrating the store to format ${FORMAT}: ${percent}%`);
    this.#reportedAt = performance.now();
  }
}
