/** Checks the order of a stream's events (§3.1.2) as they arrive. */
import { quote } from "./json.ts";
import { isInterrupted, isTerminal, stateName } from "./states.ts";
import type { StreamResponse, TaskState, TaskStatus } from "./types.ts";

interface StreamViolation {
  rule: "stream-order" | "stream-ids" | "stream-ends-early";
  message: string;
  fix: string;
}

export function statusOf({ task, statusUpdate }: StreamResponse): TaskStatus | undefined {
  return (task ?? statusUpdate)?.status;
}

export function taskIdOf({ task, statusUpdate, artifactUpdate }: StreamResponse): string | undefined {
  return task?.id ?? (statusUpdate ?? artifactUpdate)?.taskId;
}

/** Whether this event ends the stream: a direct reply, or a terminal state. */
export function endsStream(event: StreamResponse, index: number): boolean {
  const status = statusOf(event);
  return status ? isTerminal(status.state) : index === 0 && event.message !== undefined;
}

export class StreamOrder {
  #first: StreamResponse | undefined;
  #ids: Record<"taskId" | "contextId", string | undefined> | undefined;
  #state: TaskState | undefined;
  #concluded = false;

  get concluded(): boolean {
    return this.#concluded;
  }

  /** Whether the stream may end here. */
  get mayEnd(): boolean {
    return this.#concluded || (this.#state !== undefined && isInterrupted(this.#state));
  }

  next(event: StreamResponse): StreamViolation[] {
    const [message, fix] = this.#misplaced(event) ?? [];
    const violations = message && fix ? [{ rule: "stream-order" as const, message, fix }] : [];
    this.#concluded ||= endsStream(event, this.#first ? 1 : 0);
    this.#first ??= event;
    this.#state = statusOf(event)?.state ?? this.#state;
    return [...violations, ...this.#changedIds(event)];
  }

  /** Checks that the stream did not end early. `how` is "closed" or "cut". */
  end(how: string): StreamViolation[] {
    if (this.mayEnd) return [];
    const message = `The stream was ${how} with the task ${this.#state ? `still ${stateName(this.#state)}` : "in no state"}.`;
    const fix = "End it with a terminal or an interrupted state, and check the timeouts of any proxy.";
    return [{ rule: "stream-ends-early", message, fix }];
  }

  #misplaced({ task, message }: StreamResponse): [message: string, fix: string] | undefined {
    if (!this.#first) {
      return task || message
        ? undefined
        : ["The stream begins with an update, not with the Task.", "Send the Task first."];
    }
    if (this.#first.message) return ["Events follow a Message.", "Send one Message, or begin with a Task."];
    if (message)
      return ["There is a Message inside a task's stream.", "Put it in a status update, or make it an artifact."];
    // A last snapshot of the Task is allowed (§11.7).
    if (!this.#concluded || (task && isTerminal(task.status.state))) return undefined;
    return ["Updates follow the terminal state.", "Send the terminal state last."];
  }

  #changedIds(event: StreamResponse): StreamViolation[] {
    const holder = event.task ?? event.statusUpdate ?? event.artifactUpdate;
    if (!holder) return [];
    const ids = { taskId: taskIdOf(event), contextId: holder.contextId };
    this.#ids ??= ids;
    const first = this.#ids;
    return (["taskId", "contextId"] as const)
      .filter((name) => ids[name] !== first[name])
      .map((name) => ({
        rule: "stream-ids",
        message: `The ${name} changes within one stream, from ${quote(first[name] ?? "")} to ${quote(ids[name] ?? "")}.`,
        fix: "Give every event the ids of its task.",
      }));
  }
}
