import { ErrandError } from "./errors.ts";
import { describeIssues } from "./fields.ts";
import { findNonJson, type Json } from "./json.ts";
import { partSchema } from "./schemas.ts";
import type { Message, Part } from "./types.ts";

/**
 * A part as your code writes it. `data` and `metadata` accept any type, and are checked to be JSON when the part is
 * sent.
 */
export type PartInit = Omit<Part, "data" | "metadata"> & { data?: unknown; metadata?: object };

/** Text, one part, or several of either. */
export type Content = string | PartInit | readonly (string | PartInit)[];

/** The return type of a callback that may return no content. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement has this type
export type OptionalContent = Content | undefined | void;

/** Parts grouped by kind: text, data and files. */
export interface Contents<Data = Json | undefined> {
  /**
   * The text parts, joined with line breaks for a message and with no separator for an artifact. Empty if there are
   * none.
   */
  text: string;
  /** The value of the first data part. */
  data: Data;
  /** The `raw` and `url` parts. */
  files: Part[];
}

/** A message, with its parts grouped by kind. */
export interface Input<Data = Json | undefined> extends Contents<Data> {
  message: Message;
}

export function readParts(parts: readonly Part[]): Contents {
  return {
    text: parts.flatMap((part) => part.text ?? []).join("\n"),
    data: parts.find((part) => part.data !== undefined)?.data,
    files: parts.filter((part) => part.raw !== undefined || part.url !== undefined),
  };
}

/** An artifact's text parts are chunks of one text, so they are joined with no separator. */
export function readArtifact(parts: readonly Part[]): Contents {
  return { ...readParts(parts), text: parts.map((part) => part.text ?? "").join("") };
}

export function toInput(message: Message): Input {
  return { message, ...readParts(message.parts) };
}

/** Checks content from user code and copies it, so that a later change to the original cannot reach the store. */
export function toParts(content: unknown, what: string, maxDepth: number): Part[] {
  const refuse = (problem: string): never => {
    throw new ErrandError(
      "INVALID_CONTENT",
      `${what} is not content: ${problem}. Use a string, a part such as { data: … } or { raw: "<base64>" }, or an array of them.`,
    );
  };
  const items: unknown[] = Array.isArray(content) ? Array.from(content) : [content];
  if (items.length === 0) refuse("the array is empty");
  return items.map((item) => {
    if (typeof item === "string") return { text: item };
    const nonJson = findNonJson(item, maxDepth);
    if (nonJson) return refuse(`${nonJson.field || "it"} ${nonJson.description}`);
    const part = partSchema.safeParse(JSON.parse(JSON.stringify(item)));
    if (part.success) return part.data;
    return refuse(describeIssues(part.error));
  });
}
