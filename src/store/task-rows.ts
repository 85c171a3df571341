/** Records in the tables `tasks`, `task_rows` and `replies`, and what a change appends to `journal` and `audit_log`. */

import type { Sql } from "sql-template-tag";
import sql, { raw } from "sql-template-tag";
import type { AuditRow } from "../engine/records/audit.ts";
import { levelOf } from "../engine/records/audit.ts";
import type { Child } from "../engine/records/child.ts";
import { CHILD_INDEX } from "../engine/records/child.ts";
import type { RowChange } from "../engine/records/rows.ts";
import { CommittedRows } from "../engine/records/rows.ts";
import type { ReplyRecord, TaskRecord } from "../engine/records/task.ts";
import { copyRecord } from "../engine/records/task.ts";
import type { Wait } from "../engine/records/wait.ts";
import { WAIT_INDEX } from "../engine/records/wait.ts";
import type { BulkStatement, Change, RowWrite } from "../engine/storage.ts";
import { NO_CHILDREN, NO_WAITS } from "../engine/transaction.ts";
import type { Database, TaskSource } from "./database.ts";
import { keyOf, ownerKey, scopeKey, versionKey } from "./keys.ts";
import { placeholderFor } from "./placeholder.ts";
import type { RowWrites } from "./row-writes.ts";
import { columnsIn, deleteFrom, insertInto, upsertInto } from "./schema.ts";
import { causeKey, localParentId, originHashes, statusHash } from "./search-keys.ts";

const INSERT_TASK = insertInto("tasks");
export const INSERT_REPLY = insertInto("replies");
const INSERT_JOURNAL = insertInto("journal");
const INSERT_AUDIT = insertInto("audit_log");
const PUT_ROW = upsertInto("task_rows");
const DELETE_ROW = deleteFrom("task_rows");

const ALWAYS_SET = "runner text, epoch integer, version integer, journal_length integer, record text";
const INDEXED =
  "status_hash bigint, version_key text, state text, status_at bigint, ready_at bigint, wake_at bigint, finished_at bigint, held integer, awaited_key text, answer_by bigint, cause_key text, resumed integer";
// SQLite rewrites the index of every column that is set, changed or not. A step changes none of them.
const UPDATE_VERSION = updateTask("version integer, journal_length integer");
const UPDATE_RECORD = updateTask(ALWAYS_SET);
const UPDATE_TASK = updateTask(`${INDEXED}, ${ALWAYS_SET}`);

function updateTask(columns: string): BulkStatement {
  const updates = columnsIn(columns).map(({ name }) => `${name} = given.${name}`);
  const sql = `UPDATE tasks SET ${updates} FROM given WHERE tasks.id = given.id AND tasks.version = given.version - 1`;
  return { columns: `id text, ${columns}`, sql, checked: true };
}

/** Adds all of a change but its events. */
export function addRecord(rows: RowWrites, change: Omit<Change, "events">): void {
  const { task, before, journal, audit, at } = change;
  const { id, version } = task;
  if (change.journalOnly) rows.add(UPDATE_VERSION, [id, version, task.journalLength]);
  else addTaskRow(rows, task, before);
  for (const kind of ["waits", "children"] as const) {
    for (const { number, key, row } of change[kind]) {
      if (row) rows.add(PUT_ROW, [id, kind, number, JSON.stringify([kind, { number, key, row }])]);
      else rows.add(DELETE_ROW, [id, kind, number]);
    }
  }
  let position = task.journalLength - journal.length;
  for (const entry of journal)
    rows.add(INSERT_JOURNAL, [id, position++, JSON.stringify(entry.stashed ? { ...entry, value: undefined } : entry)]);
  if (audit.length > 0) rows.add(INSERT_AUDIT, auditRow(id, { version, at, entries: audit }));
  for (const [statement, values] of change.rows) rows.add(statement, values);
}

function addTaskRow(rows: RowWrites, task: TaskRecord, before: TaskRecord | undefined): void {
  const { id, claimed, runner = "", epoch, version, journalLength } = task;
  const rest = [claimed ? runner : null, epoch, version, journalLength, JSON.stringify(task)];
  const indexed = indexedValues(task);
  if (!before)
    rows.add(INSERT_TASK, [
      ...originOf(task),
      keyOf(task.skill),
      localParentId(task) ?? null,
      ...originHashes(task),
      ...indexed,
      ...rest,
    ]);
  else if (task.status === before.status && indexedValues(before).every((value, index) => value === indexed[index]))
    rows.add(UPDATE_RECORD, [id, ...rest]);
  else rows.add(UPDATE_TASK, [id, ...indexed, ...rest]);
}

export function auditRow(taskId: string, row: AuditRow): RowWrite[1] {
  return [taskId, row.version, levelOf(row.entries), JSON.stringify(row)];
}

export function replyRow(reply: ReplyRecord): RowWrite[1] {
  return [...originOf(reply), reply.createdAt, JSON.stringify(reply)];
}

