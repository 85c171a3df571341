import type { ListTasksRequest, ListTasksResponse, Task } from "../protocol/types.ts";
import { invalidResponse } from "./transports/transport.ts";

/** A busy agent always has new tasks, so the passes are limited. */
const MAX_PASSES = 5;

/**
 * Yields each task once. Tasks are listed by their last change, so one that changes meanwhile moves to a page that has
 * been read. After the last page, the first ones are read again until they hold nothing newer.
 */
export async function* allTasks(
  list: (request: ListTasksRequest) => Promise<ListTasksResponse>,
  request: ListTasksRequest,
): AsyncGenerator<Task, void> {
  const seen = new Set<string>();
  /** The time of the latest change when the previous pass began. */
  let since = -Infinity;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const tokens = new Set<string>();
    let page = await list(request);
    const newest = timeOf(page.tasks[0]);
    for (;;) {
      for (const task of page.tasks) {
        if (seen.has(task.id)) continue;
        seen.add(task.id);
        yield task;
      }
      const { nextPageToken: pageToken, totalSize } = page;
      if (!pageToken || (timeOf(page.tasks.at(-1)) < since && seen.size >= totalSize)) break;
      if (tokens.has(pageToken)) throw invalidResponse("The agent's pages go round in a circle. Read one at a time.");
      tokens.add(pageToken);
      page = await list({ ...request, pageToken });
    }
    // One page is one snapshot. A caller who starts in the middle does not want the first pages.
    const isUnchanged = pass > 0 && !(newest > since);
    if (tokens.size === 0 || isUnchanged || request.pageToken) return;
    since = newest;
  }
}

function timeOf(task: Task | undefined): number {
  return Date.parse(task?.status.timestamp ?? "");
}
