/** ListTasks (§3.1.4). */

import { closedSkills } from "../agent/scopes.ts";
import type { Reservation } from "../engine/memory/budget.ts";
import { reading } from "../engine/memory/budget.ts";
import { MAX_FOLD_SIZE } from "../engine/read/fold-limit.ts";
import { readTask, readTaskWithoutArtifacts } from "../engine/read/read-task.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { ifDamaged } from "../engine/storage.ts";
import { costOf } from "../features/budgets/costs.ts";
import { shownTo } from "../features/credentials/links.ts";
import type { Cost } from "../protocol/delegation.ts";
import { DELEGATION_EXTENSION } from "../protocol/delegation.ts";
import { invalidParams } from "../protocol/errors.ts";
import { limitHistory } from "../protocol/fold.ts";
import { describeLimit } from "../protocol/limits.ts";
import type { ListTasksRequest, ListTasksResponse, Task } from "../protocol/types.ts";
import { isPlaceholder } from "../store/placeholder.ts";
import type { TaskQuery } from "../store/store.ts";
import { type Call, ownerOf } from "./call.ts";
import type { ServiceEnvironment } from "./environment.ts";

const DEFAULT_PAGE_SIZE = 50;
/** A page ends early at this size, so that a hundred large tasks are never in memory together. */
const PAGE_BYTES = Math.min(32 * 1024 * 1024, MAX_FOLD_SIZE / 4);

export function listTasks(env: ServiceEnvironment, call: Call, request: ListTasksRequest): Promise<ListTasksResponse> {
  return reading(call.memory, (memory) => readPage(env, call, request, memory));
}

async function readPage(
  { store, limits, access }: ServiceEnvironment,
  call: Call,
  request: ListTasksRequest,
  memory: Reservation,
): Promise<ListTasksResponse> {
  const { contextId, status, statusTimestampAfter, pageToken, includeArtifacts, historyLength } = request;
  const pageSize = request.pageSize ?? Math.min(DEFAULT_PAGE_SIZE, limits.pageSize);
  if (pageSize > limits.pageSize) {
    throw invalidParams({ field: "pageSize", description: `is over ${describeLimit(limits, "pageSize")}` });
  }
  const granted = await access.toAgent(call, "list", "ListTasks");
  const query: TaskQuery = {
    ...ownerOf(call),
    contextId,
    state: status,
    since: statusTimestampAfter === undefined ? undefined : Date.parse(statusTimestampAfter),
    after: pageToken === undefined ? undefined : readCursor(pageToken),
    limit: pageSize + 1,
  };
  const { agent, caller } = call;
  const own = await store.list({ ...query, exceptSkills: granted ? [] : closedSkills(agent, caller) });
  const toDecide = caller.scopes.length > 0 ? await store.list({ ...query, awaitingScopes: caller.scopes }) : undefined;
  const records = [...own.tasks, ...(toDecide?.tasks ?? [])].sort(latestFirst);
  const total = own.total + (toDecide?.total ?? 0);

  const read = async (record: TaskRecord): Promise<Task> =>
    includeArtifacts
      ? { artifacts: [], ...(await readTask(store, record, historyLength, memory)) }
      : withCost(await readTaskWithoutArtifacts(store, record, memory), costOf(record));
  const tasks: Task[] = [];
  let last: TaskRecord | undefined;
  let bytes = 0;
  for (const record of records.slice(0, pageSize)) {
    const whole = isPlaceholder(record) ? undefined : await read(record).catch(ifDamaged(undefined));
    last = record;
    if (!whole) continue;
    const task = shownTo(call, record, limitHistory(whole, historyLength));
    tasks.push(task);
    bytes += JSON.stringify(task).length;
    if (bytes >= PAGE_BYTES) break;
  }
  return { tasks, nextPageToken: last && last !== records.at(-1) ? writeCursor(last) : "", pageSize, totalSize: total };
}

/** Adds the total cost. It is normally in the last status event, which a read without artifacts skips. */
function withCost(task: Task, cost: Cost | undefined): Task {
  return cost ? { ...task, metadata: { ...task.metadata, [DELEGATION_EXTENSION]: { cost } } } : task;
}

function latestFirst(a: TaskRecord, b: TaskRecord): number {
  return Date.parse(b.status.timestamp) - Date.parse(a.status.timestamp) || (a.id < b.id ? 1 : -1);
}

function writeCursor({ status, id }: TaskRecord): string {
  return Buffer.from(`${Date.parse(status.timestamp)} ${id}`).toString("base64url");
}

function readCursor(token: string): TaskQuery["after"] {
  const [, statusAt, id] = /^(\d{1,15}) ([\da-f-]{36})$/.exec(Buffer.from(token, "base64url").toString()) ?? [];
  if (id !== undefined) return { statusAt: Number(statusAt), id };
  throw invalidParams({ field: "pageToken", description: "must be a nextPageToken that this server gave" });
}
