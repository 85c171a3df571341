/** An artifact can grow on both sides of a question. This cuts it there, so that each piece is shown once. */

import { sortKeys } from "../../../protocol/json.ts";
import type { Artifact, Part, Task } from "../../../protocol/types.ts";
import type { Shown } from "./metadata.ts";
import { type KeyedPart, toChatParts, withKeys } from "./parts.ts";

/** A record of all that the task's artifacts have now. */
export function shownOf({ artifacts = [] }: Task): Shown {
  return artifacts.map(({ artifactId, parts }) => {
    const content = parts.map(asString).join("");
    return [artifactId, content.length, hash(content)];
  });
}

/** What the artifacts have after `from` and, if it is given, before `until`. */
export function artifactParts({ artifacts = [] }: Task, from: Shown, until: Shown | undefined): KeyedPart[] {
  return artifacts.flatMap((artifact) => {
    const parts = slice(artifact.parts, offsetIn(artifact, from), until ? offsetIn(artifact, until) : Infinity);
    const converted = toChatParts(parts, "").map((part) =>
      // The model adapters write a model's reasoning to the artifact of this name.
      part.type === "text" && artifact.name === "reasoning" ? { type: "reasoning" as const, text: part.text } : part,
    );
    return withKeys(`artifact/${artifact.artifactId}`, converted);
  });
}

/** Zero for an artifact that has been rewritten since, as all of it is new. */
function offsetIn({ artifactId, parts }: Artifact, shown: Shown): number {
  const [, length, expected] = shown.find(([id]) => id === artifactId) ?? [];
  return length && hash(parts.map(asString).join("").slice(0, length)) === expected ? length : 0;
}

function slice(parts: Part[], from: number, until: number): Part[] {
  if (from === 0 && until === Infinity) return parts;
  let end = 0;
  return parts.flatMap((part) => {
    const start = end;
    end += asString(part).length;
    if (end <= from || start >= until) return [];
    return part.text === undefined
      ? part
      : { ...part, text: part.text.slice(Math.max(from - start, 0), until - start) };
  });
}

/** This runs for each event, so a file is represented only by its length and its first and last characters. */
function asString({ text, raw, url, data }: Part): string {
  if (raw !== undefined) return `${raw.length}:${raw.slice(0, 512)}${raw.slice(-512)}`;
  // Keys are sorted, because a store may return them in another order than the stream did.
  return text ?? url ?? JSON.stringify(data ?? null, sortKeys);
}

/** 32-bit FNV-1a. */
function hash(text: string): number {
  let value = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) value = Math.imul(value ^ text.charCodeAt(index), 0x01000193);
  return value;
}
