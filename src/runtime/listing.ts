/** ListTasks (§3.1.4). */

import { invalidParams } from "../protocol/errors.ts";
import { limitHistory } from "../protocol/fold.ts";
import { describeLimit } from "../protocol/limits.ts";
import type { ListTasksRequest, ListTasksResponse, Task } from "../protocol/types.ts";
import type { TaskRecord } from "../store/records.ts";
import type { TaskQuery } from "../store/store.ts";
import { closedSkills } from "./access.ts";
import { type Call, ownerOf } from "./call.ts";
import type { Environment } from "./environment.ts";
import { shownTo } from "./links.ts";
import { readTask, readTaskWithoutArtifacts } from "./reader.ts";

const DEFAULT_PAGE_SIZE = 50;
/** A page ends early once it holds this much, so that a hundred large tasks are never in memory together. */
const PAGE_BYTES = 32 * 1024 * 1024;

export async function listTasks(
  { ledger: { store }, limits, access }: Environment,
  call: Call,
  request: ListTasksRequest,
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

  const tasks: Task[] = [];
  let bytes = 0;
  for (const record of records.slice(0, pageSize)) {
    const whole = includeArtifacts
      ? { artifacts: [], ...(await readTask(store, record)) }
      : await readTaskWithoutArtifacts(store, record);
    const task = shownTo(call, record, limitHistory(whole, historyLength));
    tasks.push(task);
    bytes += JSON.stringify(task).length;
    if (bytes >= PAGE_BYTES) break;
  }
  const last = tasks.length < records.length ? records[tasks.length - 1] : undefined;
  return { tasks, nextPageToken: last ? writeCursor(last) : "", pageSize, totalSize: total };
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
