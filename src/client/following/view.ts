import { TaskFold } from "../../protocol/fold.ts";
import { quote } from "../../protocol/json.ts";
import { type Result, resultOfReply, resultOfTask } from "../../protocol/result.ts";
import type { Message, StreamResponse, Task, TaskStatus } from "../../protocol/types.ts";
import { excerpt } from "../agent-words.ts";
import { areChunks, joinMessages } from "../lenient/message-chunks.ts";
import { invalidResponse } from "../transports/transport.ts";
import { equalJson, reconcile, withNewLinks } from "./reconcile.ts";

/** What the caller has been shown of one task, or of a direct reply. */
export class View {
  id: string | undefined;
  contextId = "";
  status: TaskStatus | undefined;
  /** The latest Message, in its chunks. */
  #messages: Message[] = [];
  #joined: Message | undefined;
  #wasMessage = false;
  #fold: TaskFold | undefined;

  constructor(id: string | undefined) {
    this.id = id;
  }

  get task(): Task | undefined {
    return this.#fold?.task;
  }

  get message(): Message | undefined {
    this.#joined ??= joinMessages(this.#messages);
    return this.#joined;
  }

  get result(): Result | undefined {
    const { task, message } = this;
    return task ? resultOfTask(task, message) : message && resultOfReply(message);
  }

  /** Forgets the task, so that the next event starts another. */
  reset(): void {
    Object.assign(this, { id: undefined, status: undefined });
    this.#messages = [];
    this.#joined = undefined;
    this.#fold = undefined;
  }

  /**
   * Applies an event from the agent, and yields what is new in it. Each event is applied just before it is yielded.
   * Only the first Task is yielded as it is; a later one becomes the updates that lead to it.
   */
  *take(event: StreamResponse): Generator<StreamResponse> {
    const { task, message } = event;
    const update = event.statusUpdate ?? event.artifactUpdate;
    if (message) this.#addMessage(message);
    this.#wasMessage = message !== undefined;
    if (message) {
      yield event;
    } else if (update) {
      // Older agents begin a stream with an update.
      const { taskId: id, contextId } = update;
      this.#checkId(id, event);
      if (!this.#fold) yield* this.take({ task: { id, contextId, status: { state: "TASK_STATE_SUBMITTED" } } });
      yield this.#apply(event);
    } else if (task) {
      this.#checkId(task.id, event);
      const shown = this.task;
      const seen = shown && withNewLinks(shown, task);
      if (seen) {
        // Some agents send an empty history unless they are asked for one.
        const history = task.history?.length ? task.history : seen.history;
        this.#fold = new TaskFold({ ...task, history, status: seen.status, artifacts: seen.artifacts });
        for (const step of reconcile(seen, task)) yield this.#apply(step);
        return;
      }
      this.#fold = new TaskFold(task);
      Object.assign(this, { id: task.id, contextId: task.contextId, status: task.status });
      yield event;
    }
  }

  /** After an event of another kind, a Message replaces the earlier ones, unless it continues their text. */
  #addMessage(message: Message): void {
    const last = this.#messages.at(-1);
    if (last && !this.#wasMessage && equalJson(last, message)) return;
    if (last && !this.#wasMessage && !areChunks(last, message)) this.#messages = [];
    this.#messages.push(message);
    this.#joined = undefined;
  }

  #apply(event: StreamResponse): StreamResponse {
    this.#fold?.apply(event);
    this.status = event.statusUpdate?.status ?? this.status;
    return event;
  }

  #checkId(id: string, event: StreamResponse): void {
    if (this.id === undefined || id === this.id) return;
    const problem = `The agent was asked about the task ${quote(this.id)}, and answered about ${quote(id)}.`;
    throw invalidResponse(`${problem} It sent: ${excerpt(event)}`);
  }
}
