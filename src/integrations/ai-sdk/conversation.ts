/** The caller's messages as the SDK's, and the place of each correction among the loop's own. */
import type { ModelMessage, UserModelMessage } from "ai";
import type { TaskContext } from "../../index.ts";
import { readCorrections } from "../models/corrections.ts";
import type { InputPiece } from "../models/turns.ts";

export function userMessage(pieces: InputPiece[]): UserModelMessage {
  const content = pieces.map((piece) =>
    piece.base64 === undefined
      ? ({ type: "text", text: piece.text } as const)
      : ({ type: "file", data: piece.base64, mediaType: piece.mediaType, filename: piece.filename } as const),
  );
  return { role: "user", content };
}

/** What `prepareStep` is given. Only ai 7 has `responseMessages`. */
interface NextCall {
  stepNumber: number;
  messages: ModelMessage[];
  responseMessages?: ModelMessage[];
}

/** The corrections of one call of `streamText` or `generateText`. */
export class Corrections {
  readonly #task: TaskContext;
  /** `after` counts the messages that the loop had added by then. */
  #read: { after: number; messages: ModelMessage[] }[] = [];
  #promptLength = 0;

  constructor(task: TaskContext) {
    this.#task = task;
  }

  /** Resolves to the messages for the next model call. The first call does not wait for a read. */
  async messagesFor({ stepNumber, messages, responseMessages }: NextCall): Promise<ModelMessage[]> {
    if (stepNumber === 0) {
      this.#read = [];
      this.#promptLength = messages.length;
      return messages;
    }
    const fresh = (await readCorrections(this.#task)).map(userMessage);
    const added = responseMessages ?? messages.slice(this.#promptLength);
    if (fresh.length > 0) this.#read.push({ after: added.length, messages: fresh });
    // ai 7 goes on from the messages of the last call, and ai 6 builds them anew.
    return responseMessages
      ? [...messages, ...fresh]
      : [...messages.slice(0, this.#promptLength), ...this.among(added)];
  }

  /** The loop's messages, with each correction where the model got it. */
  among(added: ModelMessage[]): ModelMessage[] {
    const all = [...added];
    for (const { after, messages } of [...this.#read].reverse()) all.splice(after, 0, ...messages);
    return all;
  }
}
