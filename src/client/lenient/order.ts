/** Puts a stream's events in the order of §3.1.2: one Message, or else a task whose terminal state comes last. */
import { readParts } from "../../protocol/content.ts";
import { isInterrupted, isTerminal } from "../../protocol/states.ts";
import { statusOf, taskIdOf } from "../../protocol/stream-order.ts";
import type { Message, StreamResponse } from "../../protocol/types.ts";
import { excerpt } from "../agent-words.ts";
import type { Received } from "../channel.ts";
import { isTransient } from "../retry.ts";
import { invalidResponse } from "../transports/transport.ts";
import { MessageChunks } from "./message-chunks.ts";

type Event = Received<StreamResponse>;

/** How long a stream that stays open may be silent after an event that should have been its last. */
const WAIT_MS = { afterEnd: 300, afterEmptyEnd: 2000, afterMessage: 3000, afterNotFinal: 10_000 };

interface OrderContext {
  /** The id of the message that was sent, which some agents echo. */
  sentId?: string;
  maxBytes: number;
  hasTask(): boolean;
  hasAnswer(): boolean;
  /** Called with `true` while an event is held back. */
  onHold(isHolding: boolean): void;
  /** Called with an error that follows the terminal state. */
  onLateError(error: unknown): void;
}

/** The caller must abort the `source` afterwards, because a read may still be pending. */
export async function* inOrder(source: AsyncIterator<Event>, context: OrderContext): AsyncGenerator<Event> {
  const chunks = new MessageChunks(context.maxBytes);
  let echo: Event | undefined;
  let end: Event | undefined;
  let lacksState = false;
  const waitMs = (): number | undefined => {
    if (end?.isNotFinal) return WAIT_MS.afterNotFinal;
    if (end) return context.hasAnswer() || statusOf(end.value)?.message ? WAIT_MS.afterEnd : WAIT_MS.afterEmptyEnd;
    return lacksState || (!chunks.isEmpty && !chunks.isUnfinished) ? WAIT_MS.afterMessage : undefined;
  };
  try {
    for (;;) {
      context.onHold(end !== undefined || lacksState);
      const event = await nextWithin(source, waitMs());
      if (!event) break;
      const { message, task } = event.value;
      const status = statusOf(event.value);
      if (message?.role === "ROLE_USER" && message.messageId === context.sentId) {
        echo = event;
        continue;
      }
      if (message) chunks.add(message);
      if (message && !end && !context.hasTask()) continue;
      // A Message before the task only announces it.
      const intro = chunks.take();
      if (intro && !message) yield asProgress(intro, event.value);
      lacksState = status?.state === "TASK_STATE_UNSPECIFIED";
      if (status && isTerminal(status.state)) {
        if (end?.value.task && !task) yield asWorking(end);
        end = end ? laterEnd(end, event) : event;
      } else if (!end) {
        yield event;
      } else if (!task) {
        // The end was premature, so more may follow.
        if (end.value.task) yield asWorking(end);
        const asks = status && isInterrupted(status.state) && statusOf(end.value)?.state === "TASK_STATE_COMPLETED";
        end = asks ? undefined : { ...asUpdate(end), isNotFinal: true };
        if (asks || !status || status.state === "TASK_STATE_WORKING") yield { value: event.value };
      }
    }
  } catch (error) {
    if (end) context.onLateError(error);
    else if (chunks.isEmpty || !isTransient(error)) throw error;
    else if (chunks.isUnfinished) throw cutShort(chunks.take(), error);
  }
  const message = chunks.take();
  const last = end ?? (message && { value: { message } }) ?? (context.hasTask() ? undefined : echo);
  if (last) yield last;
}

async function nextWithin(source: AsyncIterator<Event>, ms: number | undefined): Promise<Event | undefined> {
  if (ms === undefined) return (await source.next()).value;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const silence = new Promise<undefined>((resolve) => {
    // After a busy event loop, timers run before the socket is read. The second timer lets that read happen.
    timer = setTimeout(() => (timer = setTimeout(() => resolve(undefined), 20)), ms);
  });
  return (await Promise.race([source.next(), silence]).finally(() => clearTimeout(timer)))?.value;
}

function idsOf(event: StreamResponse): { taskId: string; contextId: string } {
  const { contextId = "" } = event.task ?? event.statusUpdate ?? event.artifactUpdate ?? {};
  return { taskId: taskIdOf(event) ?? "", contextId };
}

function asProgress(message: Message, next: StreamResponse): Event {
  return { value: { statusUpdate: { ...idsOf(next), status: { state: "TASK_STATE_WORKING", message } } } };
}

function asWorking({ value }: Event): Event {
  const { taskId: id, contextId } = idsOf(value);
  return { value: { task: { ...value.task, id, contextId, status: { state: "TASK_STATE_WORKING" } } } };
}

function asUpdate(event: Event): Event {
  const { task } = event.value;
  return task ? { ...event, value: { statusUpdate: { ...idsOf(event.value), status: task.status } } } : event;
}

/** Chooses between two terminal events. A failure wins. The later one inherits a missing message and metadata. */
function laterEnd(first: Event, later: Event): Event {
  const [before, after] = [statusOf(first.value), statusOf(later.value)];
  if (!before || !after) return later;
  if (before.state !== after.state) return before.state === "TASK_STATE_COMPLETED" ? later : first;
  if (before.message) after.message ??= before.message;
  const [{ metadata } = {}, update] = [first.value.statusUpdate, later.value.statusUpdate];
  if (metadata && update) update.metadata = { ...metadata, ...update.metadata };
  return later;
}

/** A reply has no task to read again, so a broken one is an error that holds what has arrived. */
function cutShort(partial: Message | undefined, error: unknown): unknown {
  const { text } = readParts(partial?.parts ?? []);
  return invalidResponse(`The agent's reply broke off after ${excerpt(text)}. ${(error as Error).message}`);
}
