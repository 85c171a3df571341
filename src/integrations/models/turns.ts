/** A turn's input for the model, and the context's earlier turns. Each turn has a key of its own in the memory. */
import mime from "mime/lite";
import type { Input, TaskContext } from "../../index.ts";
import { ErrandError } from "../../protocol/errors.ts";
import type { MemorySettings } from "./options.ts";
import { estimateTokens } from "./tokens.ts";

/** It must fit in a step's result, as base64. */
export const MAX_FILE_BYTES = 10 * 1024 * 1024;

export type InputPiece =
  { text: string; base64?: undefined } | { base64: string; mediaType: string; filename?: string };

/** A message's parts. Data becomes JSON text, and a URL is fetched through the outbound guard. */
export async function readInput(
  task: TaskContext,
  { message }: Pick<Input, "message"> = task.input,
): Promise<InputPiece[]> {
  const pieces: InputPiece[] = [];
  for (const part of message.parts) {
    const { text, raw, url, data, filename } = part;
    if (raw === undefined && url === undefined) {
      pieces.push({ text: text ?? JSON.stringify(data) });
      continue;
    }
    const { bytes, mediaType } =
      raw === undefined
        ? await task.step("download", () => task.download(part, { maxBytes: MAX_FILE_BYTES }))
        : {
            bytes: Buffer.from(raw, "base64"),
            mediaType: part.mediaType ?? mime.getType(filename ?? "") ?? "application/octet-stream",
          };
    // Providers take few types of file, and any text.
    if (/^(text\/|application\/(json|xml|yaml))/i.test(mediaType))
      pieces.push({ text: `${filename ?? "A file"}:\n${bytes}` });
    else pieces.push({ base64: bytes.toString("base64"), mediaType, filename });
  }
  return pieces;
}

/** `brief` is the turn without its tool calls and files. */
interface Turn<Message> {
  whole?: Message[];
  brief: Message[];
}

/** `format` names the framework, whose messages no other can read. */
export async function recallTurns<Message>(
  task: TaskContext,
  format: string,
  bounds: MemorySettings,
): Promise<Message[]> {
  if (!bounds) return [];
  const turns = await task.memory.list<Turn<Message>>({ prefix: `${format} turn `, last: bounds.turns });
  const newestFirst: Message[][] = [];
  let room = bounds.tokens;
  for (const { whole, brief } of [...turns.values()].reverse()) {
    const fitting = [whole, brief].find((messages) => messages && estimateTokens(messages) <= room);
    if (!fitting) break;
    room -= estimateTokens(fitting);
    newestFirst.push(fitting);
  }
  return newestFirst.reverse().flat();
}

export async function rememberTurn<Message>(
  task: TaskContext,
  format: string,
  bounds: MemorySettings,
  turn: Turn<Message>,
): Promise<void> {
  if (!bounds) return;
  const key = `${format} turn ${task.id}`;
  await task.memory.set(key, turn as unknown).catch((error: unknown) => {
    if (!(error instanceof ErrandError) || error.code !== "LIMIT_EXCEEDED") throw error;
    return task.memory.set(key, { brief: turn.brief } as unknown);
  });
}
