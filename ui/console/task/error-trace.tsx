import type { ReactNode } from "react";
import type { ErrorView, FailureView } from "../../../src/operator/step-views.ts";
import { CopyButton, Scroller } from "../../components/basics.tsx";

/** The error as Node.js prints it. */
export function traceText({ name, message, stack, cause }: ErrorView): string {
  const causedBy = cause && `Caused by ${traceText(cause)}`;
  return [`${name}: ${message}`, stack, causedBy].filter(Boolean).join("\n");
}

/** `told` is the task's status, which keeps an unexpected error from the caller. */
export function Failure({ of: failure, told }: { of: FailureView; told: string | undefined }): ReactNode {
  const text = traceText(failure);
  return (
    <section className="content-block" aria-label="Cause">
      <header>
        <h3>{failure.step === undefined ? "The agent threw" : `The step “${failure.step}” threw`}</h3>
        <CopyButton label="Copy the error" text={() => text} />
      </header>
      <Scroller label="Stack">
        <pre className="trace">{text}</pre>
      </Scroller>
      {told && <small>The caller was told: {told}</small>}
    </section>
  );
}
