/** Turns the events of a task into the chunks of one assistant's message. */
import type { UIMessage, UIMessageChunk } from "ai";
import type { Following } from "../../../client/browser.ts";
import { isHeld, isTerminal } from "../../../protocol/states.ts";
import { statusOf } from "../../../protocol/stream-order.ts";
import type { Message, Task } from "../../../protocol/types.ts";
import { ContentParts } from "./content-parts.ts";
import { PLACEHOLDER } from "./editable-part.ts";
import type { A2AChatMetadata } from "./metadata.ts";
import { type KeyedPart, toChatParts, withKeys } from "./parts.ts";
import { metadataOf, problemOf, type Turn } from "./task-view.ts";
import { activityOf, ToolParts } from "./tool-parts.ts";

/** A request to the agent, and how to show what comes of it. */
export interface Exchange {
  following: Following;
  view(task: Task): Turn;
  /** The message that an approval response continues. */
  continued?: UIMessage;
  /** Whether the task is still at the question that is being answered. The agent may yet refuse the answer. */
  isUnanswered?(task: Task): boolean;
}

/** Calls `onOutcome` when there is a reply, an end or a question, and not if the stream stops before that. */
export async function* chunksOf(
  { following, view, continued, isUnanswered }: Exchange,
  chatId: string,
  onOutcome: () => void,
): AsyncGenerator<UIMessageChunk> {
  const content = new ContentParts();
  const tools = new ToolParts(continued);
  let isStarted = false;
  let reply: Message | undefined;

  function* writeTools(chunks: Iterable<UIMessageChunk>): Generator<UIMessageChunk> {
    for (const chunk of chunks) {
      if (chunk.type === "tool-input-available" || chunk.type === PLACEHOLDER) content.interrupt();
      yield chunk;
    }
  }

  function* write(messageId: string | undefined, parts: KeyedPart[]): Generator<UIMessageChunk> {
    if (!isStarted) yield { type: "start", messageId };
    isStarted = true;
    const all = [...parts, ...withKeys("reply", toChatParts(reply?.parts ?? []))];
    content.keepOnly(new Set(all.map(({ key }) => key)));
    for (const { key, part } of all) {
      yield* part.type === "dynamic-tool" ? writeTools(tools.approval(key, part)) : content.set(key, part);
    }
  }

  for await (const event of following) {
    reply = event.message ?? reply;
    const { task } = following;
    if (!task || isUnanswered?.(task)) continue;
    const { id, parts } = view(task);
    yield* write(id, parts);
    for (const part of statusOf(event)?.message?.parts ?? []) {
      const activity = activityOf(part);
      if (activity) yield* writeTools(tools.activity(activity));
    }
    // This also makes the SDK publish the parts that were edited in place.
    yield { type: "message-metadata", messageMetadata: metadataOf(task, chatId) };
    // A held task can wait for days.
    if (isHeld(task.status)) break;
  }

  const { task } = following;
  const { id, parts = [] } = task ? view(task) : {};
  yield* write(id, parts);
  if (task && isTerminal(task.status.state)) yield* tools.end(task.status.state === "TASK_STATE_COMPLETED");
  yield* content.end();
  yield { type: "message-metadata", messageMetadata: task ? metadataOf(task, chatId) : replyMetadata(reply, chatId) };
  if (!task || !isHeld(task.status)) onOutcome();
  const problem = task && problemOf(task.status);
  if (problem) yield { type: "error", errorText: problem };
  else yield { type: "finish", finishReason: !task || isTerminal(task.status.state) ? "stop" : "other" };
}

function replyMetadata(reply: Message | undefined, chatId: string): A2AChatMetadata {
  const contextId = reply?.contextId;
  return {
    a2a: { ...(contextId && contextId !== chatId && { contextId }), state: "replied", progress: "", question: null },
  };
}

/** A stream that makes each chunk only when it is read, which `addEditablePart` depends on. */
export function toStream(chunks: AsyncGenerator<UIMessageChunk>, stop: () => void): ReadableStream<UIMessageChunk> {
  let isCanceled = false;
  return new ReadableStream<UIMessageChunk>(
    {
      async pull(controller) {
        const { done, value } = await chunks.next().catch((error: unknown) => {
          // The SDK takes a TypeError for a cut stream, and at a resume would add the replay to the text that it has.
          throw error instanceof TypeError ? new Error(error.message, { cause: error }) : error;
        });
        if (isCanceled) return;
        if (done) controller.close();
        else controller.enqueue(value);
      },
      async cancel() {
        isCanceled = true;
        stop();
        await chunks.return(undefined);
      },
    },
    { highWaterMark: 0 },
  );
}
