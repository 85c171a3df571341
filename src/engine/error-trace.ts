/** An error with its stack, as the audit log keeps it for the operator. */
import { describeError, type ErrorDescription } from "../telemetry/log.ts";
import { maskedJson } from "./masked-json.ts";

const MAX_LENGTH = 4000;

/** `stack` has only the frames, so that a long message cannot push them out. */
export type ErrorTrace = ErrorDescription;

/** `mask` hides the run's own credentials. Other secrets are found by their pattern. */
export function traceOf(error: unknown, mask: (text: string) => string = (text) => text): ErrorTrace {
  const clean = (text: string): string => maskedJson(mask(text), MAX_LENGTH).slice(0, MAX_LENGTH);
  const traced = ({ name, message, stack, cause }: ErrorDescription): ErrorTrace => {
    const frames = typeof stack === "string" ? stack.replace(message, "").match(/^ +at .*$/gm) : null;
    return {
      name: clean(name),
      message: clean(message),
      stack: frames ? clean(frames.join("\n")) : undefined,
      cause: cause && traced(cause),
    };
  };
  return traced(describeError(error));
}
