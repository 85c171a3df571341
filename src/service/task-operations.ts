import { isUnavailable } from "../engine/outages.ts";
import type { EventStream } from "../engine/read/follow.ts";
import { follow } from "../engine/read/follow.ts";
import { readTask } from "../engine/read/read-task.ts";
import type { Position, TaskRecord } from "../engine/records/task.ts";
import { cancel, MAX_REASON_LENGTH } from "../engine/transitions/lifecycle.ts";
import { shownTo, withLinksHidden } from "../features/credentials/links.ts";
import { isSameCaller } from "../protocol/caller.ts";
import { A2AError, invalidParams } from "../protocol/errors.ts";
import type { Method } from "../protocol/methods.ts";
import { isHeld, isInterrupted, isTerminal, stateName } from "../protocol/states.ts";
import type * as wire from "../protocol/types.ts";
import type { Permit } from "./access.ts";
import type { Call } from "./call.ts";
import { relayedFromIn } from "./call.ts";
import type { ServiceEnvironment } from "./environment.ts";
import type { Intake } from "./intake/intake.ts";
import { listTasks } from "./listing.ts";

/** The protocol's operations on tasks, with one meaning for every binding. Requests arrive here already checked. */
export class TaskOperations {
  readonly #env: ServiceEnvironment;
  readonly #intake: Intake;

  constructor(env: ServiceEnvironment, intake: Intake) {
    this.#env = env;
    this.#intake = intake;
  }

  async send(call: Call, request: wire.SendMessageRequest): Promise<wire.SendMessageResponse> {
    const { task, reply } = await this.#intake.accept(call, "SendMessage", request);
    if (reply) return { message: reply.response };
    const { returnImmediately, historyLength } = request.configuration ?? {};
    const record = returnImmediately ? task : await this.#env.tasks.waitUntil(task.id, hasEndedOrPaused, call.signal);
    const whole = await this.#readAfterChange(call, record, historyLength);
    return { task: shownTo(call, await this.#owner(call, request, task), whole) };
  }

  async stream(call: Call, request: wire.SendMessageRequest): Promise<EventStream> {
    checkStreams(call);
    const { task, reply } = await this.#intake.accept(call, "SendStreamingMessage", request);
    if (reply) return streamOfOne({ message: reply.response });
    const closes = (state: wire.TaskState): boolean => isTerminal(state) || state === "TASK_STATE_INPUT_REQUIRED";
    const { historyLength } = request.configuration ?? {};
    const events = follow(this.#env.tasks, task, { closes, signal: call.signal, historyLength, memory: call.memory });
    const owner = await this.#owner(call, request, task);
    return shownStream(call, owner, events);
  }

  /** With `lastEventId`, the stream starts from that event, also when the task has ended since. */
  async subscribe(call: Call, { id }: wire.SubscribeToTaskRequest, lastEventId?: string): Promise<EventStream> {
    checkStreams(call);
    const { task, permit } = await this.#open(call, "read", "SubscribeToTask", id);
    const { state } = task.status;
    if (lastEventId === undefined && isTerminal(state)) {
      const message = `The task has ended as ${stateName(state)}, so there is nothing to subscribe to. Read it with GetTask.`;
      throw new A2AError("UNSUPPORTED_OPERATION", message, { metadata: { taskId: id } });
    }
    const seq = lastEventId === undefined ? task.seq : Math.max(1, Number(lastEventId));
    if (!/^\d+$/.test(lastEventId ?? "0") || seq > task.seq) {
      const description = `must be the id of one of the task's events, of which the last is ${task.seq}`;
      throw invalidParams({ field: "Last-Event-ID", description });
    }
    const events = follow(
      this.#env.tasks,
      { id, seq },
      { closes: isTerminal, signal: call.signal, permit, memory: call.memory },
    );
    const owner = { caller: task.caller };
    return shownStream(call, owner, events);
  }

  async get(call: Call, { id, historyLength }: wire.GetTaskRequest): Promise<wire.Task> {
    const { task } = await this.#open(call, "read", "GetTask", id);
    return shownTo(call, task, await readTask(this.#env.tasks, task, historyLength, call.memory));
  }

  list(call: Call, request: wire.ListTasksRequest): Promise<wire.ListTasksResponse> {
    return listTasks(this.#env, call, request);
  }

  async cancel(call: Call, { id, metadata }: wire.CancelTaskRequest): Promise<wire.Task> {
    const reason = metadata?.reason ?? undefined;
    if (reason !== undefined && (typeof reason !== "string" || reason.length > MAX_REASON_LENGTH)) {
      const description = `must be a string of at most ${MAX_REASON_LENGTH} characters`;
      throw invalidParams({ field: "metadata.reason", description });
    }
    const relayedFrom = relayedFromIn(call, metadata, "metadata");
    const { permit } = await this.#open(call, "cancel", "CancelTask", id);
    const task = await this.#env.tasks.change(id, (tx) => {
      permit(tx.task);
      cancel(tx, call.caller, reason, relayedFrom);
    });
    return this.#readAfterChange(call, task);
  }

  /** The request has had its effect by now, so an error must not read as if it had none. */
  #readAfterChange({ memory }: Call, task: Position, historyLength?: number): Promise<wire.Task> {
    return readTask(this.#env.tasks, task, historyLength, memory).catch((error: unknown) => {
      if (!isUnavailable(error)) throw error;
      const message = `The request has taken effect, but the server cannot read the task ${task.id} at the moment. Read it with GetTask.`;
      throw new A2AError("UNAVAILABLE", message, { retryAfter: 1000, metadata: { taskId: task.id } });
    });
  }

  /** The caller who owns the task. It can differ from the sender only for an answer. */
  async #owner(
    { caller }: Call,
    { message }: wire.SendMessageRequest,
    { id }: Position,
  ): Promise<Pick<TaskRecord, "caller">> {
    return { caller: (message.taskId !== undefined && (await this.#env.tasks.find(id))?.caller) || caller };
  }

  async #open(
    call: Call,
    action: "read" | "cancel",
    operation: Method,
    id: string,
  ): Promise<{ task: TaskRecord; permit: Permit }> {
    const task = await this.#env.tasks.read(id);
    return { task, permit: await this.#env.access.toTask(call, action, operation, task) };
  }
}

/** Whether a blocking send returns (§3.2.2): nothing more will happen until a caller or an operator acts. */
function hasEndedOrPaused({ status, held }: TaskRecord): boolean {
  return isTerminal(status.state) || isInterrupted(status.state) || held !== undefined || isHeld(status);
}

function checkStreams({ agent }: Call): void {
  if (agent.definition.streaming !== false) return;
  throw new A2AError("UNSUPPORTED_OPERATION", "This agent does not stream. Use SendMessage, and GetTask to poll.");
}

function streamOfOne(update: wire.StreamResponse): EventStream {
  const events = [{ update, final: true }];
  return async () => events.splice(0);
}

function shownStream(call: Call, task: Pick<TaskRecord, "caller">, events: EventStream): EventStream {
  return isSameCaller(task.caller, call.caller) ? events : async () => withLinksHidden(await events());
}
