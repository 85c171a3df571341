/** ListTasks (§3.1.4). */
import { invalidParams } from "../protocol/errors.ts";
import { limitHistory } from "../protocol/fold.ts";
import { describeLimit, type Limits } from "../protocol/limits.ts";
import type { ListTasksRequest, ListTasksResponse, Task } from "../protocol/types.ts";
import type { Owner, TaskRecord } from "../store/records.ts";
import type { Store, TaskQuery } from "../store/store.ts";
import { readTask, readTaskWithoutArtifacts } from "./reader.ts";

const DEFAULT_PAGE_SIZE = 50;
/** A page ends early once it holds this much, so that a hundred large tasks are never in memory together. */
const PAGE_BYTES = 32 * 1024 * 1024;

export async function listTasks(
  store: Store,
  limits: Limits,
  owner: Owner,
  request: ListTasksRequest,
): Promise<ListTasksResponse> {
  const { contextId, status, statusTimestampAfter, pageToken, includeArtifacts, historyLength } = request;
  const pageSize = request.pageSize ?? Math.min(DEFAULT_PAGE_SIZE, limits.pageSize);
  if (pageSize > limits.pageSize) {
    throw invalidParams({ field: "pageSize", description: `is over ${describeLimit(limits, "pageSize")}` });
  }
  const { tasks: records, total } = await store.list({
    ...owner,
    contextId,
    state: status,
    since: statusTimestampAfter === undefined ? undefined : Date.parse(statusTimestampAfter),
    after: pageToken === undefined ? undefined : readCursor(pageToken),
    limit: pageSize + 1,
  });

  const tasks: Task[] = [];
  let bytes = 0;
  for (const record of records.slice(0, pageSize)) {
    const whole = includeArtifacts
      ? { artifacts: [], ...(await readTask(store, record)) }
      : await readTaskWithoutArtifacts(store, record);
    const task = limitHistory(whole, historyLength);
    tasks.push(task);
    bytes += JSON.stringify(task).length;
    if (bytes >= PAGE_BYTES) break;
  }
  const last = tasks.length < records.length ? records[tasks.length - 1] : undefined;
  return { tasks, nextPageToken: last ? writeCursor(last) : "", pageSize, totalSize: total };
}

function writeCursor({ status, id }: TaskRecord): string {
  return Buffer.from(`${Date.parse(status.timestamp)} ${id}`).toString("base64url");
}

function readCursor(token: string): TaskQuery["after"] {
  const [, statusAt, id] = /^(\d{1,15}) ([\da-f-]{36})$/.exec(Buffer.from(token, "base64url").toString()) ?? [];
  if (id !== undefined) return { statusAt: Number(statusAt), id };
  throw invalidParams({ field: "pageToken", description: "must be a nextPageToken that this server gave" });
}
