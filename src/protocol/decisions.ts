import { readParts } from "./content.ts";
import { isObject } from "./json.ts";
import type { Part } from "./types.ts";

/** Reads yes or no from an answer to an approval. `undefined` if it has neither, or if its text and data disagree. */
export function decisionIn(parts: Part[]): boolean | undefined {
  const { text, data } = readParts(parts);
  const inText = yesOrNo(text);
  const { approved = inText } = isObject(data) ? data : {};
  return typeof approved === "boolean" && (inText ?? approved) === approved ? approved : undefined;
}

export function yesOrNo(text: string): boolean | undefined {
  const word = /^(yes|no)[.!]?$/i.exec(text.trim())?.[1];
  return word === undefined ? undefined : word.toLowerCase() === "yes";
}
