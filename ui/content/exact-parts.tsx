/**
 * Shows parts verbatim, for approvals and the audit log. Markdown would hide some text, such as a link definition, and
 * join other text.
 */
import { type ReactNode, useMemo } from "react";
import { printable } from "../../src/protocol/printable.ts";
import type { Part } from "../../src/protocol/types.ts";
import { Parts } from "./parts.tsx";

/** Unicode tag characters can spell words that a model reads but a screen does not show. */
const TAGS = /[\u{e0000}-\u{e007f}]/gu;

function visible(_key: string, value: unknown): unknown {
  if (typeof value !== "string") return value;
  return printable(value).replace(TAGS, (tag) => `\\u{${tag.codePointAt(0)?.toString(16)}}`);
}

export function ExactParts({ of }: { of: readonly Part[] }): ReactNode {
  const json = JSON.stringify(of);
  const parts = useMemo((): Part[] => JSON.parse(json, visible), [json]);
  return (
    <div className="exact">
      <Parts of={parts} verbatim />
    </div>
  );
}
