/** The caller's messages as the framework's. */
import type { AgentInputItem, protocol } from "@openai/agents";
import type { InputPiece } from "../models/turns.ts";
import { sdk } from "./sdk.ts";

export function userItem(pieces: InputPiece[]): AgentInputItem {
  return sdk.user(pieces.map(contentOf));
}

export function wordsIn(pieces: InputPiece[]): string {
  return pieces.flatMap((piece) => (piece.base64 === undefined ? piece.text : [])).join("\n");
}

/** Many guardrails expect a string, so they get one unless there is a file. */
export function guardrailInput(messages: InputPiece[][]): string | AgentInputItem[] {
  const pieces = messages.flat();
  return pieces.every(({ base64 }) => base64 === undefined) ? wordsIn(pieces) : messages.map(userItem);
}

function contentOf(piece: InputPiece): protocol.UserContent {
  if (piece.base64 === undefined) return { type: "input_text", text: piece.text };
  const url = `data:${piece.mediaType};base64,${piece.base64}`;
  if (piece.mediaType.startsWith("image/")) return { type: "input_image", image: url };
  // OpenAI takes no file without a name.
  return { type: "input_file", file: url, filename: piece.filename ?? `file.${piece.mediaType.split("/")[1]}` };
}
