/** Converts the records of stored format 1 to format 2. */
import type { AuditRow } from "../../engine/records/audit.ts";
import type { Child } from "../../engine/records/child.ts";
import { START_KEY } from "../../engine/records/journal.ts";
import type { StoredRow } from "../../engine/records/rows.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { Wait } from "../../engine/records/wait.ts";
import type { Change } from "../../engine/storage.ts";
import { isObject } from "../../protocol/json.ts";
import { isInterrupted } from "../../protocol/states.ts";
import type { TaskState } from "../../protocol/types.ts";

type Fields = Record<string, unknown>;

/** What the migration knows of a task from other tables. */
interface Related {
  resume?: TaskRecord["resume"];
  webhooks: Webhook[];
}

/** Format 1 kept a task's waits, its children and the state of every feature in the one record. */
export function convertTask(json: string, { resume, webhooks }: Related): Omit<Change, "events"> {
  const { waits, hops, chain, spell: _, ...fields } = JSON.parse(json) as Fields;
  const {
    cost,
    ownCost,
    paid,
    costCount,
    credentials,
    webhooks: configs,
    turn,
    form,
    ringAt,
    leftovers,
    ...core
  } = fields;
  const waitRows = rowsOf<Wait>(waits, (wait) => renamed(wait, { hopId: "delegationId" }));
  const waitKeys = new Map(waitRows.map(({ key, row }) => [row.kind === "child" && row.delegationId, key]));
  const childRows = rowsOf<Child>(hops, (old) => ({
    ...renamed(old, {
      childId: "taskId",
      visited: "syncing",
      rung: "notified",
      doorbell: "callback",
      dialled: "requestOrigin",
      turn: "revision",
    }),
    waitKey: waitKeys.get(String(old.id)),
  }));
  const features = {
    costs:
      (cost ?? ownCost ?? costCount) === undefined ? undefined : { total: cost, own: ownCost, paid, calls: costCount },
    credentials,
    webhooks: (configs as Fields[] | undefined)?.map((config) => ({
      ...config,
      destination: webhooks.find(({ id }) => id === config.id)?.destination ?? "",
    })),
    turn,
    responseKind: responseKindOf(core as unknown as TaskRecord, form, childRows),
    notifyParentAt: ringAt,
    staleArtifacts: leftovers,
  };
  const task = { ...core, resume, chain: chain && renamed(chain as Fields, { hopId: "delegationId" }), features };
  return {
    task: task as unknown as TaskRecord,
    waits: waitRows,
    children: childRows,
    journal: [],
    audit: [],
    rows: [],
    at: 0,
  };
}

/** Format 1 stored the response kind for an executor, and derived it from the last child for a stand-in. */
function responseKindOf(
  { status, finishedAt, artifactBytes, stateMs }: TaskRecord,
  form: unknown,
  children: StoredRow<Child>[],
): unknown {
  const child = children.findLast(({ row }) => row.standIn)?.row as (Child & { closed?: string }) | undefined;
  if (!child) return form === "undecided" && finishedAt !== undefined ? undefined : form;
  const hasPaused = [status.state, ...Object.keys(stateMs ?? {})].some((state) => isInterrupted(state as TaskState));
  if (hasPaused || artifactBytes > 0 || child.taskId !== undefined) return undefined;
  if (finishedAt === undefined) return "undecided";
  return status.state === "TASK_STATE_COMPLETED" && child.closed === "replied" ? "message" : undefined;
}

export function convertJournalEntry(json: string): string {
  const entry = renamed(JSON.parse(json), { inherited: "unplaced" }) as Fields & { key: string; error?: Fields };
  if (entry.key === START_KEY)
    entry.value = renamed(entry.value as Fields, { origin: "firstTaskId", dialled: "requestOrigin" });
  if (/^(delegate|answer):/.test(entry.key)) {
    if (isObject(entry.value)) entry.value = renamed(entry.value, { hopId: "delegationId" });
  }
  // Any operation can record a DelegationError, such as a step that rethrows one.
  if (entry.error?.name === "DelegationError" && isObject(entry.error.details))
    entry.error.details = renamed(entry.error.details, { hopId: "delegationId" });
  return JSON.stringify(entry);
}

export function convertAuditRow(json: string): AuditRow {
  return renamed(JSON.parse(json), { notes: "entries" }) as unknown as AuditRow;
}

export function convertWebhook(json: string): Webhook {
  return renamed(JSON.parse(json), { dialled: "requestOrigin" }) as unknown as Webhook;
}

/** All that the migration reads of a webhook. */
interface Webhook {
  taskId: string;
  id: string;
  revision: number;
  destination: string;
  deadAt?: number;
}

function rowsOf<Row>(byKey: unknown, convert: (old: Fields) => Fields): StoredRow<Row>[] {
  const entries = Object.entries((byKey ?? {}) as Record<string, Fields>);
  return entries.map(([key, old], index) => ({ number: index + 1, key, row: convert(old) as Row }));
}

function renamed(fields: Fields, names: Record<string, string>): Fields {
  return Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [Object.hasOwn(names, name) ? names[name] : name, value]),
  );
}
