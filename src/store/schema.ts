/** The one logical schema of stored format 2. Each database adds a few tables and indexes of its own. */
import { AFFECTS } from "../engine/records/event.ts";
import type { BulkStatement } from "../engine/storage.ts";

export const FORMAT = 2;

/** Events up to this number are found by their key alone, so a short task is in no further index. */
export const UNINDEXED_EVENTS = 64;

const ORIGIN =
  "id text, agent text, owner_key text, context_key text, tenant_key text, caller_key text, user_key text?";

/**
 * For each table: how many of the first columns are its primary key, and the columns. A `?` allows NULL. A `…_key` is text
 * from outside, as `keyOf` gives it. JSON is kept as text, because `jsonb` refuses a NUL and a lone surrogate.
 */
export const TABLES = {
  tasks: [
    1,
    `${ORIGIN}, skill_key text, parent_id text?,
     message_hash bigint, request_hash bigint?, trace_hash bigint?, parent_hash bigint?, status_hash bigint?,
     version_key text, state text, status_at bigint, ready_at bigint?, wake_at bigint?, finished_at bigint?,
     held integer, awaited_key text?, answer_by bigint?, cause_key text?, resumed integer, runner text?, epoch integer,
     version integer, journal_length integer, record text`,
  ],
  task_rows: [3, "task_id text, kind text, number integer, body text"],
  // A row is a run of events, and `seq` is the number of its last one.
  events: [2, "task_id text, seq integer, affects integer, size integer, body text"],
  journal: [2, "task_id text, position integer, body text"],
  audit_log: [2, "task_id text, version integer, level integer, body text"],
  replies: [1, `${ORIGIN}, created_at bigint, record text`],
  idempotency: [1, "key text, outcome_id text, expires_at bigint"],
  webhooks: [
    2,
    "task_id text, webhook_key text, revision integer, queue_key text, due_at bigint?, dead_at bigint?, record text",
  ],
  outbox: [3, "task_id text, webhook_key text, seq integer"],
  secrets: [2, "task_id text, name_key text, key_id text, record text"],
  costs: [2, "task_id text, unit text, tenant_key text, at bigint, amount float8"],
  memory: [3, "context_key text, owner_key text, key text, value text"],
  // Events and corrections that their task has not read.
  inbox: [2, "task_id text, number integer, body text"],
  // For a task that resumes others and has their event URLs: the task that those name.
  origins: [1, "task_id text, first_id text"],
  // A place in the queue of a limit. See `features/flow-control/slot-rows.ts`.
  slots: [
    3,
    `task_id text, ticket text, limit_key text, capacity bigint, is_rate integer, other_key text, other_capacity bigint,
     next_key text?, arrival text, wait text, stage integer, since bigint, ends_at bigint?`,
  ],
  // See `files/file-rows.ts`. A holder is a task or a reply.
  files: [
    1,
    "id text, tenant_key text, user_key text, state text, size bigint, sha256 text, held_until bigint, check_at bigint, record text",
  ],
  file_refs: [2, "holder_id text, file_id text"],
  // The server's own numbers, such as a schedule's last tick.
  marks: [1, "key text, value bigint"],
  erased: [1, "id text, agent text, tenant_key text, erased_at bigint, record text"],
  // See `operator/bulk/job-rows.ts`.
  bulk_jobs: [1, "id text, created_at bigint, record text"],
  bulk_items: [
    3,
    "job_id text, task_id text, webhook_key text, agent text?, mark bigint, leased_until bigint, outcome text?, reason text?",
  ],
  // See `operator/previews-read.ts`.
  preview_reads: [2, "task_id text, operator_key text, record text"],
  damaged: [1, "task_id text, part text, found_at bigint"],
  rate_windows: [1, "key text, count bigint, ends_at bigint"],
} satisfies Record<string, [keyLength: number, columns: string]>;

export type Table = keyof typeof TABLES;

/** The rows of these tables are deleted with their task. */
export const TASK_TABLES: readonly Table[] = [
  "task_rows",
  "events",
  "journal",
  "audit_log",
  "webhooks",
  "outbox",
  "secrets",
  "inbox",
  "origins",
  "preview_reads",
  "damaged",
];

/** The columns that hold the hash of an id which an operator may search for. */
export const ID_HASHES = ["message_hash", "request_hash", "status_hash", "parent_hash", "trace_hash"];

/** The last 8 characters of a task's id, which the console shows. */
export const SHORT_ID = "substr(id, 29)";

/** The operator's lists and totals read this index alone. */
export function stateIndex(moreColumns: readonly string[] = []): string {
  const columns = ["state, id", ...moreColumns, "agent, caller_key, user_key, tenant_key, version_key, parent_id"];
  return `CREATE INDEX tasks_in_state ON tasks (${columns.join(", ")}) WHERE ready_at IS NULL;`;
}

