/** The caller's messages as LangChain's. */
import type { BaseMessage, ContentBlock, HumanMessage } from "@langchain/core/messages";
import type { InputPiece } from "../models/turns.ts";
import { core } from "./framework.ts";

const CORRECTION = "correction-";

export function messageOf(pieces: InputPiece[]): HumanMessage {
  const blocks = pieces.map((piece) => {
    if (piece.base64 === undefined) return { type: "text", text: piece.text } as const;
    const { base64: data, mediaType: mimeType, filename = "file" } = piece;
    const type = (["image", "audio", "video"] as const).find((kind) => mimeType.startsWith(`${kind}/`)) ?? "file";
    return { type, data, mimeType, metadata: { filename } };
  });
  // Many nodes expect the content of a plain message to be a string.
  if (blocks.every((block) => block.type === "text"))
    return new core.HumanMessage(blocks.map(({ text }) => text).join("\n\n"));
  return new core.HumanMessage({ contentBlocks: blocks as ContentBlock.Standard[] });
}

export function correctionOf(pieces: InputPiece[], id: string): HumanMessage {
  const message = messageOf(pieces);
  message._updateId(CORRECTION + id);
  return message;
}

export function isCorrection({ id }: BaseMessage): boolean {
  return id?.startsWith(CORRECTION) === true;
}
