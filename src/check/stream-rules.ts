/** What a recorded stream shows. It does no I/O. */
import { formatDuration } from "../protocol/duration.ts";
import { quote } from "../protocol/json.ts";
import { isInterrupted, isTerminal, stateName } from "../protocol/states.ts";
import type { StreamResponse, TaskState, TaskStatus } from "../protocol/types.ts";
import type { Fault, Verdict } from "./ledger.ts";

/** Events that the agent spread over less than this could be bunched by a busy machine alone. */
const TELLING_SPAN = 2000;
/** A gap between arrivals that no single read from a socket has. */
const TELLING_GAP = 100;

export interface Recording {
  /** `at` is the time of arrival in milliseconds, on any clock. */
  events: { event: StreamResponse; at: number }[];
  /** `left` is when the reader stopped first. */
  end: "closed" | "cut" | "left";
  headers: Record<string, string>;
}

export function statusOf({ task, statusUpdate }: StreamResponse): TaskStatus | undefined {
  return (task ?? statusUpdate)?.status;
}

export function taskIdOf({ task, statusUpdate, artifactUpdate }: StreamResponse): string | undefined {
  return task?.id ?? (statusUpdate ?? artifactUpdate)?.taskId;
}

function lastState(events: StreamResponse[]): TaskState | undefined {
  return events.map(statusOf).findLast(Boolean)?.state;
}

/** Whether the stream has said all that it will: a reply, or a terminal state. */
export function concludes(event: StreamResponse, index: number): boolean {
  const status = statusOf(event);
  return status ? isTerminal(status.state) : index === 0 && event.message !== undefined;
}

function orderProblem(events: StreamResponse[]): [message: string, fix: string] | undefined {
  const [first = {}, ...rest] = events;
  if (first.message) {
    return rest.length === 0 ? undefined : ["Events follow a Message.", "Send one Message, or begin with a Task."];
  }
  if (!first.task) return ["The stream begins with an update, not with the Task.", "Send the Task first."];
  if (rest.some(({ message }) => message)) {
    return ["There is a Message inside a task's stream.", "Put it in a status update, or make it an artifact."];
  }
  const end = events.findIndex(concludes);
  // A last snapshot of the Task is allowed (§11.7).
  if (end >= 0 && events.slice(end + 1).some(({ task }) => !task || !isTerminal(task.status.state))) {
    return ["Updates follow the terminal state.", "Send the terminal state last."];
  }
  return undefined;
}

export function judgeShape({ events: recorded, end }: Recording, version: string): Verdict {
  const events = recorded.map(({ event }) => event);
  const faults: Fault[] = [];
  const [message, fix] = orderProblem(events) ?? [];
  // 0.3 shows this order in its examples, but does not demand it.
  if (message && fix)
    faults.push({ rule: "stream-order", message, fix, severity: version === "0.3" ? "warning" : "error" });

  const ofTask = events.filter(({ message }) => !message);
  const contextIds = ofTask.map((event) => (event.task ?? event.statusUpdate ?? event.artifactUpdate)?.contextId);
  for (const [name, ids] of [["taskId", ofTask.map(taskIdOf)] as const, ["contextId", contextIds] as const]) {
    const [one = "", other] = new Set(ids);
    if (other === undefined) continue;
    const message = `The ${name} changes within one stream, from ${quote(one)} to ${quote(other)}.`;
    faults.push({ rule: "stream-ids", message, fix: "Give every event the ids of its task." });
  }

  const state = lastState(events);
  const concluded = events.some(concludes);
  const paused = state !== undefined && isInterrupted(state);
  if (concluded && end === "left") {
    faults.push({ rule: "stream-stays-open", message: "The stream stays open after its end.", fix: "Close it there." });
  } else if (!concluded && !paused && end !== "left") {
    const message = `The stream was ${end} with the task ${state ? `still ${stateName(state)}` : "in no state"}.`;
    const fix = "End it with a terminal or an interrupted state, and check the timeouts of any proxy.";
    faults.push({ rule: "stream-ends-early", message, fix });
  } else if (!concluded && !paused && faults.length === 0) {
    return { skipped: "the task was still at work when the probe ended; raise --call-timeout, or send less work" };
  }
  return faults;
}

/** The agent's own timestamps say how far apart the events were made. Only their differences count, so clocks may be off. */
export function judgeDelivery({ events, headers }: Recording): Verdict {
  const fix = 'Turn off buffering and compression for text/event-stream, or send "X-Accel-Buffering: no".';
  const arrivedOver = (events.at(-1)?.at ?? 0) - (events[0]?.at ?? 0);
  const made = events.map(({ event }) => Date.parse(statusOf(event)?.timestamp ?? "")).filter(Number.isFinite);
  const madeOver = (made.at(-1) ?? 0) - (made[0] ?? 0);

  if (madeOver >= TELLING_SPAN && arrivedOver < madeOver / 10) {
    const message = `Events that were made over ${formatDuration(madeOver)} arrived all at once.`;
    return [{ rule: "stream-buffered", message, fix }];
  }
  if (events.length > 1 && headers["content-length"] !== undefined) {
    const message = "The stream came with a Content-Length, so it was whole before any of it was sent.";
    return [{ rule: "stream-buffered", message, fix, severity: "warning" }];
  }
  return arrivedOver >= TELLING_GAP ? [] : { skipped: "the agent was too quick to tell; send it something slower" };
}
