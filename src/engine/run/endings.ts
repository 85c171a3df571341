/** How a run ends: the transition that fails its task, and the reasons with which its signal aborts. */
import { ErrandError } from "../../protocol/errors.ts";
import { traceOf } from "../error-trace.ts";
import { endingFor } from "../failures.ts";
import type { Transition } from "../transaction.ts";
import { finish } from "../transitions/lifecycle.ts";
import type { Run } from "./run.ts";

/** Logs the error, and returns the transition that ends the task with it. */
export function failureOf({ redactor, logFields }: Run, error: unknown): Transition {
  const { state, ...details } = redactor.mask(endingFor(error, redactor.log, logFields));
  const trace = state === "TASK_STATE_FAILED" ? traceOf(error, (text) => redactor.mask(text)) : undefined;
  return (tx) => {
    if (trace) tx.audit({ kind: "threw", trace });
    finish(tx, state, details);
  };
}

export function taskEnded(): ErrandError {
  return new ErrandError("ENDED", "The task has ended.");
}

export function shuttingDown(): ErrandError {
  return new ErrandError("HANDED_ON", "The server is shutting down; the task goes on in the next one.");
}

export function takenOver(): ErrandError {
  return new ErrandError("HANDED_ON", "Another runner has taken over the task.");
}
