/** Follows a task for as long as one tool call may last. */
import type { Following } from "../../../client/following/following.ts";
import { after } from "../../../net/timeout.ts";
import { formatDuration } from "../../../protocol/duration.ts";
import { TimeoutError } from "../../../protocol/errors.ts";
import { describeStatus } from "../../../protocol/rendering.ts";
import type { Result } from "../../../protocol/result.ts";
import { isInterrupted, isTerminal } from "../../../protocol/states.ts";
import { statusOf } from "../../../protocol/stream-order.ts";
import type { StreamResponse, Task } from "../../../protocol/types.ts";
import type { Host } from "./host.ts";

/** The extra time after `wait` that an agent gets to return a task, or to confirm an answer. */
const GRACE_MS = 10_000;
const MAX_PROGRESS_LENGTH = 500;

export interface Followed {
  result: Result;
  /** The task has not changed, so a question that it shows is not a new one. */
  unchanged: boolean;
}

/**
 * A new task is followed at least until it has an id, or it could not be checked or canceled. With `answers`, the first
 * event is only the task as it was before the answer was sent.
 */
export async function follow(following: Following, host: Host, wait: number, answers: boolean): Promise<Followed> {
  const known = following.taskId !== undefined;
  let events = 0;
  let isOverdue = false;
  const stopIfDue = (): void => {
    if (host.signal.aborted ? following.taskId !== undefined : isOverdue && events > Number(answers)) following.stop();
  };
  const timers = [
    after(wait, () => {
      isOverdue = true;
      stopIfDue();
    }),
    after(wait + GRACE_MS, () => known && following.stop()),
  ];
  host.signal.addEventListener("abort", stopIfDue);
  try {
    for await (const event of following) {
      events++;
      const progress = progressOf(event, following.task);
      if (progress) host.report(progress.slice(0, MAX_PROGRESS_LENGTH));
      stopIfDue();
    }
    if (known && !following.task)
      throw new TimeoutError(`The agent did not answer within ${formatDuration(wait + GRACE_MS)}.`);
    return { result: await following.result(), unchanged: isOverdue && events < 2 };
  } finally {
    timers.forEach(clearTimeout);
    host.signal.removeEventListener("abort", stopIfDue);
  }
}

/** The progress text for an event. A status that ends following has none, because the result reports it. */
function progressOf(event: StreamResponse, task: Task | undefined): string | undefined {
  if (event.artifactUpdate) {
    const { artifactId } = event.artifactUpdate.artifact;
    return `delivering ${task?.artifacts?.find((one) => one.artifactId === artifactId)?.name ?? "an artifact"}`;
  }
  const status = statusOf(event);
  return status && !isTerminal(status.state) && !isInterrupted(status.state) ? describeStatus(status) : undefined;
}
