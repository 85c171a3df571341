/**
 * Shows parts verbatim, for approvals and the audit log. Markdown would hide some text, such as a link definition, and
 * join other text.
 */
import { type ReactNode, useMemo } from "react";
import { parseExact, stringifyExact } from "../../src/protocol/exact-json.ts";
import { visible } from "../../src/protocol/printable.ts";
import type { Part } from "../../src/protocol/types.ts";
import { Parts } from "./parts.tsx";

export function ExactParts({ of }: { of: readonly Part[] }): ReactNode {
  const json = stringifyExact(of, undefined, visible);
  const parts = useMemo(() => parseExact(json) as Part[], [json]);
  return (
    <div className="exact">
      <Parts of={parts} verbatim />
    </div>
  );
}
