import { TaskFold } from "../../src/protocol/fold.ts";
import type { Method } from "../../src/protocol/methods.ts";
import type { Message, StreamResponse, Task } from "../../src/protocol/types.ts";

/** Converts a method's result to an event, if it is a task or a message. */
export function eventOf(operation: Method | undefined, value: unknown): StreamResponse | undefined {
  if (value === undefined) return undefined;
  if (operation === "GetTask" || operation === "CancelTask") return { task: value as Task };
  return /^(Send|Subscribe)/.test(operation ?? "") ? (value as StreamResponse) : undefined;
}

/** Builds the task and the messages from events, even from events that break the rules. */
export class EventFold {
  /** The agent's direct replies. */
  readonly messages: Message[] = [];
  #fold: TaskFold | undefined;
  #task: Task | undefined;

  get task(): Task | undefined {
    this.#task ??= this.#fold?.task;
    return this.#task;
  }

  apply(event: StreamResponse): void {
    const update = event.statusUpdate ?? event.artifactUpdate;
    if (event.message) this.messages.push(event.message);
    if (event.task) this.#fold = new TaskFold(event.task);
    if (update) {
      this.#fold ??= new TaskFold({
        id: update.taskId,
        contextId: update.contextId,
        status: { state: "TASK_STATE_UNSPECIFIED" },
      });
      this.#fold.apply(event);
    }
    this.#task = undefined;
  }
}
