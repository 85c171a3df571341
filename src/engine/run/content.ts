/** The content of a question, a delegation or a whole artifact, and its readable form. */
import type { JsonObject } from "../../protocol/json.ts";
import type { Part } from "../../protocol/types.ts";

const MAX_TEXT_LENGTH = 4000;

export interface OperationContent {
  parts: Part[];
  /** The rest that a replay must repeat, such as a question's schema. */
  details: JsonObject;
  /** Shown instead of `details`, if those may hold a secret. */
  shown?: JsonObject;
}

export function textOf({ parts, details, shown = details }: OperationContent): string {
  const words = parts.map(
    ({ text, data, url, raw, filename }) =>
      text ?? url ?? (raw === undefined ? JSON.stringify(data) : `[${filename ?? "a file"}, ${raw.length} characters]`),
  );
  const rest = Object.entries(shown).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}: ${JSON.stringify(value)}`,
  );
  return [cut(words.join("\n")), ...rest.map(cut)].join("\n");
}

function cut(text: string): string {
  if (text.length <= MAX_TEXT_LENGTH) return text;
  const kept = text.slice(0, MAX_TEXT_LENGTH).replace(/\p{Surrogate}$/u, "");
  return `${kept}… [${text.length - kept.length} more characters]`;
}
