/** Tells an agent's answer from the thoughts and tool calls that some frameworks send along with it. */
import { isObject } from "./json.ts";
import type { Artifact, Part } from "./types.ts";

export const THOUGHT_MARK = "adk_thought";
const MARKS = [THOUGHT_MARK, "kagent_thought", "thought"];

export function hasThoughtMark(metadata: unknown): boolean {
  return isObject(metadata) && MARKS.some((mark) => metadata[mark] === true);
}

export function isThought({ metadata }: Part): boolean {
  return hasThoughtMark(metadata);
}

/** Whether a data part is a call of a tool or its response, as Google's ADK marks them. */
export function toolPartType({ data, metadata }: Part): "function_call" | "function_response" | undefined {
  const type = data === undefined ? undefined : (metadata?.adk_type ?? metadata?.kagent_type);
  return type === "function_call" || type === "function_response" ? type : undefined;
}

export function isAnswerPart(part: Part): boolean {
  return !isThought(part) && !toolPartType(part);
}

/** Whether a message or an artifact holds anything but thoughts and empty text. */
export function hasContent(holder: { parts: readonly Part[] } | undefined): boolean {
  return holder?.parts.some((part) => !isThought(part) && part.text !== "") ?? false;
}

export function withoutThoughts<Holder extends { parts: Part[] }>(holder: Holder): Holder {
  return holder.parts.some(isThought) ? { ...holder, parts: holder.parts.filter((part) => !isThought(part)) } : holder;
}

/** The artifacts without thoughts and tool calls. A tool's response is the answer only if there is no other. */
export function answersIn(artifacts: readonly Artifact[]): Artifact[] {
  const only = (keep: (part: Part) => boolean): Artifact[] =>
    artifacts.flatMap((artifact) => {
      if (artifact.parts.every(keep)) return artifact;
      const parts = artifact.parts.filter(keep);
      return parts.length > 0 ? { ...artifact, parts } : [];
    });
  const answers = only(isAnswerPart);
  if (answers.some(hasContent)) return answers;
  return only((part) => !isThought(part) && toolPartType(part) !== "function_call");
}

/** The text of the thoughts, with one line or more for each message or artifact. */
export function thoughtsIn(holders: readonly ({ parts: readonly Part[] } | undefined)[]): string {
  const textOf = (parts: readonly Part[]): string => parts.map((part) => (isThought(part) && part.text) || "").join("");
  return holders.flatMap((holder) => textOf(holder?.parts ?? []) || []).join("\n");
}

/** Some agents give each chunk of a text a new artifact id. The chunks then share a name, and meet in mid-sentence. */
export function continuesText(
  before: { name?: string; text: string },
  after: { name?: string; text: string },
): boolean {
  if (before.name !== after.name || before.text === "" || after.text === "") return false;
  return before.text.endsWith(" ") || /^( \S|[,.;:!?](\s|$))/.test(after.text);
}
