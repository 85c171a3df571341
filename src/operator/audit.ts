/** Reads and exports the audit log: who did what to a task. */

import { setImmediate as nextTurn } from "node:timers/promises";
import { validate as isUuid } from "uuid";
import { maskedValue } from "../engine/masked-json.ts";
import { type ActionEntry, isAction } from "../engine/records/audit.ts";
import type { ReplyRecord, TaskRecord } from "../engine/records/task.ts";
import { taskNotFound } from "../engine/records/task.ts";
import type { TaskReader } from "../engine/repository/task-reader.ts";
import { ifDamaged } from "../engine/storage.ts";
import { actorOf } from "../engine/transitions/audit.ts";
import { withLinksHidden } from "../features/credentials/links.ts";
import { type Cost, plus } from "../protocol/delegation.ts";
import { isPlaceholder } from "../store/placeholder.ts";
import type { AuditEntryView, AuditEvent } from "./audit-views.ts";
import { entriesOf } from "./erased.ts";
import { operatorIn } from "./identity.ts";
import type { Overview } from "./queries.ts";
import { batchesOf, type Filter, searchFor } from "./search.ts";
import { delegationOf, delegationsOf, iso, summaryOf } from "./summaries.ts";
import type { Selection } from "./task-query.ts";
import { isOfTasksOnly } from "./task-query.ts";

const MAX_DESCENDANTS = 500;

/** The audit of a task, with what people did directly to its descendants. For an erased task, that of its record. */
export async function findAudit(tasks: TaskReader, overview: Overview, id: string): Promise<AuditEntryView[]> {
  const task = await tasks.find(id);
  if (task) return interleaved(await readAudit(overview, task), await readDescendants(tasks, overview, task));
  const [erased] = isUuid(id) ? await overview.erased({ id, limit: 1 }) : [];
  if (!erased) throw taskNotFound(id);
  return entriesOf(erased);
}

/** Who has seen the start of its input in a list. An erased task has no such entries. */
export async function findPreviewReads(tasks: TaskReader, overview: Overview, id: string): Promise<AuditEntryView[]> {
  const task = await tasks.find(id);
  return task ? readPreviews(overview, task) : [];
}

async function readPreviews(overview: Overview, task: TaskRecord): Promise<AuditEntryView[]> {
  return (await overview.previewReads(task.id)).map(({ at, operator }) =>
    entryOf(task, at, { event: "content-read", by: operatorIn(task.caller.tenant, operator), what: "preview" }),
  );
}

/** Leaves out what a parent passed down, because that is in the parent's own audit. */
async function readDescendants(tasks: TaskReader, overview: Overview, top: TaskRecord): Promise<AuditEntryView[]> {
  const found: AuditEntryView[] = [];
  const queue = [top];
  let room = MAX_DESCENDANTS;
  for (const task of queue) {
    const auditLog = await overview.auditLog(task.id, "action");
    for (const { at, entries } of task === top ? [] : auditLog) {
      const direct = entries.filter(isAction).filter((entry) => isDirect(entry, task));
      found.push(...direct.map((entry) => entryOf(task, at, eventOf(entry))));
    }
    for (const { childId } of delegationsOf(task, auditLog).map(({ delegation }) => delegation)) {
      if (childId === undefined || room-- <= 0) continue;
      const child = await tasks.find(childId).catch(ifDamaged(undefined));
      // Both must name each other, because an agent can claim any id.
      if (child?.chain?.parent?.taskId === task.id && !queue.some(({ id }) => id === childId)) queue.push(child);
    }
  }
  return found.sort((a, b) => a.at.localeCompare(b.at));
}

function isDirect(entry: ActionEntry, { caller }: TaskRecord): boolean {
  if (!("by" in entry) || !entry.by || entry.kind === "content-read" || entry.kind === "resumed") return false;
  return entry.by.operator === true || entry.by.link === true || entry.by.subject !== caller.subject;
}

/** Keeps the order of `own`, in which entries of one instant are already in the order that they happened. */
function interleaved(own: AuditEntryView[], others: AuditEntryView[]): AuditEntryView[] {
  const all: AuditEntryView[] = [];
  let next = 0;
  for (const entry of own) {
    for (let other = others[next]; other && other.at < entry.at; other = others[++next]) all.push(other);
    all.push(entry);
  }
  return [...all, ...others.slice(next)];
}