export const INDEXES = `
  CREATE INDEX tasks_by_context ON tasks (context_key, owner_key, id);
  CREATE INDEX tasks_ready      ON tasks (ready_at)      WHERE ready_at IS NOT NULL;
  CREATE INDEX tasks_waking     ON tasks (wake_at)       WHERE wake_at IS NOT NULL;
  CREATE INDEX tasks_finished   ON tasks (finished_at)   WHERE finished_at IS NOT NULL;
  CREATE INDEX tasks_held       ON tasks (id)            WHERE held = 1;
  CREATE INDEX tasks_awaiting   ON tasks (awaited_key)   WHERE awaited_key IS NOT NULL;
  CREATE INDEX tasks_of_parent  ON tasks (parent_id, id) WHERE parent_id IS NOT NULL;
  CREATE INDEX tasks_asking     ON tasks (answer_by, id) WHERE answer_by IS NOT NULL;

  -- The operator's. A task enters them only when it pauses or ends. Until then it is found through tasks_ready.
  CREATE INDEX tasks_of_agent  ON tasks (agent, id)                             WHERE ready_at IS NULL;
  CREATE INDEX tasks_of_caller ON tasks (caller_key, id, tenant_key, agent)     WHERE ready_at IS NULL;
  CREATE INDEX tasks_of_user   ON tasks (user_key, id, tenant_key, agent)       WHERE ready_at IS NULL AND user_key IS NOT NULL;
  CREATE INDEX tasks_failed    ON tasks (cause_key, id, state, resumed, finished_at, agent, caller_key, user_key, tenant_key, version_key, parent_id)
    WHERE cause_key IS NOT NULL;
  CREATE INDEX tasks_paused    ON tasks (agent, version_key, id)                WHERE ready_at IS NULL AND finished_at IS NULL;

  CREATE INDEX events_content ON events (task_id, seq) WHERE seq > ${UNINDEXED_EVENTS} AND (affects & ${AFFECTS.content}) > 0;
  CREATE INDEX events_history ON events (task_id, seq) WHERE seq > ${UNINDEXED_EVENTS} AND (affects & ${AFFECTS.history}) > 0;

  CREATE INDEX replies_by_context    ON replies (context_key, owner_key, id);
  CREATE INDEX replies_by_age        ON replies (created_at);
  CREATE INDEX idempotency_by_expiry ON idempotency (expires_at);
  CREATE INDEX webhooks_due          ON webhooks (queue_key, due_at) WHERE due_at IS NOT NULL;
  CREATE INDEX webhooks_dead         ON webhooks (dead_at) WHERE dead_at IS NOT NULL;
  CREATE INDEX secrets_by_key        ON secrets (key_id);
  CREATE INDEX costs_by_tenant       ON costs (tenant_key, at, unit, amount);
  CREATE INDEX origins_by_first      ON origins (first_id, task_id);
  CREATE INDEX slots_in_order        ON slots (stage, limit_key, arrival);
  CREATE INDEX files_to_check        ON files (check_at);
  CREATE INDEX files_of_user         ON files (user_key, tenant_key);
  CREATE INDEX file_refs_by_file     ON file_refs (file_id);
  CREATE INDEX bulk_items_pending    ON bulk_items (job_id, task_id) WHERE outcome IS NULL;
  CREATE INDEX slots_by_other        ON slots (stage, limit_key, other_key, arrival);
  CREATE INDEX erased_by_age         ON erased (erased_at);
`;

interface Column {
  name: string;
  type: string;
  nullable: boolean;
}

const parsedColumns = new Map<string, readonly Column[]>();

export function columnsIn(columns: string): readonly Column[] {
  const parsed =
    parsedColumns.get(columns) ??
    Array.from(columns.matchAll(/(\w+) (\w+)(\??)/g), ([, name = "", type = "", mark]) => ({
      name,
      type,
      nullable: mark === "?",
    }));
  parsedColumns.set(columns, parsed);
  return parsed;
}

/** `typeOf` gives the database's own name for a type, and `options` what follows a table's columns. */
export function createTables(typeOf: (type: string) => string, options: (table: Table) => string): string {
  const statements = Object.entries(TABLES).map(([table, [keyLength, declared]]) => {
    const columns = columnsIn(declared);
    const lines = columns.map(({ name, type, nullable }) => `${name} ${typeOf(type)}${nullable ? "" : " NOT NULL"}`);
    const key = columns.slice(0, keyLength).map(({ name }) => name);
    return `CREATE TABLE ${table} (${lines.join(", ")}, PRIMARY KEY (${key})) ${options(table as Table)};`;
  });
  return statements.join("\n");
}

export function insertInto(table: Table): BulkStatement {
  return { columns: TABLES[table][1], sql: `INSERT INTO ${table} SELECT given.* FROM given` };
}

/** A row replaces the one that has its key, if that meets `condition`. */
export function upsertInto(table: Table, condition = "true"): BulkStatement {
  const [keyLength, columns] = TABLES[table];
  const names = columnsIn(columns).map(({ name }) => name);
  const updates = names.slice(keyLength).map((name) => `${name} = excluded.${name}`);
  const sql = `${insertInto(table).sql} ON CONFLICT (${names.slice(0, keyLength)}) DO UPDATE SET ${updates} WHERE ${condition}`;
  return { columns, keyLength, sql };
}

/** Its rows are primary keys. */
export function deleteFrom(table: Table): BulkStatement {
  const key = columnsIn(TABLES[table][1]).slice(0, TABLES[table][0]);
  const matches = key.map(({ name }) => `${table}.${name} = given.${name}`);
  return {
    columns: key.map(({ name, type }) => `${name} ${type}`).join(", "),
    sql: `DELETE FROM ${table} USING given WHERE ${matches.join(" AND ")}`,
  };
}
