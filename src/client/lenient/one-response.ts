/** Folds the response of an agent that streams, or sends an update, where one Task or Message was asked for. */
import { TaskFold } from "../../protocol/fold.ts";
import { isObject } from "../../protocol/json.ts";
import { RESPONSES } from "../../protocol/responses.ts";
import { type Frame, tooLarge } from "../transports/transport.ts";
import { MessageChunks } from "./message-chunks.ts";

export async function* asOneResponse(frames: AsyncIterable<Frame>, maxBytes: number): AsyncGenerator<Frame> {
  const all: Frame[] = [];
  let bytes = 0;
  for await (const frame of frames) {
    if (all.push(frame) > 1) bytes += JSON.stringify(frame.json ?? null).length;
    if (bytes > maxBytes) throw tooLarge("The response to SendMessage", maxBytes);
  }
  const json = all[0]?.json;
  if (all.length <= 1 && !(isObject(json) && (json.statusUpdate || json.artifactUpdate))) return yield* all;

  const chunks = new MessageChunks(maxBytes);
  let fold: TaskFold | undefined;
  for (const frame of all) {
    const event = RESPONSES.SendStreamingMessage.safeParse(frame.json).data;
    // The channel says what is wrong with it.
    if (!event) return yield frame;
    const update = event.statusUpdate ?? event.artifactUpdate;
    if (event.message) chunks.add(event.message);
    if (event.task) fold = new TaskFold({ ...fold?.task, ...event.task });
    if (!update) continue;
    fold ??= new TaskFold({ id: update.taskId, contextId: update.contextId, status: { state: "TASK_STATE_WORKING" } });
    fold.apply(event, true);
  }
  const message = chunks.take();
  if (message) fold?.addMessage(message);
  yield { json: fold ? { task: fold.task } : { message } };
}
