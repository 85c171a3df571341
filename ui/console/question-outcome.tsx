/** What became of a question that closed while the operator was answering it. Only the audit can say. */
import type { ReactNode } from "react";
import type { AuditEntryView, AuditEvent } from "../../src/operator/audit-views.ts";
import type { QuestionView } from "../../src/operator/views.ts";
import { stateName } from "../../src/protocol/states.ts";
import { Notice } from "../components/basics.tsx";
import { ExactParts } from "../content/exact-parts.tsx";
import { answererOf } from "./format.ts";
import { get, taskPath } from "./operator.ts";
import { When } from "./pieces.tsx";
import { usePolled } from "./polling.ts";

export interface QuestionOutcome {
  answer?: AuditEvent & { event: "answered"; at: string };
  /** The name of the state in which the task has ended. */
  ended?: string;
}

/** `undefined` until the audit has been read. */
export function useOutcome(question: QuestionView, isNeeded: boolean): QuestionOutcome | undefined {
  const { taskId, id, askedAt } = question;
  const { value, isStale } = usePolled(isNeeded ? `${taskId} ${id}` : undefined, (signal) =>
    get<{ entries: AuditEntryView[] }>(taskPath(taskId, "audit"), signal),
  );
  if (!value || isStale) return undefined;
  const outcome: QuestionOutcome = {};
  for (const entry of value.entries) {
    if (entry.event === "ended") outcome.ended = stateName(entry.state);
    else if (!entry.erased && entry.event === "answered" && entry.question.id === id && entry.at >= askedAt)
      outcome.answer = entry;
  }
  return outcome;
}

export function OutcomeNotice({ of, onDismiss }: { of: QuestionOutcome | undefined; onDismiss(): void }): ReactNode {
  const { answer, ended } = of ?? {};
  const verdict = answer?.approved === undefined ? "Answered" : answer.approved ? "Approved" : "Rejected";
  return (
    <Notice tone={answer ? "plain" : "warn"}>
      {!of && "This question has left the list. It is not known yet whether it was answered."}
      {of &&
        !answer &&
        `${ended ? `The task has ended as ${ended}` : "This question has left the list"}, and your answer was not sent.`}
      {answer && (
        <>
          <strong>
            {verdict} by {answererOf(answer)}
          </strong>
          , <When at={answer.at} />.
        </>
      )}{" "}
      <button type="button" className="link" onClick={onDismiss}>
        Dismiss
      </button>
      {answer && answer.approved === undefined && <ExactParts of={answer.answer} />}
    </Notice>
  );
}
