/** Tells an operator who has lost a race to answer what the winner said. */

import { speakerOf } from "../engine/transitions/audit.ts";
import { A2AError } from "../protocol/errors.ts";
import type { AuditEntryView } from "./audit-views.ts";

/** Returns a clearer error if the question has been answered, and otherwise `error` itself. */
export async function withEarlierAnswer(
  error: unknown,
  questionId: string,
  readAudit: () => Promise<AuditEntryView[]>,
): Promise<unknown> {
  if (!(error instanceof A2AError) || !["UNSUPPORTED_OPERATION", "INVALID_PARAMS"].includes(error.code)) return error;
  const entry = (await readAudit()).findLast(
    (one) => !one.erased && one.event === "answered" && one.question.id === questionId,
  );
  if (!entry || entry.erased || entry.event !== "answered") return error;
  const verdict = entry.approved === undefined ? "answered" : entry.approved ? "approved" : "rejected";
  const earlier = `The question was already ${verdict} by ${speakerOf(entry.by, entry.relayedFrom)} at ${entry.at}.`;
  return new A2AError(error.code, `${earlier} ${error.message}`, { metadata: error.metadata });
}
