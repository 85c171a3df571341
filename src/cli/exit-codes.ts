import { A2AError, type ErrandError } from "../protocol/errors.ts";
import type { Result } from "../protocol/result.ts";

/** The same numbers as the official `a2a` command's. */
export const EXIT = {
  ok: 0,
  error: 1,
  usage: 2,
  unreachable: 3,
  invalidCard: 4,
  timeout: 5,
  failed: 6,
  rejected: 7,
  canceled: 8,
} as const;

const BY_CODE: Record<string, number> = {
  INVALID_OPTIONS: EXIT.usage,
  INVALID_DURATION: EXIT.usage,
  UNREACHABLE: EXIT.unreachable,
  INVALID_CARD: EXIT.invalidCard,
  TIMEOUT: EXIT.timeout,
};

export function exitCodeOfError(error: ErrandError): number {
  // A proxy returns `UNAVAILABLE` when the agent behind it is down.
  if (error instanceof A2AError) return error.code === "UNAVAILABLE" ? EXIT.unreachable : EXIT.error;
  return BY_CODE[error.code] ?? EXIT.error;
}

/** A task that is paused, or still working, is not a failure. */
export function exitCodeOfState(state: Result["state"]): number {
  return state === "failed" || state === "rejected" || state === "canceled" ? EXIT[state] : EXIT.ok;
}
