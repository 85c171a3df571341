/**
 * Shows parts verbatim, for approvals and the audit log. Markdown would hide some text, such as a link definition, and
 * join other text.
 */
import { type ReactNode, useMemo } from "react";
import { visible } from "../../src/protocol/printable.ts";
import type { Part } from "../../src/protocol/types.ts";
import { Parts } from "./parts.tsx";

function reveal(_key: string, value: unknown): unknown {
  return typeof value === "string" ? visible(value) : value;
}

export function ExactParts({ of }: { of: readonly Part[] }): ReactNode {
  const json = JSON.stringify(of);
  const parts = useMemo((): Part[] => JSON.parse(json, reveal), [json]);
  return (
    <div className="exact">
      <Parts of={parts} verbatim />
    </div>
  );
}
