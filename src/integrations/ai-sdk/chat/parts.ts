/** Converts text, files and data between A2A's parts and the AI SDK's. */
import type { DynamicToolUIPart, FileUIPart, ReasoningUIPart, TextUIPart, UIMessage } from "ai";
import { ErrandError } from "../../../protocol/errors.ts";
import type { Json } from "../../../protocol/json.ts";
import { isThought } from "../../../protocol/thoughts.ts";
import type { Part } from "../../../protocol/types.ts";

export type TextPart = TextUIPart | ReasoningUIPart;
export type ContentPart = TextPart | FileUIPart | { type: `data-${string}`; data: unknown };

/** A part of an assistant's message. Its key stays the same while the task changes. */
export interface KeyedPart {
  key: string;
  part: ContentPart | DynamicToolUIPart;
}

export function isText(part: KeyedPart["part"]): part is TextPart {
  return part.type === "text" || part.type === "reasoning";
}

/** Neighbouring text parts become one, joined with `separator`. An agent's thoughts become reasoning. */
export function toChatParts(parts: readonly Part[], separator = "\n"): ContentPart[] {
  const converted: ContentPart[] = [];
  for (const part of parts) {
    const { text, data, raw, url, filename, mediaType = "application/octet-stream" } = part;
    const type = isThought(part) ? "reasoning" : "text";
    const last = converted.at(-1);
    if (text === "") continue;
    if (text !== undefined && last?.type === type) last.text += separator + text;
    else if (text !== undefined) converted.push({ type, text });
    else if (data !== undefined) converted.push({ type: "data-json", data });
    else converted.push({ type: "file", mediaType, filename, url: url ?? `data:${mediaType};base64,${raw}` });
  }
  return converted;
}

export function withKeys(prefix: string, parts: readonly KeyedPart["part"][]): KeyedPart[] {
  return parts.map((part, index) => ({ key: `${prefix}/${index}/${part.type}`, part }));
}

export function toAgentParts({ parts }: UIMessage): Part[] {
  return parts.flatMap((part): Part[] => {
    if (part.type === "text") return part.text === "" ? [] : [{ text: part.text }];
    if (part.type === "file") return [toAgentFile(part)];
    return "data" in part ? [{ data: part.data as Json }] : [];
  });
}

function toAgentFile({ url, mediaType, filename }: FileUIPart): Part {
  const about = { ...(mediaType && { mediaType }), ...(filename && { filename }) };
  if (url.startsWith("blob:")) {
    throw new ErrandError("INVALID_CONTENT", "An agent cannot read a blob: URL. Pass the FileList, or a data: URL.");
  }
  const header = /^data:[^,]*,/.exec(url)?.[0];
  if (!header) return { ...about, url };
  const body = url.slice(header.length);
  if (header.endsWith(";base64,")) return { ...about, raw: body };
  // The URL parser percent-encodes what is not ASCII, so each character or escape is then one byte.
  const escaped = new URL(url).href.replace(/^[^,]*,/, "");
  const bytes = escaped.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  return { ...about, raw: btoa(bytes) };
}