/** What the task has spent itself, and has paid to children on other servers, which have no lines here. */
function ownCostOf({ features: { costs: { own, paid = [] } = {} } }: TaskRecord): Cost | undefined {
  return paid.reduce((sum: Cost | undefined, { cost }) => plus(sum ?? {}, cost), own);
}

/** The first and the last event come from the record, and the rest from the audit log. */
async function readAudit(overview: Overview, task: TaskRecord): Promise<AuditEntryView[]> {
  const { caller: by, skill, messageId, parentTaskId, state, statusText, cost: totalCost } = summaryOf(task);
  const events: [at: number, AuditEvent][] = [
    [task.createdAt, { event: "accepted", by, skill, messageId, parentTaskId }],
  ];
  for (const { at, entries } of await overview.auditLog(task.id, "action")) {
    for (const entry of entries.filter(isAction)) events.push([at, eventOf(entry)]);
  }
  if (task.finishedAt !== undefined) {
    const reason = state === "TASK_STATE_COMPLETED" ? undefined : statusText;
    const later = events.findIndex(([at], index) => index > 0 && at > (task.finishedAt ?? 0));
    const ended: AuditEvent = { event: "ended", state, reason, cost: ownCostOf(task), totalCost };
    events.splice(later < 0 ? events.length : later, 0, [task.finishedAt, ended]);
  }
  return events.map(([at, event]) => entryOf(task, at, event));
}

/** Yields the entries task by task, newest first. Direct replies follow, and then erased records. */
export async function* exportAudit(overview: Overview, filter: Filter): AsyncGenerator<AuditEntryView[]> {
  const search = await searchFor(overview, filter);
  for await (const tasks of batchesOf((page) => overview.tasks(page), search)) {
    for (const task of tasks) {
      const read = async (): Promise<AuditEntryView[]> =>
        interleaved(await readAudit(overview, task), await readPreviews(overview, task));
      yield isPlaceholder(task) ? [damaged(task)] : await read().catch(ifDamaged([damaged(task)]));
    }
    await nextTurn();
  }
  if (isOfTasksOnly(filter)) return;
  if (!search.state && !search.ids) yield* exportReplies(overview, search);
  // An erased record has no caller, and no id except its own, so other filters cannot match it.
  const id = filter.id?.toLowerCase();
  if (filter.caller === undefined && (id === undefined || isUuid(id))) yield* exportErased(overview, { ...search, id });
}

async function* exportErased(
  overview: Overview,
  { id, agent, tenant, state, from, before }: Selection,
): AsyncGenerator<AuditEntryView[]> {
  for await (const records of batchesOf((page) => overview.erased(page), { id, agent, tenant, from, before })) {
    yield records.filter(({ ended }) => !state || ended?.state === state).flatMap(entriesOf);
    await nextTurn();
  }
}

async function* exportReplies(overview: Overview, search: Selection): AsyncGenerator<AuditEntryView[]> {
  for await (const replies of batchesOf((page) => overview.replies(page), search)) {
    yield replies.map((reply) => {
      if (isPlaceholder(reply)) return damaged(reply);
      const { caller, skill, request, createdAt } = reply;
      return entryOf(reply, createdAt, { event: "replied", by: actorOf(caller), skill, messageId: request.messageId });
    });
    await nextTurn();
  }
}

/** An export that left it out would look complete. */
function damaged(record: TaskRecord | ReplyRecord): AuditEntryView {
  return entryOf(record, record.createdAt, { event: "damaged" });
}

function entryOf(
  { id: taskId, contextId, agent }: TaskRecord | ReplyRecord,
  at: number,
  event: AuditEvent,
): AuditEntryView {
  return { at: iso(at), taskId, contextId, agent, ...maskedValue(withLinksHidden(event)) };
}

function eventOf(entry: ActionEntry): AuditEvent {
  if ("local" in entry) return { event: entry.kind, delegationId: entry.id, delegation: delegationOf(entry) };
  const { kind, ...rest } = entry;
  return { event: kind, ...rest } as AuditEvent;
}