function originOf(record: TaskRecord | ReplyRecord): RowWrite[1] {
  const { tenant, subject, onBehalfOf } = record.caller;
  const user = onBehalfOf === undefined ? null : keyOf(onBehalfOf);
  return [record.id, record.agent, ownerKey(record), keyOf(record.contextId), keyOf(tenant), keyOf(subject), user];
}

function indexedValues(task: TaskRecord): RowWrite[1] {
  const { status, readyAt = null, wakeAt = null, finishedAt = null, held, awaitedScope, answerBy = null } = task;
  const awaited = awaitedScope === undefined ? null : scopeKey(task, awaitedScope);
  return [
    statusHash(task),
    versionKey(task.agentVersion),
    status.state,
    Date.parse(status.timestamp),
    readyAt,
    wakeAt,
    finishedAt,
    Number(held !== undefined),
    awaited,
    answerBy,
    causeKey(task) ?? null,
    // A task that was run again needs no resume either.
    Number(task.resume?.as !== undefined || task.features.reruns !== undefined),
  ];
}

/** Chunks do not rewrite the record, so the events of a running task may go further than its `seq`. */
export const LAST_EVENT = raw(
  "CASE WHEN runner IS NOT NULL THEN (SELECT max(seq) FROM events WHERE task_id = tasks.id) END",
);
/** The columns `version` and `journal_length` are newer than the JSON after a commit that only added to the journal. */
const TASK_COLUMNS = sql`tasks.id, state, record, version, journal_length AS length, ${LAST_EVENT} AS seq, (SELECT string_agg(body, ',') FROM task_rows WHERE task_id = tasks.id) AS rows`;

interface TaskRow {
  id: string;
  state: string;
  record: string;
  version: number;
  length: number;
  seq: number | null;
  rows: string | null;
}

/** Throws unless the JSON has what every record has, and agrees with its columns. */
export function parseRecord({ id, state, record }: Pick<TaskRow, "id" | "state" | "record">): TaskRecord {
  const task = copyRecord(JSON.parse(record));
  const { agent, caller, contextId, skill, status, features, openArtifacts } = task;
  const isWhole =
    [agent, caller.tenant, caller.subject, contextId, skill, status.timestamp].every(
      (text) => typeof text === "string",
    ) &&
    [task.createdAt, task.seq, task.epoch, task.crashes, task.progressCount, task.artifactBytes].every(
      Number.isFinite,
    ) &&
    [caller.scopes, features, openArtifacts].every((value) => typeof value === "object");
  if (!isWhole || task.id !== id || status.state !== state) throw new TypeError("The record is not whole.");
  return task;
}

function taskOf({ tails, quarantine }: TaskSource, found: TaskRow): TaskRecord {
  const { id, version, length, seq, rows } = found;
  const task = quarantine.decode(id, "tasks", () => parseRecord(found));
  task.version = version;
  task.journalLength = length;
  task.seq = Math.max(task.seq, seq ?? 0, tails.get(id)?.seq ?? 0);
  quarantine.decode(id, "task_rows", () => {
    const stored: (["waits", RowChange<Wait>] | ["children", RowChange<Child>])[] = rows ? JSON.parse(`[${rows}]`) : [];
    const waits = stored.flatMap(([kind, row]) => (kind === "waits" ? row : []));
    const children = stored.flatMap(([kind, row]) => (kind === "children" ? row : []));
    task.waits = waits.length > 0 ? new CommittedRows(WAIT_INDEX, waits) : NO_WAITS;
    task.children = children.length > 0 ? new CommittedRows(CHILD_INDEX, children) : NO_CHILDREN;
  });
  return task;
}

/** `from` is the rest of the query, and must name the table `tasks`. Rejects if one of the tasks is damaged. */
export async function selectTasks(db: TaskSource, from: Sql): Promise<TaskRecord[]> {
  return (await db.all<TaskRow>(sql`SELECT ${TASK_COLUMNS} ${from}`)).map((row) => taskOf(db, row));
}

/** The same for a list. A damaged task gets a placeholder, so that the page keeps its length and its cursor. */
export async function selectListedTasks(db: TaskSource, from: Sql): Promise<TaskRecord[]> {
  const tasks: TaskRecord[] = [];
  for (const row of await db.all<TaskRow>(sql`SELECT ${TASK_COLUMNS} ${from}`)) {
    try {
      tasks.push(taskOf(db, row));
    } catch {
      tasks.push(...(await placeholderFor(db, row.id)));
    }
  }
  return tasks;
}

/** Lists the tasks whose ids the query `ids` gives, in this order. Only they are loaded, however many the query looks at. */
export function tasksAmong(db: Database, ids: Sql, order: string): Promise<TaskRecord[]> {
  return selectListedTasks(
    db,
    sql`FROM (${ids}) found CROSS JOIN tasks WHERE tasks.id = found.id ORDER BY ${raw(order)}`,
  );
}
